namespace SciTS.Ingest.Import.Tables;

/// <summary>
/// What a table's column is for. The order matters: the parts of a time are sorted and selected by it.
/// </summary>
internal enum Role
{
    /// <summary>No role is assigned yet. A column that keeps this role holds a sensor's values.</summary>
    Other,

    /// <summary>A time or a date, or a piece of one that is joined to the others with a space.</summary>
    Time,
    TimeOfDay,
    HalfOfDay,
    Zone,
    Year,
    Month,
    Day,
    DayOfYear,
    Hour,
    Minute,
    Second,

    /// <summary>A number such as 830, for 08:30.</summary>
    HourAndMinute,
    Milliseconds,
    Microseconds,

    /// <summary>A number below 1, to add to the time's whole seconds.</summary>
    Fraction,
    Nanoseconds,

    /// <summary>The times of only some of the value columns.</summary>
    ChannelTime,

    /// <summary>Each row's sensor, or InfluxDB's measurement.</summary>
    Sensor,

    /// <summary>InfluxDB's field.</summary>
    Field,
    Tag,

    /// <summary>Tags with their keys, as in cell=1,hall=a.</summary>
    TagList,

    /// <summary>The values of the row's sensor, or of the file's only one.</summary>
    Value,

    /// <summary>The values of a sensor that the user has named.</summary>
    Named,
    Status,
    Unit,
    Remark,

    /// <summary>The file's format gives it a meaning of its own.</summary>
    Reserved,
    LeftOut,
}
