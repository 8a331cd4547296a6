namespace SciTS.Ingest.Import.Text;

[Flags]
public enum DateOrder
{
    Dmy = 1,
    Mdy = 2,
    Ymd = 4,
}

internal static class DateOrderExtensions
{
    public static string Describe(this DateOrder order) =>
        order switch
        {
            DateOrder.Dmy => "day-month-year",
            DateOrder.Mdy => "month-day-year",
            _ => "year-month-day",
        };
}
