using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Corrections;

/// <summary>Some sensors during some time.</summary>
internal sealed record Slice(IReadOnlyList<ulong> Sensors, Window Window)
{
    public static readonly long Hour = Tier.Hour.Width.Nanoseconds();

    /// <summary>The whole hours in which a sample can lie.</summary>
    public static readonly Window AllTime = new((long.MinValue / Hour) * Hour, (long.MaxValue / Hour) * Hour);

    public bool IsEmpty => Sensors.Count == 0 || Window.From >= Window.To;

    /// <summary>The condition for a row to be of these sensors. </summary>
    public string OfSensors => $"sensor_id IN {SqlText.IdsOf(Sensors)}";

    /// <summary>The condition for a row to lie in the slice.</summary>
    public string Condition => $"{OfSensors} AND {During("time")}";

    /// <summary>The condition for a sensor's newest sample to lie in the slice.</summary>
    public string LatestCondition => $"{OfSensors} AND {During("sample_time")}";

    /// <summary>Widens the slice to the hours that it touches.</summary>
    public Slice TouchedHours => this with { Window = new(FloorHour(Window.From), CeilingHour(Window.To)) };

    /// <summary>Narrows the slice to the hours that it fills.</summary>
    public Slice FilledHours => this with { Window = new(CeilingHour(Window.From), FloorHour(Window.To)) };

    public static long FloorHour(long time) => Timestamps.BucketStart(time, Tier.Hour.Width);

    public static long CeilingHour(long time) => time % Hour == 0 ? time : FloorHour(time) + Hour;

    public Slice Before(long time) => this with { Window = Window with { To = Math.Min(Window.To, time) } };

    public Slice Since(long time) => this with { Window = Window with { From = Math.Max(Window.From, time) } };

    public string During(string column)
    {
        // ClickHouse picks months by a bound's calendar date, which it knows only from the year 1900.
        string from = Window.From > AllTime.From ? $"{column} >= {SqlText.Time(Window.From)}" : "true";
        string to = Window.To < AllTime.To ? $"{column} < {SqlText.Time(Window.To)}" : "true";
        return $"{from} AND {to}";
    }
}
