using System.IO.Compression;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Ingest.Spool;
using SciTS.OpcUa.Security;
using SciTS.OpcUa.Settings;
using SciTS.Server.Backup;
using SciTS.Server.Settings;
using SciTS.Store.Backup;

namespace SciTS.IntegrationTests.Server;

[Collection(nameof(RealServers))]
public sealed class BackupTests(RealServers servers) : IDisposable
{
    private const int Lines = 100;

    private readonly TempFolder folder = new();

    private string Zip => folder["backup.zip"];

    public void Dispose() => folder.Dispose();

    [Fact]
    public async Task A_backup_of_a_store_that_is_being_written_gives_the_same_answers_in_an_empty_folder()
    {
        await using RunningStore store = await RunningStore.StartAsync();
        var delivery = new Delivery { Checkpoint = new Checkpoint("logger", null, "row 7") };
        ulong id = delivery.Announce(new SensorChange("still") { Unit = "K", Max = 30 });
        SampleValue[] values =
        [
            SampleValue.Of(double.NaN),
            SampleValue.Of(long.MaxValue),
            SampleValue.Of("a \"text\""),
            SampleValue.Of(true),
            SampleValue.Of(-0.0),
            SampleValue.Of(1.5),
        ];
        foreach ((int Index, SampleValue Item) one in values.Index().ToList())
        {
            delivery.Samples.Add(
                id,
                one.Index * 1000 * Asking.Hour,
                one.Item,
                one.Index == 3 ? Status.Bad : Status.Good
            );
        }

        delivery.Gaps.Add(new Gap("logger", "still", 5, 9, "unplugged"));
        await store.WriteAsync(delivery);

        int acknowledged = 0;
        bool stop = false;
        Task writing = Task.Run(async () =>
        {
            for (; !Volatile.Read(ref stop); Interlocked.Increment(ref acknowledged), await Task.Delay(20))
            {
                await store.Http.WriteAsync(Batch(acknowledged));
            }
        });
        await Wait.UntilAsync(() => Volatile.Read(ref acknowledged) > 20, "it is being written");
        int before = Volatile.Read(ref acknowledged);
        string made = (await CliProcess.RunAsync(folder, "backup", "--url", store.Url)).Expect(0).Output.Trim();
        Volatile.Write(ref stop, true);
        await writing;

        await using RunningStore restored = await RunningStore.StartAsync(prepare: async settings =>
            (await CliProcess.RunAsync(folder, "restore", made, "--data-dir", settings.DataFolder)).Expect(0)
        );
        string[] paths =
        [
            $"query/raw?sensor=still&{Asking.AllTime}",
            $"query/downsample?sensor=still&every=1h&fn=last&{Asking.AllTime}",
            "sensors?sensor=still",
            "gaps?from=1970-01-01&to=1971-01-01",
        ];
        foreach (string path in paths)
        {
            Assert.NotEmpty((await store.AskAsync(path)).Rows);
            Assert.Equal((await store.AskAsync(path)).Text, (await restored.AskAsync(path)).Text);
        }

        // It is the store of one moment: all batches up to some one, whole and once in each tier.
        long kept = long.Parse(
            (await restored.RowsAsync("SELECT count() FROM readings WHERE sensor LIKE 'load%'"))[0],
            provider: null
        );
        Assert.InRange(kept, before * Lines, acknowledged * Lines);
        await restored.AssertStoredOnceAsync("load%", kept, kept * (kept - 1) / 2);
        Assert.Equal([SpoolRestore.GapSource], await restored.RowsAsync("SELECT source FROM gaps WHERE sensor = ''"));

        // Writers can send everything again.
        for (int batch = 0; batch < acknowledged; batch++)
        {
            await restored.Http.WriteAsync(Batch(batch));
        }

        long all = acknowledged * Lines;
        await restored.AssertStoredOnceAsync("load%", all, all * (all - 1) / 2);
        await store.AssertStoredOnceAsync("load%", all, all * (all - 1) / 2);
        Assert.Equal("row 7", await restored.Server.Sink.CheckpointAsync("logger", default));
        await Wait.UntilAsync(
            async () => await store.RowsAsync($"SHOW TABLES LIKE '{TableSnapshot.TablePrefix}%'") is [],
            "the frozen tables are gone"
        );
    }

