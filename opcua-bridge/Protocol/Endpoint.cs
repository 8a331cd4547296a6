namespace SciTS.OpcUa.Protocol;

/// <summary>The numbers are OPC UA's.</summary>
public enum SecurityMode
{
    None = 1,
    Sign = 2,
    SignAndEncrypt = 3,
}

/// <summary>The numbers are OPC UA's.</summary>
internal enum LoginKind
{
    Anonymous = 0,
    Password = 1,
    Certificate = 2,
}

/// <param name="Policy">What protects the password or signs the login. Empty for the endpoint's own.</param>
internal sealed record Login(string Id, LoginKind Kind, string Policy);

/// <summary>One way in which a server lets itself be reached.</summary>
/// <param name="Application">The server's ApplicationDescription, still encoded.</param>
/// <param name="Policy">The end of the policy's URI, such as Basic256Sha256.</param>
internal sealed record Endpoint(
    string Url,
    byte[] Application,
    byte[] Certificate,
    SecurityMode Mode,
    string Policy,
    Login[] Logins
)
{
    public const string NoPolicy = "None";

    private const string PolicyPrefix = "http://opcfoundation.org/UA/SecurityPolicy#";
    private const string BinaryOverTcp = "http://opcfoundation.org/UA-Profile/Transport/uatcp-uasc-uabinary";

    /// <summary>The policies of a secure channel, the strongest first. Those that rest on SHA-1 are not used.</summary>
    public static IReadOnlyList<string> Policies { get; } =
    [.. SecurityPolicy.All.Where(policy => policy.HasStrongSignature).Select(policy => policy.Name)];

    public static IReadOnlyDictionary<string, SecurityMode> Modes { get; } =
        new Dictionary<string, SecurityMode>
        {
            ["sign-and-encrypt"] = SecurityMode.SignAndEncrypt,
            ["sign"] = SecurityMode.Sign,
            ["none"] = SecurityMode.None,
        };

    /// <summary>Its security, in the words of the settings.</summary>
    public string Security => Mode == SecurityMode.None ? NameOf(Mode) : $"{NameOf(Mode)} ({Policy})";

    public static string NameOf(SecurityMode mode) =>
        Modes.FirstOrDefault(known => known.Value == mode).Key ?? "an unknown mode";

    /// <summary>The name of the policy that protects the password or signs the login.</summary>
    public string PolicyOf(Login login) => login.Policy.Length > 0 ? login.Policy : Policy;

    /// <summary>
    /// Asks without security, as every server allows. Nothing in the answer is trusted before its certificate is.
    /// </summary>
    public static async Task<Endpoint[]> DiscoverAsync(string url, TimeSpan timeout, CancellationToken cancel)
    {
        byte[] unknown =
        [
            .. new UaWriter().Text("").Text("").Write<byte>(0).Write(0).Text("").Text("").Write(0).Written,
        ];
        var plain = new Endpoint(url, unknown, [], SecurityMode.None, NoPolicy, []);
        using Connection connection = await Connection.OpenAsync(
            new ConnectionOptions(url, plain.Encode(), timeout),
            cancel
        );
        using Reply reply = await connection.CallAsync(Service.GetEndpoints, request =>
            request.Text(url).Write(0).Write(0)
        );
        return [.. reply.Body.Array(Read).OfType<Endpoint>()];
    }

    /// <summary>Without its logins, which the channel does not need.</summary>
    public byte[] Encode()
    {
        UaWriter encoded = new UaWriter().Text(Url).Raw(Application).Bytes(Certificate).Write(Mode);
        encoded.Text(PolicyPrefix + Policy).Write(0).Text(BinaryOverTcp).Write<byte>(0);
        return [.. encoded.Written];
    }

    /// <returns>Null for another transport.</returns>
    public static Endpoint? Read(UaReader reply)
    {
        string ReadPolicy() => reply.Text().Replace(PolicyPrefix, "", StringComparison.Ordinal);

        Login ReadLogin(UaReader login)
        {
            string id = login.Text();
            LoginKind kind = login.Read<LoginKind>();
            _ = login.Bytes();
            _ = login.Bytes();
            return new Login(id, kind, ReadPolicy());
        }

        var endpoint = new Endpoint(
            reply.Text(),
            [.. reply.Span(SkipApplication)],
            [.. reply.Bytes()],
            reply.Read<SecurityMode>(),
            ReadPolicy(),
            reply.Array(ReadLogin)
        );

        // Siemens leaves the transport empty.
        string transport = reply.Text();
        _ = reply.Byte();
        return transport is "" or BinaryOverTcp ? endpoint : null;
    }

    private static void SkipApplication(UaReader reply)
    {
        // These are its URI, product, name, type, gateway and discovery profile, and then its discovery URLs.
        reply.Skip(BuiltIn.String);
        reply.Skip(BuiltIn.String);
        reply.Skip(BuiltIn.LocalizedText);
        reply.Skip(BuiltIn.UInt32);
        reply.Skip(BuiltIn.String);
        reply.Skip(BuiltIn.String);
        reply.SkipArray(BuiltIn.String);
    }
}
