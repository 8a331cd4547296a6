// Holds the benchmark's harness against its speed targets: make speed [PARTS="replay null memory launcher"].
// docs/speed.md has the method. Run it with nothing else running.
using SciTS.Speed;

string[] parts = args.Length > 1 ? args[1..] : ["launcher", "null", "memory", "replay"];
using var harness = new Harness(launcher: args[0]);
bool allMet = true;
Console.WriteLine("| What | Measured | Target | Met |\n|---|---|---|---|");
foreach (string part in parts)
{
    IAsyncEnumerable<Finding> findings = part switch
    {
        "launcher" => Ceilings.LauncherAsync(harness),
        "null" => Ceilings.NullTargetAsync(harness),
        "memory" => Ceilings.MemoryAsync(harness),
        "replay" => ReplayRatios.MeasureAsync(harness),
        _ => throw new ArgumentException($"'{part}' is not one of launcher, null, memory and replay."),
    };
    await foreach (Finding finding in findings)
    {
        Console.WriteLine($"| {finding.What} | {finding.Measured} | {finding.Target} | {(finding.Met ? "yes" : "NO")} |");
        allMet &= finding.Met;
    }
}

return allMet ? 0 : 1;
