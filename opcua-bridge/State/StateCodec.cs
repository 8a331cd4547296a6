using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.State;

/// <summary>
/// One record of the journal: the session, the subscriptions and the outages, whole, and then the variables that have
/// changed. Of most of those only the last value has, and that takes 21 bytes.
/// </summary>
internal static class StateCodec
{
    /// <summary>Writes these variables, and takes them as saved.</summary>
    public static void Write(BinaryWriter record, RecordingState state, bool allVariables)
    {
        record.Write(state.SessionTicket.Length);
        record.Write(state.SessionTicket);
        record.Write(state.SessionKey);
        record.Write(state.Url);
        record.WriteAll(
            state.ServerStartedAt,
            state.Skew,
            state.KnownUntil,
            state.NextHandle,
            state.Subscriptions.Count,
            state.Outages.Count
        );
        foreach (Subscription one in state.Subscriptions)
        {
            record.WriteAll(
                one.Id,
                one.Times.Publishing.Ticks,
                one.Times.KeepAlive.Ticks,
                one.RequestedPublishing.Ticks,
                one.Next,
                one.Taken,
                one.KnownUntil,
                one.EmptiedAt,
                one.Heartbeats.Count,
                one.Heartbeats.At
            );
            record.Write(one.HasLostMessages);
        }

        foreach (Outage outage in state.Outages)
        {
            record.WriteAll(outage.Start, outage.End, outage.LostUntil, outage.OwnGaps);
            record.Write(outage.Cause);
            record.Write(outage.IsOpen);
        }

        foreach (Variable variable in allVariables ? state.Variables : state.Unsaved)
        {
            bool isWhole = allVariables || variable.Unsaved == Unsaved.All;
            record.Write(isWhole);
            record.Write(variable.Slot);
            record.Write(variable.Last);
            if (isWhole)
            {
                WriteWhole(record, variable);
            }

            variable.Unsaved = Unsaved.Nothing;
        }

        state.Unsaved.Clear();
    }

    /// <summary>Applies a record to what the earlier ones gave.</summary>
    public static void Read(BinaryReader record, RecordingState state)
    {
        state.SessionTicket = record.ReadBytes(record.ReadInt32());
        state.SessionKey = record.ReadUInt64();
        state.Url = record.ReadString();
        state.ServerStartedAt = record.ReadNumber();
        state.Skew = record.ReadNumber();
        state.KnownUntil = record.ReadNumber();
        state.NextHandle = (uint)record.ReadNumber();
        long subscriptions = record.ReadNumber();
        long outages = record.ReadNumber();
        Replace(state.Subscriptions, subscriptions, () => ReadSubscription(record, state));
        Replace(state.Outages, outages, () => ReadOutage(record, state));
        while (record.BaseStream.Position < record.BaseStream.Length)
        {
            bool isWhole = record.ReadBoolean();
            int slot = record.ReadInt32();
            ValueStamp last = record.ReadStamp();
            Variable variable = isWhole ? ReadWhole(record, state, slot) : state.Variables[slot];
            variable.Last = last;
        }
    }

    private static void WriteWhole(BinaryWriter record, Variable variable)
    {
        record.Write(variable.Name);
        record.Write(variable.Choice?.Written ?? "");
        record.Write(variable.Choice?.Meant ?? "");
        record.WriteAll((long)variable.Described.Hash, variable.Described.Sensors, variable.PendingGaps.Length);
        record.WriteAll((long)variable.Timing, variable.Sensors.Count);
        foreach (Sensor sensor in variable.Sensors)
        {
            record.Write(sensor.Name[variable.Name.Length..]);
            record.Write(sensor.IsPresent);
        }

        record.Write(variable.Item is not null);
        if (variable.Item is { } item)
        {
            record.WriteAll(item.Subscription.Id, item.Handle, (long)item.Key, item.Id ?? -1L, item.QueueSize);
            record.Write(item.IsUnfiltered);
            record.WriteAll(item.Sampling.Ticks);
        }

        record.Write(variable.SuspectedLoss);
        foreach (PendingGap pending in variable.PendingGaps)
        {
            record.Write(pending.Loss);
            record.Write(pending.To);
            record.WriteAll(pending.Until, pending.HistoryStart);
            record.Write(pending.From);
        }
    }

