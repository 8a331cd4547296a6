using System.Text.RegularExpressions;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>
/// Keeps the rows of several series from being merged into one sensor. It looks for columns, such as a cell's number or
/// a host's name, that tell such rows apart. A fast logger's rows share times too, so as a rule the user is asked.
/// </summary>
internal sealed partial class TagCheck
{
    private const int MaxTags = 4;
    private const int MaxCandidates = 32;

    private readonly Reading reading;
    private readonly TableColumn[] times;
    private readonly TableColumn[] names;
    private readonly int rows;

    // Candidates that have had one value in all rows so far.
    private readonly List<TableColumn> constant = [];
    private long rowsRead;

    public TagCheck(Reading reading, TableColumn[] all, TimeColumns timeColumns, bool isInfluxExport)
    {
        this.reading = reading;
        times = timeColumns.Parts;
        names = Array.FindAll(all, column => column.Role is >= Role.Sensor and <= Role.TagList);
        rows = timeColumns.Main.Cells.Length;
        bool listsTags = all.Any(column =>
            column.Role is Role.TagList or Role.Field || column.Heading == "_measurement"
        );
        if (reading.Options.NoTags || timeColumns.Pairs.Count > 0 || listsTags || rows == 0)
        {
            return;
        }

        TableColumn[] free = Array.FindAll(all, column => column.IsFree && column.Heading != "");
        bool hasValues = all.Any(column => column.Role is Role.Value or Role.Named);
        bool LeaveValues(int tagCount) => hasValues || tagCount < free.Length;

        TableColumn[] candidates = [.. free.Where(IsLabel).Take(MaxCandidates)];
        if (timeColumns.AreBareDates && Distinct([.. times, .. names]) * 2 <= rows)
        {
            RefuseLostTimeOfDay(free, timeColumns.Next);
        }

        List<TableColumn> tags = TellRowsApart(candidates);
        if (tags.Count > 0 && isInfluxExport && LeaveValues(tags.Count) && IsOnlyAnswer(tags, candidates))
        {
            Array.ForEach([.. tags.Union(candidates.Where(one => one.Shape == Shape.Text))], tag =>
                tag.Role = Role.Tag
            );
            return;
        }

        // InfluxDB's export does not say which texts are tags, but most are.
        bool mayHaveTextTags = isInfluxExport && !all.Any(column => column.Role == Role.Tag);
        tags =
        [
            .. tags.Union(candidates.Where(one => TakesTurns(one) || (mayHaveTextTags && one.Shape == Shape.Text))),
        ];
        if (tags.Count > 0 && LeaveValues(tags.Count))
        {
            throw reading.Error(Problem(tags), Remedy(tags));
        }

        if (LeaveValues(tagCount: 1))
        {
            constant.AddRange(candidates);
        }
    }

    /// <summary>Finds a second series in a block of its own: a label changes where the time steps back.</summary>
    /// <param name="sensor">The row's first.</param>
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
            bool isOtherSeries = NamesSeries(column)
                ? beginsBlock || names.Length == 0
                : beginsBlock && column.Shape == Shape.Text;
            if (isOtherSeries && !cells[column.Index].IsEmpty)
            {
                return reading.Stop(Problem([column]), Remedy([column]));
            }
        }

        sensor.HasSteppedBack |= stepsBack;
        return true;
    }

    private static string Problem(List<TableColumn> tags) =>
        $"its rows may belong to several series, told apart by {Words.Labels(tags)}";

    private string Remedy(List<TableColumn> tags)
    {
        IEnumerable<string> flags = tags.Select(tag => $"--tag-column {Words.Argument(tag.Heading)}");
        string also = reading.Options.TagColumns.Count > 0 ? " as well" : "";
        return $"To give each series sensors of its own, pass {string.Join(' ', flags)}{also}. "
            + "If all rows belong to the same sensors, pass --no-tags.";
    }

    private static bool NamesSeries(TableColumn column) => SeriesWord().IsMatch(column.Heading);

    // Text or whole numbers whose values come again, unless the table has only one time.
    private bool IsLabel(TableColumn column) =>
        (column.HoldsWholeNumbers || (column.Shape == Shape.Text && !column.Most(HasUnit)))
        && column.Cells.Count(cell => cell == "") * 2 <= rows
        && (Distinct([column]) * 3 <= rows * 2 || (column.Shape == Shape.Text && Distinct(times) == 1));

    private static bool HasUnit(string cell) =>
        Numbers.LengthBeforeUnit(cell) is > 0 and var length && Headings.IsUnit(cell[length..].Trim());

    private int Distinct(TableColumn[] columns) =>
        Enumerable.Range(0, rows).DistinctBy(row => KeyOf(columns, row)).Count();

    private static string KeyOf(TableColumn[] columns, int row) =>
        string.Join('\n', columns.Select(one => one.Cells[row]));

    /// <summary>
    /// The fewest columns under which no two rows share a time and a sensor. Empty if none is needed or does.
    /// </summary>
    private List<TableColumn> TellRowsApart(TableColumn[] candidates)
    {
        List<TableColumn> tags = [];
        int Rows(params TableColumn[] more) => Distinct([.. times, .. names, .. tags, .. more]);

        // A clock that is set back repeats only a few times.
        if (candidates.Length == 0 || Rows() * 5 > rows * 4)
        {
            return [];
        }

        while (Rows() < rows - (rows / 50) && tags.Count < MaxTags)
        {
            tags.Add(
                candidates.MaxBy(one => (Rows(one), NamesSeries(one), one.Shape == Shape.Text, -Distinct([one])))!
            );
        }

        // Noise tells rows apart too, but has many more values than one time has rows.
        int mostAtOneTime = Enumerable.Range(0, rows).CountBy(row => KeyOf(times, row)).Max(time => time.Value);
        bool areSeries = Rows() >= rows - (rows / 50) && Distinct([.. names, .. tags]) <= 2 * mostAtOneTime;
        return areSeries ? tags : [];
    }

    // A field of whole numbers may by chance do what a tag does.
    private bool IsOnlyAnswer(List<TableColumn> tags, TableColumn[] candidates) =>
        tags.All(tag => tag.Shape == Shape.Text)
        || !candidates.Except(tags).Any(other => other.Shape != Shape.Text && Distinct([other]) > 1);

    // Devices that are polled or exported one after another share no time.
    private bool TakesTurns(TableColumn column)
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

        return column.Shape == Shape.Text
            && rows >= 10
            && cells.Zip(cells.Skip(values)).All(pair => pair.First == pair.Second);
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
        throw reading.Error(
            $"its rows share their dates, and have no time of day unless it is in {clock.Label}",
            $"If it is, pass {NamedColumns.Flag(reading.Options, entries)}. {Remedy([clock])}"
        );
    }

    [GeneratedRegex(
        @"(^|[^a-z])(id|cell|host|node|device|station|site|location|room|serial|channel|ch|input|entity|probe|module|board|address)$"
            + "|(?-i:[a-z]I[Dd])$",
        RegexOptions.IgnoreCase
    )]
    private static partial Regex SeriesWord();
}
