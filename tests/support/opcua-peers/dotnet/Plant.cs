using Opc.Ua;
using Opc.Ua.Server;

namespace SciTS.OpcUaPeer;

internal sealed class Plant(IServerInternal server, ApplicationConfiguration configuration)
    : CustomNodeManager2(server, configuration, "urn:peer")
{
    private const int PeriodMilliseconds = 100;

    private readonly List<BaseDataVariableState> counters = [];
    private uint lastId;
    private long tick = PresentTick - 1;
    private Timer? clock;

    private static long PresentTick => DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() / PeriodMilliseconds;

    public override NodeId New(ISystemContext context, NodeState node) => new(++lastId, NamespaceIndex);

    public override void CreateAddressSpace(IDictionary<NodeId, IList<IReference>> externalReferences)
    {
        FolderState load = MakeFolder("Load");
        counters.Add(AddVariable(load, "V000001", DataTypeIds.Double, 0.0));
        counters.Add(AddVariable(load, "V000002", DataTypeIds.Double, 0.0));
        FolderState plant = MakeFolder("Plant");
        AddMotor(plant, "Motor", isMisdefined: false);
        AddMotor(plant, "Misdefined", isMisdefined: true);
        AddVariable(plant, "Span", DataTypeIds.Range, new ExtensionObject(new Opc.Ua.Range(high: 1, low: -1)));
        AddLevel(plant);
        AddPredefinedNode(SystemContext, load);
        AddPredefinedNode(SystemContext, plant);
        AddReverseReferences(externalReferences);
        Count();
        clock = new Timer(_ => Count(), null, 10, 10);
    }

    protected override void Dispose(bool disposing)
    {
        clock?.Dispose();
        base.Dispose(disposing);
    }

    private static StructureField Field(string name, NodeId type, int rank) =>
        new()
        {
            Name = name,
            DataType = type,
            ValueRank = rank,
        };

    private T Named<T>(T node, string name)
        where T : NodeState
    {
        node.NodeId = New(SystemContext, node);
        node.BrowseName = new QualifiedName(name, NamespaceIndex);
        node.DisplayName = name;
        return node;
    }

    private FolderState MakeFolder(string name)
    {
        FolderState folder = Named(new FolderState(null) { TypeDefinitionId = ObjectTypeIds.FolderType }, name);
        folder.AddReference(ReferenceTypeIds.Organizes, isInverse: true, ObjectIds.ObjectsFolder);
        return folder;
    }

    private BaseDataVariableState AddVariable(FolderState folder, string name, NodeId type, object value)
    {
        BaseDataVariableState variable = Named(new BaseDataVariableState(folder), name);
        variable.TypeDefinitionId = VariableTypeIds.BaseDataVariableType;
        variable.DataType = type;
        variable.ValueRank = ValueRanks.Scalar;
        variable.Value = value;
        variable.StatusCode = StatusCodes.Good;
        variable.Timestamp = DateTime.UtcNow;
        folder.AddChild(variable);
        return variable;
    }

    private void AddMotor(FolderState folder, string name, bool isMisdefined)
    {
        DataTypeState type = Named(new DataTypeState { SuperTypeId = DataTypeIds.Structure }, $"{name}Type");
        BaseObjectState encoding = Named(new BaseObjectState(null), "Default Binary");
        type.DataTypeDefinition = new ExtensionObject(
            new StructureDefinition
            {
                BaseDataType = DataTypeIds.Structure,
                DefaultEncodingId = isMisdefined ? type.NodeId : encoding.NodeId,
                Fields =
                [
                    Field("Speed", DataTypeIds.Double, ValueRanks.Scalar),
                    Field("Label", DataTypeIds.String, ValueRanks.Scalar),
                    Field("Phases", DataTypeIds.Int32, ValueRanks.OneDimension),
                ],
            }
        );

        // The misdefined type has no reference to its encoding either, so only the variable's type tells what it holds.
        if (!isMisdefined)
        {
            type.AddReference(ReferenceTypeIds.HasEncoding, isInverse: false, encoding.NodeId);
        }

        AddPredefinedNode(SystemContext, type);
        AddPredefinedNode(SystemContext, encoding);

        using var fields = new BinaryEncoder(Server.MessageContext);
        fields.WriteDouble("Speed", 1.5);
        fields.WriteString("Label", "left");
        fields.WriteInt32Array("Phases", [7, 8]);
        AddVariable(folder, name, type.NodeId, new ExtensionObject(encoding.NodeId, fields.CloseAndReturnBuffer()));
    }

    private void AddLevel(FolderState folder)
    {
        var level = new AnalogItemState<double>(folder);
        level.EngineeringUnits = new PropertyState<EUInformation>(level);
        level.Create(SystemContext, null, new QualifiedName("Level", NamespaceIndex), "Level", assignNodeIds: true);
        level.Value = 4.2;
        level.StatusCode = StatusCodes.Good;
        level.EURange.Value = new Opc.Ua.Range(high: 300, low: 1);
        level.EngineeringUnits.Value = new EUInformation { DisplayName = "K" };
        folder.AddChild(level);

        AddAlarm(new ExclusiveLevelAlarmState(null), folder, level, low: 3, high: 5);
        AddAlarm(new ExclusiveRateOfChangeAlarmState(null), folder, level, low: -0.5, high: 0.5);
    }

    private void AddAlarm(LimitAlarmState alarm, FolderState source, NodeState input, double low, double high)
    {
        alarm.LowLimit = new PropertyState<double>(alarm);
        alarm.HighLimit = new PropertyState<double>(alarm);
        alarm.Create(
            SystemContext,
            null,
            new QualifiedName(alarm.GetType().Name, NamespaceIndex),
            null,
            assignNodeIds: true
        );
        alarm.InputNode.Value = input.NodeId;
        alarm.LowLimit.Value = low;
        alarm.HighLimit.Value = high;
        source.AddReference(ReferenceTypeIds.HasCondition, isInverse: false, alarm.NodeId);
        AddPredefinedNode(SystemContext, alarm);
    }

    private void Count()
    {
        lock (Lock)
        {
            while (tick < PresentTick)
            {
                tick++;
                foreach (BaseDataVariableState counter in counters)
                {
                    counter.Value = (double)tick;
                    counter.Timestamp = DateTime.UnixEpoch.AddTicks(
                        tick * PeriodMilliseconds * TimeSpan.TicksPerMillisecond
                    );
                    counter.ClearChangeMasks(SystemContext, includeChildren: false);
                }
            }
        }
    }
}
