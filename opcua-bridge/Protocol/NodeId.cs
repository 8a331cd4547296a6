using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;

namespace SciTS.OpcUa.Protocol;

/// <summary>A node's id within one session.</summary>
/// <param name="Kind">i, s, g or b, as in its text form.</param>
/// <param name="Bytes">One character a byte, so that an id which is not valid UTF-8 goes back as it came.</param>
internal readonly partial record struct NodeId(ushort Namespace, char Kind, uint Number, string Bytes)
{
    public static NodeId Standard(uint number) => new(0, 'i', number, "");

    /// <summary>Its number if the standard defines it, else 0.</summary>
    public uint StandardNumber => Namespace == 0 ? Number : 0;

    /// <param name="namespaceUri">Null unless the text has nsu=; the id's own index is then 0.</param>
    public static bool TryParse(string text, out NodeId id, out string? namespaceUri)
    {
        Match parts = TextForm().Match(text);
        namespaceUri = parts.Groups["uri"].Success
            ? parts.Groups["uri"].Value.Replace("%3B", ";", StringComparison.OrdinalIgnoreCase)
            : null;
        id = default;
        if (!parts.Success || !ushort.TryParse(parts.Groups["index"].Value.PadLeft(1, '0'), out ushort index))
        {
            return false;
        }

        char kind = char.ToLowerInvariant(parts.Groups["kind"].Value[0]);
        string value = parts.Groups["value"].Value;
        uint number = 0;
        byte[]? bytes = kind switch
        {
            'i' => uint.TryParse(value, CultureInfo.InvariantCulture, out number) ? [] : null,
            's' => Encoding.UTF8.GetBytes(value),
            'g' => Guid.TryParse(value, out Guid guid) ? guid.ToByteArray() : null,
            _ => System.Buffers.Text.Base64.IsValid(value) ? Convert.FromBase64String(value) : null,
        };
        id = new NodeId(index, kind, number, Encoding.Latin1.GetString(bytes ?? []));
        return bytes is not null;
    }

    /// <summary>With the namespace's URI, which outlasts a restart of the server.</summary>
    public string Format(IReadOnlyList<string> namespaces)
    {
        byte[] bytes = Encoding.Latin1.GetBytes(Bytes);
        string value = Kind switch
        {
            'i' => Number.ToString(CultureInfo.InvariantCulture),
            's' => Encoding.UTF8.GetString(bytes),
            'g' => new Guid(bytes).ToString(),
            _ => Convert.ToBase64String(bytes),
        };
        if (Namespace == 0)
        {
            return $"{Kind}={value}";
        }

        if (Namespace < namespaces.Count)
        {
            return $"nsu={namespaces[Namespace].Replace(";", "%3B", StringComparison.Ordinal)};{Kind}={value}";
        }

        return $"ns={Namespace};{Kind}={value}";
    }

    [GeneratedRegex(
        @"\A((ns=(?<index>[0-9]+)|nsu=(?<uri>.+?)); ?)?(?<kind>[isgb])=(?<value>.+)\z",
        RegexOptions.IgnoreCase | RegexOptions.ExplicitCapture | RegexOptions.Singleline
    )]
    private static partial Regex TextForm();
}
