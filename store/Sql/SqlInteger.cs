using System.Globalization;
using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>
/// A whole number in a statement. In a statement of the engine it is known, and arithmetic on it is done here. In a view it
/// depends on a parameter, and the same arithmetic becomes SQL. So one piece of code plans both.
/// </summary>
/// <param name="Value">Null if only ClickHouse will know it.</param>
internal readonly record struct SqlInteger(string Sql, Int128? Value = null)
{
    public static implicit operator SqlInteger(long value) => Known(value);

    public static SqlInteger Max(SqlInteger left, SqlInteger right)
    {
        if (left.Value is { } first && right.Value is { } second)
        {
            return Known(Int128.Max(first, second));
        }

        return new SqlInteger($"greatest({left}, {right})");
    }

    public SqlInteger RoundDownTo(long step)
    {
        if (Value is { } value)
        {
            return Known(value - PositiveModulo(value, step));
        }

        return new SqlInteger($"({this} - {Remainder(Sql, step)})");
    }

    public SqlInteger RoundUpTo(long step)
    {
        if (Value is { } value)
        {
            return Known(value + PositiveModulo(-value, step));
        }

        return new SqlInteger($"({this} + {Remainder($"-{Sql}", step)})");
    }

    /// <summary>Turns nanoseconds into seconds, dropping any fraction.</summary>
    public SqlInteger InSeconds()
    {
        if (Value is { } value)
        {
            return Known(value / Timestamps.NanosecondsPerSecond);
        }

        return new SqlInteger($"intDiv({this}, {Timestamps.NanosecondsPerSecond})");
    }

    public SqlInteger IfMultipleOf(long step, SqlInteger then, SqlInteger otherwise)
    {
        if (Value is { } value)
        {
            return value % step == 0 ? then : otherwise;
        }

        return new SqlInteger($"if({this} % {step} = 0, {then}, {otherwise})");
    }

    public override string ToString() => Sql;

    public static SqlInteger Known(Int128 value) => new(value.ToString(CultureInfo.InvariantCulture), value);

    // ClickHouse reads a large literal as unsigned, and then wraps a negative dividend around.
    private static string Remainder(string dividend, long step) => $"positiveModulo({dividend}, toInt64({step}))";

    private static Int128 PositiveModulo(Int128 value, long step) => ((value % step) + step) % step;
}
