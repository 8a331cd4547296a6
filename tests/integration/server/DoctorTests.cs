using System.Security.Cryptography.X509Certificates;
using System.Text.Json;
using SciTS.Core.Checking;
using SciTS.Ingest.Spool;
using SciTS.Server.Doctor;
using SciTS.Server.Settings;
using SciTS.Store;

namespace SciTS.IntegrationTests.Server;

[Collection(nameof(RealServers))]
public sealed class DoctorTests(RealServers servers) : IDisposable
{
    private readonly TempFolder folder = new();

    public void Dispose() => folder.Dispose();

    [Fact]
    public async Task Beside_a_running_store_all_six_areas_are_checked_and_none_has_a_problem()
    {
        await using RunningStore store = await RunningStore.StartAsync();

        Outcome outcome = (
            await CliProcess.RunAsync(folder, "doctor", "--data-dir", store.Settings.DataFolder, "--json")
        ).Expect(0);

        JsonElement[] findings = [.. JsonElement.Parse(outcome.Output).GetProperty("findings").EnumerateArray()];
        Assert.Equal(
            ["settings", "disk", "clock", "clickhouse", "spool", "certificates"],
            findings.Select(one => $"{one.GetProperty("area")}").Distinct()
        );
        Assert.Contains("Its schema has version", outcome.Output);
        Assert.All(findings.Where(one => $"{one.GetProperty("severity")}" != "ok"), one =>
            Assert.NotEmpty($"{one.GetProperty("remedy")}")
        );
    }

    [Fact]
    public async Task Each_fault_of_the_settings_and_certificates_has_its_remedy_and_nothing_is_made()
    {
        using X509Certificate2 expired = Certificates.New(daysLeft: -1);
        folder.Write("server.crt", expired.ExportCertificatePem());
        folder.Write("server.key", expired.GetECDsaPrivateKey()!.ExportPkcs8PrivateKeyPem());
        File.SetUnixFileMode(folder["server.key"], UnixFileMode.UserRead | UnixFileMode.OtherRead);
        folder.Write(
            "scits.yaml",
            """
            listen: 0.0.0.0:0
            store: { url: 'http://me:secret@127.0.0.1:1' }
            tls: { certificate: server.crt, key: server.key }
            opcua: [{ name: plant, endpoint: 'opc.tcp://127.0.0.1:1', browse: [Cryo] }]
            """
        );

        string report = (await CliProcess.RunAsync(folder, "doctor", "--data-dir", "new")).Expect(1).Output;

        Assert.Matches(@"PROBLEM +settings .*token.*\n +-> ", report);
        Assert.Matches(@"WARNING +settings .*server.key holds a secret.*\n +-> .*chmod", report);
        Assert.Matches(@"PROBLEM +certificates .*server.crt expired on.*\n +-> ", report);
        Assert.Matches(@"PROBLEM +certificates +No certificate is trusted.*\n +-> .*scits opcua trust", report);
        Assert.Contains("scits.yaml holds a secret", report);
        Assert.DoesNotContain("me:secret", report);
        Assert.False(Path.Exists(folder["new"]));

        folder.Write("scits.yaml", "retension: { raw: 1d }");
        Assert.Matches(
            @"PROBLEM +settings .*scits.yaml.*\n +-> .*retention",
            (await CliProcess.RunAsync(folder, "doctor")).Expect(1).Output
        );
    }

    [Fact]
    public async Task Faults_of_ClickHouse_and_of_the_spool_are_found()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        ServeSettings settings = own.Use(store.Settings);
        Task<IEnumerable<Diagnosis>> ClickHouseAsync(ServeSettings given) =>
            new Checkup(given, opcUaServers: [], engine: null).ClickHouseAsync(default);

