namespace SciTS.Core.Settings;

/// <summary>The keys of one level of a settings file.</summary>
public sealed class Section(Setting owner, IReadOnlyDictionary<string, Setting> entries)
{
    public Setting Owner { get; } = owner;

    public Setting? this[string key] => entries.GetValueOrDefault(key);

    /// <param name="example">A valid value, for the error.</param>
    public Setting Required(string key, string example) =>
        this[key] ?? throw Owner.Error($"lacks the key '{key}'.", $"Add it, for example with the value {example}.");
}
