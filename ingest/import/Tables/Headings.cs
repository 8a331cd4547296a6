using System.Text.RegularExpressions;

namespace SciTS.Ingest.Import.Tables;

/// <summary>What a column's heading says of its role and its unit.</summary>
internal static partial class Headings
{
    private static readonly Dictionary<string, Role> Roles = new([
        .. Entries(
            Role.Time,
            "time timestamp datetime date ts timestring epoch unixtime unixtimestamp dateandtime timeofday localtime"
        ),
        .. Entries(
            Role.Time,
            "zeit zeitstempel zeitpunkt datum uhrzeit datumzeit datumuhrzeit heure dateheure horodatage fecha hora"
        ),
        .. Entries(
            Role.Sensor,
            "sensor sensorname sensorid name tag tagname varname variable channel signal metric pv pvname "
                + "kanal messstelle"
        ),
        .. Entries(Role.Value, "value val varvalue reading wert messwert valeur valor"),
        .. Entries(Role.Status, "status statuscode quality validity"),
        .. Entries(Role.Unit, "unit units einheit"),
        .. Entries(Role.Remark, "remark remarks comment comments note notes description bemerkung kommentar"),
    ]);

    public static Role RoleOf(string heading)
    {
        if (Roles.TryGetValue(Key(heading), out Role role))
        {
            return role;
        }

        // "ts_ms" is a time with a unit as its suffix, but "Tss" is not "ts" in seconds.
        string stem = TimeSuffix().Replace(Key(heading), "");
        bool suffixIsClear = stem.Length > 2 || !heading.All(char.IsLetter);
        if (suffixIsClear && Roles.GetValueOrDefault(stem) == Role.Time)
        {
            return Role.Time;
        }

        return Role.Other;
    }

    /// <summary>
    /// Whether a heading such as "Test Time (s)" or "t" would do for a table that has no better time.
    /// </summary>
    public static bool MayNameTime(string heading) => TimeLike().IsMatch(Split(heading).Name);

    /// <summary>Whether the heading names a date, as opposed to a time.</summary>
    public static bool NamesDate(string heading) => Key(heading) is "date" or "datum" or "fecha" or "day" or "yyyymmdd";

    /// <summary>The unit of "Temp, °C (S/N 7)". Such a heading stays whole as the sensor's name.</summary>
    public static string? UnitAfterComma(string heading)
    {
        string[] parts = heading.Split(" (")[0].Split(", ");
        if (parts.Length == 2 && IsUnit(parts[1]))
        {
            return parts[1];
        }

        return null;
    }

    /// <summary>The letters and digits of a heading, in lower case and without what stands in brackets.</summary>
    public static string Key(string heading) =>
        string.Concat(Bracketed().Replace(heading, "").Where(char.IsLetterOrDigit)).ToLowerInvariant();

    /// <summary>Takes "T [°C]" and "p (mbar)" apart. "Array[3]" and "T (inlet)" are names.</summary>
    public static (string Name, string? Unit) Split(string heading)
    {
        Match match = Bracketed().Match(heading);
        if (match.Index == 0)
        {
            return (heading, null);
        }

        // Square brackets hold a unit unless they hold an index. Round brackets must hold a known unit.
        string inside = match.Groups["inside"].Value.Trim();
        bool isIndex = inside.All(character => char.IsAsciiDigit(character) || character == ',');
        bool isUnit = match.Value.EndsWith(']') ? !isIndex : IsUnit(inside);
        if (!isUnit)
        {
            return (heading, null);
        }

        return (heading[..match.Index], AsUnit(inside));
    }

    public static bool IsUnit(string text) => text.Length <= 40 && Unit().IsMatch(text);

    /// <summary>Reads a cell as a unit, without its brackets. Null for an empty cell or a dash.</summary>
    public static string? AsUnit(string cell)
    {
        if (cell is ['[' or '(', .., ']' or ')'])
        {
            cell = cell[1..^1].Trim();
        }

        if (cell is not ("" or "-"))
        {
            return cell;
        }

        return null;
    }

    private static IEnumerable<KeyValuePair<string, Role>> Entries(Role role, string words) =>
        words.Split(' ').Select(word => KeyValuePair.Create(word, role));

    [GeneratedRegex(@"\s*(\[(?<inside>[^\[\]]{0,40})\]|\((?<inside>[^()]{0,40})\))$")]
    private static partial Regex Bracketed();

    // Matches the endings of headings such as timestamp_ms, time_utc and "Date Time, GMT+01:00".
    [GeneratedRegex("((utc|gmt)[0-9]*|local|iso|unix|[mun]?s)$")]
    private static partial Regex TimeSuffix();

    [GeneratedRegex(
        "(?i:time|zeit|datum|elapsed|epoch"
            + "|^(secs?|seconds|minutes|hours|millis|mjd|jd|julian ?date|temps|tiempo)$)"
            + "|^t([_/ ][mun]?s)?$"
    )]
    private static partial Regex TimeLike();

    // Products and quotients of the usual symbols, each with a prefix and a power.
    [GeneratedRegex(
        @"^(1/)?(([pnuµμmcdhkMGT]?"
            + @"(m|g|s|A|K|V|W|Wh|VA|var|J|N|Nm|Pa|bar|bar[ag]|Torr|Hz|T|G|F|H|S|C|Ω|[Oo]hms?"
            + @"|eV|Bq|Sv|Gy|[lL]|mol|B|bit|rad|lx)"
            + @"|[°º] ?[CF]?|℃|(?i:deg(rees)? ?[CF]?|% ?(rh|rf)?|psi[ag]?|pp[mb]|rpm|sccm|slm|atm|mmhg|dB[mA]?|ph"
            + @"|h|min|sec|counts?|cps|volts?|amps?|kelvin|celsius|mph|ft|a\.u\.))"
            + @"(\^?-?[1-3]|[²³])?([/*·. ]|$))+$",
        RegexOptions.ExplicitCapture
    )]
    private static partial Regex Unit();
}
