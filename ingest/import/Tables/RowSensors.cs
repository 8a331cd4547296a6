using System.Buffers;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds the sensors that a row's values belong to.</summary>
internal sealed class RowSensors
{
    private readonly ReadContext context;
    private readonly TableSchema columns;
    private readonly TableColumn[] naming;
    private readonly ArrayBufferWriter<char> key = new();
    private readonly Dictionary<string, FileSensor[]>.AlternateLookup<ReadOnlySpan<char>> known;
    private FileSensor[]? ofEveryRow;

    public RowSensors(ReadContext context, TableSchema columns)
    {
        this.context = context;
        this.columns = columns;
        naming = Array.FindAll(columns.All, column => column.Role is Role.Field or Role.Tag or Role.TagList);
        known = new Dictionary<string, FileSensor[]>().GetAlternateLookup<ReadOnlySpan<char>>();
    }

    /// <param name="name">The row's cell in the sensor column, if there is one.</param>
    /// <returns>One for each of <see cref="TableSchema.Values"/>.</returns>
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

        var sensors = new FileSensor[columns.Values.Length];
        for (int at = 0; at < sensors.Length; at++)
        {
            ValueColumn value = columns.Values[at];
            string part = value.Name == "" ? field : value.Name;
            bool isInfluxSeries = columns.IsInfluxExport && (tags.Count > 0 || field != "");
            sensors[at] = context.Sensors.GetOrAdd(FullName(name, part, tags, isInfluxSeries));
            sensors[at].Unit ??= value.Unit;
        }

        return sensors;
    }

    private static string FullName(string name, string part, List<(string, string)> tags, bool isInfluxSeries)
    {
        if (isInfluxSeries)
        {
            return TaggedNames.OfSeries(name, part, tags);
        }

        string tagSuffix = TaggedNames.OfSeries(measurement: "", field: "", tags);
        if (name == "" || part == "")
        {
            return name + part + tagSuffix;
        }

        return $"{name}.{part}{tagSuffix}";
    }
}
