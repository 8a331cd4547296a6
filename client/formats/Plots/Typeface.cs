using System.Text;
using static StbTrueTypeSharp.StbTrueType;

namespace SciTS.Client.Formats.Plots;

/// <summary>The font that is built in, because the usual server has none.</summary>
internal static unsafe class Typeface
{
    // DejaVu Sans' measures, in shares of its size.
    private const double Ascent = 0.93;
    private const double Descent = 0.24;

    private static readonly stbtt_fontinfo Font = Load();

    public static double LineHeight(double size) => size * (Ascent + Descent);

    public static double WidthOf(string line, double size) =>
        line.EnumerateRunes().Sum(character => AdvanceOf(character, size));

    /// <summary>The pixels that a line covers, from its top left corner.</summary>
    public static List<(int X, int Y, double Cover)> Rasterize(string line, double size)
    {
        List<(int, int, double)> ink = [];
        float scale = ScaleOf(size);
        double pen = 0;
        foreach (Rune character in line.EnumerateRunes())
        {
            int left;
            int top;
            int right;
            int bottom;
            float shift = (float)(pen % 1);
            stbtt_GetCodepointBitmapBoxSubpixel(
                Font,
                character.Value,
                scale,
                scale,
                shift,
                0,
                &left,
                &top,
                &right,
                &bottom
            );
            int width = right - left;
            byte[] glyph = new byte[width * (bottom - top)];
            fixed (byte* pixels = glyph)
            {
                stbtt_MakeCodepointBitmapSubpixel(
                    Font,
                    pixels,
                    width,
                    bottom - top,
                    width,
                    scale,
                    scale,
                    shift,
                    0,
                    character.Value
                );
            }

            for (int at = 0; at < glyph.Length; at++)
            {
                ink.Add(((int)pen + left + (at % width), (int)(size * Ascent) + top + (at / width), glyph[at] / 255.0));
            }

            pen += AdvanceOf(character, size);
        }

        return ink;
    }

    private static float ScaleOf(double size) => stbtt_ScaleForMappingEmToPixels(Font, (float)size);

    private static double AdvanceOf(Rune character, double size)
    {
        int advance;
        int bearing;
        stbtt_GetCodepointHMetrics(Font, character.Value, &advance, &bearing);
        return advance * ScaleOf(size);
    }

    private static stbtt_fontinfo Load()
    {
        using Stream file = typeof(Typeface).Assembly.GetManifestResourceStream("DejaVuSans.ttf")!;
        byte[] bytes = new byte[file.Length];
        file.ReadExactly(bytes);
        return CreateFont(bytes, 0);
    }
}
