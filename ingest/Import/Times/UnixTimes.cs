namespace SciTS.Ingest.Import.Times;

/// <summary>Reads counts since 1970. Unless the user names the unit, it is the one that puts the first time between 1979 and 2065.</summary>
internal sealed class UnixTimes(Reading reading)
{
    private const long Earliest = 300_000_000_000_000_000;
    private const long Latest = 3_000_000_000_000_000_000;

    private static readonly (long Unit, string Name)[] Units =
    [
        (1_000_000_000, "seconds"),
        (1_000_000, "milliseconds"),
        (1000, "microseconds"),
        (1, "nanoseconds"),
    ];

    private long unit;
    private decimal least;
    private decimal most;

    public static bool IsPlausible(decimal count) => UnitOf(count) != 0;

    public bool TryRead(decimal count, out Moment time)
    {
        time = default;
        if (unit == 0 && !ChooseUnit(count))
        {
            return reading.Reject(
                $"the time {count} is no Unix time from 1979 to 2065 in any unit",
                "If it does count from 1970, name its unit with --precision s, ms, us or ns."
            );
        }

        if (count < least || count > most)
        {
            return reading.Options.Precision is null
                ? reading.Reject(
                    $"the time {count} does not fit the unit of the times before it",
                    "If it is right, name the unit with --precision s, ms, us or ns."
                )
                : reading.Reject($"the time {count} lies outside the years 1677 to 2262", "Check --precision.");
        }

        time = Moment.At(count.Scale == 0 ? (long)count * unit : (long)decimal.Round(count * unit));
        return true;
    }

    private static long UnitOf(decimal count) => Array.Find(Units, one => count >= Earliest / one.Unit && count < Latest / one.Unit).Unit;

    private bool ChooseUnit(decimal count)
    {
        long? given = reading.Options.Precision;
        unit = given ?? UnitOf(count);
        if (unit == 0)
        {
            return false;
        }

        (least, most) = given is null ? (Earliest / unit, Latest / unit) : ((long.MinValue + 2) / unit, (long.MaxValue - 1) / unit);
        string name = Array.Find(Units, one => one.Unit == unit).Name ?? $"units of {unit / Units[0].Unit} s";
        reading.Note($"the times are Unix {name}{(given is null ? ", to judge by their size; --precision says otherwise" : "")}");
        return true;
    }
}
