namespace SciTS.Core.Recording;

/// <summary>
/// Why the store said no. In snake case, these are the codes of its HTTP errors and the labels of its counters.
/// </summary>
public enum Refusal
{
    Invalid,
    NotFound,
    TooLarge,
    TooManySensors,
    Collision,
    CheckpointMoved,
    Unauthorized,
    OtherOrigin,

    // From here on, the same request may succeed later.
    SpoolFull,
    DiskFull,
    DiskFailed,
    Busy,
    StoreAway,
    Fault,
}

public sealed class RefusedException(Refusal cause, string problem, string remedy)
    : ScitsException(problem, remedy, cause >= Refusal.SpoolFull ? 1 : 2)
{
    public Refusal Cause { get; } = cause;

    public bool IsTemporary => Cause >= Refusal.SpoolFull;
}
