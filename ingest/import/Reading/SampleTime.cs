namespace SciTS.Ingest.Import.Reading;

/// <summary>A sample's time, in nanoseconds since 1970.</summary>
/// <param name="Written">The time as the file has it, before a zone was applied.</param>
internal readonly record struct SampleTime(long Utc, long Written)
{
    public static SampleTime At(long utc) => new(utc, utc);
}
