using System.Runtime.InteropServices;
using SciTS.Core.Servers;
using SciTS.Services.Processes;

namespace SciTS.Services.Recipes;

/// <summary>What a recipe needs to know about the server that it sets up.</summary>
/// <param name="Programs">The folder of its bundle.</param>
/// <param name="Folder">Its own folder, which only the owner can enter.</param>
/// <param name="Port">Where clients reach it.</param>
/// <param name="SidePort">For a second listener, such as ClickHouse's native protocol.</param>
internal sealed record ServerContext(string Programs, string Folder, int Port, int SidePort, string Password)
{
    public string PathOf(string name) => Path.Combine(Folder, name);
}

/// <summary>How one kind of server is configured, started and asked whether it is ready.</summary>
internal abstract class Recipe
{
    protected const string User = "scits";
    protected const string Loopback = "127.0.0.1";

    public abstract string Name { get; }

    /// <summary>The argument to <c>setup/fetch</c> that brings its programs.</summary>
    public virtual string Bundle => "debian13";

    /// <summary>Asks for a clean shutdown.</summary>
    public virtual Signal StopSignal => Signal.Terminate;

    /// <summary>For a program of ours: the .NET that this one runs on.</summary>
    protected static string DotnetRoot =>
        Path.GetFullPath(Path.Combine(RuntimeEnvironment.GetRuntimeDirectory(), "../../.."));

    public virtual ServerAddress Address(ServerContext context) =>
        new()
        {
            Endpoint = new Uri($"http://{Loopback}:{context.Port}"),
            User = User,
            Password = context.Password,
        };

    public virtual ReadOnlyLogin? ReadOnlyLogin(ServerContext context) => null;

    /// <summary>Writes the configuration, at every start.</summary>
    /// <param name="run">Runs a set-up program to its end.</param>
    /// <returns>The command that runs the server.</returns>
    public abstract Task<ProcessSpec> PrepareAsync(ServerContext context, Func<ProcessSpec, Task> run);

    /// <summary>
    /// Logs in, so that a stranger on the same port is not taken for our server. Throws until it is ready.
    /// </summary>
    public abstract Task ProbeAsync(ServerContext context, CancellationToken cancel);

    protected async Task GetAsync(ServerContext context, string path, CancellationToken cancel)
    {
        using HttpClient client = HttpClients.For(Address(context));
        await client.GetStringAsync(new Uri(path, UriKind.Relative), cancel);
    }
}
