using System.Reflection;
using System.Text.Json;
using System.Text.Json.Serialization.Metadata;

namespace SciTS.UnitTests;

/// <summary>
/// The keys of our JSON files are taken from the names of properties, so a rename in the code could make a user's
/// file unreadable. The fixture lists the keys that commit 5cfad11 wrote.
/// </summary>
public sealed class StoredKeyTests
{
    private static readonly JsonSerializerOptions SnakeCase = new(JsonSerializerOptions.Default)
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
    };

    private static readonly Dictionary<string, Type> Files = new()
    {
        ["ledger"] = typeof(SciTS.Ingest.Spool.Ledger),
        ["shards"] = typeof(SciTS.Ingest.Spool.Layout),
        ["journal"] = NestedIn(typeof(SciTS.OpcUa.State.Journal), "Position"),
        ["server-state"] = typeof(SciTS.Services.ServerState),
        ["demo"] = NestedIn(typeof(SciTS.Demo.DemoFolder), "DemoState"),
        ["manifest"] = typeof(SciTS.Store.Backup.Manifest),
        ["results"] = typeof(SciTS.Benchmark.Results.RunResults),
    };

    [Fact]
    public void Every_key_and_enumeration_value_that_the_release_wrote_is_still_known()
    {
        // Nothing reads the release's checkpoints of imports: the stored samples themselves say what is new.
        IEnumerable<string> released = File.ReadLines(Repository.PathOf("tests/fixtures/5cfad11/keys.txt"))
            .Where(key => !key.StartsWith("import", StringComparison.Ordinal));

        IEnumerable<string> known = Files.SelectMany(file => KeysOf(file.Value, file.Key));

        Assert.Empty(released.Except(known));
    }

    private static Type NestedIn(Type owner, string name) => owner.GetNestedType(name, BindingFlags.NonPublic)!;

    private static IEnumerable<string> KeysOf(Type declared, string path)
    {
        Type type = Nullable.GetUnderlyingType(declared) ?? declared;
        if (type.IsEnum)
        {
            return Enum.GetNames(type).Select(name => $"{path}={name}");
        }

        JsonTypeInfo contract = SnakeCase.GetTypeInfo(type);
        if (contract.ElementType is not null)
        {
            return KeysOf(contract.ElementType, path);
        }

        return contract
            .Properties.Where(property => property.Get is not null)
            .SelectMany(property => KeysOf(property.PropertyType, $"{path}.{property.Name}"))
            .Prepend(path);
    }
}