    [Fact]
    public async Task A_block_that_is_half_sent_and_the_spool_behind_it_are_finished_once_after_a_restore()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        using OwnClickHouse other = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        await store.Http.WriteAsync("t value=1 1");
        await store.FlushAsync();
        await own.RunAsync("ALTER TABLE DB.rollup_hour MODIFY SETTING max_parts_in_total = 0");
        await store.Http.WriteAsync("t value=2 2");
        await Wait.UntilAsync(() => store.Server.Pipeline.Failure is not null, "a tier refuses its block");
        await store.Http.WriteAsync("t value=4 3\nt,is=new value=8 3");

        await Backups.TakeAsync(store, Zip);

        Assert.Equal("1 1", (await store.Sql.TotalsAsync("t%"))[2]);
        await using RunningStore restored = await Backups.RestoreAsync(Zip, other.Use);
        await restored.AssertStoredOnceAsync("t%", 4, 15);

        own.Link.Cut();
        Assert.Equal(
            Refusal.StoreAway,
            (await Assert.ThrowsAsync<RefusedException>(() => Backups.TakeAsync(store, folder["second.zip"]))).Cause
        );
        Assert.Contains(
            "never replaces",
            (await Assert.ThrowsAsync<InputException>(() => Backups.TakeAsync(store, Zip))).Remedy
        );
        Assert.Equal([Zip], Directory.GetFiles(folder.Path));
    }

    [Theory]
    [InlineData("cut off", "not a whole backup")]
    [InlineData("a bit turned", "checksum")]
    [InlineData("a part missing", "It lacks")]
    [InlineData("\"format\":1 \"format\":3", "newer SciTS")]
    [InlineData("spool/format opcua/certificates/../format", "names what no backup has")]
    [InlineData("spool/format spool/../format", "names what no backup has")]
    [InlineData("\"table\":\"samples\" \"table\":\"other.table\"", "names what no backup has")]
    public async Task A_file_that_is_not_as_it_was_written_is_refused(string change, string cause)
    {
        File.Copy(Repository.PathOf("tests/fixtures/backup-1.zip"), Zip);
        using (ZipArchive zip = await ZipFile.OpenAsync(Zip, ZipArchiveMode.Update))
        {
            ZipArchiveEntry samples = zip.Entries.First(entry =>
                entry.FullName.Contains("/samples/", StringComparison.Ordinal)
            );
            if (change == "a part missing")
            {
                samples.Delete();
            }
            else if (change == "a bit turned")
            {
                await ChangeAsync(samples, text => $"{text[..^1]}{(char)(text[^1] ^ 1)}");
            }
            else if (change != "cut off")
            {
                await ChangeAsync(zip.GetEntry(Manifest.EntryName)!, text =>
                    text.Replace(change.Split(' ')[0], change.Split(' ')[1])
                );
            }
        }

        await File.WriteAllBytesAsync(Zip, (await File.ReadAllBytesAsync(Zip))[..^(change == "cut off" ? 100 : 0)]);
        Assert.Contains(cause, (await Assert.ThrowsAsync<InputException>(() => Backups.RestoreAsync(Zip))).Problem);
    }

    [Fact]
    public async Task A_restore_overwrites_no_store_and_one_that_broke_off_is_not_served()
    {
        string fixture = Repository.PathOf("tests/fixtures/backup-1.zip");
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        using BackupFile backup = await BackupFile.OpenAsync(fixture, new SilentDisplay(), default);
        await using var store = new RunningStore();
        Task RestoreAsync() =>
            new Restoration(backup, own.Use(store.Settings), new SilentDisplay()).RunAsync(
                RealServers.Provider,
                default
            );

        own.Link.LoseReplyTo = "INSERT%20INTO%20rollup_hour";
        await Assert.ThrowsAsync<RunException>(RestoreAsync);
        InputException refusal = await Assert.ThrowsAsync<InputException>(() => store.RestartAsync(own.Use));
        Assert.Contains("did not finish", refusal.Problem);

        // The folder around it may have the user's own files.
        Assert.StartsWith($"Delete {store.Settings.SpoolFolder}, ", refusal.Remedy);
        Directory.Delete(store.Settings.SpoolFolder, recursive: true);
        Assert.Contains("is not empty", (await Assert.ThrowsAsync<InputException>(RestoreAsync)).Problem);
        await own.RunAsync("DROP DATABASE DB SYNC");
        await RestoreAsync();
        Assert.Contains("already has a store", (await Assert.ThrowsAsync<InputException>(RestoreAsync)).Problem);

        // The gap reaches to the first start, and to no later one.
        async Task<long> GapsEndAfterStartAsync()
        {
            await store.RestartAsync(own.Use);
            await store.FlushAsync();
            return long.Parse(
                Assert.Single(
                    await store.RowsAsync("SELECT toUnixTimestamp64Nano(end) FROM gaps WHERE source = 'restore'")
                ),
                provider: null
            );
        }

        long restored = Timestamps.Now;
        long end = await GapsEndAfterStartAsync();
        Assert.InRange(end, restored, Timestamps.Now);
        Assert.Equal(end, await GapsEndAfterStartAsync());
    }

    [Fact]
    public async Task The_certificates_come_back_and_the_read_token_does_not_open_the_key()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        using OwnClickHouse other = await OwnClickHouse.OnAsync(servers);
        using OwnClickHouse third = await OwnClickHouse.OnAsync(servers);
        static ServeSettings Guarded(ServeSettings settings) =>
            settings with
            {
                ReadToken = "for-the-readers",
                WriteToken = "for-the-writers",
            };
        static List<string> FilesOf(RunningStore one)
        {
            string certificates = BridgeFolders.Certificates(one.Settings.DataFolder);
            return
            [
                .. from file in Directory.GetFiles(certificates, "*", SearchOption.AllDirectories).Order()
                select $"{Path.GetRelativePath(certificates, file)} {Convert.ToBase64String(File.ReadAllBytes(file))}",
            ];
        }

        await using RunningStore store = await RunningStore.StartAsync(settings => Guarded(own.Use(settings)));
        _ = Identity.Keep(BridgeFolders.Certificates(store.Settings.DataFolder), "client");
        string trusted = Directory.CreateDirectory(new TrustList(store.Settings.DataFolder).Folder).FullName;
        await File.WriteAllTextAsync(Path.Combine(trusted, "plc.pem"), "a PLC's certificate");
        await Backups.TakeAsync(store, Zip, "for-the-readers");

        await ZipFile.ExtractToDirectoryAsync(Zip, folder["unpacked"]);
        string[] unpacked = Directory.GetFiles(folder["unpacked"], "*", SearchOption.AllDirectories);
        Assert.DoesNotContain(unpacked, file => File.ReadAllText(file).Contains("PRIVATE KEY"));
        InputException locked = await Assert.ThrowsAsync<InputException>(() => Backups.RestoreAsync(Zip, other.Use));
        Assert.Contains("--new-key", locked.Remedy);

        await using RunningStore restored = await Backups.RestoreAsync(Zip, settings => Guarded(other.Use(settings)));
        Assert.Equal(FilesOf(store), FilesOf(restored));
        string key = Path.Combine(BridgeFolders.Certificates(restored.Settings.DataFolder), "client.pem");
        Assert.Equal(UnixFileMode.UserRead | UnixFileMode.UserWrite, File.GetUnixFileMode(key));

        await using var keyless = new RunningStore();
        using BackupFile backup = await BackupFile.OpenAsync(Zip, new SilentDisplay(), default);
        var restoration = new Restoration(backup, third.Use(keyless.Settings), new SilentDisplay()) { NewKey = true };
        await restoration.RunAsync(RealServers.Provider, default);
        Assert.Equal(
            FilesOf(store).Where(file => !file.StartsWith("client.pem", StringComparison.Ordinal)),
            FilesOf(keyless)
        );
    }

    [Fact]
    public async Task Without_tokens_another_user_of_the_machine_does_not_get_the_key()
    {
        await using RunningStore store = await RunningStore.StartAsync();
        _ = Identity.Keep(BridgeFolders.Certificates(store.Settings.DataFolder), "client");
        const string Key = "opcua/certificates/client.pem";
        Assert.Contains(Key, (await Backups.TakeAsync(store, Zip)).Parts.Select(part => part.Name));

        string asNobody = $"{(Environment.IsPrivilegedProcess ? "" : "sudo")} setpriv --reuid 65534";
        string others = folder["others.zip"];
        (
            await Tool.RunAsync(
                "sh",
                ["-c", $"{asNobody} curl -sS --fail -X POST {store.Url}/api/v1/backup > \"$0\"", others]
            )
        ).Expect(0);
        using BackupFile backup = await BackupFile.OpenAsync(others, new SilentDisplay(), default);
        Assert.DoesNotContain(Key, backup.Manifest.Parts.Select(part => part.Name));
        Assert.Contains($"lacks the private key {Key}", Assert.Single(backup.Manifest.Notes));
    }

    [Fact]
    public async Task The_spool_is_saved_while_ClickHouse_is_away_and_joins_its_tables_once()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        using OwnClickHouse empty = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        await store.Http.WriteAsync("t value=1 1");
        await store.FlushAsync();
        own.Link.Cut();
        await store.Http.WriteAsync("t value=2 2\nt,is=new value=4 2");
        await Wait.UntilAsync(() => store.Server.Pipeline.Failure is not null, "ClickHouse is missed");

        Outcome saved = await CliProcess.RunAsync(folder, "backup", Zip, "--url", store.Url);
        Assert.Contains("Only the spool and the certificates were saved", saved.Expect(1).Errors);
        await store.StopAsync();
        own.Link.Mend();

        await using RunningStore restored = await Backups.RestoreAsync(Zip, own.Use);
        await restored.AssertStoredOnceAsync("t%", 3, 7);
        Assert.Single(await restored.RowsAsync("SELECT start FROM gaps"));
        InputException again = await Assert.ThrowsAsync<InputException>(() => Backups.RestoreAsync(Zip, own.Use));
        Assert.Contains("could store its samples twice", again.Problem);

        await using RunningStore bare = await Backups.RestoreAsync(Zip, empty.Use);
        Assert.Equal(
            ["2", "4"],
            await bare.RowsAsync("SELECT value FROM readings WHERE time < '1971-01-01' ORDER BY 1")
        );
        Assert.Single(await bare.RowsAsync("SELECT cause FROM gaps WHERE start < '1971-01-01'"));
    }

    [Fact]
    public async Task A_later_spool_joins_a_full_backup_and_what_came_between_can_be_sent_again()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        using OwnClickHouse other = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        await store.Http.WriteAsync("t value=1 1");
        await store.FlushAsync();

        // A block goes out about once a second, so this one is as a rule still in the full backup's spool.
        await store.Http.WriteAsync("t value=2 2");
        await Backups.TakeAsync(store, Zip);

        string between = folder.Write("between.csv", "time,t between\n2026-03-24 08:00,4\n");
        (await CliProcess.RunAsync(folder, "import", between, "--url", store.Url)).Expect(0);
        await store.Http.WriteAsync("t value=8 3");
        await store.FlushAsync();
        own.Link.Cut();
        await Wait.UntilAsync(() => store.Server.Pipeline.Failure is not null, "ClickHouse is missed");
        await store.Http.WriteAsync("t value=16 4");
        (await CliProcess.RunAsync(folder, "backup", folder["spool.zip"], "--spool-only", "--url", store.Url)).Expect(
            0
        );

        await using RunningStore restored = await RunningStore.StartAsync(other.Use, prepare: async settings =>
        {
            foreach (string path in (string[])[Zip, folder["spool.zip"]])
            {
                using BackupFile backup = await BackupFile.OpenAsync(path, new SilentDisplay(), default);
                await new Restoration(backup, settings, new SilentDisplay()).RunAsync(RealServers.Provider, default);
            }
        });
        await restored.AssertStoredOnceAsync("t%", 3, 1 + 2 + 16);
        Assert.Equal(2, (await restored.RowsAsync("SELECT start FROM gaps WHERE source = 'restore'")).Count);

        (await CliProcess.RunAsync(folder, "import", between, "--url", restored.Url)).Expect(0);
        await restored.Http.WriteAsync("t value=8 3");
        await restored.Http.WriteAsync("t value=2 2");
        await restored.Http.WriteAsync("t value=16 4");
        await restored.AssertStoredOnceAsync("t%", 5, 31);
    }

    [Fact]
    public async Task A_backup_waits_for_no_absent_replica_and_fails_when_ClickHouse_falls_silent()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(settings =>
            own.Use(settings) with
            {
                BackupSilence = TimeSpan.FromSeconds(1),
            }
        );

        // The embedded engine cannot replicate, so it is only asked how it would wait.
        ClickHouseSession writer = store.Server.Pipeline.Shards[0].Connection.Writer;
        Assert.Equal(["none_only_active"], await writer.LinesAsync("SELECT getSetting('distributed_ddl_output_mode')"));

        own.Link.HangsOn = "enable_http_compression=1";
        await Assert.ThrowsAnyAsync<ScitsException>(() => Backups.TakeAsync(store, Zip));
        Assert.Contains(store.Log, line => line.Contains("The backup failed. It does not answer in time."));
        Assert.Empty(Directory.GetFiles(folder.Path));
    }

    [Fact]
    public async Task A_restore_waits_for_a_ClickHouse_that_is_starting_but_not_for_ever()
    {
        string fixture = Repository.PathOf("tests/fixtures/backup-1.zip");
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        using BackupFile backup = await BackupFile.OpenAsync(fixture, new SilentDisplay(), default);
        await using var store = new RunningStore();
        ServeSettings settings = own.Use(store.Settings);
        own.Link.Cut();

        var hasty = new Restoration(backup, settings, new SilentDisplay()) { StartLimit = TimeSpan.Zero };
        await Assert.ThrowsAsync<RunException>(() => hasty.RunAsync(RealServers.Provider, default));

        var display = new SilentDisplay();
        Task restoring = new Restoration(backup, settings, display).RunAsync(RealServers.Provider, default);
        await Wait.UntilAsync(() => !display.Said.IsEmpty || restoring.IsCompleted, "it waits");
        own.Link.Mend();
        await restoring;
        Assert.StartsWith("Waiting up to 2m for ClickHouse", display.Said.First());
        Assert.NotEqual(["0"], await own.RunAsync("SELECT count() FROM DB.samples"));
    }

    private static string Batch(int number) =>
        string.Concat(
            Enumerable
                .Range(number * Lines, Lines)
                .Select(value => $"load,n={value % 7} value={value}i {value * 7919L % 6_000_000 * Asking.Second}\n")
        );

    private static async Task ChangeAsync(ZipArchiveEntry entry, Func<string, string> change)
    {
        await using Stream stream = await entry.OpenAsync();
        byte[] bytes = new byte[stream.Length];
        await stream.ReadExactlyAsync(bytes);
        stream.SetLength(0);
        await stream.WriteAsync(
            System.Text.Encoding.Latin1.GetBytes(change(System.Text.Encoding.Latin1.GetString(bytes)))
        );
    }
}
