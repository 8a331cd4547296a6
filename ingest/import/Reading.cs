using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import;

/// <summary>Reads one format into a <see cref="Reading"/>.</summary>
internal interface IRowReader : IDisposable
{
    /// <returns>False at the end of the file.</returns>
    bool ReadRow();
}

/// <summary>
/// One pass over a file: where the readers put samples, bad rows and what they found. A row counts as a whole or not at
/// all.
/// </summary>
internal sealed class Reading(InputFile file, ImportOptions options, Conclusions conclusions)
{
    private const int BatchRows = 100_000;
    private const int BatchText = 2 << 20;
    private const int BadRowsNamed = 5;

    private readonly List<(FileSensor Sensor, Moment Time, SampleValue Value, uint Status)> row = [];
    private readonly List<string> notes = [];
    private readonly OrderedDictionary<string, (long Count, long First)> passedOver = [];
    private (long Count, long First) nulLines;
    private int missingInRow;
    private long namesInBatch;

    public InputFile File => file;

    public ImportOptions Options => options;

    public Conclusions Conclusions => conclusions;

    public FileSensors Sensors { get; } = new(file.Name, options, conclusions);

    public Delivery Batch { get; } = new();

    public bool BatchIsFull =>
        Batch.Samples.Count + Batch.Gaps.Count >= BatchRows || Batch.Samples.TextBytes + namesInBatch >= BatchText;

    /// <summary>What <see cref="Line"/> counts.</summary>
    public string LineWord { get; set; } = file.Sheet is null ? "line" : "row";

    public long Line { get; set; }

    /// <summary>
    /// Part of the checkpoint's name, so that a long and a wide table are never taken for versions of one file.
    /// </summary>
    public string Layout { get; set; } = "wide";

    /// <summary>
    /// Whether this is the last line and has no line break, so that a logger may still be writing it.
    /// </summary>
    public bool LineIsOpen { get; set; }

    /// <summary>
    /// The first sample's sensor, and its time before any zone was applied. A file is recognised by these.
    /// </summary>
    public (ulong Sensor, long WrittenTime)? Beginning { get; private set; }

    /// <summary>The zone that a line above the table names, and that line's number.</summary>
    public (string? Zone, long Line)? ZoneInPreamble { get; set; }

    public bool LastSampleMayBeCut { get; private set; }

    public bool LeftLastLineOut { get; private set; }

    public long Missing { get; private set; }

    public long BadRows { get; private set; }

    /// <summary>The first reason to stop, kept while a later row might still show it to be a misreading.</summary>
    public InputException? Problem { get; private set; }

    public IEnumerable<string> Findings =>
        notes
            .Concat(
                passedOver.Select(kind =>
                    $"passed over {Words.Count(kind.Value.Count, kind.Key)} (from {LineWord} {kind.Value.First})"
                )
            )
            .Concat(
                nulLines.Count == 0
                    ? []
                    :
                    [
                        $"NUL bytes in {Words.Count(nulLines.Count, "line")}, "
                            + $"the first in line {nulLines.First}: a power cut may have lost rows there",
                    ]
            );

    /// <param name="isOpen">Whether the file ends in it without a line break.</param>
    public void StartLine(long number, bool isOpen)
    {
        Line = number;
        LineIsOpen = isOpen && !options.IsComplete;
    }

    public void FoundNulBytes() => nulLines = (nulLines.Count + 1, nulLines.Count == 0 ? Line : nulLines.First);

    public void Note(string finding)
    {
        if (!notes.Contains(finding))
        {
            notes.Add(finding);
        }
    }

    /// <summary>Counts something that is no sample and no fault.</summary>
    public void PassOver(string kind, long count = 1) =>
        passedOver[kind] = passedOver.TryGetValue(kind, out (long Count, long First) seen)
            ? (seen.Count + count, seen.First)
            : (count, Line);

    public void Add(FileSensor sensor, Moment time, SampleValue value, uint status = Status.Good) =>
        row.Add((sensor, time, value, status));

    public void AddMissing() => missingInRow++;

    public void AddGap(FileSensor sensor, long start, long end, string cause)
    {
        Batch.Gaps.Add(new Gap("import", sensor.Name, start, end, cause));
        namesInBatch += sensor.Name.Length + cause.Length;
    }

    public void KeepRow()
    {
        foreach ((FileSensor sensor, Moment time, SampleValue value, uint status) in CollectionsMarshal.AsSpan(row))
        {
            if (sensor.Samples++ == 0)
            {
                Beginning ??= (sensor.Id, time.Written);
                Batch.Catalog.Add(Sensors.Use(sensor, Note));
                namesInBatch += sensor.Name.Length + (sensor.Unit?.Length ?? 0);
            }

            Batch.Samples.Add(
                sensor.Id,
                time.Utc,
                sensor.Power == 0 ? value : Units.Scale(value, sensor.Power),
                status
            );
        }

        LastSampleMayBeCut = LineIsOpen && row.Count > 0;
        Missing += missingInRow;
        DropRow();
    }

    /// <summary>Gives the row up as bad.</summary>
    /// <param name="problem">The end of a sentence.</param>
    /// <param name="remedy">A sentence, where there is a better way than to correct or skip the row.</param>
    /// <returns>False, for the caller to return.</returns>
    public bool Reject(string problem, string? remedy = null)
    {
        DropRow();
        if (LineIsOpen)
        {
            LeftLastLineOut = true;
            Note(
                $"left out line {Line}, which has no line break and may be half written: {problem}. "
                    + "The next import stores it once it has ended. If the file is finished, pass --complete"
            );
        }
        else if (!options.SkipBadRows)
        {
            return Stop(
                problem,
                $"{remedy} Correct the row, or pass --skip-bad-rows to leave such rows out and count them.".TrimStart()
            );
        }
        else if (++BadRows <= BadRowsNamed)
        {
            Note($"skipped {LineWord} {Line}: {problem}");
        }

        return false;
    }

    /// <summary>Ends the import over something that skipping a row would not cure.</summary>
    /// <returns>False, for the caller to return.</returns>
    public bool Stop(string problem, string remedy)
    {
        DropRow();
        Problem ??= Error(problem, remedy);
        if (!conclusions.AreOpen)
        {
            throw Problem;
        }

        return false;
    }

    public InputException Error(string problem, string remedy) =>
        new($"{file.Name}{(Line > 0 ? $", {LineWord} {Line}" : "")}: {problem}.", remedy);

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
