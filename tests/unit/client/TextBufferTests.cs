using System.Text;
using CsCheck;
using SciTS.Client.Formats;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.UnitTests.Client;

public sealed class TextBufferTests
{
    [Fact]
    public Task Every_cell_is_spelled_as_its_text_is()
    {
        Gen<double> number = Gen.OneOf(
            Gen.Double,
            Gen.Double.Special,
            Gen.Select(Gen.Int, Gen.Int[-3, 12], (digits, decimals) => digits / Math.Pow(10, decimals))
        );
        Gen<object> cell = Gen.OneOf(
            Gen.OneOf(Gen.Long, Gen.Long[-3000, 3000].Select(ms => ms * 1_000_000)).Select(time => (object)time),
            Gen.UInt.Select(status => (object)status),
            number.Select(value => (object)value),
            number.Select(value => (object)SampleValue.Of(value)),
            Gen.Long.Select(value => (object)SampleValue.Of(value))
        );
        return cell.Array.SampleAsync(async cells =>
        {
            using var output = new MemoryStream();
            var text = new TextBuffer(output);
            Array.ForEach(cells, text.AppendCell);
            await text.SendAsync(default);
            Assert.Equal(string.Concat(cells.Select(CellText.Of)), Encoding.UTF8.GetString(output.ToArray()));
        });
    }
}
