using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.Store;

namespace SciTS.IntegrationTests.Store;

/// <summary>A list of samples that is written and corrected beside a real store, which must then agree with it.</summary>
/// <param name="prefix">Begins the names of its sensors, and of no others in the store.</param>
internal sealed class PlainStore(RunningStore store, string prefix)
{
    private readonly List<Row> rows = [];
    private readonly HashSet<string> catalog = [];
    private readonly HashSet<string> everNamed = [];
    private readonly Dictionary<int, List<Row>> deleted = [];

    public IEnumerable<string> Names => catalog.Order(StringComparer.Ordinal);

    public IEnumerable<ulong> Origins => rows.Select(row => row.Origin).Where(origin => origin != 0).Distinct();

    /// <summary>The corrections whose samples can be brought back.</summary>
    public IEnumerable<int> Deletions => deleted.Keys;

    /// <summary>Returns when it is acknowledged, which is before it is in ClickHouse.</summary>
    /// <param name="origin">Makes it an import.</param>
    public async Task WriteAsync(IEnumerable<Sample> samples, ulong origin = 0)
    {
        var delivery = new Delivery { Import = origin == 0 ? null : new ImportId(origin, Run: 1) };
        foreach (Sample sample in samples)
        {
            ulong id = delivery.Announce(new SensorChange(sample.Sensor));
            delivery.Samples.Add(id, sample.Time, sample.Value, sample.Status);
            List<Row> present = rows.FindAll(row => row.Place == (sample.Sensor, sample.Time));
            Add([new Row(sample, present.Count == 0 ? 0 : present.Max(row => row.Ordinal) + 1, origin)]);
        }

        await store.Server.Sink.WriteAsync(delivery, default);
    }

    public async Task DeleteAsync(string[] sensors, long from, long to)
    {
        List<Row> gone = Remove(row =>
            sensors.Contains(row.Sample.Sensor) && row.Sample.Time >= from && row.Sample.Time < to
        );
        var request = new
        {
            sensor = sensors,
            from = Timestamps.Format(from),
            to = Timestamps.Format(to),
            yes = true,
        };
        if (await CorrectAsync("delete", request, gone.Count) is { } number)
        {
            deleted[number] = gone;
        }
    }

    public async Task UndoImportAsync(ulong origin)
    {
        List<Row> gone = Remove(row => row.Origin == origin);
        catalog.ExceptWith(gone.Select(row => row.Sample.Sensor).Except(rows.Select(row => row.Sample.Sensor)));
        var request = new
        {
            origin = $"{origin}",
            file = "log.csv",
            yes = true,
        };
        deleted[(await CorrectAsync("undo-import", request, gone.Count))!.Value] = gone;
    }

    public async Task RenameAsync(string old, string @new)
    {
        List<Row> moved = Remove(row => row.Sample.Sensor == old);
        Add(moved.Select(row => row with { Sample = row.Sample with { Sensor = @new } }));
        catalog.Remove(old);
        catalog.Add(@new);
        everNamed.Add(@new);
        await CorrectAsync(
            "rename",
            new
            {
                old,
                @new,
                yes = true,
            },
            moved.Count
        );
    }

    public async Task UndeleteAsync(int number)
    {
        deleted.Remove(number, out List<Row>? back);
        Add(back!);
        await CorrectAsync("undelete", new { number, yes = true }, back!.Count);
    }

