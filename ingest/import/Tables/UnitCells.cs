using SciTS.Core;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Holds a sensor whose rows each give a unit to the first that it had.</summary>
internal static class UnitCells
{
    /// <param name="cell">The unit of this value, or nothing.</param>
    /// <returns>False if it has rejected the row.</returns>
    public static bool TryConvert(Reading reading, FileSensor sensor, ReadOnlySpan<char> cell, ref SampleValue value)
    {
        if (cell.IsEmpty || cell.SequenceEqual(sensor.Unit) || Headings.AsUnit(cell.ToString()) is not { } unit)
        {
            return true;
        }

        sensor.Unit ??= unit;
        if (Units.PowerBetween(unit, sensor.Unit) is not { } power)
        {
            return reading.Reject(
                $"{Words.Quote(sensor.Written)} is in {Words.Quote(unit)} here, "
                    + $"but in {Words.Quote(sensor.Unit)} above",
                sensor.HasUnitInCells
                    ? $"To store its cells as text, pass --text {Words.Argument(sensor.Written)}."
                    : null
            );
        }

        if (power != 0)
        {
            value = Units.Scale(value, power);
            reading.Note(
                $"values in {Words.Quote(unit)} are converted to {Words.Quote(sensor.Unit)}, their sensor's unit"
            );
        }

        return true;
    }
}
