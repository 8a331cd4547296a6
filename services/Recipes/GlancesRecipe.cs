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

    public override Task<Command> PrepareAsync(Site site, Func<Command, Task> run)
    {
        DurableFile.Write(
            site.PathOf("glances.conf"),
            $"""
            [global]
            check_update=false
            history_size=0
            [outputs]
            cors_origins=http://{Loopback}:{site.Port}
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
        DurableFile.Write(site.PathOf($"{User}.pwd"), $"{salt}${Hash(Hash(site.Password, ""), salt)}", secret: true);

        return Task.FromResult(
            new Command(
                Path.Combine(site.Programs, "python"),
                "-c",
                Start,
                "--config",
                site.PathOf("glances.conf"),
                "--webserver",
                "--disable-webui",
                "--disable-check-update",
                "--disable-autodiscover",
                "--bind",
                Loopback,
                "--port",
                $"{site.Port}",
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
                Environment = new Dictionary<string, string> { ["XDG_CACHE_HOME"] = site.Folder },
            }
        );
    }

    public override Task ProbeAsync(Site site, CancellationToken cancel) =>
        GetAsync(site, $"api/{majorVersion}/mem", cancel);

    // The hash of Glances' password file.
    private string Hash(string text, string salt) =>
        Convert.ToHexStringLower(
            majorVersion == 3
                ? SHA256.HashData(Encoding.UTF8.GetBytes(salt + text))
                : Rfc2898DeriveBytes.Pbkdf2(text, Encoding.UTF8.GetBytes(salt), 100_000, HashAlgorithmName.SHA256, 128)
        );
}
