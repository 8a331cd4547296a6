namespace SciTS.Core.Checking;

/// <summary>The findings of <c>scits doctor</c>, by area. An area that cannot be checked is a finding too.</summary>
public sealed class DoctorReport
{
    private const int SeverityWidth = 9;
    private const int AreaWidth = 14;

    private readonly List<(string Area, Diagnosis Diagnosis)> findings = [];

    public IReadOnlyList<(string Area, Diagnosis Diagnosis)> Findings => findings;

    public int Count(Severity severity) => findings.Count(finding => finding.Diagnosis.Severity == severity);

    public Task AddAsync(string area, Func<IEnumerable<Diagnosis>> check) => AddAsync(area, () => Task.Run(check));

    public async Task AddAsync(string area, Func<Task<IEnumerable<Diagnosis>>> check)
    {
        try
        {
            foreach (Diagnosis diagnosis in await check())
            {
                findings.Add((area, diagnosis));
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

    public override string ToString()
    {
        List<string> lines = [];
        foreach ((string area, Diagnosis diagnosis) in findings)
        {
            lines.Add($"{LabelOf(diagnosis.Severity), -SeverityWidth}{area, -AreaWidth}{diagnosis.Finding}");
            if (diagnosis.Remedy is not null)
            {
                lines.Add($"{"", SeverityWidth + AreaWidth}-> {diagnosis.Remedy}");
            }
        }

        lines.Add($"Problems: {Count(Severity.Problem)}. Warnings: {Count(Severity.Warning)}.");
        return string.Join('\n', lines);
    }

    private static string LabelOf(Severity severity) =>
        severity switch
        {
            Severity.Ok => "ok",
            Severity.Warning => "WARNING",
            _ => "PROBLEM",
        };
}
