using System.Text;
using SciTS.Core;
using SciTS.Core.Buffers;
using SciTS.Core.Recording;
using SciTS.Ingest.LineProtocol;
using static SciTS.TestSupport.ProtocolLines;

namespace SciTS.UnitTests.Ingest.LineProtocol;

public class LineProtocolTests
{
    [Theory]
    [InlineData("cryo,cell=3 t1=27.2 5", "cryo.t1{cell=3}=27.2@5")]
    [InlineData("m value=1", "m=1@99")]
    [InlineData("m,b=2,a=1,ab=3 value=1,x=2 -5", "m{a=1,ab=3,b=2}=1@-5|m.x{a=1,ab=3,b=2}=2@-5")]
    [InlineData(
        "m a=1.,b=.5,c=1e3,d=-1.5E-3,e=-0,f=007 1",
        "m.a=1@1|m.b=0.5@1|m.c=1000@1|m.d=-0.0015@1|m.e=-0@1|m.f=7@1"
    )]
    [InlineData(
        "m a=0.1234567890123456789012345,b=4.9e-324,c=1e-999 1",
        "m.a=0.12345678901234568@1|m.b=5E-324@1|m.c=0@1"
    )]
    [InlineData(
        "m a=-9223372036854775808i,b=9007199254740993i 1",
        "m.a=-9223372036854775808i@1|m.b=9007199254740993i@1"
    )]
    [InlineData("m a=18446744073709551615u,b=0u 1", "m.a=18446744073709551615i@1|m.b=0i@1")]
    [InlineData("m a=t,b=TRUE,c=False,d=F 1", "m.a=yes@1|m.b=yes@1|m.c=no@1|m.d=no@1")]
    [InlineData("m a=\"x, y=\\\"z\\\"\n#\\\\\",b=\"\" 1\nn value=2 2", "m.a='x, y=\"z\"\n#\\'@1|m.b=''@1|n=2@2")]
    [InlineData("m a=\"C:\\new\" 1", "m.a='C:\\new'@1")]
    [InlineData("\uFEFF# note\r\n\r\n  m   a=1   1  \r\n\tm a=2\r\nm a=\"x\"\r\n", "m.a=1@1|m.a=2@99|m.a='x'@99")]
    [InlineData("a\\ b\\,c,k\\ 1=v\\,\\=2 f\\=g=1 1", "a b,c.f=g{k 1=v\\,\\=2}=1@1")]
    [InlineData("\"m\",\"k\"=\"v\" \"f\"=1 1", "\"m\".\"f\"{\"k\"=\"v\"}=1@1")]
    [InlineData("disk,path=C:\\x free=1 1", "disk.free{path=C:\\\\x}=1@1")]
    [InlineData("host.cpu total=1,a.b=2,value=3 1", "host.cpu.total=1@1|host.cpu.a\\.b=2@1|host\\.cpu=3@1")]
    [InlineData("m{k=v} value=1 1", "m\\{k=v}=1@1")]
    [InlineData("m,k=2,k=1 time=1 9223372036854775806", "m.time{k=1,k=2}=1@9223372036854775806")]
    public void Good_lines_are_read(string lines, string samples) => Assert.Equal((samples, ""), Read(lines));

    [Theory]
    [InlineData("m", "it has no field")]
    [InlineData(",k=v a=1", "it has no measurement")]
    [InlineData("m,k= a=1", "the tag 'k' has no value")]
    [InlineData("m,k=a=b a=1", "an = without a backslash")]
    [InlineData("m, a=1", "a tag has no key")]
    [InlineData("m a=", "the field 'a' has no value")]
    [InlineData("m a=1, 5", "a field has no key")]
    [InlineData("m a=1,5", "the field '5' has no value")]
    [InlineData("m good=1,a=NaN", "the value 'NaN' of 'a' is not a number or a boolean")]
    [InlineData("m a=-Infinity", "is not a number")]
    [InlineData("m a=+1", "no NaN, Inf or leading +")]
    [InlineData("m a=1.2.3", "is not a number")]
    [InlineData("m a=1e", "is not a number")]
    [InlineData("m a=-", "is not a number")]
    [InlineData("m a=1e999", "too large")]
    [InlineData("m a=9223372036854775808i", "is not an integer")]
    [InlineData("m a=1.5i", "is not an integer")]
    [InlineData("m a=-1u", "is not an integer from 0")]
    [InlineData("m a=tRUE", "is not a number or a boolean")]
    [InlineData("m a=\"open", "has no closing quote")]
    [InlineData("m a=\"x\"y", "after its closing quote")]
    [InlineData("m a=1 1.5", "the timestamp '1.5' is not a 64-bit integer")]
    [InlineData("m a=1 1 2", "the timestamp '1 2'")]
    [InlineData("m a=1 9223372036854775807", "outside the years")]
    [InlineData("m a=oops,b=\"x\nplanted value=1 1\n\" 1", "the value 'oops'")]
    public void A_bad_line_is_named_and_adds_nothing(string line, string cause)
    {
        (string samples, string problems) = Read($"first value=1 1\n\n{line}\nlast value=2 2");
        Assert.Equal("first=1@1|last=2@2", samples);
        Assert.StartsWith(
            line.Contains('\n') ? "line 3 (which its quotes carry on to line 5): " : "line 3: ",
            problems
        );
        Assert.Contains(cause, problems);
    }

    [Fact]
    public void Lines_are_numbered_as_an_editor_shows_them() =>
        Assert.Equal(
            "line 3: it has no field; line 5: it has no field",
            Read("m a=\"two\nlines\"\nbad\n# note\nbad").Problems
        );

