using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Converts values whose rows each name a unit to the first unit that their sensor had.</summary>
internal static class RowUnits
{
    /// <param name="cell">The unit of this value, or nothing.</param>
    /// <returns>False if it has rejected the row.</returns>
    public static bool TryConvert(
        ReadContext context,
        FileSensor sensor,
        ReadOnlySpan<char> cell,
        ref SampleValue value
    )
    {
        if (cell.IsEmpty || cell.SequenceEqual(sensor.Unit) || Headings.AsUnit(cell.ToString()) is not { } unit)
        {
            return true;
        }

        sensor.Unit ??= unit;
        if (Units.PowerBetween(unit, sensor.Unit) is not { } power)
        {
            string problem =
                $"{MessageText.Quote(sensor.NameInFile)} is in {MessageText.Quote(unit)} here, "
                + $"but in {MessageText.Quote(sensor.Unit)} above";
            if (!sensor.HasUnitInCells)
            {
                return context.Reject(problem);
            }

            return context.Reject(
                problem,
                $"To store its cells as text, pass --text {MessageText.Argument(sensor.NameInFile)}."
            );
        }

        if (power != 0)
        {
            value = Units.Scale(value, power);
            context.Note(
                $"values in {MessageText.Quote(unit)} are converted to {MessageText.Quote(sensor.Unit)}, "
                    + "their sensor's unit"
            );
        }

        return true;
    }
}
