using System.Security.Cryptography;
using System.Text;
using SciTS.Core.Files;
using SciTS.Services.Processes;

namespace SciTS.Services.Recipes;

/// <summary>Glances' REST API, with only the plugins that SciTS reads.</summary>
/// <param name="majorVersion">4, or 3 for the tests.</param>
internal sealed class GlancesRecipe(int majorVersion = 4) : Recipe
{
    private const string Plugins = "cpu,mem,memswap,diskio,network,processcount,processlist,system,core";

    // Glances samples only when asked. A short refresh time lets it answer afresh at the end of a short measurement.
    private const string Refresh = "0.001";

    // Glances updates its plugins in the order of their folder. Unless that is sorted, the process list may be one
    // sample behind.
    private const string Start =
        "import os; listdir = os.listdir; os.listdir = lambda *path: sorted(listdir(*path)); import glances; "
        + "glances.main()";

    public override string Name => "glances";

    public override string Bundle => majorVersion == 3 ? "debian12" : base.Bundle;

    public override Task<ProcessSpec> PrepareAsync(ServerContext context, Func<ProcessSpec, Task> run)
    {
        DurableFile.Write(
            context.PathOf("glances.conf"),
            $"""
            [global]
            check_update=false
            history_size=0
            [outputs]
            cors_origins=http://{Loopback}:{context.Port}
            [passwords]
            local_password_path=.
            [processcount]
            refresh={Refresh}
            [processlist]
            # Reading these for every process takes time from the measurement.
            disable_stats=cmdline,username,nice,gids,io_counters,num_threads,memory_percent
            refresh={Refresh}
            """
        );
        string salt = RandomNumberGenerator.GetHexString(32, lowercase: true);
        DurableFile.Write(
            context.PathOf($"{User}.pwd"),
            $"{salt}${Hash(Hash(context.Password, ""), salt)}",
            secret: true
        );

        return Task.FromResult(
            new ProcessSpec(
                Path.Combine(context.Programs, "python"),
                "-c",
                Start,
                "--config",
                context.PathOf("glances.conf"),
                "--webserver",
                "--disable-webui",
                "--disable-check-update",
                "--disable-autodiscover",
                "--bind",
                Loopback,
                "--port",
                $"{context.Port}",
                "-u",
                User,
                "--password",
                "--time",
                Refresh,
                "--cached-time",
                "0",
                "--disable-plugin",
                "all",
                "--enable-plugin",
                Plugins
            )
            {
                // Its own log would otherwise go to /tmp.
                Environment = new Dictionary<string, string> { ["XDG_CACHE_HOME"] = context.Folder },
            }
        );
    }

    public override Task ProbeAsync(ServerContext context, CancellationToken cancel) =>
        GetAsync(context, $"api/{majorVersion}/mem", cancel);

    // This is how Glances hashes a password for its file.
    private string Hash(string text, string salt)
    {
        if (majorVersion == 3)
        {
            return Convert.ToHexStringLower(SHA256.HashData(Encoding.UTF8.GetBytes(salt + text)));
        }

        byte[] key = Rfc2898DeriveBytes.Pbkdf2(
            text,
            Encoding.UTF8.GetBytes(salt),
            100_000,
            HashAlgorithmName.SHA256,
            128
        );
        return Convert.ToHexStringLower(key);
    }
}
