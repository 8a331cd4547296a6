namespace SciTS.Core.Questions;

/// <summary>The times [From, To), in nanoseconds.</summary>
public readonly record struct Window(long From, long To)
{
    /// <summary>All time is longer than a signed 64-bit number holds.</summary>
    public Int128 Length => (Int128)To - From;

    /// <summary>Reads <c>from</c> and <c>to</c>. An end that is not given is open.</summary>
    public static Window ReadOpenEnded(QueryParameters parameters)
    {
        long now = Timestamps.Now;
        long to = parameters.One("to")?.Time(now, parameters.Zone) ?? long.MaxValue;
        long from = parameters.One("from")?.Time(now, parameters.Zone) ?? long.MinValue;
        return Checked(from, to, parameters);
    }

    /// <summary>Reads <c>from</c> and <c>to</c>. By default the window ends now, and has the given length.</summary>
    public static Window Read(QueryParameters parameters, TimeSpan defaultLength)
    {
        long now = Timestamps.Now;
        long to = parameters.One("to")?.Time(now, parameters.Zone) ?? now;
        long defaultFrom = long.CreateSaturating((Int128)to - defaultLength.Nanoseconds());
        long from = parameters.One("from")?.Time(now, parameters.Zone) ?? defaultFrom;
        return Checked(from, to, parameters);
    }

    public override string ToString() => $"from {Timestamps.Format(From)} to {Timestamps.Format(To)}";

    private static Window Checked(long from, long to, QueryParameters parameters)
    {
        if (from > to)
        {
            throw new InputException(
                $"The window ends at {Timestamps.Format(to)}, before it starts at {Timestamps.Format(from)}.",
                $"Give {parameters.Quote("from")} an earlier time than {parameters.Quote("to")}."
            );
        }

        return new Window(from, to);
    }
}
