using SciTS.OpcUa.Protocol;

namespace SciTS.UnitTests.OpcUa;

public sealed class EncodingTests
{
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
