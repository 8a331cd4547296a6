using System.Collections.Concurrent;
using System.Text;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>
/// What must be remembered of records after they are freed: sensors and checkpoints. It is saved whenever a segment is
/// begun, so that a start has to read only the last one.
/// </summary>
internal sealed class Registry
{
    public const string FileName = "registry";

    private readonly ConcurrentDictionary<string, (string Value, long Time)> checkpoints = [];

    public KnownSensors Sensors { get; } = new();

    public long CheckpointCharacters { get; private set; }

    /// <returns>The registry, and the position up to which it covers the records.</returns>
    public static (Registry Registry, SpoolPosition Covered) Load(ArraySegment<byte> saved)
    {
        var registry = new Registry();
        using var file = new BinaryReader(new MemoryStream(saved.Array!, saved.Offset, saved.Count));
        var covered = new SpoolPosition(file.ReadInt64(), file.ReadInt64(), file.ReadInt64());
        while (file.ReadBoolean())
        {
            registry.Sensors.Add(new SensorKey(file.ReadUInt64(), file.ReadUInt32()), announced: false);
        }

        while (file.ReadBoolean())
        {
            registry.Add(new Checkpoint(file.ReadString(), null, file.ReadString()), file.ReadInt64());
        }

        return (registry, covered);
    }

    public ReadOnlyMemory<byte> Save(SpoolPosition covered)
    {
        var bytes = new MemoryStream(1024 + (13 * Sensors.Count));
        using var file = new BinaryWriter(bytes, Encoding.UTF8, leaveOpen: true);
        void WriteAll<T>(IEnumerable<T> entries, Action<T> write)
        {
            foreach (T entry in entries)
            {
                file.Write(true);
                write(entry);
            }

            file.Write(false);
        }

        file.Write(covered.Offset);
        file.Write(covered.Samples);
        file.Write(covered.Time);
        WriteAll(Sensors.All, sensor =>
        {
            file.Write(sensor.Id);
            file.Write(sensor.Check);
        });
        WriteAll(checkpoints, checkpoint =>
        {
            file.Write(checkpoint.Key);
            file.Write(checkpoint.Value.Value);
            file.Write(checkpoint.Value.Time);
        });
        return bytes.GetBuffer().AsMemory(0, (int)bytes.Length);
    }

    /// <summary>Any thread may ask.</summary>
    public string? CheckpointOf(string source) => checkpoints.GetValueOrDefault(source).Value;

    /// <summary>Enters a record that is on disk.</summary>
    public void Add(in RecordHeader header, IEnumerable<SensorKey> sensors, Checkpoint? checkpoint, bool announced)
    {
        foreach (SensorKey sensor in sensors)
        {
            Sensors.Add(sensor, announced);
        }

        if (checkpoint is not null)
        {
            Add(checkpoint, header.AcceptedAt);
        }
    }

    /// <summary>
    /// Forgets the checkpoints that were set in (after, until], or takes them back to an earlier registry's.
    /// </summary>
    public void ForgetCheckpoints(long after, long until, Registry? earlier = null)
    {
        foreach ((string source, (string value, long time)) in checkpoints)
        {
            if (time <= after || time > until)
            {
                continue;
            }

            if (checkpoints.TryRemove(source, out _))
            {
                CheckpointCharacters -= source.Length + value.Length;
            }

            if (earlier is not null && earlier.checkpoints.TryGetValue(source, out (string Value, long Time) before))
            {
                Add(new Checkpoint(source, null, before.Value), before.Time);
            }
        }
    }

    private void Add(Checkpoint checkpoint, long time)
    {
        if (CheckpointOf(checkpoint.Source) is { } replaced)
        {
            CheckpointCharacters -= checkpoint.Source.Length + replaced.Length;
        }

        CheckpointCharacters += checkpoint.Source.Length + checkpoint.Value.Length;
        checkpoints[checkpoint.Source] = (checkpoint.Value, time);
    }
}
