using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Store.Queries;

/// <summary>Says for how much of a window the held sensors have no value, since an answer covers only the rest.</summary>
internal static class UnknownTimes
{
    // Adding up the steps' lengths as doubles loses up to this share of the window.
    private const double Rounding = 1e-12;

    /// <param name="known">For each sensor, the nanoseconds for which it has a value.</param>
    public static void Note(ReadSession session, QueryScope scope, double[] known)
    {
        double length = (double)scope.Past.Length;
        var affected = scope
            .Series.Where(one => one.IsHeld)
            .Select(one => (one.Name, Nanoseconds: length - known[one.Index]))
            .Where(sensor => sensor.Nanoseconds > length * Rounding)
            .OrderByDescending(sensor => sensor.Nanoseconds)
            .ThenBy(sensor => sensor.Name, StringComparer.Ordinal)
            .ToList();
        if (affected is not [var (name, nanoseconds), ..])
        {
            return;
        }

        string others =
            affected.Count == 1
                ? ""
                : $", and {Printable.Count(affected.Count - 1, "other sensor")} for as long or less";
        bool mayBeText = nanoseconds == length && !scope.Query.Functions.Contains(QueryFunction.TimeInState);
        string hint = mayBeText ? " If it is a text, it needs the function 'time-in-state'." : "";
        session.Note(
            $"{Printable.Quote(name)} is unknown for {nanoseconds / 1e9:0.#########} s of this window "
                + $"({100 * nanoseconds / length:G3}%){others}. The answer covers only the known time.{hint}"
        );
    }
}
