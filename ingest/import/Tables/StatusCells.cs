using System.Globalization;
using SciTS.Core;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Reads a column of status codes, qualities or validities.</summary>
internal static class StatusCells
{
    private const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;
    private const uint GoodInClassicOpc = 192;

    /// <returns>False if it has rejected the row.</returns>
    public static bool TryRead(Reading reading, ReadOnlySpan<char> cell, TableColumn column, out uint status)
    {
        // A program that takes the column for reals writes 1 as 1.0.
        bool isHex = cell.StartsWith("0x", AnyCase);
        NumberStyles style = isHex ? NumberStyles.AllowHexSpecifier : NumberStyles.Float;
        bool isCode = uint.TryParse(isHex ? cell[2..] : cell, style, CultureInfo.InvariantCulture, out uint code);
        uint? found = isCode ? OfCode(code, column.Key) : OfWord(cell);
        status = found ?? Status.Good;
        return found is not null
            || reading.Reject(
                $"the status {Words.Quote(cell)} in {column.Label} is not understood",
                $"To take every value as Good, pass {NamedColumns.Flag(reading.Options, column.Index, "-")}."
            );
    }

    private static uint? OfCode(uint code, string heading) =>
        (heading, code) switch
        {
            ("validity", 1) => Status.Good,
            ("validity", 0) => Status.Bad,
            ("validity", _) => Status.Uncertain,
            ("quality", GoodInClassicOpc) => Status.Good,

            // Other qualities, 0 among them, mean different things to different makers.
            ("quality", _) => null,
            _ => code,
        };

    private static uint? OfWord(ReadOnlySpan<char> cell)
    {
        if (cell.IsEmpty || cell.StartsWith("good", AnyCase) || cell.Equals("ok", AnyCase))
        {
            return Status.Good;
        }

        if (cell.StartsWith("uncertain", AnyCase))
        {
            return Status.Uncertain;
        }

        return cell.StartsWith("bad", AnyCase) ? Status.Bad : null;
    }
}
