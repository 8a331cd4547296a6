using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>What a spool's folder holds at the start, after whatever ended the last run has been made good.</summary>
/// <param name="End">Where the next record goes.</param>
/// <param name="Ledgers">One for each shard.</param>
internal sealed record SpoolFolder(
    Segments Segments,
    Registry Registry,
    Layouts Layouts,
    IReadOnlyList<Ledger> Ledgers,
    Place End
)
{
    public const string FormatFile = "format";
    public const string TornSuffix = ".torn";

    private const string Format = "1";

    /// <exception cref="InputException">A later version has written it.</exception>
    public static void CheckFormat(IDisk disk)
    {
        if (Encoding.ASCII.GetString(disk.ReadAll(FormatFile)).Trim() != Format)
        {
            throw new InputException(
                $"The spool in {disk.Folder} is not of format {Format}, which is the newest that this SciTS knows.",
                "It was left as it is. Run the newer SciTS that wrote it."
            );
        }
    }

    public static SpoolFolder Recover(IDisk disk, int shards, Counters counters, Action<string> log)
    {
        IReadOnlyList<string> files = disk.List();
        var segments = new Segments(disk);
        var reader = new RecordReader(disk, segments);
        if (!files.Contains(FormatFile))
        {
            Record first = reader.Read(0, long.MaxValue).FirstOrDefault();
            for (int shard = Layouts.Load(disk).Current.Shards - 1; shard >= 0; shard--)
            {
                Ledger.StartingAt(new Place(first.Position, first.Header.SamplesBefore, 0)).Save(disk, shard);
            }

            disk.Replace(FormatFile, [Encoding.ASCII.GetBytes(Format + "\n")]);
        }

        CheckFormat(disk);
        Layouts layouts = Layouts.Load(disk);

        // After a kill, what the last run wrote may be in the page cache only. From here on it counts as durable.
        disk.SyncFolder();
        List<Ledger> ledgers =
        [
            .. Enumerable.Range(0, layouts.Current.Shards).Select(shard => Ledger.Load(disk, shard)),
        ];
        (Registry registry, Place end) = LoadRegistry(disk, files.Contains(Registry.FileName), counters, log);
        var delivery = new Delivery();
        foreach (Record record in reader.Read(end.Position, long.MaxValue))
        {
            delivery.Clear();
            DeliveryCodec.Decode(record.Content, delivery);
            registry.Add(
                record.Header,
                delivery.Catalog.Select(sensor => SensorPrint.Of(sensor.Name)),
                delivery.Checkpoint,
                announced: false
            );
            end = record.After;
        }

        // The ledger is ahead if the last records were damaged. The drain then finds and reports that.
        end = ledgers.Select(ledger => ledger.Acknowledged).Prepend(end).MaxBy(place => place.Position);
        if (segments.Starts.Count > 0)
        {
            long start = segments.Starts[^1];
            end = end with { Position = Math.Max(end.Position, start) };
            using IDiskFile last = disk.Open(Segments.NameOf(start), FileMode.Open);
            if (start + last.Length - end.Position is > 0 and var torn)
            {
                string name = $"{WholeFiles.SetAside}{end.Position:x16}-{Timestamps.Now}{TornSuffix}";
                string kept = TryKeep(disk, name, reader.Bytes(end.Position, long.MaxValue))
                    ? $" They are kept in {name}."
                    : "";
                last.Truncate(end.Position - start);
                counters.TornTails.Add();
                log(
                    $"The spool ended in {torn} bytes of a write that was cut off before it could be "
                        + $"acknowledged.{kept}"
                );
            }

            last.Sync();
        }

        if (shards != ledgers.Count)
        {
            // A new shard gets none of the earlier records' samples, but needs the names and gaps of those that the
            // others still lack.
            layouts = layouts.For(shards, end, disk);
            for (
                var added = Ledger.StartingAt(Ledger.FirstUnsent(ledgers, end));
                ledgers.Count < shards;
                ledgers.Add(added)
            )
            {
                added.Save(disk, ledgers.Count);
            }

            layouts.Save(disk);
        }

        return new SpoolFolder(segments, registry, layouts, ledgers[..shards], end);
    }

    private static (Registry, Place) LoadRegistry(IDisk disk, bool exists, Counters counters, Action<string> log)
    {
        if (exists && disk.ReadTwofold(Registry.FileName) is { } saved)
        {
            return Registry.Load(saved);
        }

        if (exists)
        {
            counters.DamagedPlaces.Add();
            log(
                $"{Path.Combine(disk.Folder, Registry.FileName)} is damaged. No sample is lost, "
                    + "but earlier requests and imports "
                    + "will not be recognised if they are repeated."
            );
        }

        return (new Registry(), default);
    }

    // A full disk is the usual cause of a torn write, and must not keep the store from starting.
    private static bool TryKeep(IDisk disk, string name, IEnumerable<ReadOnlyMemory<byte>> bytes)
    {
        try
        {
            disk.Replace(name, bytes);
            return true;
        }
        catch (IOException)
        {
            disk.Delete(name + WholeFiles.DraftSuffix);
            return false;
        }
    }
}
