using System.Text.RegularExpressions;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>
/// Prevents the rows of several series from being merged into one sensor. It looks for columns that tell such rows
/// apart, such as a cell's number or a host's name. A fast logger's rows can share times too, so it usually asks the
/// user instead of deciding.
/// </summary>
internal sealed partial class TagCheck
{
    private const int MaxTags = 4;
    private const int MaxCandidates = 32;

    private readonly ReadContext context;
    private readonly TableColumn[] times;
    private readonly TableColumn[] names;
    private readonly int rows;

    // Candidates that have had one value in all rows so far.
    private readonly List<TableColumn> constant = [];
    private long rowsRead;

    public TagCheck(ReadContext context, TableColumn[] all, TimeColumns timeColumns, bool isInfluxExport)
    {
        this.context = context;
        times = timeColumns.Parts;
        names = Array.FindAll(all, column => column.Role is >= Role.Sensor and <= Role.TagList);
        rows = timeColumns.Main.Cells.Length;
        bool listsTags = all.Any(column =>
            column.Role is Role.TagList or Role.Field || column.Heading == "_measurement"
        );
        if (context.Options.NoTags || timeColumns.Pairs.Count > 0 || listsTags || rows == 0)
        {
            return;
        }

        CheckFirstRows(all, timeColumns, isInfluxExport);
    }

    /// <summary>
    /// Detects a second series that follows the first as a block: a label changes where the time steps back.
    /// </summary>
    /// <param name="sensor">The sensor of the row's first value.</param>
    /// <returns>False if it has stopped the import.</returns>
    public bool Accepts(IRowCells cells, FileSensor sensor, long time)
    {
        bool stepsBack = time < sensor.LastTime;
        sensor.LastTime = time;
        rowsRead++;

        // In a file with the newest row first, the second row steps back too.
        bool beginsBlock = stepsBack && !sensor.HasSteppedBack && rowsRead > 2;
        for (int at = constant.Count - 1; at >= 0; at--)
        {
            TableColumn column = constant[at];
            if (cells[column.Index].SequenceEqual(column.First))
            {
                continue;
            }

            constant.RemoveAt(at);
            if (ChangeMeansOtherSeries(column, beginsBlock) && !cells[column.Index].IsEmpty)
            {
                return context.Stop(Problem([column]), Remedy([column]));
            }
        }

        sensor.HasSteppedBack |= stepsBack;
        return true;
    }

    private void CheckFirstRows(TableColumn[] all, TimeColumns timeColumns, bool isInfluxExport)
    {
        TableColumn[] free = Array.FindAll(all, column => column.IsFree && column.Heading != "");
        TableColumn[] candidates = [.. free.Where(IsLabel).Take(MaxCandidates)];
        if (timeColumns.AreBareDates && Distinct([.. times, .. names]) * 2 <= rows)
        {
            RefuseLostTimeOfDay(free, timeColumns.Next);
        }

        // Tags must leave at least one column for the values.
        bool hasValues = all.Any(column => column.Role is Role.Value or Role.Named);
        int maxTags = hasValues ? int.MaxValue : free.Length - 1;
        List<TableColumn> tags = TellRowsApart(candidates);
        TableColumn[] texts = Array.FindAll(candidates, column => column.Shape == Shape.Text);
        if (isInfluxExport && tags.Count > 0 && tags.Count <= maxTags && IsOnlyAnswer(tags, candidates))
        {
            foreach (TableColumn tag in tags.Union(texts))
            {
                tag.Role = Role.Tag;
            }

            return;
        }

        // InfluxDB's export does not say which texts are tags, but most are.
        bool mayHaveTextTags = isInfluxExport && !all.Any(column => column.Role == Role.Tag);
        foreach (TableColumn column in candidates)
        {
            bool isTag = Alternates(column) || (mayHaveTextTags && texts.Contains(column));
            if (isTag && !tags.Contains(column))
            {
                tags.Add(column);
            }
        }

        if (tags.Count > 0 && tags.Count <= maxTags)
        {
            throw context.Error(Problem(tags), Remedy(tags));
        }

        if (maxTags > 0)
        {
            constant.AddRange(candidates);
        }
    }

    private static string Problem(List<TableColumn> tags) =>
        $"its rows may belong to several series, told apart by {TableColumn.Labels(tags)}";

    private string Remedy(List<TableColumn> tags)
    {
        IEnumerable<string> flags = tags.Select(tag => $"--tag-column {MessageText.Argument(tag.Heading)}");
        string also = context.Options.TagColumns.Count > 0 ? " as well" : "";
        return $"To give each series sensors of its own, pass {string.Join(' ', flags)}{also}. "
            + "If all rows belong to the same sensors, pass --no-tags.";
    }

