namespace SciTS.Ingest.Import.Text;

internal enum TimeWord
{
    Unknown,
    Month,
    HalfOfDay,
    Zone,

    /// <summary>It says nothing that the numbers do not, as with a weekday.</summary>
    Filler,
}

/// <summary>The words in written times: English, German, French, Italian and Spanish.</summary>
internal static class TimeWords
{
    private static readonly string[] Months =
    [
        "jan january januar jän jänner janv janvier gen gennaio ene enero",
        "feb february februar févr février febbraio febrero",
        "mar march mär mrz märz mars marzo",
        "apr april avr avril aprile abr abril",
        "may mai mag maggio mayo",
        "jun june juni juin giu giugno junio",
        "jul july juli juil juillet lug luglio julio",
        "aug august août ago agosto",
        "sep sept september septembre set settembre septiembre",
        "oct october okt oktober octobre ott ottobre octubre",
        "nov november novembre noviembre",
        "dec december dez dezember déc décembre dic dicembre diciembre",
    ];

    private static readonly Dictionary<string, (TimeWord Kind, int Number)> All = new(
        [
            .. Months.SelectMany((names, index) => Entries(names, TimeWord.Month, index + 1)),
            .. Entries("am a.m", TimeWord.HalfOfDay, 0),
            .. Entries("pm p.m", TimeWord.HalfOfDay, 12),
            // Only abbreviations with one meaning: CST, IST and BST each have several.
            .. Entries("z utc gmt", TimeWord.Zone, 0),
            .. Entries("cet mez", TimeWord.Zone, 1),
            .. Entries("cest mesz eet", TimeWord.Zone, 2),
            .. Entries("eest", TimeWord.Zone, 3),
            .. Entries("jst kst", TimeWord.Zone, 9),
            .. Entries("edt", TimeWord.Zone, -4),
            .. Entries("est", TimeWord.Zone, -5),
            .. Entries("mdt", TimeWord.Zone, -6),
            .. Entries("pdt", TimeWord.Zone, -7),
            .. Entries("pst", TimeWord.Zone, -8),
            .. Entries(
                "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday st nd "
                    + "rd th at de uhr",
                TimeWord.Filler,
                0
            ),
            .. Entries(
                "mo di mi do fr sa so montag dienstag mittwoch donnerstag freitag samstag sonntag",
                TimeWord.Filler,
                0
            ),
        ],
        StringComparer.OrdinalIgnoreCase
    );

    /// <returns>
    /// The word's kind. The number is a month's number, or the hours that a zone or AM/PM stands for.
    /// </returns>
    public static (TimeWord Kind, int Number) Find(ReadOnlySpan<char> word)
    {
        if (!All.GetAlternateLookup<ReadOnlySpan<char>>().TryGetValue(word, out (TimeWord, int) found))
        {
            return default;
        }

        return found;
    }

    private static IEnumerable<KeyValuePair<string, (TimeWord, int)>> Entries(
        string words,
        TimeWord kind,
        int number
    ) => words.Split(' ').Select(word => KeyValuePair.Create(word, (kind, number)));
}
