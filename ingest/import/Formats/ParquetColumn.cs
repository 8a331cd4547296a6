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

        // The library turns a timestamp into a DateTime, which resolves only 100 ns. So nanoseconds are read as
        // integers.
        source = declared;
        if (stamp?.Unit.NANOS is not null)
        {
            source = new ParquetSchema(new DataField(declared.Name, typeof(long), declared.IsNullable)).DataFields[0];
        }

        IsTime = declared.ClrType == typeof(DateTime);
        bool isNested = declared.MaxRepetitionLevel > 0 || declared.Path.Length > 1;
        if (!isNested)
        {
            load = Loader();
        }
    }

    public string Name => source.Path.ToString();

    public bool IsReadable => load is not null;

    /// <summary>Whether its values are nanoseconds since 1970.</summary>
    public bool IsTime { get; }

    /// <summary>Whether its times are local ones, with no stated zone.</summary>
    public bool IsLocal { get; }

    /// <summary>The library silently misreads run-length encoded booleans.</summary>
    public bool WouldBeMisread(ParquetRowGroupReader group) =>
        source.ClrType == typeof(bool)
        && group.GetMetadata(source)?.MetaData?.Encodings.Contains(Encoding.PLAIN) == false;

    public void Load(ParquetRowGroupReader group) => load?.Invoke(group);

    public SampleValue? this[int row] => valueAt(row);

    /// <summary>The cell as text. For a time this is only the date, which the caller joins to a time of day.</summary>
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

        if (loaded)
        {
            Shape first = Shapes.Of(Text(0));
            if (first != Tables.Shape.Empty)
            {
                return first;
            }
        }

        if (source.ClrType == typeof(ReadOnlyMemory<char>))
        {
            return Tables.Shape.Text;
        }

        return Tables.Shape.Number;
    }

    private static string TimeOfDay(long count, TimeUnitPrecision precision)
    {
        long unit = precision switch
        {
            TimeUnitPrecision.Millis => 1_000_000,
            TimeUnitPrecision.Micros => 1000,
            _ => 1,
        };
        return Timestamps.Format(count * unit)["1970-01-01T".Length..^1];
    }

    private static SampleValue Of(decimal number)
    {
        if (!decimal.IsInteger(number) || number is < long.MinValue or > ulong.MaxValue)
        {
            // A cast does not always give the nearest double.
            string text = number.ToString(CultureInfo.InvariantCulture);
            return SampleValue.Of(double.Parse(text, CultureInfo.InvariantCulture));
        }

        if (number < 0)
        {
            return SampleValue.Of((long)number);
        }

        return SampleValue.Of((ulong)number);
    }

    /// <returns>Nanoseconds since 1970, or NaN for a time that the store cannot hold.</returns>
    private static SampleValue Of(DateTime time)
    {
        if (time.Year is < 1678 or > 2261)
        {
            return SampleValue.Of(double.NaN);
        }

        return SampleValue.Of((time - DateTime.UnixEpoch).Nanoseconds());
    }

    private static void LevelsToIndexes(Span<int> levels)
    {
        int next = 0;
        foreach (ref int level in levels)
        {
            level = level == 0 ? -1 : next++;
        }
    }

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
        ?? Loader<DateTime>(Of)
        ?? Loader<ReadOnlyMemory<byte>>(bytes => SampleValue.OfUtf8(bytes.ToArray()))
        ?? Loader<ReadOnlyMemory<char>>(text => SampleValue.Of(text.ToString()));

    /// <summary>Sets the column up for values of this type. Null if it has another type.</summary>
    private Action<ParquetRowGroupReader>? Loader<T>(Func<T, SampleValue> convert)
        where T : struct
    {
        if (source.ClrType != typeof(T))
        {
            return null;
        }

        // The library packs the values without the nulls. A row's index is its position among them, or -1 for a null.
        T[] values = [];
        int[] indexes = [];
        bool nullable = source.MaxDefinitionLevel > 0;
        T? At(int row)
        {
            if (!nullable)
            {
                return values[row];
            }

            if (indexes[row] < 0)
            {
                return null;
            }

            return values[indexes[row]];
        }

        valueAt = row => At(row) is { } value ? convert(value) : null;

        // This is null unless the column holds strings, which can then be read without a copy.
        textAt = (Func<int, T?>)At as Func<int, ReadOnlyMemory<char>?>;
        return group =>
        {
            int rows = (int)group.RowCount;
            if (values.Length < rows)
            {
                values = new T[rows];
                indexes = new int[nullable ? rows : 0];
            }

            Memory<int>? definitionLevels = null;
            if (nullable)
            {
                definitionLevels = indexes.AsMemory(0, rows);
            }

            Task read = group
                .ReadRawAsync(source, values.AsMemory(0, rows), definitionLevels, repetitionLevels: null)
                .AsTask();
            read.GetAwaiter().GetResult();
            if (nullable)
            {
                LevelsToIndexes(indexes.AsSpan(0, rows));
            }
        };
    }
}
