using SciTS.Core;
using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Times;

/// <summary>
/// Reads counts since an epoch. Unless the user names the unit, it is the one that puts the first time between 1979 and
/// 2065.
/// </summary>
internal sealed class EpochTimeParser(ReadContext context)
{
    private const long Earliest = 300_000_000_000_000_000;
    private const long Latest = 3_000_000_000_000_000_000;
    private const long LabViewOrigin = -2_082_844_800_000_000_000;

    private static readonly (long Unit, string Name)[] Units =
    [
        (1_000_000_000, "seconds"),
        (1_000_000, "milliseconds"),
        (1000, "microseconds"),
        (1, "nanoseconds"),
    ];

    private readonly long origin = context.Options.Epoch switch
    {
        Epoch.Labview => LabViewOrigin,
        Epoch.Gps => GpsTimes.Origin,
        _ => 0,
    };

    private long unit;
    private decimal minCount;
    private decimal maxCount;

    private string Kind =>
        origin switch
        {
            LabViewOrigin => "LabVIEW",
            GpsTimes.Origin => "GPS",
            _ => "Unix",
        };

    public static bool IsPlausible(decimal count) => UnitOf(count, origin: 0) != 0;

    /// <summary>The time of a Unix count, if its size tells its unit.</summary>
    public static long? ToTimeIfPlausible(decimal count)
    {
        long unit = UnitOf(count, origin: 0);
        if (unit == 0)
        {
            return null;
        }

        return (long)(count * unit);
    }

    /// <summary>The unit that a count's size tells, or 0.</summary>
    public long UnitOf(decimal count) => UnitOf(count, origin);

    /// <summary>Whether a count is LabVIEW's seconds of a time that has passed.</summary>
    public static bool MayBeLabView(decimal count) =>
        UnitOf(count, LabViewOrigin) == Units[0].Unit && (count * Units[0].Unit) + LabViewOrigin < Timestamps.Now;

    public bool TryRead(decimal count, out SampleTime time)
    {
        time = default;
        if (unit == 0 && !ChooseUnit(count))
        {
            return context.Reject(
                $"the time {count} is no {Kind} time from 1979 to 2065 in any unit",
                $"If it is a {Kind} time, name its unit with --precision s, ms, us or ns."
            );
        }

        if (count < minCount || count > maxCount)
        {
            if (context.Options.Precision is null)
            {
                return context.Reject(
                    $"the time {count} does not fit the unit of the times before it",
                    "If it is right, name the unit with --precision s, ms, us or ns."
                );
            }

            return context.Reject($"the time {count} lies outside the years 1677 to 2262", "Check --precision.");
        }

        // Whole Unix counts are the usual case, and need no decimal arithmetic.
        if (count.Scale == 0 && origin == 0)
        {
            time = SampleTime.At((long)count * unit);
            return true;
        }

        long nanoseconds = (long)(decimal.Round(count * unit) + origin);
        if (origin == GpsTimes.Origin)
        {
            nanoseconds = GpsTimes.ToUtc(nanoseconds);
        }

        time = SampleTime.At(nanoseconds);
        return true;
    }

    private static long UnitOf(decimal count, long origin) =>
        Array.Find(Units, one => count >= (Earliest - origin) / one.Unit && count < (Latest - origin) / one.Unit).Unit;

    private bool ChooseUnit(decimal count)
    {
        long? given = context.Options.Precision;
        unit = given ?? UnitOf(count);
        if (unit == 0)
        {
            return false;
        }

        string name = Array.Find(Units, one => one.Unit == unit).Name ?? $"units of {unit / Units[0].Unit} s";
        if (given is null)
        {
            minCount = Earliest / unit;
            maxCount = Latest / unit;
            context.Note($"the times are {Kind} {name}, to judge by their size; --precision says otherwise");
        }
        else
        {
            minCount = (long.MinValue + 2) / unit;
            maxCount = (long.MaxValue - 1) / unit;
            context.Note($"the times are {Kind} {name}");
        }

        minCount -= origin / unit;
        maxCount -= origin / unit;
        return true;
    }
}
