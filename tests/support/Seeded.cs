using CsCheck;

namespace SciTS.TestSupport;

public static class Seeded
{
    /// <summary>The same cases at every run. CsCheck's own seed fixes only the first.</summary>
    public static IEnumerable<T> Cases<T>(this Gen<T> generator, int count)
    {
        var random = new PCG(1, 2022);
        return Enumerable.Range(0, count).Select(_ => generator.Generate(random, null, out Size _));
    }
}
