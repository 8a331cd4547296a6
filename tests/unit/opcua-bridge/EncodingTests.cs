using CsCheck;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Values;

namespace SciTS.UnitTests.OpcUa;

public sealed class EncodingTests
{
    [Fact]
    public void Any_bytes_are_a_value_or_are_refused_as_invalid()
    {
        // Small numbers, because those are the types and lengths that lead furthest.
        Gen<byte> likely = Gen.Frequency(
            (4, Gen.Const((byte)0)),
            (3, Gen.Byte[0, 26]),
            (2, Gen.Byte[0x80, 0x9A]),
            (1, Gen.Byte)
        );
        var decoder = new ValueDecoder(new DataTypes(), ["urn:a"]);

        ILookup<Type?, byte[]> outcomes = likely
            .Array[0, 40]
            .Cases(20_000)
            .ToLookup(bytes =>
                Record
                    .Exception(() => decoder.Decode(new UaReader((byte[])[1, .. bytes]).DataValue(), default))
                    ?.GetType()
            );

        Assert.Equal(["", nameof(InvalidDataException)], outcomes.Select(alike => alike.Key?.Name ?? "").Order());
    }

    [Theory]
    [InlineData("i=85")]
    [InlineData("nsu=urn:a%3Bb;s=\"DB;1\".x[0] ü")]
    [InlineData("nsu=urn:a%3Bb;g=09087e75-8e5e-499b-954f-f2a9603db28a")]
    [InlineData("nsu=urn:a%3Bb;b=AP8Q")]
    public void A_node_id_comes_back_as_it_was_written(string text)
    {
        Assert.True(NodeId.TryParse(text, out NodeId id, out string? uri));
        string[] namespaces = ["http://opcfoundation.org/UA/", "urn:a;b"];
        id = id with { Namespace = (ushort)Math.Max(0, Array.IndexOf(namespaces, uri)) };

        Assert.Equal(text, new UaReader(new UaWriter().Node(id).Written.ToArray()).Node().Format(namespaces));
    }
}
