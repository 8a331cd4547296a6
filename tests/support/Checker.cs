using SciTS.OpcUa.Commands;
using SciTS.OpcUa.Recording;
using SciTS.OpcUa.Security;
using SciTS.OpcUa.Settings;

namespace SciTS.TestSupport;

/// <summary>
/// A data folder with a user's password and certificate, from which settings are tried as <c>scits opcua check</c>
/// does.
/// </summary>
public sealed class Checker : IDisposable
{
    public const string Password = "kält e";

    public TempFolder Folder { get; } = new();

    public string PasswordFile => Folder.Write("password", $"{Password}\r\n");

    public string UserCertificate => Identity.Keep(Folder.Path, "user").CertificateFile;

    public string ByPassword => $"user: shift, password_file: '{PasswordFile}'";

    public string ByCertificate => $"user_certificate: '{UserCertificate}', user_key: '{Folder["user.pem"]}'";

    public Explorer Explorer(Plc plc) => new(SettingsOf(plc, "security: none").Access, Folder.Path, Assert.Fail);

    public Task<string> TrustAsync(Plc plc, string? fingerprint = null) =>
        new TrustCommands(Folder.Path).AddAsync(new(plc.Url), fingerprint, _ => true, default);

    /// <returns>The security of the session, or else what went wrong.</returns>
    public async Task<string> SecurityAsync(Plc plc, string keys)
    {
        ServerStatus status = await DryRecording.RunAsync(SettingsOf(plc, keys), Folder.Path, default);
        return status.IsWell() ? status.Security! : string.Join('\n', status.Findings);
    }

    public async Task<string> FailureAsync(Plc plc, string keys)
    {
        ServerStatus status = await DryRecording.RunAsync(SettingsOf(plc, keys), Folder.Path, default);
        return $"{Assert.Single(status.Findings, finding => finding.IsFailure)}";
    }

    public void Dispose() => Folder.Dispose();

    private static ServerSettings SettingsOf(Plc plc, string keys) =>
        BridgeRun.Read(BridgeRun.Entry("plant", plc.Url, $"browse: [Load], timeout: 10s, {keys}"))[0];
}
