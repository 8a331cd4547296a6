namespace SciTS.Benchmark.Data;

internal enum Signal
{
    /// <summary>The paper's: random whole numbers below 2^31.</summary>
    Uniform,

    /// <summary>The later SciTS's: random numbers from 0 to 1.</summary>
    Fraction,

    /// <summary>A slow wander with noise, as a 16-bit converter reads it.</summary>
    Drift,

    /// <summary>A set point that is held for minutes.</summary>
    Steps,
    Counter,

    /// <summary>0, and now and then 1.</summary>
    Flag,
}

/// <summary>
/// Computes synthetic values from a series and a position. It uses only exactly rounded arithmetic, so that every
/// machine gets the same bits. Kept databases hold these values, so they must never change.
/// </summary>
internal static class SignalValues
{
    private const long DriftKnot = 10 * TimeSpan.MicrosecondsPerMinute;
    private const long StepHold = 5 * TimeSpan.MicrosecondsPerMinute;
    private const long FlagHold = 20 * TimeSpan.MicrosecondsPerSecond;

    // Late samples lie before the start. This offset keeps their positions positive.
    private const long Origin = 400 * TimeSpan.MicrosecondsPerDay;

    private static readonly double[] FullScales = [1e-6, 0.1, 5, 10, 20, 300, 1100, 35_000];

    /// <param name="series">Random bits that belong to one value of one sensor.</param>
    /// <param name="index">The sample's number in its series.</param>
    /// <param name="microseconds">Its time since the start.</param>
    public static double At(Signal kind, ulong series, long index, long microseconds)
    {
        ulong noise = SplitMix.At(series, index);

        // Each series changes at moments of its own.
        long position = Origin + microseconds + (long)(series >> 34);
        return kind switch
        {
            Signal.Uniform => noise >> 33,
            Signal.Fraction => SplitMix.Fraction(noise),
            Signal.Drift => Drift(series, position, noise),
            Signal.Steps => SplitMix.At(~series, position / StepHold) % 200 * 0.5,
            Signal.Counter => Count(series, index, noise),
            _ => SplitMix.At(~series, position / FlagHold) % 10 == 0 ? 1 : 0,
        };
    }

    private static double Drift(ulong series, long position, ulong noise)
    {
        const int Codes = 1 << 16;
        const int Wander = 4000;
        (long knot, long past) = Math.DivRem(position, DriftKnot);
        double from = SplitMix.Fraction(SplitMix.At(~series, knot));
        double to = SplitMix.Fraction(SplitMix.At(~series, knot + 1));
        long level = (Codes / 8) + (long)((series >> 8) % (Codes / 2));

        // The difference of two small draws gives noise that is usually near zero.
        long code =
            level
            + (long)(Wander * (from + ((to - from) * past / DriftKnot)))
            + (long)(noise & 3)
            - (long)((noise >> 2) & 3);
        return code * (FullScales[series % (ulong)FullScales.Length] / Codes);
    }

    private static long Count(ulong series, long index, ulong noise)
    {
        long meanStep = 1 + (long)(series % 50);
        return ((index + (1L << 27)) * meanStep) + (long)(noise % (ulong)meanStep);
    }
}
