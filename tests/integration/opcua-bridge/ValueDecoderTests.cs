using CsCheck;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Values;

namespace SciTS.IntegrationTests.OpcUa;

/// <summary>The decoder takes the standard's structures from open62541, which the unit tests do without.</summary>
public sealed class ValueDecoderTests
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
}
