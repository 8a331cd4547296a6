using System.Text.Json;
using SciTS.Core;

namespace SciTS.Ingest.Spool;

/// <summary>From this position on, the records' samples are shared out among this many shards.</summary>
internal sealed record Layout(SpoolPosition From, int Shards);

/// <summary>
/// How many shards there were when each record was accepted. A record keeps that number, so adding a shard cannot move
/// a sample from a shard that still lacks it to one that has passed it.
/// </summary>
internal sealed class Layouts(IReadOnlyList<Layout> all)
{
    public const string FileName = "shards";

    public Layout Current => all[^1];

    /// <summary>
    /// Gives a shard, counted from 0. A Distributed table with <c>sensor_id</c> as its key and equal weights does the
    /// same.
    /// </summary>
    public static int ShardOf(ulong sensor, int shards) => (int)(sensor % (uint)shards);

    public static Layouts Load(IDisk disk)
    {
        if (!disk.Has(FileName))
        {
            return FromTheStart(shards: 1);
        }

        if (disk.ReadMirrored(FileName) is not { } saved)
        {
            throw new InputException(
                $"{Path.Combine(disk.Folder, FileName)} is damaged, "
                    + "so it is not known to which shard the spool's records belong.",
                "Take that file from a backup that was made since the last shard was added."
            );
        }

        return new Layouts(JsonSerializer.Deserialize<Layout[]>(saved, JsonSerializerOptions.Web)!);
    }

    public void Save(IDisk disk) =>
        disk.ReplaceMirrored(FileName, JsonSerializer.SerializeToUtf8Bytes(all, JsonSerializerOptions.Web));

    public int ShardsAt(long offset) => all.Last(layout => layout.From.Offset <= offset).Shards;

    /// <summary>
    /// Gives the layouts with this many shards from the spool's end on. Shards that no sample has been meant for can be
    /// taken away again, as after a mistake in the settings.
    /// </summary>
    /// <exception cref="InputException">That would be fewer shards than the spool has written to.</exception>
    public Layouts WithShards(int shards, SpoolPosition end, IDisk disk)
    {
        if (shards == Current.Shards)
        {
            return this;
        }

        if (end.Samples == 0)
        {
            return FromTheStart(shards);
        }

        List<Layout> used = [.. all.Where(layout => layout.From.Offset == 0 || layout.From.Samples < end.Samples)];
        if (shards < used[^1].Shards)
        {
            throw new InputException(
                $"The spool in {disk.Folder} writes to {used[^1].Shards} shards, and the settings name {shards}.",
                "Name all of them in 'store.url': a shard can be added, but not taken away. "
                    + "For another store, use another --data-dir."
            );
        }

        if (shards > used[^1].Shards)
        {
            used.Add(new Layout(end, shards));
        }

        return new Layouts(used);
    }

    private static Layouts FromTheStart(int shards) => new([new Layout(default, shards)]);
}
