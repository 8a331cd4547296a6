using System.CommandLine;
using System.Net;
using SciTS.Core;
using SciTS.Core.Settings;
using SciTS.OpcUa.Commands;
using SciTS.OpcUa.Protocol;

namespace SciTS.Cli;

internal static class SimulateCommand
{
    private static readonly Option<IPEndPoint> Listen = Arguments.Option(
        "--listen",
        "HOST:PORT",
        "Default: 127.0.0.1:4840. Port 0 takes a free one.",
        ListenAddress.Read
    );
    private static readonly Option<string> DataFolder = Arguments.Text(
        "--data-dir",
        "DIR",
        "Where its certificate is kept. Default: ~/.local/share/scits/simulator."
    );
    private static readonly Option<int> Variables = Arguments.Option(
        "--variables",
        "N",
        "Add this many counters, below Load.",
        value => (int)value.WholeNumber(0, 1_000_000)
    );
    private static readonly Option<TimeSpan?> Period = Arguments.Option<TimeSpan?>(
        "--period",
        "D",
        "How often the variables change. Default: 1s.",
        value => value.Duration(TimeSpan.FromMilliseconds(10), TimeSpan.FromHours(1))
    );
    private static readonly Option<TimeSpan?> History = Arguments.Option<TimeSpan?>(
        "--history",
        "D",
        "How much history it has, from its start on, or none. Default: 1d.",
        value =>
            value.Text() is "none" or "0"
                ? TimeSpan.Zero
                : value.Duration(TimeSpan.FromSeconds(1), TimeSpan.FromDays(3650))
    );
    private static readonly Option<string[]> WarmSpells = new("--warm-spell")
    {
        HelpName = "T",
        Description = "The cryostat warms up for 20 minutes from this time, such as now-3h.",
    };
    private static readonly Option<int> Namespaces = Arguments.Option(
        "--extra-namespaces",
        "N",
        "Move the plant's namespace index up by this many.",
        value => (int)value.WholeNumber(0, 1000)
    );
    private static readonly Option<bool> SecureOnly = new("--secure-only")
    {
        Description = "Offer no endpoint with security none.",
    };
    private static readonly Option<bool> SmallPlc = new("--small-plc")
    {
        Description = "Have a small PLC's limits: 100 operations a request, 1000 monitored items, 4 sessions.",
    };
    private static readonly Option<string> User = Arguments.Text(
        "--user",
        "NAME",
        "Ask for this login, with --password-file."
    );
    private static readonly Option<string> PasswordFile = Arguments.Text(
        "--password-file",
        "FILE",
        "A file with that user's password."
    );
    private static readonly Option<string> UserCertificate = Arguments.Text(
        "--user-certificate",
        "FILE",
        "Ask for a login with this certificate."
    );
    private static readonly Option<string[]> Quirks = new("--quirk")
    {
        HelpName = "NAME",
        Description =
            "Fall short as real servers do. "
            + $"{string.Join(' ', Simulator.KnownQuirks.Select(quirk => $"{quirk.Key}: {quirk.Value}."))}",
    };

    public static Command Create()
    {
        var command = new Command("simulate", "Run an OPC UA server with a made-up plant, until SIGTERM or Ctrl-C.")
        {
            Listen,
            DataFolder,
            Variables,
            Period,
            History,
            WarmSpells,
            Namespaces,
            SecureOnly,
            SmallPlc,
            User,
            PasswordFile,
            UserCertificate,
            Quirks,
        };
        command.SetAction(
            async (parsed, cancel) =>
            {
                Simulator simulator = Read(parsed);
                await NativeParts.EnsureAsync(cancel);
                Exec.Replace(NativeParts.PathOf(Simulator.Program), simulator.Prepare());
            }
        );
        return command;
    }

    private static Simulator Read(ParseResult parsed)
    {
        IEnumerable<Setting> Each(Option<string[]> option) =>
            (parsed.GetValue(option) ?? []).Select(text => Setting.Typed(option.Name, text));

        var defaults = new Simulator();
        return new Simulator
        {
            Listen = parsed.GetValue(Listen) ?? defaults.Listen,
            DataFolder = Path.GetFullPath(parsed.GetValue(DataFolder) ?? defaults.DataFolder),
            Variables = parsed.GetValue(Variables),
            Period = parsed.GetValue(Period) ?? defaults.Period,
            History = parsed.GetValue(History) ?? defaults.History,
            WarmSpells = [.. Each(WarmSpells).Select(start => start.Time(Timestamps.Now))],
            ExtraNamespaces = parsed.GetValue(Namespaces),
            IsSecureOnly = parsed.GetValue(SecureOnly),
            IsSmallPlc = parsed.GetValue(SmallPlc),
            Login = (parsed.GetValue(User), parsed.GetValue(PasswordFile)) switch
            {
                (null, null) => null,
                ({ } user, { } file) => (user, file),
                _ => throw new InputException("--user and --password-file go together.", "Give both, or neither."),
            },
            UserCertificate = parsed.GetValue(UserCertificate),
            Quirks =
            [
                .. Each(Quirks).Select(quirk => quirk.Choice(Simulator.KnownQuirks.Keys.ToDictionary(name => name))),
            ],
        };
    }
}
