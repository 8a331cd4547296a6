using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.UnitTests.OpcUa;

public sealed class JournalTests : IDisposable
{
    private readonly TempFolder folder = new();
    private readonly RecordingState state = new() { KnownUntil = 77, SessionTicket = [1, 2] };
    private readonly Journal journal;

    public JournalTests() => journal = new Journal(folder.Path);

    [Fact]
    public void A_start_gets_the_state_of_the_spools_checkpoint_and_nothing_later()
    {
        var subscription = new Subscription(5, new SubscriptionTimes(TimeSpan.FromSeconds(1), TimeSpan.FromSeconds(2)))
        {
            Next = 9,
        };
        state.Subscriptions.Add(subscription);
        state.Outages.Add(new Outage(50) { Cause = "cut" });
        Variable variable = state.Add("plant/T1");
        state.SetItem(variable, new MonitoredItem(subscription, Handle: 3, Key: 4, Id: 6));
        variable.PendingGaps =
        [
            new PendingGap(new SuspectedLoss(55, "cut", state.Outages[0]), new ValueStamp(70, 7), 70)
            {
                From = new ValueStamp(40, 3),
            },
        ];
        Save();
        Change(variable, new ValueStamp(80, 9));
        string durable = Save();
        Change(variable, new ValueStamp(90, 11));
        subscription.Next++;
        Save();

        RecordingState loaded = Load(durable, wasLost: false);

        Variable again = loaded.WithHandle(3)!;
        Assert.Equal(("plant/T1", new ValueStamp(80, 9), 9u), (again.Name, again.Last, again.Item!.Subscription.Next));
        Assert.Equal(
            (new ValueStamp(40, 3), new ValueStamp(70, 7), 1),
            (again.PendingGaps[0].From, again.PendingGaps[0].To, again.PendingGaps[0].Loss.Outage!.PendingGaps)
        );
        Assert.Equal(1, loaded.PendingGaps);
    }

    [Fact]
    public void Damage_anywhere_leaves_the_time_from_which_a_gap_begins()
    {
        state.Add("plant/T1");
        string checkpoint = Save();
        string file = Assert.Single(Directory.GetFiles(folder.Path));
        byte[] whole = File.ReadAllBytes(file);

        for (int at = 4; at < whole.Length; at++)
        {
            foreach (byte[] damaged in new[] { whole[..at], [.. whole[..at], (byte)~whole[at], .. whole[(at + 1)..]] })
            {
                File.WriteAllBytes(file, damaged);
                RecordingState loaded = Load(checkpoint, wasLost: true);
                Assert.Equal((77, 0), (loaded.KnownUntil, loaded.Variables.Count));
            }
        }
    }

    [Fact]
    public void It_does_not_grow_without_end()
    {
        Variable[] variables = [.. Enumerable.Range(0, 50_000).Select(at => state.Add($"v{at}"))];
        string checkpoint = "";

        for (int round = 1; round <= 60; round++)
        {
            foreach (Variable variable in variables)
            {
                Change(variable, new ValueStamp(round, 1));
            }

            checkpoint = Save();
        }

        Assert.InRange(new FileInfo(Assert.Single(Directory.GetFiles(folder.Path))).Length, 1, 30_000_000);
        Assert.Equal(
            [60L],
            Load(checkpoint, wasLost: false).Variables.Select(variable => variable.Last.Time).Distinct()
        );
    }

    [Fact]
    public void A_later_format_is_refused() =>
        Assert.Contains("has format 2", Assert.Throws<InputException>(() => journal.Load("""{"format":2}""")).Problem);

    public void Dispose()
    {
        journal.Dispose();
        folder.Dispose();
    }

    private void Change(Variable variable, ValueStamp mark)
    {
        variable.Last = mark;
        state.Changed(variable, Unsaved.LastValue);
    }

    private string Save()
    {
        string checkpoint = journal.Prepare(state);
        journal.Write();
        journal.DropEarlierGenerations();
        return checkpoint;
    }

    private RecordingState Load(string checkpoint, bool wasLost)
    {
        using var reading = new Journal(folder.Path);
        RecordingState loaded = reading.Load(checkpoint);
        Assert.Equal(wasLost, reading.WasLost);
        return loaded;
    }
}
