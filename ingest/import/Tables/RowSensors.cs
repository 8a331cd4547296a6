using System.Buffers;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds the sensors that a row's values belong to.</summary>
internal sealed class RowSensors
{
    private readonly Reading reading;
    private readonly Columns columns;
    private readonly TableColumn[] naming;
    private readonly ArrayBufferWriter<char> key = new();
    private readonly Dictionary<string, FileSensor[]>.AlternateLookup<ReadOnlySpan<char>> known;
    private FileSensor[]? ofEveryRow;

    public RowSensors(Reading reading, Columns columns)
    {
        this.reading = reading;
        this.columns = columns;
        naming = Array.FindAll(columns.All, column => column.Role is Role.Field or Role.Tag or Role.TagList);
        known = new Dictionary<string, FileSensor[]>().GetAlternateLookup<ReadOnlySpan<char>>();
    }

    /// <param name="name">The row's cell in the sensor column, if there is one.</param>
    /// <returns>One for each of <see cref="Columns.Values"/>.</returns>
    public FileSensor[] Of(IRowCells cells, ReadOnlySpan<char> name)
    {
        if (columns.Sensor is null && naming.Length == 0)
        {
            return ofEveryRow ??= Name(cells, "");
        }

        key.ResetWrittenCount();
        key.Write(name);
        foreach (TableColumn column in naming)
        {
            key.Write("\0");
            key.Write(cells[column.Index]);
        }

        if (!known.TryGetValue(key.WrittenSpan, out FileSensor[]? sensors))
        {
            sensors = Name(cells, name.ToString());
            known[key.WrittenSpan] = sensors;
        }

        return sensors;
    }

    private FileSensor[] Name(IRowCells cells, string name)
    {
        List<(string Key, string Value)> tags = [];
        string field = "";
        foreach (TableColumn column in naming)
        {
            string cell = cells[column.Index].ToString();
            switch (column.Role)
            {
                case Role.Field:
                    field = cell;
                    break;
                case Role.TagList:
                    tags.AddRange(TaggedNames.Parse(cell));
                    break;
                default:
                    tags.Add((column.Heading, cell));
                    break;
            }
        }

        return Array.ConvertAll(columns.Values, value =>
        {
            string part = value.Name == "" ? field : value.Name;
            string written =
                columns.IsInfluxExport && (tags.Count > 0 || field != "")
                    ? TaggedNames.OfSeries(name, part, tags)
                    : Join(name, part) + TaggedNames.OfSeries("", "", tags);
            FileSensor sensor = reading.Sensors.Named(written);
            sensor.Unit ??= value.Unit;
            return sensor;
        });
    }

    private static string Join(string name, string part) => name == "" || part == "" ? name + part : $"{name}.{part}";
}
