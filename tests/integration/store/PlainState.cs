using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.IntegrationTests.Store;

/// <summary>The state at an instant, worked out from a list of samples.</summary>
internal static class PlainState
{
    /// <param name="written">All samples of the sensors that match the glob, in their order of arrival.</param>
    public static async Task AssertAgreesAsync(RunningStore store, string glob, IEnumerable<Sample> written, long time)
    {
        IEnumerable<string> expected = written
            .Where(sample => sample.Time <= time)
            .GroupBy(sample => sample.Sensor)
            .Select(sensor => sensor.OrderBy(sample => sample.Time).Last())
            .OrderBy(sample => sample.Time)
            .ThenBy(sample => sample.Sensor, StringComparer.Ordinal)
            .Select(sample =>
                $"{Timestamps.Format(sample.Time)} {sample.Sensor} {CellText.Of(sample.Value)} {sample.Status}"
            );
        Reply reply = await store.AskAsync("query/at", new { sensor = glob, at = Timestamps.Format(time) });
        Assert.Equal(expected, reply.Rows.Select(row => string.Join(' ', row.EnumerateObject().Select(TextOf))));
    }

    private static string TextOf(JsonProperty cell) =>
        cell.Value.ValueKind == JsonValueKind.String ? cell.Value.GetString()! : cell.Value.GetRawText();
}