    private static Variable ReadWhole(BinaryReader record, RecordingState state, int slot)
    {
        string name = record.ReadString();
        Variable variable = slot == state.Variables.Count ? state.Add(name) : state.Variables[slot];
        string written = record.ReadString();
        string meant = record.ReadString();
        variable.Choice = written.Length > 0 ? (written, meant) : null;
        variable.Described = ((ulong)record.ReadNumber(), (int)record.ReadNumber());
        long pendingGaps = record.ReadNumber();
        variable.PendingGaps = pendingGaps > 0 ? new PendingGap[pendingGaps] : [];
        variable.Timing = (Timing)record.ReadNumber();
        long sensors = record.ReadNumber();
        for (int at = 0; at < sensors; at++)
        {
            string ending = record.ReadString();
            if (at >= variable.Sensors.Count)
            {
                variable.AddSensor(ending);
            }

            variable.Sensors[at].IsPresent = record.ReadBoolean();
        }

        state.SetItem(variable, record.ReadBoolean() ? ReadItem(record, state) : null);
        variable.SuspectedLoss = record.ReadSuspectedLoss(state);
        for (int at = 0; at < variable.PendingGaps.Length; at++)
        {
            variable.PendingGaps[at] = new PendingGap(
                record.ReadSuspectedLoss(state)!,
                record.ReadStamp(),
                record.ReadNumber()
            )
            {
                HistoryStart = record.ReadNumber(),
                From = record.ReadStamp(),
            };
        }

        return variable;
    }

    private static MonitoredItem ReadItem(BinaryReader record, RecordingState state)
    {
        long subscriptionId = record.ReadNumber();
        uint handle = (uint)record.ReadNumber();
        ulong key = (ulong)record.ReadNumber();
        long id = record.ReadNumber();
        uint queueSize = (uint)record.ReadNumber();
        bool isUnfiltered = record.ReadBoolean();
        var sampling = new TimeSpan(record.ReadNumber());

        Subscription subscription = state.Subscriptions.First(one => one.Id == subscriptionId);
        return new MonitoredItem(subscription, handle, key, id < 0 ? null : (uint)id, queueSize, isUnfiltered)
        {
            Sampling = sampling,
        };
    }

    // Variables from earlier records refer to subscriptions and outages, so those that go on stay the same objects.
    private static Subscription ReadSubscription(BinaryReader record, RecordingState state)
    {
        uint id = (uint)record.ReadNumber();
        var times = new SubscriptionTimes(new(record.ReadNumber()), new(record.ReadNumber()));
        Subscription one = state.Subscriptions.Find(known => known.Id == id) ?? new(id, times);
        one.Times = times;
        one.RequestedPublishing = new TimeSpan(record.ReadNumber());
        one.Next = (uint)record.ReadNumber();
        one.Taken = (int)record.ReadNumber();
        one.KnownUntil = record.ReadNumber();
        one.EmptiedAt = record.ReadNumber();
        one.Heartbeats = ((int)record.ReadNumber(), record.ReadNumber());
        one.HasLostMessages = record.ReadBoolean();
        return one;
    }

    private static Outage ReadOutage(BinaryReader record, RecordingState state)
    {
        long start = record.ReadNumber();
        Outage outage = state.Outages.Find(known => known.Start == start) ?? new(start);
        outage.End = record.ReadNumber();
        outage.LostUntil = record.ReadNumber();
        outage.OwnGaps = (int)record.ReadNumber();
        outage.Cause = record.ReadString();
        outage.IsOpen = record.ReadBoolean();
        return outage;
    }

    private static void Replace<T>(List<T> list, long count, Func<T> read)
    {
        T[] items = [.. Enumerable.Range(0, (int)count).Select(_ => read())];
        list.Clear();
        list.AddRange(items);
    }

    private static void WriteAll(this BinaryWriter record, params ReadOnlySpan<long> numbers)
    {
        foreach (long number in numbers)
        {
            record.Write7BitEncodedInt64(number);
        }
    }

    private static long ReadNumber(this BinaryReader record) => record.Read7BitEncodedInt64();

    private static void Write(this BinaryWriter record, ValueStamp stamp)
    {
        record.Write(stamp.Time);
        record.Write(stamp.Hash);
    }

    private static ValueStamp ReadStamp(this BinaryReader record) => new(record.ReadInt64(), record.ReadUInt64());

    private static void Write(this BinaryWriter record, SuspectedLoss? loss)
    {
        record.Write(loss is not null);
        if (loss is not null)
        {
            record.WriteAll(loss.Since, loss.Outage?.Start ?? long.MinValue);
            record.Write(loss.Cause);
        }
    }

    private static SuspectedLoss? ReadSuspectedLoss(this BinaryReader record, RecordingState state)
    {
        if (!record.ReadBoolean())
        {
            return null;
        }

        long since = record.ReadNumber();
        long outage = record.ReadNumber();
        return new SuspectedLoss(
            since,
            string.Intern(record.ReadString()),
            state.Outages.Find(known => known.Start == outage)
        );
    }
}
