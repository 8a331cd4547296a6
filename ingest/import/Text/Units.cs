using System.Globalization;
using SciTS.Core;

namespace SciTS.Ingest.Import.Text;

/// <summary>Compares units, and converts between those that differ by a power of ten.</summary>
internal static class Units
{
    private static readonly Dictionary<char, int> Prefixes = new()
    {
        ['p'] = -12,
        ['n'] = -9,
        ['u'] = -6,
        ['µ'] = -6,
        ['μ'] = -6,
        ['m'] = -3,
        ['c'] = -2,
        ['h'] = 2,
        ['k'] = 3,
        ['M'] = 6,
        ['G'] = 9,
        ['T'] = 12,
    };

    // C and F are left out, because they mean degrees as often as coulombs and farads.
    private static readonly HashSet<string> TakePrefixes =
    [
        .. "m g s A K V W Wh VA J N Pa bar Torr Hz T H S Ω Ohm eV Bq Sv Gy l L mol B bit rad lx".Split(' '),
    ];

    private static readonly HashSet<string> Distinct =
    [
        .. TakePrefixes.Except(["L"]),
        "°C",
        "°F",
        "psi",
        "atm",
        "mmHg",
    ];

    private static readonly Dictionary<string, string> Spellings = new(
        [
            .. SpellingsOf("°C", "ºC", "℃", "degC", "deg C", "degrees C", "° C", "celsius"),
            .. SpellingsOf("°F", "ºF", "degF", "deg F", "degrees F", "° F"),
            .. SpellingsOf("K", "kelvin"),
            .. SpellingsOf("V", "volt", "volts"),
            .. SpellingsOf("A", "amp", "amps"),
            .. SpellingsOf("Ω", "ohm", "ohms"),
            .. SpellingsOf("s", "sec"),
            .. SpellingsOf("bar", "bar"),
            .. SpellingsOf("Torr", "torr"),
        ],
        StringComparer.OrdinalIgnoreCase
    );

    /// <returns>The power of ten that turns a value in one unit into the other, or null if none does.</returns>
    public static int? PowerBetween(string from, string to)
    {
        (string Base, int Power) source = Split(from);
        (string Base, int Power) target = Split(to);
        if (source.Base != target.Base)
        {
            return null;
        }

        return source.Power - target.Power;
    }

    /// <summary>
    /// Whether two units that no power of ten relates are known to differ, and are not two spellings of one.
    /// </summary>
    public static bool Differ(string first, string second) =>
        PowerBetween(first, second) is null
        && Distinct.Contains(Split(first).Base)
        && Distinct.Contains(Split(second).Base);

    /// <summary>Moves the decimal point. Multiplying would turn 1.15 bar into 1149.9999999999998 mbar.</summary>
    public static SampleValue Scale(SampleValue value, int power)
    {
        if (value.Kind is ValueKind.Text or ValueKind.Boolean || !double.IsFinite(value.Number) || power == 0)
        {
            return value;
        }

        string[] parts = value.Number.ToString("R", CultureInfo.InvariantCulture).Split('E');
        int exponent = power;
        if (parts.Length == 2)
        {
            exponent += int.Parse(parts[1], CultureInfo.InvariantCulture);
        }

        return SampleValue.Of(double.Parse($"{parts[0]}E{exponent}", CultureInfo.InvariantCulture));
    }

    private static (string Base, int Power) Split(string unit)
    {
        unit = Spellings.GetValueOrDefault(unit, unit);
        int power = 0;

        // A prefix of the numerator scales the whole quotient, as in ml/min.
        string numerator = unit.Split('/')[0];
        if (numerator != "" && TakePrefixes.Contains(numerator[1..]) && Prefixes.TryGetValue(numerator[0], out power))
        {
            unit = unit[1..];
        }

        return unit switch
        {
            "bar" => ("Pa", power + 5),
            "Ohm" => ("Ω", power),
            _ => (unit, power),
        };
    }

    private static IEnumerable<KeyValuePair<string, string>> SpellingsOf(string unit, params string[] others) =>
        others.Select(other => KeyValuePair.Create(other, unit));
}
