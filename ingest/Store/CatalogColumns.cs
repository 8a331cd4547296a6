using System.Buffers;
using System.Globalization;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Store;

/// <summary>Rows for one table, as a Native block.</summary>
/// <param name="Bytes">Can be gone through again and again.</param>
internal sealed record Insert(string Table, IEnumerable<ReadOnlyMemory<byte>> Bytes);

/// <summary>
/// Encodes a block's names, properties and gaps. Their tables replace equal rows, so sending them twice does no harm.
/// </summary>
internal static class CatalogColumns
{
    private const string Time = "DateTime64(9, 'UTC')";

    public static IEnumerable<Insert> Encode(BlockContent content)
    {
        List<SensorChange> catalog = content.Delivery.Catalog;
        if (catalog.Count > 0)
        {
            yield return Rows("sensor_names", columns: 1, catalog.Count, block =>
                block.Column("name", catalog.Select(sensor => sensor.Name))
            );
        }

        var properties = catalog
            .SelectMany(
                (sensor, index) =>
                    PropertiesOf(sensor)
                        .Select(set => (sensor.Name, set.Key, set.Value, Time: content.CatalogTimes[index]))
            )
            .ToList();
        if (properties.Count > 0)
        {
            yield return Rows("sensor_properties", columns: 4, properties.Count, block =>
            {
                block.Column<ulong>("sensor_id", "UInt64", [.. properties.Select(set => SensorNames.IdOf(set.Name))]);
                block.Column("property", properties.Select(set => set.Key));
                block.Column("value", properties.Select(set => set.Value));
                block.Column<long>("changed", Time, [.. properties.Select(set => set.Time)]);
            });
        }
    }

    public static Insert Encode(IReadOnlyList<Gap> gaps, IReadOnlyList<long> times) =>
        Rows("gap_reports", columns: 6, gaps.Count, block =>
        {
            block.Column("source", gaps.Select(gap => gap.Source));
            block.Column("sensor", gaps.Select(gap => gap.Sensor));
            block.Column<long>("start", Time, [.. gaps.Select(gap => gap.Start)]);
            block.Column<long>("end", Time, [.. gaps.Select(gap => gap.End)]);
            block.Column("cause", gaps.Select(gap => gap.Cause));
            block.Column<long>("changed", Time, [.. times]);
        });

    private static Insert Rows(string table, int columns, int count, Action<NativeBlockWriter> write)
    {
        var bytes = new ArrayBufferWriter<byte>();
        write(new NativeBlockWriter(bytes, columns, count));
        return new Insert(table, [bytes.WrittenMemory]);
    }

    private static IEnumerable<(string Key, string Value)> PropertiesOf(SensorChange sensor)
    {
        static string? Number(double? number)
        {
            if (number is null)
            {
                return null;
            }

            if (double.IsNaN(number.Value))
            {
                return "";
            }

            return number.Value.ToString(CultureInfo.InvariantCulture);
        }

        if (sensor is { Unit: null, Description: null, Min: null, Max: null, Period: null, Tags.Count: 0 })
        {
            return [];
        }

        (string Key, string? Value)[] all =
        [
            ("unit", sensor.Unit),
            ("description", sensor.Description),
            ("min", Number(sensor.Min)),
            ("max", Number(sensor.Max)),
            ("period", sensor.Period == TimeSpan.Zero ? "" : Number(sensor.Period?.TotalSeconds)),
            .. sensor.Tags.Select(tag => ($"tag.{tag.Key}", tag.Value)),
        ];
        return all.Where(property => property.Value is not null).Select(property => (property.Key, property.Value!));
    }
}
