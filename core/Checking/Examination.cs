namespace SciTS.Core.Checking;

/// <summary>The findings of one area after another. An area that cannot be examined is a finding too.</summary>
public sealed class Examination
{
    private readonly List<(string Area, Diagnosis Diagnosis)> findings = [];

    public IReadOnlyList<(string Area, Diagnosis Diagnosis)> Findings => findings;

    public int Count(Severity severity) => findings.Count(one => one.Diagnosis.Severity == severity);

    public Task AddAsync(string area, Func<IEnumerable<Diagnosis>> check) => AddAsync(area, () => Task.Run(check));

    public async Task AddAsync(string area, Func<Task<IEnumerable<Diagnosis>>> check)
    {
        try
        {
            foreach (Diagnosis one in await check())
            {
                findings.Add((area, one));
            }
        }
        catch (ScitsException error)
        {
            findings.Add((area, Diagnosis.Of(error)));
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            findings.Add(
                (area, Diagnosis.Problem(error.Message, "Run this as the store's user, and check that disk."))
            );
        }
    }

    public override string ToString() =>
        string.Concat(
            findings.Select(one =>
                $"{(one.Diagnosis.Severity == Severity.Ok ? "ok" : $"{one.Diagnosis.Severity}".ToUpperInvariant()), -9}{one.Area, -14}{one.Diagnosis.Finding}\n"
                + (one.Diagnosis.Remedy is { } remedy ? $"{"", 23}-> {remedy}\n" : "")
            )
        ) + $"Problems: {Count(Severity.Problem)}. Warnings: {Count(Severity.Warning)}.";
}
