using SciTS.Core;

namespace SciTS.Ingest.Import.Text;

/// <summary>
/// Splits a written time into its parts. Library parsers need the pattern beforehand or guess the order of day and
/// month, and most resolve only 100 ns.
/// </summary>
internal ref struct TimeScanner
{
    private const long Second = Timestamps.NanosecondsPerSecond;
    private const long Hour = 3600 * Second;

    private readonly ReadOnlySpan<char> text;
    private int at;
    private ParsedTime time;

    // How many numbers of the date have been read, and how many digits the first and the latest had.
    private int parts;
    private int firstDigits;
    private int lastDigits;
    private char dateSeparator;

    // The number of a month that is written as a word, or 0.
    private int month;

    private TimeScanner(ReadOnlySpan<char> text) => this.text = text;

    private readonly bool DateIsWhole => parts == (month == 0 ? 3 : 2);

    private readonly char Next => at < text.Length ? text[at] : '\0';

    public static bool TryScan(ReadOnlySpan<char> text, out ParsedTime time)
    {
        var scanner = new TimeScanner(text);
        bool good = scanner.Scan();
        time = scanner.time;
        return good;
    }

    private bool Scan()
    {
        if (IsPlainIso() && !ScanPlainIso())
        {
            return false;
        }

        while (at < text.Length)
        {
            bool good = Next switch
            {
                >= '0' and <= '9' => ScanNumber(),
                '+' or '-' when time.TimeOfDay is not null && (DateIsWhole || parts == 0 || Next == '+') =>
                    ScanOffset(),
                ' ' or '\u00A0' or '\u202F' or '年' or '月' or '日' => Skip(Next),
                '-' or '/' or '.' or ',' or '_' => at > 0 && Skip(Next),
                _ => char.IsLetter(Next) && ScanWord(),
            };
            if (!good)
            {
                return false;
            }
        }

        bool hasDate = parts > 0 || month != 0;
        if (!hasDate)
        {
            return time.TimeOfDay is not null;
        }

        return DateIsWhole && FinishDate();
    }

    // Most large files write their times as yyyy-MM-ddTHH:mm:ss, and fixed positions are faster to read.
    private readonly bool IsPlainIso()
    {
        if (text is not [_, _, _, _, '-', _, _, '-', _, _, 'T' or ' ', _, _, ':', _, _, ':', _, _, ..])
        {
            return false;
        }

        foreach (byte position in (ReadOnlySpan<byte>)[0, 1, 2, 3, 5, 6, 8, 9, 11, 12, 14, 15, 17, 18])
        {
            if (!char.IsAsciiDigit(text[position]))
            {
                return false;
            }
        }

        return true;
    }

    private bool ScanPlainIso()
    {
        int year = Fixed(4);
        int monthNumber = FixedAfterSeparator();
        int day = FixedAfterSeparator();
        SetIsoDate(year, monthNumber, day);

        int hour = FixedAfterSeparator();
        int minute = FixedAfterSeparator();
        int second = FixedAfterSeparator();
        if (!SetClock(hour, minute, second, Fraction()))
        {
            return false;
        }

        if (text[at..] is "Z")
        {
            at++;
            time.Offset = 0;
        }

        return true;
    }

    private void SetIsoDate(int year, int monthNumber, int day)
    {
        time.Date = (year, monthNumber, day);
        parts = 3;
        firstDigits = 4;
        lastDigits = 2;
    }

    private bool FinishDate()
    {
        (int first, int second, _) = time.Date;
        bool yearIsFirst = firstDigits == 4;
        time.HasDate = true;
        time.HasMonthName = month != 0;
        if (time.HasMonthName)
        {
            time.Date = yearIsFirst ? (first, month, second) : (second, month, first);
        }
        else if (!yearIsFirst)
        {
            time.Orders = DateOrder.Dmy | DateOrder.Mdy;
            if (lastDigits == 2)
            {
                time.Orders |= DateOrder.Ymd;
            }
        }

        return yearIsFirst || lastDigits > 1;
    }

    private bool ScanNumber()
    {
        int start = at;
        int length = Digits(out long number);
        if (time.TimeOfDay is null && length <= 2 && (Next == ':' || (DateIsWhole && Next is '.' or '-')))
        {
            return ScanClock(number, Next);
        }

        // This is ISO 8601's basic form, as in 20260324T080000. 2026032408 counts too: as a Unix time it is after 2030.
        bool endsWithHour = length == 10 && length == text.Length && IsDateAndHour(number);
        if (parts == 0 && month == 0 && (length is 8 or 12 or 14 || endsWithHour))
        {
            at = start;
            SetIsoDate(Fixed(4), Fixed(2), Fixed(2));
            Skip(':');
            return !endsWithHour || SetClock(Fixed(2), 0, 0, 0);
        }

        if (DateIsWhole)
        {
            at = start;
            return ScanCompactClock(length);
        }

        return AddDatePart((int)number, length);
    }

    /// <summary>Reads HHmm or HHmmss.</summary>
    private bool ScanCompactClock(int length)
    {
        if (time.TimeOfDay is not null)
        {
            return false;
        }

        return length switch
        {
            4 => SetClock(Fixed(2), Fixed(2), 0, 0),
            6 => SetClock(Fixed(2), Fixed(2), Fixed(2), Fraction()),
            _ => false,
        };
    }

    private bool AddDatePart(int number, int length)
    {
        if (length is not (1 or 2 or 4) || parts == 3)
        {
            return false;
        }

        if (month == 0 && parts == 2 && dateSeparator is not ('-' or '/' or '.' or '年'))
        {
            return false;
        }

        switch (parts)
        {
            case 0:
                time.Date = (number, 0, 0);
                firstDigits = length;
                dateSeparator = Next;
                break;
            case 1:
                time.Date.Second = number;
                break;
            default:
                time.Date.Third = number;
                break;
        }

        parts++;
        lastDigits = length;
        time.HasDots = dateSeparator == '.';
        if (DateIsWhole)
        {
            Skip(':');
        }

        // A date of three numbers must have the same separator twice.
        bool isBetweenNumbers = month == 0 && parts == 2;
        return !isBetweenNumbers || Next == dateSeparator || Next == '月';
    }

    private static bool IsDateAndHour(long number)
    {
        long year = number / 1_000_000;
        long monthNumber = number / 10_000 % 100;
        long day = number / 100 % 100;
        long hour = number % 100;
        return year is >= 1900 and <= 2069 && monthNumber is >= 1 and <= 12 && day is >= 1 and <= 31 && hour <= 24;
    }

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
        time.TimeOfDay = (hour * Hour) + (((minute * 60) + second) * Second) + fraction;

        // Loggers end a day with 24:00, and a leap second is the 60th.
        return minute < 60 && second <= 60 && (hour < 24 || time.TimeOfDay == ParsedTime.Day);
    }

    private long Fraction()
    {
        bool follows = Next is '.' or ',' || (Next == ':' && AreMilliseconds(text[(at + 1)..]));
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

    // Some programs write three digits of milliseconds after a colon.
    private static bool AreMilliseconds(ReadOnlySpan<char> rest) =>
        rest.Length >= 3 && char.IsAsciiDigit(rest[2]) && (rest.Length == 3 || rest[3] == ' ');

    private bool ScanOffset()
    {
        int sign = text[at++] == '-' ? -1 : 1;
        int length = Digits(out long hours);
        long minutes = 0;
        if (length == 4)
        {
            minutes = hours % 100;
            hours /= 100;
        }
        else if (length is not (1 or 2) || (Skip(':') && Digits(out minutes) != 2))
        {
            return false;
        }

        // In GMT+01:00, the word GMT has already set the offset to zero.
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

        (TimeWord kind, int number) = TimeWords.Find(word);
        switch (kind)
        {
            case TimeWord.Month when month == 0 && parts < 3:
                month = number;
                return true;
            case TimeWord.HalfOfDay when time.TimeOfDay < 13 * Hour:
                time.TimeOfDay = (time.TimeOfDay % (12 * Hour)) + (number * Hour);
                return true;
            case TimeWord.Zone when time.TimeOfDay is not null:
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

    private int FixedAfterSeparator()
    {
        at++;
        return Fixed(2);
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
