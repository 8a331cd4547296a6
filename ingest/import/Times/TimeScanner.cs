using SciTS.Core;

namespace SciTS.Ingest.Import.Times;

/// <summary>
/// Takes a written time apart. The libraries' parsers need the pattern beforehand or guess the order, and most stop at
/// 100 ns.
/// </summary>
internal ref struct TimeScanner
{
    private const long Second = Timestamps.NanosecondsPerSecond;
    private const long Hour = 3600 * Second;

    private readonly ReadOnlySpan<char> text;
    private int at;
    private WrittenTime time;
    private int parts;
    private (int First, int Last) digits;
    private char dateSeparator;
    private int month;

    private TimeScanner(ReadOnlySpan<char> text) => this.text = text;

    private readonly bool DateIsWhole => parts == (month == 0 ? 3 : 2);

    private readonly char Next => at < text.Length ? text[at] : '\0';

    public static bool TryScan(ReadOnlySpan<char> text, out WrittenTime time)
    {
        var scanner = new TimeScanner(text);
        bool good = scanner.Scan();
        time = scanner.time;
        return good;
    }

    private bool Scan()
    {
        if (IsPlainIso())
        {
            time.Date = (Fixed(4), Skip('-') ? Fixed(2) : 0, Skip('-') ? Fixed(2) : 0);
            parts = 3;
            digits = (4, 2);
            at++;
            if (!SetClock(Fixed(2), Skip(':') ? Fixed(2) : 0, Skip(':') ? Fixed(2) : 0, Fraction()))
            {
                return false;
            }

            time.Offset = text[at..] is "Z" && Skip('Z') ? 0 : null;
        }

        while (at < text.Length)
        {
            bool good = Next switch
            {
                >= '0' and <= '9' => ScanNumber(),
                '+' or '-' when time.Clock is not null && (DateIsWhole || parts == 0 || Next == '+') => ScanOffset(),
                ' ' or '\u00A0' or '\u202F' or '年' or '月' or '日' => Skip(Next),
                '-' or '/' or '.' or ',' or '_' => at > 0 && Skip(Next),
                _ => char.IsLetter(Next) && ScanWord(),
            };
            if (!good)
            {
                return false;
            }
        }

        return parts == 0 && month == 0 ? time.Clock is not null : DateIsWhole && FinishDate();
    }

    // Most large files spell their times so, and fixed places are faster to read.
    private readonly bool IsPlainIso()
    {
        if (text is not [_, _, _, _, '-', _, _, '-', _, _, 'T' or ' ', _, _, ':', _, _, ':', _, _, ..])
        {
            return false;
        }

        foreach (byte place in (ReadOnlySpan<byte>)[0, 1, 2, 3, 5, 6, 8, 9, 11, 12, 14, 15, 17, 18])
        {
            if (!char.IsAsciiDigit(text[place]))
            {
                return false;
            }
        }

        return true;
    }

    private bool FinishDate()
    {
        (int first, int second, _) = time.Date;
        time.HasDate = true;
        time.HasMonthName = month != 0;
        if (month != 0)
        {
            time.Date = digits.First == 4 ? (first, month, second) : (second, month, first);
        }
        else if (digits.First != 4)
        {
            time.Orders = DateOrder.Dmy | DateOrder.Mdy | (digits.Last == 2 ? DateOrder.Ymd : 0);
        }

        return digits.First == 4 || digits.Last > 1;
    }

    private bool ScanNumber()
    {
        int start = at;
        int length = Digits(out long number);
        if (time.Clock is null && length <= 2 && (Next == ':' || (DateIsWhole && Next is '.' or '-')))
        {
            return ScanClock(number, Next);
        }

        // ISO 8601's basic form: 20260324T080000. So is 2026032408, which as a Unix time would lie after 2030.
        bool endsWithHour = length == 10 && length == text.Length && IsDateAndHour(number);
        if (parts == 0 && month == 0 && (length is 8 or 12 or 14 || endsWithHour))
        {
            at = start;
            time.Date = (Fixed(4), Fixed(2), Fixed(2));
            parts = 3;
            digits = (4, 2);
            _ = Skip(':');
            return !endsWithHour || SetClock(Fixed(2), 0, 0, 0);
        }

        if (DateIsWhole)
        {
            at = start;
            return time.Clock is null
                && length is 4 or 6
                && SetClock(Fixed(2), Fixed(2), length == 6 ? Fixed(2) : 0, length == 6 ? Fraction() : 0);
        }

        if (
            length is not (1 or 2 or 4)
            || parts == 3
            || (month == 0 && parts == 2 && dateSeparator is not ('-' or '/' or '.' or '年'))
        )
        {
            return false;
        }

        time.Date = parts switch
        {
            0 => ((int)number, 0, 0),
            1 => time.Date with { Second = (int)number },
            _ => time.Date with { Third = (int)number },
        };
        (digits, dateSeparator) = parts++ == 0 ? ((length, length), Next) : ((digits.First, length), dateSeparator);
        time.HasDots = dateSeparator == '.';
        if (DateIsWhole)
        {
            Skip(':');
        }

        return month != 0 || parts != 2 || Next == dateSeparator || Next == '月';
    }

    private static bool IsDateAndHour(long number) =>
        number / 1_000_000 is >= 1900 and <= 2069
        && number / 10_000 % 100 is >= 1 and <= 12
        && number / 100 % 100 is >= 1 and <= 31
        && number % 100 <= 24;

    private bool ScanClock(long hour, char separator)
    {
        at++;
        if (Digits(out long minute) is not (1 or 2))
        {
            return false;
        }

        // Without seconds, only a colon shows that this is a time of day.
        if (Skip(separator))
        {
            return Digits(out long second) is 1 or 2 && SetClock(hour, minute, second, Fraction());
        }

        return separator == ':' && SetClock(hour, minute, 0, 0);
    }

    private bool SetClock(long hour, long minute, long second, long fraction)
    {
        time.Clock = (hour * Hour) + (((minute * 60) + second) * Second) + fraction;

        // Loggers end a day with 24:00, and a leap second is the 60th.
        return minute < 60 && second <= 60 && (hour < 24 || time.Clock == WrittenTime.Day);
    }

    private long Fraction()
    {
        // After a colon, some programs write milliseconds.
        bool follows =
            Next is '.' or ','
            || (Next == ':' && text[(at + 1)..] is [_, _, >= '0' and <= '9'] or [_, _, >= '0' and <= '9', ' ', ..]);
        if (!follows || at + 1 == text.Length || !char.IsAsciiDigit(text[at + 1]))
        {
            return 0;
        }

        long fraction = 0;
        at++;
        for (long worth = Second / 10; char.IsAsciiDigit(Next); worth /= 10)
        {
            fraction += (text[at++] - '0') * worth;
        }

        return fraction;
    }

    private bool ScanOffset()
    {
        int sign = text[at++] == '-' ? -1 : 1;
        int length = Digits(out long hours);
        long minutes = 0;
        if (length == 4)
        {
            (hours, minutes) = Math.DivRem(hours, 100);
        }
        else if (length is not (1 or 2) || (Skip(':') && Digits(out minutes) != 2))
        {
            return false;
        }

        // GMT+01:00 has set it to zero.
        bool isFirst = time.Offset is null or 0;
        time.Offset = sign * ((hours * 60) + minutes) * 60 * Second;
        return isFirst && hours <= 18 && minutes < 60;
    }

    private bool ScanWord()
    {
        int start = at;
        while (char.IsLetter(Next) || (at == start + 1 && text[at..] is ['.', 'm' or 'M', ..]))
        {
            at++;
        }

        ReadOnlySpan<char> word = text[start..at];
        if (word is "T" or "t")
        {
            return DateIsWhole && char.IsAsciiDigit(Next);
        }

        (TimeWord kind, int number) = word is "Z" ? (TimeWord.Zone, 0) : TimeWords.Find(word);
        switch (kind)
        {
            case TimeWord.Month when month == 0 && parts < 3:
                month = number;
                return true;
            case TimeWord.HalfOfDay when time.Clock < 13 * Hour:
                time.Clock = (time.Clock % (12 * Hour)) + (number * Hour);
                return true;
            case TimeWord.Zone when time.Clock is not null:
                time.Offset ??= number * Hour;
                return true;
            default:
                return kind == TimeWord.Filler;
        }
    }

    private int Digits(out long number)
    {
        int start = at;
        for (number = 0; char.IsAsciiDigit(Next); at++)
        {
            number = unchecked((number * 10) + (text[at] - '0'));
        }

        return at - start;
    }

    private int Fixed(int length)
    {
        int number = 0;
        for (int end = at + length; at < end; at++)
        {
            number = (number * 10) + (text[at] - '0');
        }

        return number;
    }

    private bool Skip(char expected)
    {
        bool found = at < text.Length && text[at] == expected;
        if (found)
        {
            at++;
        }

        return found;
    }
}
