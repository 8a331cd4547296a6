using CsCheck;
using SciTS.Core;

namespace SciTS.UnitTests.Core;

public class TimeTests
{
    [Theory]
    [InlineData("2022-01-01", 1640995200_000000000)]
    [InlineData("2022-01-01T00:00:00.00", 1640995200_000000000)]
    [InlineData("2022-01-01 01:00+01:00", 1640995200_000000000)]
    [InlineData("2022-01-01T00:00:00,000000001Z", 1640995200_000000001)]
    [InlineData("1969-12-31T23:59:59.5Z", -500_000_000)]
    public void A_time_without_a_zone_is_utc(string text, long expected) => Assert.Equal(expected, Samples.At(text));

    [Theory]
    [InlineData("01/02/2022")]
    [InlineData("2022-02-30")]
    [InlineData("9999-01-01")]
    [InlineData("")]
    public void An_ambiguous_or_impossible_time_is_refused(string text) =>
        Assert.False(Timestamps.TryParse(text, out _));

    [Fact]
    public void A_formatted_time_reads_back() =>
        Assert.All(Gen.Long[-9_000_000_000_000_000_000, 9_000_000_000_000_000_000].Cases(500), time =>
            Assert.Equal(time, Samples.At(Timestamps.Format(time)))
        );

    [Theory]
    [InlineData("1970-01-02T01:00:00Z", 7, "1970-01-01T21:00:00Z")]
    [InlineData("1969-12-31T23:59:59Z", 1, "1969-12-31T23:00:00Z")]
    public void Buckets_count_from_the_epoch(string time, int hours, string start) =>
        Assert.Equal(start, Timestamps.Format(Timestamps.BucketStart(Samples.At(time), TimeSpan.FromHours(hours))));

    [Theory]
    [InlineData("500ms", "500ms")]
    [InlineData("1h30m", "90m")]
    [InlineData("1.5 hours", "90m")]
    [InlineData("48h", "2d")]
    public void Durations_read_as_people_write_them(string text, string formatted)
    {
        Assert.True(Durations.TryParse(text, out TimeSpan duration));
        Assert.Equal(formatted, Durations.Format(duration));
    }

    [Theory]
    [InlineData("10")]
    [InlineData("1M")]
    [InlineData("-1s")]
    [InlineData("0.1ms")]
    [InlineData("9999999999999d")]
    public void A_doubtful_duration_is_refused(string text) => Assert.False(Durations.TryParse(text, out _));
}
