namespace SciTS.OpcUa.Protocol;

/// <param name="Variant">Still encoded, and a part of the reply that it came in. Empty where there is no value.</param>
/// <param name="SourceTime">
/// 0 where it is missing, or stands for "never" or "unknown". So is <paramref name="ServerTime"/>.
/// </param>
internal readonly record struct DataValue(ArraySegment<byte> Variant, uint Status, long SourceTime, long ServerTime)
{
    private const byte TypeBits = 0x3F;
    private const byte ArrayBit = 0x80;

    public bool IsBad => StatusCodes.IsBad(Status);

    public BuiltIn Type => Variant.Count == 0 ? BuiltIn.Null : (BuiltIn)(Variant[0] & TypeBits);

    public bool IsArray => Variant.Count > 0 && (Variant[0] & ArrayBit) != 0;

    public static DataValue Failed(uint status) => new(ArraySegment<byte>.Empty, status | Core.Status.Bad, 0, 0);

    /// <summary>A reader at the value, if it is one of this type.</summary>
    public UaReader? Scalar(BuiltIn type) => !IsBad && Type == type && !IsArray ? new UaReader(Variant[1..]) : null;

    /// <summary>The elements, if it is an array of this type.</summary>
    public T[] Elements<T>(BuiltIn type, Func<UaReader, T> read) =>
        !IsBad && Type == type && IsArray ? new UaReader(Variant[1..]).Array(read) : [];

    /// <returns>The default, unless it is a well-formed standard structure with this encoding.</returns>
    public T? Structure<T>(uint encoding, Func<UaReader, T> read)
    {
        if (Scalar(BuiltIn.ExtensionObject) is not { } value)
        {
            return default;
        }

        return value.Structure(encoding, read);
    }
}
