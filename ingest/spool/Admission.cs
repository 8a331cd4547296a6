using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>Judges an entry by what the registry knows, which is only what has been synced.</summary>
internal sealed class Admission(Registry registry, long maxSensors)
{
    public int CountNewSensors(SpoolEntry entry) => entry.Sensors.Where(IsNew).Distinct().Count();

    public bool IsRepeat(SpoolEntry entry) =>
        entry.Checkpoint is { } checkpoint
        && checkpoint.Value != checkpoint.Previous
        && checkpoint.Value == registry.CheckpointOf(checkpoint.Source);

    /// <returns>Null if the entry may be stored.</returns>
    public RefusedException? FindRefusal(SpoolEntry entry, int newSensors) =>
        CheckCheckpoint(entry.Checkpoint) ?? CheckCollisions(entry) ?? CheckSensorLimit(entry, newSensors);

    private bool IsNew(SensorKey sensor) => !registry.Sensors.Has(sensor.Id);

    private RefusedException? CheckCheckpoint(Checkpoint? checkpoint)
    {
        if (checkpoint is null)
        {
            return null;
        }

        if (checkpoint.Previous != registry.CheckpointOf(checkpoint.Source))
        {
            return new RefusedException(
                Refusal.CheckpointMoved,
                "Another writer has moved this source's checkpoint.",
                "Read the checkpoint again, and go on from there."
            );
        }

        if (checkpoint.Previous is null && registry.CheckpointCharacters > WriteLimits.AllCheckpointCharacters)
        {
            return new RefusedException(
                Refusal.TooLarge,
                $"The sources' checkpoints have reached their limit of {WriteLimits.AllCheckpointCharacters} "
                    + "characters.",
                "Write through another 'scits serve', with a --data-dir of its own."
            );
        }

        return null;
    }

    private RefusedException? CheckCollisions(SpoolEntry entry)
    {
        Dictionary<ulong, SensorKey> inEntry = [];
        foreach ((SensorKey sensor, string name) in entry.Sensors.Zip(entry.Names))
        {
            inEntry.TryAdd(sensor.Id, sensor);
            if (registry.Sensors.Collides(sensor) || inEntry[sensor.Id] != sensor)
            {
                return new RefusedException(
                    Refusal.Collision,
                    $"The name '{name}' has the same id as another sensor's ({sensor.Id}).",
                    "Change the name in any way."
                );
            }
        }

        return null;
    }

    private RefusedException? CheckSensorLimit(SpoolEntry entry, int newSensors)
    {
        if (newSensors == 0 || registry.Sensors.Count + newSensors <= maxSensors)
        {
            return null;
        }

        string example = entry.Names[Array.FindIndex(entry.Sensors, IsNew)];
        return new RefusedException(
            Refusal.TooManySensors,
            $"{newSensors} new sensors, such as '{example}', would take the store past its limit of {maxSensors}.",
            "Check that no tag holds a value that keeps changing, or raise 'limits.sensors'."
        );
    }
}
