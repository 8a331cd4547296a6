using System.Text.Json;
using Microsoft.Extensions.DependencyInjection;
using SciTS.Core.Api;
using SciTS.Server.Corrections;

namespace SciTS.TestSupport;

internal static class Correcting
{
    /// <summary>The only failure that a correction may meet.</summary>
    public const string CutOff = "The test cuts it off.";

    public static CorrectionRunner Runner(this RunningStore store) =>
        store.Server.Services.GetRequiredService<CorrectionRunner>();

    /// <summary>Asks for a correction, and waits while it runs.</summary>
    /// <param name="kind">The end of its route.</param>
    public static async Task<CorrectionReply> CorrectAsync(this RunningStore store, string kind, object request)
    {
        static CorrectionReply Read(Reply reply) =>
            JsonSerializer.Deserialize<CorrectionReply>(reply.Text, ApiJson.Options)!;

        CorrectionReply reply = Read(await store.AskAsync($"corrections/{kind}", request));
        while (reply.State == CorrectionState.Running)
        {
            Assert.True(reply.Trouble is null or CutOff, reply.Trouble);
            reply = Read(await store.AskAsync($"corrections/{reply.Number}"));
        }

        return reply;
    }
}