    /// <summary>Compares the raw samples, both rollups, the newest samples and the catalog.</summary>
    public async Task AssertAgreesAsync()
    {
        const string Content = "reinterpretAsInt64(value), status, toInt8(kind), remainder, text";
        string ofSensors = $"sensor_id IN ({string.Join(',', everNamed.Select(SensorNames.IdOf))})";
        List<Row> ordered = [.. rows.OrderBy(row => (row.Id, row.Sample.Time, row.Ordinal))];
        Assert.Equal(
            ordered.Select(row => $"{row} {row.Origin}"),
            await store.RowsAsync(
                $"SELECT sensor_id, toUnixTimestamp64Nano(time), ordinal, {Content}, origin FROM samples "
                    + $"WHERE {ofSensors} ORDER BY sensor_id, time, ordinal"
            )
        );
        Assert.Equal(
            ordered.GroupBy(row => row.Id).Select(sensor => $"{sensor.Last()}"),
            await store.RowsAsync(
                $"SELECT sensor_id, toUnixTimestamp64Nano(sample_time), ordinal, {Content} FROM latest_samples FINAL "
                    + $"WHERE {ofSensors} ORDER BY sensor_id"
            )
        );
        foreach (Tier tier in Tier.Rollups)
        {
            Assert.Equal(
                ordered
                    .GroupBy(row => (row.Id, Start: Timestamps.BucketStart(row.Sample.Time, tier.Width)))
                    .Select(bucket => $"{bucket.Key.Id} {bucket.Key.Start / Asking.Second} {RollupOf([.. bucket])}"),
                await store.RowsAsync(
                    "SELECT sensor_id, toUnixTimestamp64Second(time), sum(uncounted), if(sum(samples) = 0, '', "
                        + "arrayStringConcat([toFloat64(sum(samples)), sum(total), min(lowest), max(highest), "
                        + "min(first_sample).3, max(last_sample).3, "
                        + "round(if(sum(samples) < 2, 0, varSampStableMerge(spread) * (sum(samples) - 1) * sum(samples)))"
                        + $"], ' ')) FROM {tier.Table} WHERE {ofSensors} GROUP BY sensor_id, time ORDER BY sensor_id, time"
                )
            );
        }

        List<string> listed = (await store.AskAsync("sensors")).Column("name");
        Assert.Equal(Names, listed.Where(name => name.StartsWith(prefix, StringComparison.Ordinal)));
    }

    public Task AssertStateAgreesAsync(long time) =>
        PlainState.AssertAgreesAsync(
            store,
            $"{prefix}*",
            rows.OrderBy(row => row.Ordinal).Select(row => row.Sample),
            time
        );

    // The values are small whole numbers, so each of these is exact.
    private static string RollupOf(List<Row> bucket)
    {
        double[] values =
        [
            .. bucket
                .Where(row => row.Sample.Status < Status.Uncertain)
                .Select(row => row.Sample.Value.Number)
                .Where(double.IsFinite),
        ];
        if (values.Length == 0)
        {
            return $"{bucket.Count} ";
        }

        double sum = values.Sum();
        double spread = (values.Length * values.Sum(value => value * value)) - (sum * sum);
        return $"{bucket.Count - values.Length} {values.Length} {sum} {values.Min()} {values.Max()} "
            + $"{values[0]} {values[^1]} {spread}";
    }

    private List<Row> Remove(Predicate<Row> goes)
    {
        List<Row> gone = rows.FindAll(goes);
        rows.RemoveAll(goes);
        return gone;
    }

    private void Add(IEnumerable<Row> offered)
    {
        foreach (IGrouping<(string Sensor, long Time), Row> place in offered.GroupBy(row => row.Place))
        {
            List<Row> present = rows.FindAll(row => row.Place == place.Key);
            List<Row> missing = [.. place.ExceptBy(present.Select(row => row.Content), row => row.Content)];
            bool isTaken = missing.Exists(row => present.Exists(other => other.Ordinal == row.Ordinal));
            int shift = isTaken ? present.Max(row => row.Ordinal) + 1 : 0;
            rows.AddRange(missing.Select(row => row with { Ordinal = row.Ordinal + shift }));
            catalog.Add(place.Key.Sensor);
            everNamed.Add(place.Key.Sensor);
        }
    }

    private async Task<int?> CorrectAsync(string kind, object request, long samples)
    {
        CorrectionReply reply = await store.CorrectAsync(kind, request);
        Assert.Equal(samples, reply.Samples);
        return reply.Number;
    }

    private sealed record Row(Sample Sample, int Ordinal, ulong Origin)
    {
        public ulong Id => SensorNames.IdOf(Sample.Sensor);

        public (string Sensor, long Time) Place => (Sample.Sensor, Sample.Time);

        public string Content =>
            $"{BitConverter.DoubleToInt64Bits(Sample.Value.Number)} {Sample.Status} {(int)Sample.Value.Kind} "
            + $"{Sample.Value.Remainder} {Sample.Value.Text}";

        public override string ToString() => $"{Id} {Sample.Time} {Ordinal} {Content}";
    }
}
