using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>A column's heading and first cells. Together they tell its role.</summary>
/// <param name="heading">Empty if it has none.</param>
/// <param name="cells">One for each of the table's first rows.</param>
internal sealed class TableColumn(int index, string heading, string[] cells)
{
    private readonly string[] filled = Array.FindAll(cells, cell => cell != "" && !SentinelValues.IsMissingWord(cell));

    public int Index => index;

    public string Heading { get; private set; } = heading;

    /// <summary>See <see cref="Headings.Key"/>.</summary>
    public string Key { get; private set; } = Headings.Key(heading);

    /// <summary>The role that the heading suggests. It counts only where the cells agree.</summary>
    public Role Hint { get; set; } = Headings.RoleOf(heading);

    public Role Role { get; set; }

    public bool IsFree => Role == Role.Other;

    /// <summary>Its cell in the row of units, if the table has one.</summary>
    public string? Unit { get; init; }

    public string[] Cells => cells;

    public string First => filled.FirstOrDefault("");

    /// <summary>The shape of its first filled cell. The format or the neighbouring columns may override it.</summary>
    public Shape Shape
    {
        get
        {
            if (field == Shape.Empty)
            {
                field = ShapeOfCells();
            }

            return field;
        }
        set;
    }

    /// <summary>The heading with its unit.</summary>
    public string Title => Unit is null ? Heading : $"{Heading} ({Unit})";

    /// <summary>What messages call it.</summary>
    public string Label => Heading == "" ? $"column {index + 1}" : MessageText.Quote(Heading);

    public bool HoldsNumbers => Shape is Shape.Number or Shape.Count;

    public bool HoldsWholeNumbers =>
        HoldsNumbers && All(cell => !cell.AsSpan().TrimStart('-').ContainsAnyExceptInRange('0', '9'));

    public bool HoldsFractions => HoldsNumbers && Values().Any(number => !decimal.IsInteger(number));

    /// <summary>Lists columns for a message.</summary>
    public static string Labels(IEnumerable<TableColumn> columns) =>
        MessageText.Join([.. columns.Select(column => column.Label)]);

    public bool All(Func<string, bool> test) => filled.Length > 0 && filled.All(test);

    /// <summary>Unlike <see cref="All"/>, one bad row does not change the answer.</summary>
    public bool Mostly(Func<string, bool> test) => filled.Count(test) * 2 > filled.Length;

    public bool IsMostlyWithin(decimal min, decimal max) =>
        Mostly(cell => Numbers.TryExact(cell, out decimal number) && number >= min && number <= max);

    /// <summary>The cells that are numbers.</summary>
    public IEnumerable<decimal> Values()
    {
        foreach (string cell in filled)
        {
            if (Numbers.TryExact(cell, out decimal number))
            {
                yield return number;
            }
        }
    }

    public bool IsCalled(string name) =>
        Heading.Equals(name, StringComparison.OrdinalIgnoreCase) || Headings.Split(Heading).Name == name;

    public void Rename(string name)
    {
        Heading = name;
        Key = Headings.Key(name);
    }

    // Some programs write midnight as a bare date.
    private Shape ShapeOfCells()
    {
        Shape first = Shapes.Of(First);
        if (first == Shape.Date && filled.Any(cell => Shapes.Of(cell) == Shape.DateAndTime))
        {
            return Shape.DateAndTime;
        }

        return first;
    }
}
