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
                one.Asked.Ticks,
                one.Next,
                one.Taken,
                one.KnownUntil,
                one.EmptiedAt,
                one.Beats.Count,
                one.Beats.At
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
        (state.ServerStartedAt, state.Skew, state.KnownUntil, state.NextHandle) = (
            record.Number(),
            record.Number(),
            record.Number(),
            (uint)record.Number()
        );
        long subscriptions = record.Number();
        long outages = record.Number();
        Replace(state.Subscriptions, subscriptions, () => ReadSubscription(record, state));
        Replace(state.Outages, outages, () => ReadOutage(record, state));
        while (record.BaseStream.Position < record.BaseStream.Length)
        {
            bool isWhole = record.ReadBoolean();
            int slot = record.ReadInt32();
            Mark last = record.Mark();
            Variable variable = isWhole ? ReadWhole(record, state, slot) : state.Variables[slot];
            variable.Last = last;
        }
    }

    private static void WriteWhole(BinaryWriter record, Variable variable)
    {
        record.Write(variable.Name);
        record.Write(variable.Choice?.Written ?? "");
        record.Write(variable.Choice?.Meant ?? "");
        record.WriteAll((long)variable.Described.Print, variable.Described.Sensors, variable.Holes.Length);
        record.WriteAll((long)variable.Timing, variable.Sensors.Count);
        foreach (Sensor sensor in variable.Sensors)
        {
            record.Write(sensor.Name[variable.Name.Length..]);
            record.Write(sensor.IsPresent);
        }

        record.Write(variable.Item is not null);
        if (variable.Item is { } item)
        {
            record.WriteAll(
                item.Subscription.Id,
                item.Handle,
                (long)item.Key,
                item.Id is { } id ? id : -1L,
                item.QueueSize
            );
            record.Write(item.IsUnfiltered);
            record.WriteAll(item.Sampling.Ticks);
        }

        record.Write(variable.Doubt);
        foreach (Hole hole in variable.Holes)
        {
            record.Write(hole.Doubt);
            record.Write(hole.To);
            record.WriteAll(hole.Until, hole.HistoryStart);
            record.Write(hole.From);
        }
    }

    private static Variable ReadWhole(BinaryReader record, RecordingState state, int slot)
    {
        string name = record.ReadString();
        Variable variable = slot == state.Variables.Count ? state.Add(name) : state.Variables[slot];
        string written = record.ReadString();
        string meant = record.ReadString();
        variable.Choice = written.Length > 0 ? (written, meant) : null;
        variable.Described = ((ulong)record.Number(), (int)record.Number());
        variable.Holes = record.Number() is > 0 and var holes ? new Hole[holes] : [];
        variable.Timing = (Timing)record.Number();
        for ((int at, long sensors) = (0, record.Number()); at < sensors; at++)
        {
            string ending = record.ReadString();
            (at < variable.Sensors.Count ? variable.Sensors[at] : variable.AddSensor(ending)).IsPresent =
                record.ReadBoolean();
        }

        state.SetItem(variable, record.ReadBoolean() ? ReadItem(record, state) : null);
        variable.Doubt = record.Doubt(state);
        for (int at = 0; at < variable.Holes.Length; at++)
        {
            variable.Holes[at] = new Hole(record.Doubt(state)!, record.Mark(), record.Number())
            {
                HistoryStart = record.Number(),
                From = record.Mark(),
            };
        }

        return variable;
    }

    private static Item ReadItem(BinaryReader record, RecordingState state)
    {
        long subscription = record.Number();
        return new Item(
            state.Subscriptions.First(one => one.Id == subscription),
            (uint)record.Number(),
            (ulong)record.Number(),
            record.Number() is >= 0 and var id ? (uint)id : null,
            (uint)record.Number(),
            record.ReadBoolean()
        )
        {
            Sampling = new(record.Number()),
        };
    }

    // Variables from earlier records refer to subscriptions and outages, so those that go on stay the same objects.
    private static Subscription ReadSubscription(BinaryReader record, RecordingState state)
    {
        uint id = (uint)record.Number();
        var times = new SubscriptionTimes(new(record.Number()), new(record.Number()));
        Subscription one = state.Subscriptions.Find(known => known.Id == id) ?? new(id, times);
        (one.Times, one.Asked, one.Next, one.Taken) = (
            times,
            new(record.Number()),
            (uint)record.Number(),
            (int)record.Number()
        );
        (one.KnownUntil, one.EmptiedAt, one.Beats) = (
            record.Number(),
            record.Number(),
            ((int)record.Number(), record.Number())
        );
        one.HasLostMessages = record.ReadBoolean();
        return one;
    }

    private static Outage ReadOutage(BinaryReader record, RecordingState state)
    {
        long start = record.Number();
        Outage outage = state.Outages.Find(known => known.Start == start) ?? new(start);
        (outage.End, outage.LostUntil, outage.OwnGaps) = (record.Number(), record.Number(), (int)record.Number());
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

    private static long Number(this BinaryReader record) => record.Read7BitEncodedInt64();

    private static void Write(this BinaryWriter record, Mark mark)
    {
        record.Write(mark.Time);
        record.Write(mark.Print);
    }

    private static Mark Mark(this BinaryReader record) => new(record.ReadInt64(), record.ReadUInt64());

    private static void Write(this BinaryWriter record, Doubt? doubt)
    {
        record.Write(doubt is not null);
        if (doubt is not null)
        {
            record.WriteAll(doubt.Since, doubt.Outage?.Start ?? long.MinValue);
            record.Write(doubt.Cause);
        }
    }

    private static Doubt? Doubt(this BinaryReader record, RecordingState state)
    {
        if (!record.ReadBoolean())
        {
            return null;
        }

        long since = record.Number();
        long outage = record.Number();
        return new Doubt(since, string.Intern(record.ReadString()), state.Outages.Find(known => known.Start == outage));
    }
}
