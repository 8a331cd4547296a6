using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Reading;

/// <summary>
/// What is inferred from the file as a whole, such as its decimal mark. It is kept from one pass to the next.
/// </summary>
internal sealed class Inferences(ImportOptions options, string? fileStem)
{
    private readonly HashSet<string> numberSensors = [];
    private readonly HashSet<string> withoutOneUnit = [];
    private bool tookTypoForText;
    private bool tookTextForUnit;

    public Candidates Dates { get; } = new((int)(options.DateOrder ?? (DateOrder.Dmy | DateOrder.Mdy | DateOrder.Ymd)));

    public DateOrderHints DateHints { get; } = new(fileStem);

    public Candidates Decimals { get; } = new((int)(options.DecimalMark ?? (DecimalMark.Point | DecimalMark.Comma)));

    /// <summary>Whether a later row showed that an earlier one was misread.</summary>
    public bool MustReadAgain => tookTypoForText || tookTextForUnit || Dates.GuessedWrong || Decimals.GuessedWrong;

    /// <summary>Whether a later row could still change how the rows so far are read.</summary>
    public bool MayChange => tookTypoForText || tookTextForUnit || Dates.IsGuessing || Decimals.IsGuessing;

    public bool HoldsNumbers(string sensor) => numberSensors.Contains(sensor);

    public void FoundNumberAfterText(string sensor) => tookTypoForText |= numberSensors.Add(sensor);

    public bool MayHaveOneUnit(string sensor) => !withoutOneUnit.Contains(sensor);

    public void FoundCellWithoutUnit(string sensor) => tookTextForUnit |= withoutOneUnit.Add(sensor);

    public void StartNextPass()
    {
        tookTypoForText = false;
        tookTextForUnit = false;
        Dates.StartNextPass();
        DateHints.StartNextPass();
        Decimals.StartNextPass();
    }

    public void RefuseAmbiguity(string file)
    {
        if (options.DateOrder is null && DateHints.Objection(Dates) is { } objection)
        {
            throw new InputException(
                $"{file}, {objection}.",
                "Pass --date-order ymd if the year comes first, or else --date-order dmy."
            );
        }

        if (Dates.FirstAmbiguous is var (dateLine, date))
        {
            DateOrder[] orders = Array.FindAll(Enum.GetValues<DateOrder>(), order =>
                (Dates.Remaining & (int)order) != 0
            );
            string meanings = string.Join(" or ", orders.Select(order => order.Describe()));
            IEnumerable<string> flags = orders.Select(order => $"--date-order {order.ToString().ToLowerInvariant()}");
            throw new InputException(
                $"{file}, line {dateLine}: the date in {MessageText.Quote(date)} is ambiguous: "
                    + $"it may be {meanings}, and no row settles it.",
                $"Pass {string.Join(" or ", flags)}."
            );
        }

        if (Decimals.FirstAmbiguous is var (numberLine, number))
        {
            throw new InputException(
                $"{file}, line {numberLine}: {MessageText.Quote(number)} is ambiguous: "
                    + "its mark may be a decimal mark or a thousands mark, and no row settles it.",
                "Say which is the file's decimal mark: pass --decimal point or --decimal comma."
            );
        }
    }
}
