using System.Globalization;
using SciTS.Core;

namespace SciTS.Dashboards;

/// <summary>Spells and reads values as ClickHouse does, so that a table is the same in Grafana and in the viewer.</summary>
internal static class SqlSpelling
{
    public static string Of(double number) => WithSqlExponent(number.ToString("R", CultureInfo.InvariantCulture));

    /// <summary>As people read it: up to seven digits.</summary>
    public static string Short(double? number) =>
        WithSqlExponent(((float)(number ?? double.NaN)).ToString("R", CultureInfo.InvariantCulture));

    public static string Of(SampleValue sample) =>
        sample.Kind switch
        {
            ValueKind.Text => sample.Text,
            ValueKind.Boolean => sample.Number == 1 ? "true" : "false",
            ValueKind.Integer => sample.Integer.ToString(CultureInfo.InvariantCulture),
            _ => Of(sample.Number),
        };

    /// <summary>In whole bytes.</summary>
    public static string Hex(uint status)
    {
        string digits = status.ToString("X", CultureInfo.InvariantCulture);
        return digits.Length % 2 == 0 ? $"0x{digits}" : $"0x0{digits}";
    }

    public static double? NumberIn(string text) =>
        double.TryParse(text, NumberStyles.Float, CultureInfo.InvariantCulture, out double number) ? number : null;

    // ClickHouse writes an exponent only below 1e-6 and from 1e21 on.
    private static string WithSqlExponent(string shortest)
    {
        if (shortest.Split('E') is not [var mantissa, var power])
        {
            return shortest.Replace("Infinity", "inf").Replace("NaN", "nan");
        }

        int exponent = int.Parse(power, CultureInfo.InvariantCulture);
        return exponent is < -6 or > 20
            ? $"{mantissa}e{exponent}"
            : decimal.Parse(shortest, NumberStyles.Float, CultureInfo.InvariantCulture)
                .ToString(CultureInfo.InvariantCulture);
    }
}
