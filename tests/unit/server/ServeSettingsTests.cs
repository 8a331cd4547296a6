using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Core.Settings;
using SciTS.Server.Settings;
using SciTS.Store;

namespace SciTS.UnitTests.Server;

public sealed class ServeSettingsTests : IDisposable
{
    private readonly TempFolder folder = new();

    public void Dispose() => folder.Dispose();

    [Fact]
    public void Every_key_is_read_and_paths_start_at_the_file()
    {
        folder.Write("read", "\uFEFFtoken-for-reading\r\n");
        folder.Write("secret", "pass word\r\n");
        ServeSettings settings = Read(
            """
            name: hall 2
            listen: "[::1]:9"
            data_dir: data
            tls: { certificate: a.crt, key: /b.key }
            tokens: { read_file: read }
            store: { url: "https://me@db.example:8443", password_file: secret, database: lab }
            retention: { raw: 90d, minute: 3650 days, hour: forever }
            spool: { max_size: 1.5 GiB }
            limits: { sensors: 2e6, query_time: 30s, result_rows: 1000 }
            sensors:
              cryo.t1{cell=3}: { unit: K, description: Cold head, min: 26, max: 30.5, period: 1s, tags: { hall: 2 } }
            """
        );
        Assert.Equal(
            ("hall 2", "[::1]:9", folder["data"], (folder["a.crt"], "/b.key")),
            (settings.Name, $"{settings.Listen}", settings.DataFolder, settings.Tls!.Value)
        );
        Assert.Equal(
            ("token-for-reading", "pass word", "lab"),
            (settings.ReadToken, settings.ClickHouse!.Password, settings.Database)
        );
        Assert.Equal(
            [new(Tier.Raw, TimeSpan.FromDays(90)), new(Tier.Minute, TimeSpan.FromDays(3650))],
            settings.Retention
        );
        Assert.Equal(
            (3L << 29, 2_000_000, 30, 1000),
            (settings.SpoolBytes, settings.MaxSensors, settings.QueryTime.TotalSeconds, settings.ResultRows)
        );
        SensorChange sensor = Assert.Single(settings.Sensors);
        Assert.Equal(
            ("cryo.t1{cell=3}", "K", "Cold head", 26, 30.5, 1, "2"),
            (
                sensor.Name,
                sensor.Unit,
                sensor.Description,
                sensor.Min,
                sensor.Max,
                sensor.Period!.Value.TotalSeconds,
                sensor.Tags["hall"]
            )
        );
    }

    [Fact]
    public void A_sensors_kind_becomes_its_tag()
    {
        var settings = PlatformSettings.Parse(
            "sensors: { a: { held: true }, b: { held: false }, c: { unit: K } }",
            null
        );
        Assert.Equal(
            ["yes", "no", null],
            settings.Serve.Sensors.Select(sensor => sensor.Tags.GetValueOrDefault("held"))
        );
    }

    [Theory]
    [InlineData("retension: { raw: 1d }", "Did you mean 'retention'")]
    [InlineData("retention: { raw: 6m }", "Give a day or more")]
    [InlineData("retention: { raw: 2y }", "such as 90d")]
    [InlineData("retention: 90d", "raw, minute, hour")]
    [InlineData("listen: 8480", "HOST:PORT")]
    [InlineData("listen: 127.0.0.1:84800", "HOST:PORT")]
    [InlineData("spool: { max_size: 20 }", "with its unit")]
    [InlineData("spool: { max_size: 1.500GB }", "with its unit")]
    [InlineData("store: { url: 'http://db.example:9000' }", "HTTP port")]
    [InlineData("store: { url: 'http://db.example', database: 'a`b' }", "not a plain name")]
    [InlineData("store: { database: lab }", "Add 'store.url'")]
    [InlineData("tls: { certificate: a }", "lacks the key 'key'")]
    [InlineData("sensors: { 'cryo.*': { unit: K } }", "is a glob")]
    [InlineData("sensors: { a: { held: true, tags: { held: no } } }", "also among")]
    [InlineData("sensors: { a: { min: 2, max: 1 } }", "min above its max")]
    public void A_mistake_gets_its_place_and_a_remedy(string line, string said)
    {
        InputException error = Assert.Throws<InputException>(() => Read($"# first\n{line}"));
        Assert.Contains("scits.yaml:2: ", error.Problem);
        Assert.Contains(said, error.Message);
    }

    private ServeSettings Read(string text) =>
        ServeSettingsReader.Read(YamlSettings.Parse(text, folder["scits.yaml"]).Section(ServeSettingsReader.Keys));
}