    [Fact]
    public void A_quote_that_is_left_open_costs_only_its_line()
    {
        (string samples, string problems) = Read("x s=\"abc 1\ngood value=1 1\ndisk path=\"C:\\\" 1\ny s=\"a b\" 1");
        Assert.Equal("good=1@1|y.s='a b'@1", samples);
        Assert.Matches("^line 1: [^;]*no closing quote[^;]*; line 3: [^;]*no closing quote[^;]*$", problems);
    }

    [Fact]
    public void Long_tags_on_many_fields_are_refused_before_their_names_are_built()
    {
        string Line(int fields) =>
            $"m,k={new string('v', 40_000)} {string.Join(',', Enumerable.Repeat("a=1", fields))} 1\n";
        Assert.Contains("its fields times the length", Read(Line(10_000)).Problems);
        Assert.Equal(
            Refusal.TooLarge,
            Assert.Throws<RefusedException>(() => Read(string.Concat(Enumerable.Repeat(Line(200), 40)))).Cause
        );
    }

    [Fact]
    public void Names_and_lines_have_limits()
    {
        string longest = new('n', SensorNames.MaxBytes);
        Assert.Equal(($"{longest}=1@1", ""), Read($"{longest} value=1 1"));
        Assert.Equal(("", "line 1: a sensor's name is longer than 65535 bytes"), Read($"{longest} value=1,a=2 1"));
        Assert.Equal(
            ("m=2@2", "line 1: it is longer than 1048576 bytes"),
            Read($"m a=1{new string(' ', WriteLimits.LineBytes)}1\nm value=2 2")
        );
        Assert.Equal("m=2@2", Read($"m a=\"{new string('x', WriteLimits.LineBytes)}\" 1\nm value=2 2").Samples);
    }

    [Fact]
    public void Bytes_that_are_not_UTF8_are_spelt_out_in_a_name() =>
        Assert.Equal(("K\\xE4lte=1@1", ""), Read(Encoding.Latin1.GetBytes("Kälte value=1 1")));

    [Fact]
    public void No_two_series_share_a_name()
    {
        var random = new Random(5);
        string[] pieces = ["a", "a", ".", "{", "}", "=", ",", " ", "\\a", "value"];
        string Part() => string.Concat(random.GetItems(pieces, random.Next(1, 4)));
        static string Escape(string part, string special) =>
            string.Concat(part.Select(letter => special.Contains(letter) ? $"\\{letter}" : $"{letter}"));

        Dictionary<string, string> lineByName = [];
        for (int round = 0; round < 100_000; round++)
        {
            IEnumerable<string> tags = Enumerable
                .Range(0, random.Next(3))
                .Select(_ => $",{Escape(Part(), ", =")}={Escape(Part(), ", =")}");
            string line =
                $"{Escape(Part(), ", ")}{string.Concat(tags.Order(StringComparer.Ordinal))} "
                + $"{Escape(random.Next(2) == 0 ? "value" : Part(), ", =")}=1 1";
            (string name, string problems) = Read(line);
            Assert.Equal("", problems);
            Assert.Equal(line, lineByName.GetValueOrDefault(name, line));
            lineByName[name] = line;
        }
    }

    [Fact]
    public void Text_that_comes_in_pieces_reads_the_same()
    {
        byte[] text = "m a=\"x\ny\",b=12 34\r\nbad a=x,b=\"\nm value=0 0\n\"\n# c\nm value=1.25 5"u8.ToArray();
        for (int cut = 0; cut < text.Length; cut++)
        {
            var samples = new SampleBatch();
            var parser = new LineParser(1, 99, samples, SensorNames.IdOf);
            int start = 0;
            while (parser.Read(text.AsSpan(start..cut), isAll: false, out int length) != LineKind.Unfinished)
            {
                start += length;
            }

            for (int length; start < text.Length; start += length)
            {
                _ = parser.Read(text.AsSpan(start), isAll: true, out length);
            }

            Assert.Equal([34, 34, 5], samples.Times.ToArray());
        }
    }

    [Fact]
    public void The_short_cut_reads_a_line_as_the_parser_does_or_not_at_all()
    {
        var random = new Random(9);
        string[] seeds =
        [
            "m,k=v,l=w.x a=1.5,value=-2i,b=3e2 10",
            "a.b,host=with-a-rather-long-name/1 c=9007199254740993i 1767225600",
            "m value=0 9223372036854775",
        ];
        string[] pieces =
        [
            " ",
            ",",
            "=",
            "\\",
            "\"",
            "\r",
            "\n",
            ".",
            "-",
            "+",
            "e",
            "i",
            "u",
            "9",
            "a",
            "z",
            "#",
            "{",
            "}",
            "ä",
            "value",
            "e999",
            "",
        ];
        int taken = 0;
        for (int round = 0; round < 100_000; round++)
        {
            byte[] text = Encoding.UTF8.GetBytes(
                Mutate(seeds[round % seeds.Length], pieces, random) + "\nm value=1 1767225600\n"[..random.Next(10, 23)]
            );
            SampleBatch quick = new();
            SampleBatch slow = new();
            using var seen = new PooledBytes();
            if (new FastLineParser(1000, quick, seen).Read(text) is > 0 and var length)
            {
                taken++;
                Assert.Equal(
                    (LineKind.Timestamped, length),
                    (
                        new LineParser(1000, 0, slow, SensorNames.IdOf).Read(text, isAll: true, out int expected),
                        expected
                    )
                );
                Assert.Equal(Rows(slow), Rows(quick));
            }
            else
            {
                Assert.Equal(0, quick.Count);
            }
        }

        Assert.InRange(taken, 10_000, 90_000);
        static object[] Rows(SampleBatch batch) =>
            [
                .. Enumerable
                    .Range(0, batch.Count)
                    .Select(row => (batch.Sensors[row], batch.Times[row], batch.ValueAt(row))),
            ];
    }
}
