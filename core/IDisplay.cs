namespace SciTS.Core;

/// <summary>Shows how long work is going.</summary>
public interface IDisplay
{
    /// <summary>A finding or a warning.</summary>
    void Say(string line);

    /// <param name="total">Zero if the work has no measure.</param>
    /// <param name="work">Is handed a function to call, from any thread, with how much is done.</param>
    Task ShowProgressAsync(string label, long total, Func<Action<long>, Task> work);
}