        Finds(Severity.Ok, "agrees with this one", await ClockChecks.RunAsync(settings.OwnServers, default));
        Finds(
            Severity.Problem,
            "user and password",
            await ClickHouseAsync(
                settings with
                {
                    ClickHouse = new()
                    {
                        Endpoint = settings.ClickHouse!.Endpoint,
                        User = "scits",
                        Password = "wrong",
                    },
                }
            )
        );
        await store.Http.WriteAsync("old value=1 1");
        await store.FlushAsync();
        Finds(
            Severity.Warning,
            "would delete 1 sample from before",
            await ClickHouseAsync(
                settings with
                {
                    Retention = new Dictionary<Tier, TimeSpan> { [Tier.Raw] = TimeSpan.FromDays(2) },
                }
            )
        );
        Finds(
            Severity.Problem,
            "has written to another database",
            await ClickHouseAsync(settings with { Database = "mistyped" })
        );
        await own.RunAsync("SYSTEM STOP MERGES DB.gap_reports");
        await own.RunAsync(
            "ALTER TABLE DB.gap_reports MODIFY SETTING fsync_after_insert = 0, fsync_part_directory = 0"
        );
        await own.RunAsync(
            "INSERT INTO DB.gap_reports (start) SELECT number FROM numbers(330) SETTINGS max_block_size = 1, "
                + "min_insert_block_size_rows = 1"
        );
        Finds(Severity.Warning, "merges are behind", await ClickHouseAsync(settings));
        await own.RunAsync("DROP VIEW DB.gaps");
        Finds(Severity.Problem, "lacks 'gaps'", await ClickHouseAsync(settings));

        await store.FlushAsync();
        own.Link.Cut();
        await store.Http.WriteAsync("t value=\"a text to find\" 1");
        await store.StopAsync();
        Finds(Severity.Problem, "Writes wait in the spool", await ClickHouseAsync(settings));
        Finds(
            Severity.Warning,
            "samples wait for ClickHouse",
            new Checkup(settings, opcUaServers: [], engine: null).Spool()
        );

        string segment = Directory.GetFiles(settings.SpoolFolder, "*.segment").Order().Last();
        byte[] bytes = await File.ReadAllBytesAsync(segment);
        bytes[bytes.AsSpan().IndexOf("a text to find"u8)] ^= 1;
        await File.WriteAllBytesAsync(segment, bytes);
        Finds(
            Severity.Problem,
            "with 1 samples are damaged",
            new Checkup(settings, opcUaServers: [], engine: null).Spool()
        );
    }

    [Fact]
    public void Disks_clocks_backlogs_and_certificates_are_judged_by_their_limits()
    {
        const long Gigabyte = 1_000_000_000;
        Severity[] rising = [Severity.Ok, Severity.Warning, Severity.Problem];

        Assert.Equal(
            rising,
            new[] { 21, 20, 0.5 }.Select(free =>
                DiskChecks.Room((long)(free * Gigabyte), 100 * Gigabyte, wanted: 20 * Gigabyte).Severity
            )
        );
        Assert.Equal(rising, new[] { 0.9, -2, 15 }.Select(seconds => ClockChecks.Skew("db", seconds).Severity));
        Assert.Equal(
            rising,
            new[] { (0.5, long.MaxValue / 2), (0.5, 0), (0.95, 0) }.Select(spool =>
                SpoolChecks.Backlog(1, spool.Item1, spool.Item2, isRunning: true).Severity
            )
        );
        Assert.Equal(
            rising,
            new[] { 31, 29, -1 }.Select(days =>
                Diagnosis.OfCertificate("It", DateTime.UnixEpoch, DateTime.UtcNow.AddDays(days), "Renew it.").Severity
            )
        );
        Finds(Severity.Problem, "lies in memory", DiskChecks.Run("/dev/shm/none", maxBytes: 1));
    }

    private static void Finds(Severity severity, string words, IEnumerable<Diagnosis> findings) =>
        Assert.Contains(findings.ToList(), one =>
            one.Severity == severity && $"{one.Finding} {one.Remedy}".Contains(words, StringComparison.Ordinal)
        );
}
