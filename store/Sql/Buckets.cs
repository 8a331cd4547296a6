using System.Numerics;
using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>The buckets of an answer. A statement gives a bucket as its number.</summary>
/// <param name="Grain">
/// Every edge between two buckets is a multiple of these nanoseconds. It is zero if the window is one bucket.
/// </param>
internal abstract record Buckets(SqlInteger Grain)
{
    public static readonly Buckets WholeWindow = new EvenBuckets(0);

    public bool IsWholeWindow => Grain.Value == 0;

    /// <summary>The nanoseconds of each bucket, or zero unless all are known to have the same.</summary>
    public virtual long EvenWidth => 0;

    /// <summary>SQL that says whether each row of the rollup lies in one bucket.</summary>
    public string Fit(Tier tier) => Grain.IfMultipleOf(tier.Width.Nanoseconds(), 1, otherwise: 0).Sql;

    /// <summary>As <see cref="Fit"/>, for buckets that are known outside ClickHouse.</summary>
    public bool Fits(Tier tier) => Grain.Value % tier.Width.Nanoseconds() == 0;

    public abstract string NumberAt(string nanoseconds);

    public abstract string NumberAtSecond(string seconds);

    public abstract string StartOf(string number);

    /// <summary>Needs buckets that are known outside ClickHouse.</summary>
    public abstract long StartOf(long number);

    /// <summary>Needs buckets that are known outside ClickHouse.</summary>
    public abstract long NumberAt(long time);

    public long EndOf(long number) => IsWholeWindow ? long.MaxValue : StartOf(number + 1);
}

/// <summary>Buckets of one width, counted from the Unix epoch.</summary>
internal sealed record EvenBuckets(SqlInteger Width) : Buckets(Width)
{
    public override long EvenWidth { get; } = (long)(Width.Value ?? 0);

    public override string NumberAt(string nanoseconds) => QuestionSql.BucketOf(nanoseconds, Width);

    public override string NumberAtSecond(string seconds) => QuestionSql.BucketOf(seconds, Width.InSeconds());

    public override string StartOf(string number) => $"({number}) * toInt64({Width})";

    // The very first bucket may start before the earliest time that there is, and is then labelled with that.
    public override long StartOf(long number) => long.CreateSaturating((Int128)number * EvenWidth);

    public override long NumberAt(long time) => EvenWidth == 0 ? 0 : Timestamps.FloorDivide(time, EvenWidth);
}

/// <summary>Buckets between given edges, as local days are. They are counted from the first.</summary>
/// <param name="Edges">They rise, and enclose the window.</param>
internal sealed record ListedBuckets(long[] Edges) : Buckets(GreatestDivisorOf(Edges))
{
    private const string Name = "bucket_edges";

    /// <summary>An entry for the statement's WITH clause.</summary>
    public string Definition => $"CAST('[{string.Join(',', Edges)}]', 'Array(Int64)') AS {Name}";

    public override string NumberAt(string nanoseconds) =>
        $"toInt64(transform(roundDown({nanoseconds}, {Name}), {Name}, range({Edges.Length}), 0))";

    public override string NumberAtSecond(string seconds) => NumberAt($"{seconds} * {Timestamps.NanosecondsPerSecond}");

    public override string StartOf(string number) => $"{Name}[{number} + 1]";

    public override long StartOf(long number) => Edges[number];

    public override long NumberAt(long time)
    {
        int index = Array.BinarySearch(Edges, time);
        return index >= 0 ? index : ~index - 1;
    }

    private static long GreatestDivisorOf(long[] edges) =>
        (long)edges.Aggregate(BigInteger.Zero, (divisor, edge) => BigInteger.GreatestCommonDivisor(divisor, edge));
}
