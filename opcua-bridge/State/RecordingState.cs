using SciTS.Core;
using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.State;

/// <summary>A subscription on the server, and how far its messages have been taken.</summary>
internal sealed class Subscription(uint id, SubscriptionTimes times)
{
    public uint Id { get; } = id;

    public SubscriptionTimes Times { get; set; } = times;

    /// <summary>The publishing interval that was asked for.</summary>
    public TimeSpan RequestedPublishing { get; set; }

    /// <summary>The number of the message that comes next.</summary>
    public uint Next { get; set; } = 1;

    /// <summary>How many values of that message have been taken, if it is too large for one delivery.</summary>
    public int Taken { get; set; }

    /// <summary>Every change before this time has been taken.</summary>
    public long KnownUntil { get; set; }

    /// <summary>When the server last had nothing more to send.</summary>
    public long EmptiedAt { get; set; }

    /// <summary>
    /// Variables that have not changed since may be out of date, so it is replaced once it has been emptied.
    /// </summary>
    public bool HasLostMessages { get; set; }

    /// <summary>
    /// How often the server's clock, which is monitored as a sign of life, has come, up to twice, and when it last did.
    /// </summary>
    public (int Count, long At) Heartbeats { get; set; }

    // The journal does not keep these.

    /// <summary>Whether the server may still hold values from an interruption.</summary>
    public bool IsBehind { get; set; }

    public bool IsFull { get; set; }

    /// <summary>How much older than their message its values have lately been, in nanoseconds.</summary>
    public long Lag { get; set; }

    /// <summary>For how long it has sent nothing while it was asked.</summary>
    public TimeSpan Silence { get; set; }
}

/// <summary>
/// A gap of the whole server. It stands until each variable's part of it is healed or has a gap of its own.
/// </summary>
internal sealed class Outage(long start)
{
    public long Start { get; } = start;

    public long End { get; set; } = start;

    public string Cause { get; set; } = "";

    public bool IsOpen { get; set; } = true;

    /// <summary>
    /// Up to this time it stays a gap, whatever is healed: no variable can be, or the server was not running.
    /// </summary>
    public long LostUntil { get; set; }

    /// <summary>How many variables have got a gap of their own in it.</summary>
    public int OwnGaps { get; set; }

    /// <summary>How many pending gaps wait in it.</summary>
    public int PendingGaps { get; set; }
}

/// <summary>How far one server has been recorded. It becomes durable together with the samples.</summary>
internal sealed class RecordingState
{
    private readonly Dictionary<string, Variable> byName = [];
    private readonly Dictionary<uint, Variable> byHandle = [];

    public List<Variable> Variables { get; } = [];

    public List<Subscription> Subscriptions { get; } = [];

    public List<Outage> Outages { get; } = [];

    /// <summary>The variables that have changed since the journal's last record.</summary>
    public List<Variable> Unsaved { get; } = [];

    /// <summary>How many pending gaps all variables have together.</summary>
    public int PendingGaps { get; set; }

    public byte[] SessionTicket { get; set; } = [];

    /// <summary>A hash of the address and login that the session was opened with.</summary>
    public ulong SessionKey { get; set; }

    public string Url { get; set; } = "";

    public long ServerStartedAt { get; set; }

    /// <summary>The server's clock minus ours.</summary>
    public long Skew { get; set; }

    /// <summary>Every change before this time is stored or lies in a gap. 0 before the first connection.</summary>
    public long KnownUntil { get; set; }

    /// <summary>No handle is used twice, so that values of an abandoned item are never taken for another's.</summary>
    public uint NextHandle { get; set; } = 1;

    /// <summary>
    /// The time by the server's clock. All times here are by that clock, because that is what its samples have.
    /// </summary>
    public long Now => Timestamps.Now + Skew;

    /// <summary>
    /// Whether the server is known to report its clock, so that a new subscription has to. The journal does not keep
    /// it.
    /// </summary>
    public bool HasHeartbeat { get; set; }

    public Outage? OpenOutage => Outages is [.., { IsOpen: true } last] ? last : null;

    public Variable? Named(string name) => byName.GetValueOrDefault(name);

    public Variable? WithHandle(uint handle) => byHandle.GetValueOrDefault(handle);

    public Variable Add(string name)
    {
        var variable = new Variable(Variables.Count, name);
        Variables.Add(variable);
        byName[name] = variable;
        return variable;
    }

    public void Changed(Variable variable, Unsaved what = State.Unsaved.All)
    {
        if (variable.Unsaved == State.Unsaved.Nothing)
        {
            Unsaved.Add(variable);
        }

        if (what > variable.Unsaved)
        {
            variable.Unsaved = what;
        }
    }

    public void SetItem(Variable variable, MonitoredItem? item)
    {
        if (variable.Item is { } old)
        {
            byHandle.Remove(old.Handle);
        }

        variable.Item = item;
        if (item is not null)
        {
            byHandle[item.Handle] = variable;
        }

        Changed(variable);
    }
}
