// The tests in one process share servers and environment variables. tools/test runs several processes.
[assembly: CollectionBehavior(DisableTestParallelization = true)]

namespace SciTS.IntegrationTests;

[CollectionDefinition(nameof(RealServers))]
public sealed class SharedServers : ICollectionFixture<RealServers>;

/// <summary>One store for the tests that need no settings of their own. Each uses its own names.</summary>
[CollectionDefinition(nameof(Asking))]
public sealed class SharedStore : ICollectionFixture<RunningStore>;

[CollectionDefinition(nameof(Peers))]
public sealed class SharedPeers : ICollectionFixture<Peers>;
