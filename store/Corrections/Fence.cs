using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Store.Corrections;

/// <summary>Keeps new samples out of the sensors and hours that a step rewrites, until it is disposed.</summary>
public sealed class Fence(HashSet<ulong> sensors, Window hours) : IDisposable
{
    private readonly TaskCompletionSource lowered = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public void Dispose() => lowered.TrySetResult();

    /// <summary>Returns at once unless some of the samples lie behind the fence.</summary>
    internal Task PassAsync(SampleBatch samples, CancellationToken cancel)
    {
        if (lowered.Task.IsCompleted)
        {
            return Task.CompletedTask;
        }

        for (int row = 0; row < samples.Count; row++)
        {
            long time = samples.Times[row];
            if (time >= hours.From && time < hours.To && sensors.Contains(samples.Sensors[row]))
            {
                return lowered.Task.WaitAsync(cancel);
            }
        }

        return Task.CompletedTask;
    }
}
