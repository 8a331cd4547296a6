// The tests in one process share servers and environment variables. tools/test runs several processes.
[assembly: CollectionBehavior(DisableTestParallelization = true)]

namespace SciTS.SystemTests;

[CollectionDefinition(nameof(RealServers))]
public sealed class SharedServers : ICollectionFixture<RealServers>;
