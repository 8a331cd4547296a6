namespace SciTS.Core.Settings;

/// <summary>
/// Follows a settings file by reading it, which also works through links, bind mounts and editors that replace the
/// file.
/// </summary>
public static class SettingsWatch
{
    private static readonly TimeSpan Period = TimeSpan.FromMilliseconds(500);

    /// <param name="known">The text that is in use.</param>
    /// <param name="apply">Gets each new text, and may refuse it with an <see cref="InputException"/>.</param>
    public static async Task FollowAsync(
        string file,
        string known,
        Action<string> apply,
        Action<InputException> refuse,
        CancellationToken cancel
    )
    {
        // A pipe can be read only once. It is known by giving text although it has no length.
        if (known.Length > 0 && HasNoLength(file))
        {
            await Task.Delay(Timeout.Infinite, cancel);
        }

        using var timer = new PeriodicTimer(Period);
        for (string? previous = known, handled = known; await timer.WaitForNextTickAsync(cancel); )
        {
            // Only what two readings agree on, because a file that is being saved is empty or cut off for a moment.
            string? text = TryRead(file);
            bool isNew = text == previous && text != handled;
            previous = text;
            if (isNew)
            {
                handled = text;
            }

            try
            {
                if (isNew)
                {
                    apply(
                        text is null ? SettingsFile.Read(file)
                        : text.Trim().Length > 0 ? text
                        : throw new InputException($"{file} is empty.", "Save it again.")
                    );
                }
            }
            catch (InputException error)
            {
                refuse(error);
            }
        }
    }

    private static bool HasNoLength(string file) =>
        File.ResolveLinkTarget(file, returnFinalTarget: true) is var target
        && (target as FileInfo ?? new FileInfo(file)) is not { Exists: true, Length: > 0 };

    private static string? TryRead(string file)
    {
        try
        {
            return SettingsFile.Read(file);
        }
        catch (InputException)
        {
            return null;
        }
    }
}
