using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Reading;

/// <summary>
/// The state of one pass over a file. Readers put their samples, bad rows and findings here. A row is either kept whole
/// or left out whole.
/// </summary>
internal sealed class ReadContext(InputFile file, ImportOptions options, Inferences inferences)
{
    private const int MaxBatchRows = 100_000;
    private const int MaxBatchTextBytes = 2 << 20;
    private const int MaxBadRowsListed = 5;

    private readonly List<(FileSensor Sensor, SampleTime Time, SampleValue Value, uint Status)> row = [];
    private readonly List<string> notes = [];
    private readonly OrderedDictionary<string, (long Count, long First)> skipped = [];
    private long nulLines;
    private long firstNulLine;
    private int missingInRow;
    private long namesInBatch;

    public InputFile File => file;

    public ImportOptions Options => options;

    public Inferences Inferences => inferences;

    public FileSensors Sensors { get; } = new(file.Name, options, inferences);

    public Delivery Batch { get; } = new();

    public bool BatchIsFull =>
        Batch.Samples.Count + Batch.Gaps.Count >= MaxBatchRows
        || Batch.Samples.TextBytes + namesInBatch >= MaxBatchTextBytes;

    /// <summary>What messages call a <see cref="Line"/>: "line" or "row".</summary>
    public string LineWord { get; set; } = file.Sheet is null ? "line" : "row";

    public long Line { get; set; }

    /// <summary>
    /// Whether this is the last line and has no line break, so that a logger may still be writing it.
    /// </summary>
    public bool LineMayBeCut { get; set; }

    /// <summary>The zone that a line above the table names, and that line's number.</summary>
    public (string? Zone, long Line)? ZoneInPreamble { get; set; }

    public bool LeftLastLineOut { get; private set; }

    public long Missing { get; private set; }

    public long BadRows { get; private set; }

    /// <summary>
    /// The first reason to stop. It is held back while a later row could still show that the file was misread.
    /// </summary>
    public InputException? Problem { get; private set; }

    /// <summary>What the user is told about the file after the pass.</summary>
    public List<string> ListFindings()
    {
        List<string> findings = [.. notes];
        foreach ((string kind, (long count, long firstLine)) in skipped)
        {
            findings.Add($"passed over {MessageText.Count(count, kind)} (from {LineWord} {firstLine})");
        }

        if (nulLines > 0)
        {
            findings.Add(
                $"NUL bytes in {MessageText.Count(nulLines, "line")}, "
                    + $"the first in line {firstNulLine}: a power cut may have lost rows there"
            );
        }

        return findings;
    }

    /// <param name="lacksLineBreak">Whether the file ends in it without a line break.</param>
    public void StartLine(long number, bool lacksLineBreak)
    {
        Line = number;
        LineMayBeCut = lacksLineBreak && !options.IsComplete;
    }

    public void FoundNulBytes()
    {
        if (nulLines == 0)
        {
            firstNulLine = Line;
        }

        nulLines++;
    }

    public void Note(string finding)
    {
        if (!notes.Contains(finding))
        {
            notes.Add(finding);
        }
    }

    /// <summary>Counts lines that hold no samples and are not errors, such as comments.</summary>
    public void CountSkipped(string kind, long count = 1)
    {
        (long earlierCount, long firstLine) = skipped.GetValueOrDefault(kind, (0, Line));
        skipped[kind] = (earlierCount + count, firstLine);
    }

    public void Add(FileSensor sensor, SampleTime time, SampleValue value, uint status = Status.Good) =>
        row.Add((sensor, time, value, status));

    public void AddMissing() => missingInRow++;

    public void AddGap(FileSensor sensor, long start, long end, string cause)
    {
        Batch.Gaps.Add(new Gap("import", sensor.Name, start, end, cause));
        namesInBatch += sensor.Name.Length + cause.Length;
    }

    /// <summary>Moves the samples that were added since the last row into the batch.</summary>
    public void KeepRow()
    {
        foreach ((FileSensor sensor, SampleTime time, SampleValue value, uint status) in CollectionsMarshal.AsSpan(row))
        {
            sensor.Samples++;
            sensor.Steps.Add(time.Utc);
            if (sensor.Samples == 1)
            {
                Batch.Catalog.Add(Sensors.Register(sensor, Note));
                namesInBatch += sensor.Name.Length + (sensor.Unit?.Length ?? 0);
            }

            SampleValue stored = sensor.Power == 0 ? value : Units.Scale(value, sensor.Power);
            Batch.Samples.Add(sensor.Id, time.Utc, stored, status);
        }

        Missing += missingInRow;
        DropRow();
    }

    /// <summary>Leaves the row out as bad. Without --skip-bad-rows, this fails the import.</summary>
    /// <param name="problem">The end of a sentence.</param>
    /// <param name="remedy">A sentence, where there is a better way than to correct or skip the row.</param>
    /// <returns>False, for the caller to return.</returns>
    public bool Reject(string problem, string? remedy = null)
    {
        DropRow();
        if (LineMayBeCut)
        {
            LeftLastLineOut = true;
            Note(
                $"left out line {Line}, which has no line break and may be half written: {problem}. "
                    + "The next import stores it once it has ended. If the file is finished, pass --complete"
            );
            return false;
        }

        if (!options.SkipBadRows)
        {
            const string Advice = "Correct the row, or pass --skip-bad-rows to leave such rows out and count them.";
            return Stop(problem, $"{remedy} {Advice}".TrimStart());
        }

        BadRows++;
        if (BadRows <= MaxBadRowsListed)
        {
            Note($"skipped {LineWord} {Line}: {problem}");
        }

        return false;
    }

    /// <summary>Fails the import for a problem that skipping the row would not solve.</summary>
    /// <returns>False, for the caller to return.</returns>
    public bool Stop(string problem, string remedy)
    {
        DropRow();
        Problem ??= Error(problem, remedy);
        if (!inferences.MayChange)
        {
            throw Problem;
        }

        return false;
    }

    public InputException Error(string problem, string remedy)
    {
        string position = Line > 0 ? $", {LineWord} {Line}" : "";
        return new InputException($"{file.Name}{position}: {problem}.", remedy);
    }

    public void StartBatch()
    {
        Batch.Clear();
        namesInBatch = 0;
    }

    private void DropRow()
    {
        row.Clear();
        missingInRow = 0;
    }
}
