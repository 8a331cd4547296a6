using System.Globalization;
using System.Text.RegularExpressions;

namespace SciTS.Core.Settings;

/// <summary>
/// A value from a settings file that knows its place, so that each conversion can say where it went wrong.
/// </summary>
/// <param name="File">Empty for a value from the command line.</param>
/// <param name="Content">A string, a list of settings, or a section.</param>
public sealed partial record Setting(string File, int Line, string Key, object Content)
{
    private const int LongestQuoted = 60;

    public InputException Error(string problem, string remedy) =>
        new(
            $"{(File.Length > 0 ? $"{File}:{Line}: " : "")}{(Key.Length > 0 ? $"'{Key}'" : "the file")} {problem}",
            remedy
        );

    public string Text() =>
        Content switch
        {
            string text when text.Trim().Length > 0 => text.Trim(),
            string => throw Error("has no value.", "Give it one, or remove the key."),
            _ => throw Error("must be a single value.", "Remove the list or the indented keys below it."),
        };

    /// <summary>
    /// Takes 100000, 100_000, 100 000 and 1e5. Refuses 100,000 and 100.000, which read differently by country.
    /// </summary>
    public long WholeNumber(long min, long max)
    {
        decimal number = Decimal("a whole number");
        if (number == decimal.Truncate(number) && number >= min && number <= max)
        {
            return (long)number;
        }

        throw Invalid($"Use a whole number from {min} to {max}.");
    }

    public double Number()
    {
        if (
            double.TryParse(Digits("a number"), NumberStyles.Float, CultureInfo.InvariantCulture, out double number)
            && double.IsFinite(number)
        )
        {
            return number;
        }

        throw Invalid("Use a number such as 12.5 or 2e7.");
    }

    /// <summary>
    /// From 0 to 1, written as 0% to 100%. The sign is required, because 1 may mean all or a hundredth.
    /// </summary>
    public double Share()
    {
        if (
            Text() is [_, .., '%'] text
            && (this with { Content = text[..^1] }).Number() is >= 0 and <= 100 and var percent
        )
        {
            return percent / 100;
        }

        throw Invalid("Use a share from 0% to 100%, with its sign.");
    }

    public TimeSpan Duration()
    {
        if (Durations.TryParse(Text(), out TimeSpan duration) && duration > TimeSpan.Zero)
        {
            return duration;
        }

        throw Invalid("Use a length of time with its unit, such as 500ms, 10s, 15m, 1h or 2d.");
    }

    public TimeSpan Duration(TimeSpan min, TimeSpan max)
    {
        if (Duration() is var duration && duration >= min && duration <= max)
        {
            return duration;
        }

        throw Invalid($"Use a length of time from {Durations.Format(min)} to {Durations.Format(max)}.");
    }

    /// <summary>A size with its unit, such as 500MB or 20GiB.</summary>
    public long Bytes(long min)
    {
        Match size = Size().Match(Text());
        double unit = Math.Pow(
            size.Groups["binary"].Success ? 1024 : 1000,
            "KMGT".IndexOf(size.Groups["prefix"].Value, StringComparison.OrdinalIgnoreCase) + 1
        );
        if (
            size.Success
            && double.Parse(size.Groups["number"].Value, CultureInfo.InvariantCulture) * unit is var bytes
            && bytes >= min
        )
        {
            return (long)bytes;
        }

        throw Invalid($"Use a size of at least {min / 1e6}MB with its unit, such as 500MB or 20GB.");
    }

    /// <summary>A relative path starts at the settings file's folder.</summary>
    public string Path() =>
        System.IO.Path.GetFullPath(
            Text() is ['~', '/', .. var below]
                ? System.IO.Path.Join(Environment.GetFolderPath(Environment.SpecialFolder.UserProfile), below)
                : Text(),
            File.Length > 0
                ? System.IO.Path.GetDirectoryName(System.IO.Path.GetFullPath(File))!
                : Environment.CurrentDirectory
        );

    public long Time()
    {
        if (!Timestamps.TryParse(Text(), out long time))
        {
            throw Invalid("Use ISO 8601, year first, such as 2022-01-31T00:00:00Z.");
        }

        return time;
    }

    /// <summary>
    /// Also takes now, and now-15m. A time too far off for a sample becomes the first or the last that there is.
    /// </summary>
    public long Time(long now) =>
        Text() switch
        {
            "now" => now,
            ['n', 'o', 'w', var sign and ('-' or '+'), .. var length]
                when Durations.TryParse(length, out TimeSpan offset) => long.CreateSaturating(
                (Int128)now + (sign == '-' ? -offset : offset).Nanoseconds()
            ),
            var text when Timestamps.TryParseClamped(text, out long time) => time,
            var text => throw Error(
                $"cannot be {Printable.Quote(text)}.",
                "Use ISO 8601, such as 2022-01-31T08:00:00Z, or now, or now-15m. In a URL, write a plus sign as %2B."
            ),
        };

