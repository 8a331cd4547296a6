using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Recording;
using SciTS.OpcUa.State;

namespace SciTS.UnitTests.OpcUa;

/// <summary>
/// A valve is stored as closed at second 10 and again at 50, and is in doubt from 20. Histories that no real server
/// here would give.
/// </summary>
public sealed class HistoryReadTests
{
    private const long Second = 1_000_000_000;

    [Theory]
    [InlineData("10:closed 30:open 50:closed", "30", "")]
    [InlineData("10:closed 30:open 35:open 50:closed 60:open", "30", "")]
    [InlineData("10:closed", "", "20-50")]
    [InlineData("", "", "20-50")]
    [InlineData("10:closed 30:open", "30", "30-50")]
    [InlineData("30:open 50:closed", "30", "20-30")]
    [InlineData("10:closed 60:closed", "", "20-50")]
    [InlineData("5:open 30:open 50:closed", "30", "20-50")]
    [InlineData("10:closed 25:nothing 40:open 50:closed", "40", "20-50")]
    public void Only_what_the_history_shows_is_healed(string history, string picked, string unknown)
    {
        var hole = new PendingGap(
            new SuspectedLoss(20 * Second, "cut", null),
            ValueStamp.Of(Value("50:closed"), 50 * Second),
            50 * Second
        )
        {
            From = ValueStamp.Of(Value("10:closed"), 10 * Second),
        };
        var reading = new HistoryRead(new Variable(0, "plant/Valve"), hole);

        string times = string.Join(
            ' ',
            history
                .Split(' ', StringSplitOptions.RemoveEmptyEntries)
                .SelectMany(page => reading.Pick([Value(page)]))
                .Select(value => value.Time / Second)
        );

        Assert.Equal(
            (picked, unknown),
            (times, reading.Unknown() is var (start, end) ? $"{start / Second}-{end / Second}" : "")
        );
    }

    private static DataValue Value(string entry) =>
        new(
            new byte[] { (byte)BuiltIn.Boolean, entry.EndsWith("open", StringComparison.Ordinal) ? (byte)1 : (byte)0 },
            entry.EndsWith("nothing", StringComparison.Ordinal) ? StatusCodes.BadNoData : 0,
            long.Parse(entry.Split(':')[0], provider: null) * Second,
            ServerTime: 0
        );
}
