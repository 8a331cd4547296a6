using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Store.Folding;

/// <summary>One sample of a sensor that is known from the context.</summary>
/// <param name="Ordinal">Counts the sensor's samples of this time from 0, in their order of arrival.</param>
internal readonly record struct Reading(long Time, SampleValue Value, uint Status, uint Ordinal = 0)
{
    /// <summary>The number that aggregates use. It is NaN unless the sample is Good and finite.</summary>
    public double Level => LevelOf(Value.Number, Status);

    public bool Counts => !double.IsNaN(Level);

    public SampleContent Content => SampleContent.Of(Value, Status);

    public static double LevelOf(double number, uint status) =>
        Core.Status.IsGood(status) && double.IsFinite(number) ? number : double.NaN;

    /// <summary>Adds samples to stored ones as the store will: in time order, and without those that it has.</summary>
    /// <param name="stored">In the order of their times and ordinals.</param>
    /// <param name="arrived">In the order of their times, and then of their arrival.</param>
    public static List<Reading> Join(List<Reading> stored, IEnumerable<Reading> arrived)
    {
        List<Reading> joined = new(stored.Count);
        HashSet<SampleContent>? atLastTime = null;
        int nextStored = 0;
        foreach (Reading reading in arrived)
        {
            while (nextStored < stored.Count && stored[nextStored].Time <= reading.Time)
            {
                joined.Add(stored[nextStored++]);
                atLastTime = null;
            }

            if (joined.Count == 0 || joined[^1].Time < reading.Time)
            {
                joined.Add(reading with { Ordinal = 0 });
                atLastTime = null;
                continue;
            }

            atLastTime ??= ContentsAtLastTime(joined);
            if (atLastTime.Add(reading.Content))
            {
                joined.Add(reading with { Ordinal = joined[^1].Ordinal + 1 });
            }
        }

        joined.AddRange(stored.Skip(nextStored));
        return joined;
    }

    private static HashSet<SampleContent> ContentsAtLastTime(List<Reading> readings)
    {
        HashSet<SampleContent> contents = [];
        for (int index = readings.Count - 1; index >= 0 && readings[index].Time == readings[^1].Time; index--)
        {
            contents.Add(readings[index].Content);
        }

        return contents;
    }
}
