namespace SciTS.Benchmark.Running;

/// <summary>Shows how a run is going.</summary>
public interface IRunDisplay
{
    void Say(string line);

    /// <param name="total">Zero if the work has no measure.</param>
    /// <param name="work">Is handed a function to call, from any thread, with how much is done.</param>
    Task ShowAsync(string label, long total, Func<Action<long>, Task> work);
}
