using System.Globalization;
using Parquet;
using Parquet.Meta;
using Parquet.Schema;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Ingest.Import.Tables;

namespace SciTS.Ingest.Import.Formats;

/// <summary>One column of a Parquet file, a row group at a time.</summary>
internal sealed class ParquetColumn
{
    private readonly DataField source;
    private readonly Action<ParquetRowGroupReader>? load;
    private Func<int, SampleValue?> valueAt = _ => null;
    private Func<int, ReadOnlyMemory<char>?>? textAt;

    public ParquetColumn(DataField declared)
    {
        SchemaElement element = declared.SchemaElement!;
        TimestampType? stamp = element.LogicalType?.TIMESTAMP;
        IsLocal = stamp is { IsAdjustedToUTC: false } || element.ConvertedType == ConvertedType.DATE;

        // The library makes a DateTime of a timestamp, which stops at 100 ns. So it is asked for the plain integers.
        bool nanoseconds = stamp?.Unit.NANOS is not null;
        source = nanoseconds
            ? new ParquetSchema(new DataField(declared.Name, typeof(long), declared.IsNullable)).DataFields[0]
            : declared;
        IsTime = declared.ClrType == typeof(DateTime);
        load = declared.MaxRepetitionLevel > 0 || declared.Path.Length > 1 ? null : Loader();
    }

    public string Name => source.Path.ToString();

    public bool IsReadable => load is not null;

    /// <summary>Whether its values are nanoseconds since 1970.</summary>
    public bool IsTime { get; }

    /// <summary>Whether those are on a clock of no stated zone.</summary>
    public bool IsLocal { get; }

    /// <summary>The library reads run-length encoded booleans wrongly, and without a word.</summary>
    public bool WouldBeMisread(ParquetRowGroupReader group) =>
        source.ClrType == typeof(bool)
        && group.GetMetadata(source)?.MetaData?.Encodings.Contains(Encoding.PLAIN) == false;

    public void Load(ParquetRowGroupReader group) => load?.Invoke(group);

    public SampleValue? this[int row] => valueAt(row);

    /// <summary>Of a time, only the date: it is asked for to go before a time of day.</summary>
    public ReadOnlySpan<char> Text(int row)
    {
        if (IsTime && valueAt(row) is { Kind: ValueKind.Integer } day)
        {
            return Timestamps.Format((long)day.Integer).AsSpan(0, "1970-01-01".Length);
        }

        if (textAt is not null)
        {
            return (textAt(row) ?? default).Span;
        }

        if (source is TimeDataField clock && valueAt(row) is { } count)
        {
            return TimeOfDay((long)count.Integer, clock.Precision);
        }

        return CellText.Of(valueAt(row));
    }

    /// <summary>What the column looks like, by its first row if one is loaded.</summary>
    public Shape Shape(bool loaded)
    {
        if (IsTime)
        {
            if (source.SchemaElement?.ConvertedType == ConvertedType.DATE)
            {
                return Tables.Shape.Date;
            }

            return Tables.Shape.DateAndTime;
        }

        if (loaded && Shapes.Of(Text(0)) is not Tables.Shape.Empty and var shape)
        {
            return shape;
        }

        if (source.ClrType == typeof(ReadOnlyMemory<char>))
        {
            return Tables.Shape.Text;
        }

        return Tables.Shape.Number;
    }

    private static string TimeOfDay(long count, TimeUnitPrecision unit) =>
        Timestamps.Format(
            count
                * (
                    unit == TimeUnitPrecision.Millis ? 1_000_000
                    : unit == TimeUnitPrecision.Micros ? 1000
                    : 1
                )
        )["1970-01-01T".Length..^1];

    private static SampleValue Of(decimal number) =>
        decimal.IsInteger(number) && number is >= long.MinValue and <= ulong.MaxValue
            ? number < 0
                ? SampleValue.Of((long)number)
                : SampleValue.Of((ulong)number)
            // A cast does not always give the nearest double.
            : SampleValue.Of(double.Parse(number.ToString(CultureInfo.InvariantCulture), CultureInfo.InvariantCulture));

    private Action<ParquetRowGroupReader>? Loader() =>
        Loader<double>(SampleValue.Of)
        ?? Loader<float>(number => SampleValue.Of(number))
        ?? Loader<long>(SampleValue.Of)
        ?? Loader<ulong>(SampleValue.Of)
        ?? Loader<int>(number => SampleValue.Of(number))
        ?? Loader<uint>(number => SampleValue.Of((long)number))
        ?? Loader<short>(number => SampleValue.Of(number))
        ?? Loader<ushort>(number => SampleValue.Of((long)number))
        ?? Loader<sbyte>(number => SampleValue.Of(number))
        ?? Loader<byte>(number => SampleValue.Of((long)number))
        ?? Loader<bool>(SampleValue.Of)
        ?? Loader<decimal>(Of)
        ?? Loader<DateTime>(time =>
            time.Year is >= 1678 and <= 2261
                ? SampleValue.Of((time - DateTime.UnixEpoch).Nanoseconds())
                : SampleValue.Of(double.NaN)
        )
        ?? Loader<ReadOnlyMemory<byte>>(bytes => SampleValue.OfUtf8(bytes.ToArray()))
        ?? Loader<ReadOnlyMemory<char>>(text => SampleValue.Of(text.ToString()));

    private Action<ParquetRowGroupReader>? Loader<T>(Func<T, SampleValue> convert)
        where T : struct
    {
        if (source.ClrType != typeof(T))
        {
            return null;
        }

        // The values stand without gaps. A row's place is its index among them, or -1 for a null.
        T[] values = [];
        int[] places = [];
        bool nullable = source.MaxDefinitionLevel > 0;
        T? At(int row)
        {
            if (!nullable)
            {
                return values[row];
            }

            if (places[row] < 0)
            {
                return null;
            }

            return values[places[row]];
        }
        valueAt = row => At(row) is { } value ? convert(value) : null;
        textAt = (Func<int, T?>)At as Func<int, ReadOnlyMemory<char>?>;
        return group =>
        {
            int rows = (int)group.RowCount;
            (values, places) = values.Length < rows ? (new T[rows], new int[nullable ? rows : 0]) : (values, places);
            group
                .ReadRawAsync(
                    source,
                    values.AsMemory(0, rows),
                    nullable ? places.AsMemory(0, rows) : default(Memory<int>?),
                    repetitionLevels: null
                )
                .AsTask()
                .GetAwaiter()
                .GetResult();
            for (int row = 0, next = 0; nullable && row < rows; row++)
            {
                places[row] = places[row] == 0 ? -1 : next++;
            }
        };
    }
}
