using System.Net;
using SciTS.Core.ClickHouse;

namespace SciTS.TestSupport;

public static class StoreChecks
{
    /// <summary>Posts lines, and checks the status.</summary>
    /// <returns>The reply's body.</returns>
    public static async Task<string> WriteAsync(
        this HttpClient http,
        string lines,
        string route = "write",
        HttpStatusCode expected = HttpStatusCode.NoContent
    )
    {
        using HttpResponseMessage reply = await http.PostAsync(route, new StringContent(lines));
        string body = await reply.Content.ReadAsStringAsync();
        Assert.True(reply.StatusCode == expected, $"{reply.StatusCode}: {body}");
        return body;
    }

    public static async Task<double> MetricAsync(this HttpClient http, string name) =>
        double.Parse(
            (await http.GetStringAsync("metrics"))
                .Replace("{}", "")
                .Split('\n')
                .Single(line => line.StartsWith($"scits_{name} ", StringComparison.Ordinal))
                .Split(' ')[1],
            provider: null
        );

    /// <summary>Each row as its columns with a space between them.</summary>
    public static Task<List<string>> LinesAsync(this ClickHouseSession session, string sql) =>
        session.RowsAsync(
            sql,
            row => string.Join(' ', Enumerable.Range(0, row.FieldCount).Select(row.GetValue)),
            default
        );

    /// <summary>The count and the sum of these sensors' values in the raw samples, the minutes and the hours.</summary>
    public static Task<List<string>> TotalsAsync(this ClickHouseSession sql, string like) =>
        sql.RowsAsync(
            $"""
            SELECT concat(toString(n), ' ', toString(total)) FROM (
                SELECT 1 AS tier, count() AS n, sum(value) AS total FROM readings WHERE sensor LIKE '{like}'
                UNION ALL SELECT 2, sum(count), sum(sum) FROM readings_per_minute WHERE sensor LIKE '{like}'
                UNION ALL SELECT 3, sum(count), sum(sum) FROM readings_per_hour WHERE sensor LIKE '{like}')
            ORDER BY tier
            """,
            row => row.GetString(0),
            default
        );

    public static async Task AssertStoredOnceAsync(this RunningStore store, string like, long count, double sum)
    {
        await store.FlushAsync();
        Assert.Equal(Enumerable.Repeat($"{count} {sum}", 3), await store.Sql.TotalsAsync(like));
    }
}
