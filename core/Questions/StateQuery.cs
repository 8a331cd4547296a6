namespace SciTS.Core.Questions;

/// <summary>Asks for each sensor's last sample at or before a time. Its sensors have not been looked up yet.</summary>
public sealed record StateQuery(IReadOnlyList<string> Patterns, long At)
{
    public static StateQuery Read(QueryParameters parameters)
    {
        parameters.RefuseAllBut("sensor", "at", "timezone");
        if (!parameters.Has("sensor"))
        {
            throw new InputException(
                "No sensor is named.",
                $"Give {parameters.Quote("sensor")} a name or a glob. 'scits sensors' lists them."
            );
        }

        long now = Timestamps.Now;
        return new StateQuery(parameters.All("sensor"), parameters.One("at")?.Time(now, parameters.Zone) ?? now);
    }
}
