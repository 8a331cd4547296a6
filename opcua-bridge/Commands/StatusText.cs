using SciTS.Core;
using SciTS.OpcUa.Recording;

namespace SciTS.OpcUa.Commands;

/// <summary>What <c>scits opcua check</c> and <c>status</c> print.</summary>
public static class StatusText
{
    public static string Of(BridgeStatus status, bool isTrial)
    {
        List<string> lines = [.. status.Servers.SelectMany(server => LinesOf(server, isTrial))];
        if (status.SettingsProblem is { } problem)
        {
            lines.Add($"FAILED: The settings were not taken up. {problem}");
        }

        return string.Join('\n', lines);
    }

    private static IEnumerable<string> LinesOf(ServerStatus server, bool isTrial)
    {
        string state = $"{server.State.ToString().ToLowerInvariant()} since {server.Since:s}Z";
        if (isTrial)
        {
            state = server.IsWell() ? "ok" : "failed";
        }

        yield return $"{server.Name} ({server.Endpoint}): {state}";
        if (server.IsConnected)
        {
            string failing = server.VariablesFailing > 0 ? $" and {server.VariablesFailing} failing" : "";
            yield return $"  {Printable.Count(server.Variables, "variable")}{failing}, security {server.Security}, "
                + $"clock skew {server.ClockSkewSeconds:0.000} s";
        }

        if (!isTrial)
        {
            Counts counts = server.Counts;
            yield return $"  values: {counts.Values}, from the server's history: {counts.ValuesHealed}, "
                + $"gaps still to be read from it: {server.Holes}";
            yield return $"  reconnects: {counts.Reconnects}, messages sent again: {counts.MessagesRepublished}, "
                + $"messages lost: {counts.MessagesLost}, queue overflows: {counts.Overflows}";
        }

        foreach (Search.Finding finding in server.Findings)
        {
            yield return $"  {(finding.IsFailure ? "FAILED" : "note")}: {finding}";
        }
    }
}
