namespace SciTS.OpcUa.Recording;

/// <summary>
/// What has happened with one server since <c>scits serve</c> started. Only that server's thread changes it.
/// </summary>
public sealed record Counts
{
    public long Values { get; set; }

    public long ValuesHealed { get; set; }

    public long ValuesRepeated { get; set; }

    public long ValuesUndecoded { get; set; }

    public long ValuesRefused { get; set; }

    public long TimesFromServer { get; set; }

    public long TimesFromReceipt { get; set; }

    public long MessagesRepublished { get; set; }

    public long MessagesLost { get; set; }

    public long Overflows { get; set; }

    public long Reconnects { get; set; }
}
