using SciTS.Core;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import;

/// <summary>What only the whole file can tell. It lasts from one reading of the file to the next.</summary>
internal sealed class Conclusions(ImportOptions options, string? fileStem)
{
    private readonly HashSet<string> numberSensors = [];
    private readonly HashSet<string> withoutOneUnit = [];
    private bool tookTypoForText;
    private bool tookTextForUnit;

    public Choice Dates { get; } = new((int)(options.DateOrder ?? (DateOrder.Dmy | DateOrder.Mdy | DateOrder.Ymd)));

    public DateClues DateClues { get; } = new(fileStem);

    public Choice Decimals { get; } = new((int)(options.DecimalMark ?? (DecimalMark.Point | DecimalMark.Comma)));

    /// <summary>Whether a later row showed that an earlier one was misread.</summary>
    public bool MustReadAgain => tookTypoForText || tookTextForUnit || Dates.GuessedWrong || Decimals.GuessedWrong;

    /// <summary>Whether what has been read so far may yet be overturned.</summary>
    public bool AreOpen => tookTypoForText || tookTextForUnit || Dates.IsGuessing || Decimals.IsGuessing;

    public bool HoldsNumbers(string sensor) => numberSensors.Contains(sensor);

    public void FoundNumberAfterText(string sensor) => tookTypoForText |= numberSensors.Add(sensor);

    public bool MayHaveOneUnit(string sensor) => !withoutOneUnit.Contains(sensor);

    public void FoundCellWithoutUnit(string sensor) => tookTextForUnit |= withoutOneUnit.Add(sensor);

    public void StartAgain()
    {
        tookTypoForText = false;
        tookTextForUnit = false;
        Dates.StartAgain();
        DateClues.StartAgain();
        Decimals.StartAgain();
    }

    public void RefuseAmbiguity(string file)
    {
        if (options.DateOrder is null && DateClues.Objection(Dates) is { } objection)
        {
            throw new InputException(
                $"{file}, {objection}.",
                "Pass --date-order ymd if the year comes first, or else --date-order dmy."
            );
        }

        if (Dates.Doubt is var (dateLine, date))
        {
            DateOrder[] orders = [.. Enum.GetValues<DateOrder>().Where(order => (Dates.Left & (int)order) != 0)];
            throw new InputException(
                $"{file}, line {dateLine}: the date in {Words.Quote(date)} is ambiguous: "
                    + $"it may be {string.Join(" or ", orders.Select(Words.Of))}, and no row settles it.",
                $"Pass {string.Join(" or ", orders.Select(order => $"--date-order {order.ToString().ToLowerInvariant()}"))}."
            );
        }

        if (Decimals.Doubt is var (numberLine, number))
        {
            throw new InputException(
                $"{file}, line {numberLine}: {Words.Quote(number)} is ambiguous: "
                    + "its mark may be a decimal mark or a thousands mark, and no row settles it.",
                "Say which is the file's decimal mark: pass --decimal point or --decimal comma."
            );
        }
    }
}
