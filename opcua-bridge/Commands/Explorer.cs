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
public sealed class Explorer(ServerAccess access, string dataFolder, Action<string> report)
{
    private static readonly JsonSerializerOptions Readable = new()
    {
        Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping,
    };

    private readonly Connector connector = new(access with { SessionTimeout = TimeSpan.FromSeconds(30) }, dataFolder);

    /// <summary>
    /// Gives the certificates that the server shows on its endpoints. Nothing proves yet that they are its own.
    /// </summary>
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
            text.All(character =>
                char.IsLetterOrDigit(character) || "_./-:".Contains(character, StringComparison.Ordinal)
            )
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
        var sorted = entries
            .Select(entry => (Steps: PathGlob.Split(entry.Path), entry.Detail))
            .OrderBy(entry => string.Join('\0', entry.Steps), StringComparer.Ordinal);
        foreach ((string[] steps, string detail) in sorted)
        {
            int leaf = steps.Length - 1;
            int firstNew = Math.Min(steps.AsSpan().CommonPrefixLength(above), leaf);
            for (int depth = firstNew; depth <= leaf; depth++)
            {
                string ending = depth == leaf ? detail : "/";
                lines.Add(Printable.Escape(new string(' ', 2 * depth) + steps[depth] + ending));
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

        static string Parts(List<Part> parts)
        {
            if (parts is [{ Suffix: "" } only])
            {
                return Scalar(only.Value);
            }

            string first = string.Join(", ", parts.Take(4).Select(part => $"{part.Suffix} {Scalar(part.Value)}"));
            return parts.Count > 4 ? $"({first}, {parts.Count} in all)" : $"({first})";
        }

        try
        {
            List<string?> words = [];
            if (!value.IsBad)
            {
                words.Add(Parts(decoder.Decode(value, variable.Type)));
                words.Add(variable.Properties.Unit);
            }

            if (!Status.IsGood(value.Status))
            {
                words.Add(StatusCodes.NameOf(value.Status));
            }

            return string.Join(' ', words.Where(word => !string.IsNullOrEmpty(word)));
        }
        catch (InvalidDataException error)
        {
            return $"undecoded: {error.Message}";
        }
    }

    private Task<List<string>> SearchAsync(
        string path,
        int? levels,
        Func<Session, ScanResult, Task<List<string>>> show,
        CancellationToken cancel
    ) =>
        RunAsync(async () =>
        {
            Selection selection = new([Read(path)], [], [], [], new Capture());
            using Session session = await connector.ConnectAsync([], cancel);
            try
            {
                await session.ReadServerInfoAsync();
                ScanResult found = await new AddressSpaceScan(
                    session,
                    new Dictionary<string, (string, string)>(),
                    levels ?? AddressSpaceScan.MaxDepth
                ).FindAsync([selection]);
                if (found is { Variables: [], Unopened: [], Findings: [var failure, ..] })
                {
                    throw new RunException(failure.Problem, failure.Remedy);
                }

                foreach (Finding finding in found.Findings)
                {
                    report(finding.Problem);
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
            return await EventLoop.RunAsync(work);
        }
        catch (ConnectionException end)
        {
            throw new RunException($"{access.Url}: {end.Message}.", end.Remedy.Length > 0 ? end.Remedy : "Try again.");
        }
    }
}