    public bool Flag() =>
        Text().ToUpperInvariant() switch
        {
            "TRUE" or "YES" or "ON" => true,
            "FALSE" or "NO" or "OFF" => false,
            _ => throw Invalid("Use true or false."),
        };

    /// <summary>Looks the text up without regard to case.</summary>
    public T Choice<T>(IReadOnlyDictionary<string, T> choices)
    {
        if (
            choices.Keys.FirstOrDefault(name => name.Equals(Text(), StringComparison.OrdinalIgnoreCase))
            is not { } chosen
        )
        {
            throw Invalid(Spelling.Suggest(Text(), [.. choices.Keys]));
        }

        return choices[chosen];
    }

    /// <summary>A list, or values with commas between them. A single value is a list of one.</summary>
    public IReadOnlyList<Setting> Items()
    {
        IReadOnlyList<Setting> items =
            Content as IReadOnlyList<Setting>
            ??
            [
                .. Text()
                    .Split(',', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries)
                    .Select(item => this with { Content = item }),
            ];
        if (
            items.Skip(1).FirstOrDefault(item => item.Content is string text && ThousandsGroup().IsMatch(text)) is
            { } group
        )
        {
            throw group.Error(
                $"has the item '{group.Content}', which looks like a number's thousands.",
                "Commas part the items: write 1000, not 1,000."
            );
        }

        if (items.Count > 0)
        {
            return items;
        }

        throw Error("is an empty list.", "Give at least one value.");
    }

    /// <summary>The keys below this one, where the user chooses them.</summary>
    public IReadOnlyDictionary<string, Setting> Entries() => Entries(hint: "");

    /// <summary>The keys below this one. Any key but the valid ones is refused.</summary>
    public Section Section(params string[] validKeys)
    {
        IReadOnlyDictionary<string, Setting> entries = Entries($" Valid here: {string.Join(", ", validKeys)}.");
        foreach ((string key, Setting entry) in entries.Where(entry => !validKeys.Contains(entry.Key)))
        {
            throw entry.Error("is not a known key.", Spelling.Suggest(key, validKeys));
        }

        return new Section(this, entries);
    }

    /// <summary>Whatever their places in the file, and the order of their keys.</summary>
    public static bool AreAlike(Setting? first, Setting? second) =>
        (first?.Content, second?.Content) switch
        {
            (IReadOnlyList<Setting> one, IReadOnlyList<Setting> other) => one.Count == other.Count
                && one.Zip(other, AreAlike).All(alike => alike),
            (IReadOnlyDictionary<string, Setting> one, IReadOnlyDictionary<string, Setting> other) => one.Count
                == other.Count
                && one.All(entry => AreAlike(entry.Value, other.GetValueOrDefault(entry.Key))),
            var (one, other) => Equals(one, other),
        };

    private IReadOnlyDictionary<string, Setting> Entries(string hint) =>
        Content switch
        {
            IReadOnlyDictionary<string, Setting> map => map,
            "" => new Dictionary<string, Setting>(),
            _ => throw Error("must hold keys.", $"Write each on a line of its own as 'key: value'.{hint}"),
        };

    private decimal Decimal(string expected)
    {
        if (
            decimal.TryParse(Digits(expected), NumberStyles.Float, CultureInfo.InvariantCulture, out decimal number)
            && !DottedThousands().IsMatch(Text())
        )
        {
            return number;
        }

        throw Invalid($"Use {expected} without a unit or separators, such as 100000.");
    }

    private string Digits(string expected)
    {
        if (Text().Contains(','))
        {
            throw Invalid(
                $"A comma may mark decimals or thousands. Write {expected} without it, and decimals with a point."
            );
        }

        return DigitSeparator().Replace(Text(), "");
    }

    private InputException Invalid(string remedy) =>
        Error($"cannot be '{(Text().Length > LongestQuoted ? Text()[..LongestQuoted] + "..." : Text())}'.", remedy);

    [GeneratedRegex(@"(?<=[0-9])(_|[ '\u202F](?=[0-9]{3}\b))")]
    private static partial Regex DigitSeparator();

    [GeneratedRegex(@"^[0-9]{1,3}\.[0-9]{3}$")]
    private static partial Regex DottedThousands();

    [GeneratedRegex(
        @"^(?<number>[0-9]{1,6}(\.[0-9]{1,2})?) ?(?<prefix>[KMGT])(?<binary>i)?B?$",
        RegexOptions.IgnoreCase
    )]
    private static partial Regex Size();

    [GeneratedRegex("^0[0-9]{2}$")]
    private static partial Regex ThousandsGroup();
}
