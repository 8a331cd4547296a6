using System.Data.Common;
using SciTS.Core;

namespace SciTS.Store.Folding;

/// <summary>The first columns of a statement that gives whole samples.</summary>
internal static class ReadingColumns
{
    public const int Count = 7;

    /// <param name="time">The column with the sample's time. It comes out as <c>at</c>.</param>
    public static string Of(string time = "time") =>
        $"toUnixTimestamp64Nano({time}) AS at, ordinal, value, status, toUInt8(kind) AS kind_number, remainder, text";

    public static Reading Decode(DbDataReader row)
    {
        var kind = (ValueKind)row.GetByte(4);
        SampleValue value =
            kind == ValueKind.Text
                ? SampleValue.Of(row.GetString(6))
                : new SampleValue(kind, row.GetDouble(2), row.GetInt16(5));
        return new Reading(row.GetInt64(0), value, row.GetFieldValue<uint>(3), row.GetFieldValue<uint>(1));
    }
}
