using SciTS.Core;

namespace SciTS.TestSupport;

/// <summary>A counter's value is the number of its tick since 1970, so the store alone shows what is missing.</summary>
/// <param name="ask">Gives each row of a query as its columns with a space between them.</param>
public sealed class CounterOracle(Func<string, Task<List<string>>> ask, string server)
{
    public const string First = "Load/V000001";

    private const long MaxTicksEarly = 300;
    private const long Period = Plc.PeriodMilliseconds * Timestamps.NanosecondsPerMillisecond;

    /// <summary>Lets the counters count on, whether or not anybody is listening.</summary>
    public static Task TicksPassAsync(int ticks)
    {
        long until = Timestamps.Now + (ticks * Period);
        return Wait.UntilAsync(() => Timestamps.Now >= until, "the counters have counted");
    }

    public Task ReachesNowAsync(string counter, Func<string> log)
    {
        string sql =
            $"SELECT 1 FROM readings WHERE sensor_id = xxHash64('{server}/{counter}') AND value > "
            + $"{Timestamps.Now / Period} LIMIT 1";
        return Wait.UntilAsync(async () => await ask(sql) is [_], () => $"{counter} is stored:\n{log()}");
    }

    public async Task AssertCompleteAsync(string counter = First, (long From, long To)? during = null)
    {
        Verdict verdict = await CheckAsync(counter, during);
        Assert.True(verdict is { Missing: 0, Causes: "" }, $"{verdict}");
    }

    /// <summary>Values are missing, in gaps that have this cause.</summary>
    public async Task AssertMarkedAsync(string cause, string counter = First, (long From, long To)? during = null)
    {
        Verdict verdict = await CheckAsync(counter, during);
        Assert.True(verdict.Missing > 0 && verdict.Causes.Contains(cause, StringComparison.Ordinal), $"{verdict}");
    }

    /// <summary>
    /// Fails unless each value from the first stored to the last is stored once, at its time, or lies in a gap.
    /// </summary>
    /// <param name="during">The only time in which missing values count.</param>
    public async Task<Verdict> CheckAsync(string counter = First, (long From, long To)? during = null)
    {
        static long Number(string row, int column) => long.Parse(row.Split(' ')[column], provider: null);

        string sensor = $"{server}/{counter}";
        List<string> samples = await ask(
            "SELECT toInt64(value), toUnixTimestamp64Nano(time) FROM readings WHERE sensor_id = "
                + $"xxHash64('{sensor}') AND good ORDER BY time"
        );
        List<string> gaps = await ask(
            $"""
            SELECT toUnixTimestamp64Nano(start), toUnixTimestamp64Nano(end), cause FROM gaps
            WHERE sensor = '{sensor}' OR (sensor = '' AND prefix = '{server}/')
            """
        );
        long[] ticks = [.. samples.Select(row => Number(row, 0))];
        Assert.True(ticks.Length > 1, $"{sensor} has {ticks.Length} samples.");
        Assert.All(samples, row => Assert.Equal(Number(row, 0) * Period, Number(row, 1)));

        bool IsInGap(long tick) =>
            gaps.Exists(gap => Number(gap, 0) <= tick * Period && tick * Period < Number(gap, 1));
        bool Counts(long tick) => during is not (long from, long to) || (from <= tick * Period && tick * Period < to);
        long[] missing =
        [
            .. Enumerable.Range(0, (int)(ticks[^1] - ticks[0])).Select(at => ticks[0] + at).Except(ticks).Where(Counts),
        ];
        Assert.True(
            missing.All(IsInGap),
            $"{sensor} has silently lost {string.Join(", ", missing.Where(tick => !IsInGap(tick)))}. "
                + $"Gaps:\n{string.Join('\n', gaps)}"
        );
        Assert.Distinct(ticks);

        // Or one gap for all time would pass.
        Assert.False(IsInGap(ticks[^1]), $"The gaps of {sensor} do not end:\n{string.Join('\n', gaps)}");
        Assert.All(gaps, gap =>
            Assert.InRange(Number(gap, 0), (ticks[0] - MaxTicksEarly) * Period, ticks[^1] * Period)
        );
        return new Verdict(ticks.Length, missing.Length, string.Join("; ", gaps.Select(gap => gap.Split(' ', 3)[2])));
    }

    public sealed record Verdict(int Stored, int Missing, string Causes);
}
