// What real servers have and collectors stumble over. Each step changes the variables below Times and Changing.
const ua = require("node-opcua");

const FROZEN = new Date("2020-01-02T03:04:05Z");
const double = (value) => ({ dataType: "Double", value });
const doubles = (values, dimensions) => ({ dataType: "Double", arrayType: dimensions ? "Matrix" : "Array", dimensions, value: values });

async function addMotorType(space, namespace, browseName) {
  const type = namespace.createDataType({
    browseName,
    isAbstract: false,
    subtypeOf: "Structure",
    partialDefinition: [
      { name: "Speed", dataType: ua.resolveNodeId("Double"), valueRank: -1 },
      { name: "Label", dataType: ua.resolveNodeId("String"), valueRank: -1 },
      { name: "Phases", dataType: ua.resolveNodeId("Int32"), valueRank: 1 },
    ],
  });
  namespace.addObject({ browseName: { name: "Default Binary", namespaceIndex: 0 }, typeDefinition: "DataTypeEncodingType", encodingOf: type });
  // It has looked for types before there was this namespace.
  delete space.$$extraDataTypeManager;
  await ua.ensureDatatypeExtracted(space);
  return type;
}

function changeDefinition(type, change) {
  const read = type.readAttribute.bind(type);
  type.readAttribute = (context, attribute) =>
    attribute === ua.AttributeIds.DataTypeDefinition ? change(read(context, attribute)) : read(context, attribute);
}

function addLevel(space, namespace, plant) {
  const analog = { engineeringUnits: ua.standardUnits.kelvin, engineeringUnitsRange: { low: 1, high: 300 } };
  const level = namespace.addAnalogDataItem({ componentOf: plant, browseName: "Level", dataType: "Double", ...analog });
  level.setValueFromSource(double(4.2));
  space.installAlarmsAndConditionsService();
  plant.addReference({ referenceType: "HasEventSource", isForward: false, nodeId: space.rootFolder.objects.server });
  const limits = { lowLowLimit: 2, lowLimit: 3, highLimit: 5, highHighLimit: 6 };
  namespace.instantiateExclusiveLimitAlarm("ExclusiveLimitAlarmType", {
    browseName: "LevelAlarm",
    conditionSource: plant,
    inputNode: level,
    ...limits,
  });
}

exports.addOddities = async (space, namespace) => {
  const folder = (name) => namespace.addFolder(space.rootFolder.objects, name);
  const add = (parent, name, value, more = {}) => {
    const valueRank = { Array: 1, Matrix: 2 }[value.arrayType] ?? -1;
    const variable = namespace.addVariable({ componentOf: parent, browseName: { name }, dataType: value.dataType, valueRank, ...more });
    variable.setValueFromSource(value);
    return variable;
  };

  const names = folder("Names");
  add(names, '"DB 1"."Tank[3]"', double(1), { nodeId: 's="DB 1"."Tank[3]"' });
  add(names, "l/min", double(2));
  add(names, "Kälte, 'a' \\", double(3));
  add(names, "Twin", double(4), { nodeId: "i=9001" });
  add(names, "Twin", double(5), { nodeId: "i=9002" });
  const inner = namespace.addFolder(names, "Inner");
  add(inner, "Deep", double(6));
  inner.addReference({ referenceType: "Organizes", nodeId: names });

  const values = folder("Values");
  add(values, "UInt64", { dataType: "UInt64", arrayType: "Scalar", value: [0xffffffff, 0xfffffffe] });
  add(values, "Int64", { dataType: "Int64", arrayType: "Scalar", value: [0x00200000, 1] });
  add(values, "Matrix", doubles([1, 2, 3, 4], [2, 2]));
  add(values, "Text", { dataType: "String", value: "=1+1" });
  const mode = namespace.addEnumerationType({ browseName: "Mode", enumeration: ["Off", "Cooling"] });
  add(values, "Mode", { dataType: "Int32", value: 1 }, { dataType: mode });

  const plant = folder("Plant");
  const addMotor = async (name) => {
    const type = await addMotorType(space, namespace, `${name}Type`);
    const fields = space.constructExtensionObject(type, { speed: 1.5, label: "left", phases: [7, 8] });
    add(plant, name, { dataType: "ExtensionObject", value: fields }, { dataType: type });
    return type;
  };
  await addMotor("Motor");
  const misdefined = await addMotor("Misdefined");
  add(plant, "Span", { dataType: "ExtensionObject", value: new ua.Range({ low: -1, high: 1 }) }, { dataType: "Range" });
  addLevel(space, namespace, plant);

  // As on servers before OPC UA 1.04, which have no such attribute.
  const undefinedType = await addMotorType(space, namespace, "OldMotor");
  const opaque = space.constructExtensionObject(undefinedType, { speed: 0, label: "abc", phases: [] });
  changeDefinition(undefinedType, () => new ua.DataValue({ statusCode: ua.StatusCodes.BadAttributeIdInvalid }));
  changeDefinition(misdefined, (definition) => {
    const wrong = definition.clone();
    wrong.value.value.defaultEncodingId = misdefined.nodeId;
    return wrong;
  });
  const broken = folder("Broken");
  add(broken, "Opaque", { dataType: "ExtensionObject", value: opaque }, { dataType: undefinedType });
  add(broken, "Secret", double(1), { accessLevel: "CurrentWrite", userAccessLevel: "CurrentWrite" });
  add(broken, "Fine", double(2));

  const members = folder("Members");
  const tanks = add(members, "Tanks", doubles([1, 2]));
  add(tanks, "0", double(1));
  add(tanks, "1", double(2));
  add(members, "Slow", double(3), { minimumSamplingInterval: 1000 });
  add(folder("Hollow"), "NoRows", doubles([], [0, 2]), { dataType: "BaseDataType" });
  const pair = add(folder("Failing"), "Pair", doubles([1, 2]));

  let steps = 0;
  const times = folder("Times");
  const stamped = Object.entries({ Frozen: FROZEN, Absent: null, Year1601: ua.getMinOPCUADate() }).map(([name, time]) => [
    add(times, name, double(0)),
    time,
  ]);
  const stamp = () => {
    for (const [variable, time] of stamped) {
      const dataValue = new ua.DataValue({ value: double(steps), sourceTimestamp: time, serverTimestamp: new Date() });
      variable.readValue = () => dataValue;
      variable.readValueAsync = (_, done) => (done ? done(null, dataValue) : Promise.resolve(dataValue));
      variable.emit("value_changed", dataValue);
    }
  };
  stamp();

  const changing = folder("Changing");
  const flaky = add(changing, "Flaky", double(20));
  const shrinking = add(changing, "Shrinking", doubles([1, 2]));
  const step = () => {
    steps++;
    stamp();
    flaky.setValueFromSource(double(20), steps % 2 ? ua.StatusCodes.BadSensorFailure : ua.StatusCodes.UncertainLastUsableValue);
    shrinking.setValueFromSource(doubles([steps + 1]));
  };
  return { step, fail: () => pair.setValueFromSource(doubles([1, 2]), ua.StatusCodes.BadDeviceFailure) };
};
