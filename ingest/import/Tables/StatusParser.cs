using System.Globalization;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Reads a column of status codes, qualities or validities.</summary>
internal static class StatusParser
{
    private const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;
    private const uint GoodInClassicOpc = 192;

    /// <returns>False if it has rejected the row.</returns>
    public static bool TryRead(ReadContext context, ReadOnlySpan<char> cell, TableColumn column, out uint status)
    {
        uint? found = TryParseCode(cell, out uint code) ? OfCode(code, column.Key) : OfWord(cell);
        status = found ?? Status.Good;
        if (found is not null)
        {
            return true;
        }

        return context.Reject(
            $"the status {MessageText.Quote(cell)} in {column.Label} is not understood",
            $"To take every value as Good, pass {ColumnOptions.Flag(context.Options, column.Index, "-")}."
        );
    }

    private static bool TryParseCode(ReadOnlySpan<char> cell, out uint code)
    {
        if (cell.StartsWith("0x", AnyCase))
        {
            return uint.TryParse(cell[2..], NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out code);
        }

        // Programs that treat the column as floats write 1 as 1.0.
        return uint.TryParse(cell, NumberStyles.Float, CultureInfo.InvariantCulture, out code);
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

        if (cell.StartsWith("bad", AnyCase))
        {
            return Status.Bad;
        }

        return null;
    }
}