    private static bool NamesSeries(TableColumn column) => SeriesWord().IsMatch(column.Heading);

    private bool ChangeMeansOtherSeries(TableColumn column, bool beginsBlock)
    {
        if (NamesSeries(column))
        {
            return beginsBlock || names.Length == 0;
        }

        return beginsBlock && column.Shape == Shape.Text;
    }

    // A label is text or a whole number, is mostly filled, and repeats its values.
    private bool IsLabel(TableColumn column)
    {
        bool isText = column.Shape == Shape.Text && !column.Mostly(HasUnit);
        bool isMostlyEmpty = column.Cells.Count(cell => cell == "") * 2 > rows;
        if ((!isText && !column.HoldsWholeNumbers) || isMostlyEmpty)
        {
            return false;
        }

        // In a table with only one time, labels have no chance to repeat.
        bool repeats = Distinct([column]) * 3 <= rows * 2;
        return repeats || (isText && Distinct(times) == 1);
    }

    private static bool HasUnit(string cell)
    {
        int length = Numbers.LengthBeforeUnit(cell);
        return length > 0 && Headings.IsUnit(cell[length..].Trim());
    }

    private int Distinct(TableColumn[] columns) =>
        Enumerable.Range(0, rows).DistinctBy(row => KeyOf(columns, row)).Count();

    private static string KeyOf(TableColumn[] columns, int row) =>
        string.Join('\n', columns.Select(one => one.Cells[row]));

    /// <summary>
    /// Finds the fewest columns that make each row's time and sensor unique. Empty if none is needed or none helps.
    /// </summary>
    private List<TableColumn> TellRowsApart(TableColumn[] candidates)
    {
        List<TableColumn> tags = [];
        int Rows(params TableColumn[] more) => Distinct([.. times, .. names, .. tags, .. more]);

        // If over 80% of the rows are unique already, the repeats are more likely from a clock that was set back.
        if (candidates.Length == 0 || Rows() * 5 > rows * 4)
        {
            return [];
        }

        // A few rows may be true duplicates.
        int enough = rows - (rows / 50);
        while (Rows() < enough && tags.Count < MaxTags)
        {
            TableColumn best = candidates
                .OrderByDescending(column => Rows(column))
                .ThenByDescending(NamesSeries)
                .ThenByDescending(column => column.Shape == Shape.Text)
                .ThenBy(column => Distinct([column]))
                .First();
            tags.Add(best);
        }

        // A noisy reading also makes rows unique, but it has far more distinct values than there are rows at one time.
        int maxRowsPerTime = Enumerable.Range(0, rows).CountBy(row => KeyOf(times, row)).Max(time => time.Value);
        if (Rows() < enough || Distinct([.. names, .. tags]) > 2 * maxRowsPerTime)
        {
            return [];
        }

        return tags;
    }

    // A field of whole numbers may tell rows apart by chance, so such a tag is trusted only if it has no rival.
    private bool IsOnlyAnswer(List<TableColumn> tags, TableColumn[] candidates) =>
        tags.All(tag => tag.Shape == Shape.Text)
        || !candidates.Except(tags).Any(other => other.Shape != Shape.Text && Distinct([other]) > 1);

    // Devices that are polled or exported in turn share no times, but their labels repeat in a cycle.
    private bool Alternates(TableColumn column)
    {
        string[] cells = column.Cells;
        int values = Distinct([column]);
        if (values < 2 || Distinct([.. names, column]) == Distinct(names))
        {
            return false;
        }

        if (NamesSeries(column))
        {
            return true;
        }

        bool repeatsInCycle = cells.AsSpan(values).SequenceEqual(cells.AsSpan(..^values));
        return column.Shape == Shape.Text && rows >= 10 && repeatsInCycle;
    }

    private void RefuseLostTimeOfDay(TableColumn[] free, int next)
    {
        TableColumn? clock = Array.Find(free, column => column.Shape == Shape.Clock)
            ?? Array.Find(free, column => column.Index == next && column.HoldsWholeNumbers && !NamesSeries(column));
        if (clock is null)
        {
            return;
        }

        List<(int, string)> entries = [(clock.Index, TimeColumns.TimeOfDayEntry(clock))];
        throw context.Error(
            $"its rows share their dates, and have no time of day unless it is in {clock.Label}",
            $"If it is, pass {ColumnOptions.Flag(context.Options, entries)}. {Remedy([clock])}"
        );
    }

    [GeneratedRegex(
        @"(^|[^a-z])(id|cell|host|node|device|station|site|location|room|serial"
            + "|channel|ch|input|entity|probe|module|board|address)$"
            + "|(?-i:[a-z]I[Dd])$",
        RegexOptions.IgnoreCase
    )]
    private static partial Regex SeriesWord();
}
