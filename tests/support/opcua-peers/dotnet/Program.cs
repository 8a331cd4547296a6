// An OPC UA server on the OPC Foundation's stack: SciTS.OpcUaPeer PORT FOLDER. ../README.md says what it holds.
using Opc.Ua;
using SciTS.OpcUaPeer;

ITelemetryContext telemetry = DefaultTelemetry.Create(_ => { });
ApplicationConfiguration configuration = await Configuration.MakeAsync(port: args[0], folder: args[1], telemetry);
using var server = new PeerServer();
await server.StartAsync(configuration);
Console.Error.WriteLine("READY");
await Console.In.ReadToEndAsync();
