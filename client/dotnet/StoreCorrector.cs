using System.Net.Http.Json;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.Client;

/// <summary>Asks a running store for corrections, follows them, and says what they do.</summary>
/// <param name="output">Gets the results.</param>
public sealed class StoreCorrector(StoreClient client, IDisplay display, TextWriter output)
{
    /// <param name="route">One of the corrections' routes.</param>
    /// <param name="isConfirmed">Without this, nothing is changed.</param>
    /// <param name="howToConfirm">A sentence that ends what is said of an unconfirmed correction.</param>
    public async Task<CorrectionReply> CorrectAsync(
        string route,
        QueryParameters parameters,
        bool isConfirmed,
        string howToConfirm,
        CancellationToken cancel
    )
    {
        parameters.Add(CorrectionRequests.Yes, $"{isConfirmed}");
        CorrectionReply reply;
        try
        {
            using var body = JsonContent.Create(parameters.Values);
            reply = await client.AskAsync<CorrectionReply>(HttpMethod.Post, route, body, cancel);
        }
        catch (RefusedException refusal) when (isConfirmed && refusal.Cause == Refusal.StoreAway)
        {
            // The store may have recorded it before the connection broke.
            throw new RunException(
                refusal.Problem,
                "When the store is back, see 'scits corrections'. If it lists this one, the store finishes it by "
                    + "itself. Otherwise nothing was changed."
            );
        }

        Print($"{reply.Description}.");
        foreach (string note in reply.Notes)
        {
            Print(note);
        }

        if (reply.Number is not { } number)
        {
            Print(isConfirmed ? "There is nothing to delete." : $"Nothing was changed. {howToConfirm}");
            return reply;
        }

        if (reply.State == CorrectionState.Running)
        {
            await display.ShowProgressAsync($"correction {number}", reply.Steps, async report =>
                reply = await FollowAsync(reply, report, cancel)
            );
        }

        Print($"Done, as correction {number}.");
        if (reply.KeptUntil is { } keptUntil)
        {
            Print($"'scits undelete {number}' brings the samples back until {keptUntil}.");
        }

        return reply;
    }

    private void Print(string line) => output.WriteLine(Printable.Escape(line));

    private async Task<CorrectionReply> FollowAsync(
        CorrectionReply reply,
        Action<long> report,
        CancellationToken cancel
    )
    {
        string? trouble = null;
        while (reply.State == CorrectionState.Running)
        {
            report(reply.StepsDone);
            if (reply.Trouble is not null && reply.Trouble != trouble)
            {
                display.Say($"A step has failed, and the store tries it again. {Printable.Escape(reply.Trouble)}");
            }

            trouble = reply.Trouble;
            try
            {
                string path = $"{Routes.Corrections}/{reply.Number}";
                reply = await client.AskAsync<CorrectionReply>(HttpMethod.Get, path, body: null, cancel);
            }
            catch (RefusedException refusal) when (refusal.IsTemporary)
            {
                throw new RunException(
                    $"Correction {reply.Number} is not finished yet. {refusal.Problem}",
                    "The store finishes it by itself as soon as it can. 'scits corrections' shows when it is done."
                );
            }
        }

        return reply;
    }
}
