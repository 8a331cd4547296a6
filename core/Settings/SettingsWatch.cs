namespace SciTS.Core.Settings;

/// <summary>
/// Follows a settings file by polling it, which also works through links, bind mounts and editors that replace the
/// file.
/// </summary>
public static class SettingsWatch
{
    private static readonly TimeSpan Period = TimeSpan.FromMilliseconds(500);

    /// <param name="currentText">The text that is in use.</param>
    /// <param name="apply">Gets each new text, and may refuse it with an <see cref="InputException"/>.</param>
    public static async Task FollowAsync(
        string file,
        string currentText,
        Action<string> apply,
        Action<InputException> refuse,
        CancellationToken cancel
    )
    {
        // A pipe can be read only once. It is recognised by giving text although it has no length.
        if (currentText.Length > 0 && !HasLength(file))
        {
            return;
        }

        string? previousText = currentText;
        string? handledText = currentText;
        using var timer = new PeriodicTimer(Period);
        while (await timer.WaitForNextTickAsync(cancel))
        {
            // Two readings must agree, because a file that is being saved is empty or cut off for a moment.
            string? text = TryRead(file);
            bool isStable = text == previousText;
            previousText = text;
            if (!isStable || text == handledText)
            {
                continue;
            }

            handledText = text;
            try
            {
                // If the file could not be read, reading it again gives the error for the user.
                apply(RequireContent(file, text ?? SettingsFile.Read(file)));
            }
            catch (InputException error)
            {
                refuse(error);
            }
        }
    }

    private static string RequireContent(string file, string text)
    {
        if (string.IsNullOrWhiteSpace(text))
        {
            throw new InputException($"{file} is empty.", "Save it again.");
        }

        return text;
    }

    private static bool HasLength(string file)
    {
        FileInfo target = File.ResolveLinkTarget(file, returnFinalTarget: true) as FileInfo ?? new FileInfo(file);
        return target.Exists && target.Length > 0;
    }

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
