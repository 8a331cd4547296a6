using System.Globalization;
using System.Text.Encodings.Web;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Settings;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Security;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.Values;

namespace SciTS.OpcUa.Commands;

/// <summary><c>scits opcua browse</c> and <c>trust</c>: one look at a server.</summary>
public sealed class Explorer(ServerAccess access, string dataFolder, Action<string> say)
{
    private static readonly JsonSerializerOptions Readable = new()
    {
        Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping,
    };

    private readonly Connector connector = new(access with { SessionTimeout = TimeSpan.FromSeconds(30) }, dataFolder);

    /// <summary>Those that the server shows on its endpoints. Nothing proves yet that they are its own.</summary>
    public Task<List<ServerCertificate>> CertificatesAsync(CancellationToken cancel) =>
        RunAsync(async () =>
            (await connector.DiscoverAsync(cancel))
                .Where(endpoint => endpoint.Certificate.Length > 0)
                .Select(Connector.CertificateOf)
                .DistinctBy(certificate => certificate.Fingerprint)
                .ToList()
        );

    /// <summary>The folders and variables below a path, with their values and node ids.</summary>
    /// <param name="levels">Null for all.</param>
    public Task<List<string>> TreeAsync(string path, int? levels, CancellationToken cancel) =>
        SearchAsync(
            path,
            levels,
            async (session, found) =>
            {
                List<DataValue> values = await session.ReadAsync(
                    [.. found.Variables.Select(variable => variable.Node)],
                    NodeAttribute.Value
                );
                var decoder = new ValueDecoder(found.Types, session.Namespaces);
                return Indent([
                    .. found.Variables.Zip(values, (variable, value) =>
                        (
                            variable.Path,
                            $" = {Show(value, decoder, variable)}  [{variable.Node.Format(session.Namespaces)}]"
                        )
                    ),
                    .. found.Unopened.Select(folder => (folder, "/ ...")),
                ]);
            },
            cancel
        );

    /// <summary>An entry for <c>scits.yaml</c> that records what is below the path.</summary>
    public Task<List<string>> SettingsAsync(string name, string path, CancellationToken cancel) =>
        SearchAsync(
            path,
            levels: null,
            (_, found) =>
            {
                int depth = Math.Max(1, Read(path).Steps.SkipWhile(step => step.Text is "Root" or "Objects").Count());
                (string Key, string? Value)[] keys =
                [
                    ("endpoint", access.Url),
                    ("security", Endpoint.NameOf(access.Mode)),
                    ("policy", access.Policy),
                    ("user", access.User),
                    ("password_file", access.PasswordFile),
                    ("password_env", access.PasswordVariable),
                    ("plain_password", access.AllowsPlainPassword ? "true" : null),
                    ("user_certificate", access.UserCertificate),
                    ("user_key", access.UserKey),
                ];
                return Task.FromResult<List<string>>([
                    $"{ServerSettings.Key}:",
                    $"  - name: {Yaml(name)}",
                    .. keys.Where(key => key.Value is not null).Select(key => $"    {key.Key}: {Yaml(key.Value!)}"),
                    "    browse:",
                    .. found
                        .Variables.CountBy(variable => string.Join('/', PathGlob.Split(variable.Path).Take(depth)))
                        .Select(top => $"      - {Yaml(top.Key)}  # {top.Value} variables"),
                ]);
            },
            cancel
        );

    private static PathGlob Read(string path) => PathGlob.Read(Setting.Typed("PATH", path));

    // JSON's strings are YAML's too.
    private static string Yaml(string text)
    {
        if (
            text.All(sign => char.IsLetterOrDigit(sign) || "_./-:".Contains(sign, StringComparison.Ordinal))
            && text[0] != '-'
            && text[^1] != ':'
        )
        {
            return text;
        }

        return JsonSerializer.Serialize(text, Readable);
    }

    private static List<string> Indent(List<(string Path, string Detail)> entries)
    {
        List<string> lines = [];
        string[] above = [];
        foreach (
            (string[] steps, string detail) in entries
                .Select(entry => (PathGlob.Split(entry.Path), entry.Detail))
                .OrderBy(entry => string.Join('\0', entry.Item1), StringComparer.Ordinal)
        )
        {
            for (
                int depth = Math.Min(steps.AsSpan().CommonPrefixLength(above), steps.Length - 1);
                depth < steps.Length;
                depth++
            )
            {
                lines.Add(
                    Printable.Escape(
                        $"{new string(' ', 2 * depth)}{steps[depth]}{(depth < steps.Length - 1 ? "/" : detail)}"
                    )
                );
            }

            above = steps;
        }

        return lines;
    }

    private static string Show(DataValue value, ValueDecoder decoder, FoundVariable variable)
    {
        static string Scalar(SampleValue one) =>
            one.Kind switch
            {
                ValueKind.Text => $"\"{Printable.Shorten(one.Text, 60)}\"",
                ValueKind.Boolean => one.Number == 0 ? "false" : "true",
                ValueKind.Integer => one.Integer.ToString(CultureInfo.InvariantCulture),
                _ => one.Number.ToString(CultureInfo.InvariantCulture),
            };

        try
        {
            string shown = value.IsBad
                ? ""
                : decoder.Decode(value, variable.Type) switch
                {
                    [{ Suffix: "" } only] => Scalar(only.Value),
                    var parts =>
                        $"({string.Join(", ", parts.Take(4).Select(part => $"{part.Suffix} {Scalar(part.Value)}"))}{(parts.Count > 4 ? $", {parts.Count} in all" : "")})",
                };
            return string.Join(
                ' ',
                new[]
                {
                    shown,
                    value.IsBad ? null : variable.Properties.Unit,
                    Status.IsGood(value.Status) ? null : StatusCodes.NameOf(value.Status),
                }.Where(part => part?.Length > 0)
            );
        }
        catch (InvalidDataException error)
        {
            return $"undecoded: {error.Message}";
        }
    }

    private Task<List<string>> SearchAsync(
        string path,
        int? levels,
        Func<Session, Found, Task<List<string>>> show,
        CancellationToken cancel
    ) =>
        RunAsync(async () =>
        {
            Selection selection = new([Read(path)], [], [], [], new Capture());
            using Session session = await connector.ConnectAsync([], cancel);
            try
            {
                await session.GetAcquaintedAsync();
                Found found = await new Finder(
                    session,
                    new Dictionary<string, (string, string)>(),
                    levels ?? Finder.DeepestPath
                ).FindAsync([selection]);
                if (found is { Variables: [], Unopened: [], Findings: [var failure, ..] })
                {
                    throw new RunException(failure.Problem, failure.Remedy);
                }

                foreach (Finding finding in found.Findings)
                {
                    say(finding.Problem);
                }

                return await show(session, found);
            }
            finally
            {
                await session.Connection.CloseSessionAsync();
            }
        });

    private async Task<T> RunAsync<T>(Func<Task<T>> work)
    {
        try
        {
            return await Pump.RunAsync(work);
        }
        catch (ConnectionException end)
        {
            throw new RunException($"{access.Url}: {end.Message}.", end.Remedy.Length > 0 ? end.Remedy : "Try again.");
        }
    }
}
