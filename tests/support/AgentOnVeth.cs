namespace SciTS.TestSupport;

/// <summary>Runs the DAQ agent on a veth pair in a namespace of its own.</summary>
internal static class AgentOnVeth
{
    /// <summary>
    /// Matches the status of the image's user with NET_ADMIN, NET_RAW, IPC_LOCK and BPF: the bits 12, 13, 14 and 39.
    /// </summary>
    internal const string UserWithTheFour = @"Uid:(\t10001){4}\nCapEff:\t0000008000007000";

    internal static async Task<string> AgentAsync() =>
        (await Tool.RunAsync(Repository.PathOf("daq-agent/build"), [])).Expect(0).Output.Trim();

    /// <param name="command">Starts an agent on daq0, port 5000.</param>
    internal static async Task<Outcome> OnVethAsync(params string[] command) =>
        await Tool.RunAsRootAsync(
            Repository.PathOf("tests/integration/compose/on-veth"),
            [await AgentAsync(), .. command]
        );
}
