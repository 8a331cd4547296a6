using System.Text;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;

namespace SciTS.UnitTests.Ingest.Import;

public sealed class TableTests : ImportTestBase
{
    private const string T0 = "2026-03-24T08:00:00Z";
    private const string T1 = "2026-03-24T08:00:01Z";

    private static readonly string[] Four = ["08:00:00Z a 1.5", "08:00:00Z b 2", "08:00:01Z a -3.25", "08:00:01Z b 4"];

    [Theory]
    [InlineData($"time,a,b\n{T0},1.5,2\n{T1},-3.25,4\n")]
    [InlineData($"time,a,b\r{T0},1.5,2\r\n   \n,,\n{T1},-3.25,4\r\x1A")]
    [InlineData($"\uFEFFsep=;\r\nTIME;a;b;\r\n{T0};1,5;2;\r\n{T1};\u22123,25;4;\r\n;;;\r\n")]
    [InlineData($"time\ta\tb\n{T0}\t15E-1\t+2\n{T1}\t-3.25\t4\n")]
    [InlineData($"\"time\", \"a\", \"b\"\n\"{T0}\", \"1,5\", \"2\"\n\"{T1}\", \"-3,25\", \"4\"\n")]
    [InlineData("# time   a [K]   b\n2026-03-24 08:00:00    1.5  2\n  2026-03-24 08:00:01  -3.25\t4\n")]
    [InlineData(
        $"The 5\" pipe, hall 2\nExported,2026-03-25\nSerial,Start\n7,2026-03-01\n\ntime,a,b\n{T0},1.5,2\n# "
            + $"paused\n{T1},-3.25,4\nTotal,-1.75,6\nEnd of file\n"
    )]
    [InlineData($"Log\ntime,a,b\n,K,-\n{T0},1.5,2\nLog\ntime,a,b\n,K,-\n{T1},-3.25,4\n")]
    [InlineData($"```csv\n,a,b\n{T0},1.5,2\n{T1},-3.25,4\n```\n")]
    [InlineData($",a,b,when\n0,1.5,2,{T0}\n1,-3.25,4,{T1}\n")]
    [InlineData("Datum;Uhrzeit;a;b\n24.03.26;08:00:00;1,5;2\n24.03.26;08:00:01;-3,25;4\n")]
    [InlineData($"value|remark|tag|timestamp\n1.5|\"two\nlines\"|a|{T0}\n2||b|{T0}\n-3.25||a|{T1}\n4||b|{T1}\n")]
    [InlineData($"Time,08:00\nwhen,\"a\n[K]\",b\n{T0},1.5,2\n{T1},-3.25,4\n")]
    [InlineData("date,timestamp,a,b\n2026-03-24,1774339200,1.5,2\n2026-03-24,1774339201,-3.25,4\n")]
    [InlineData($"{T0},a,1.5\n{T0},b,2\n{T1},a,-3.25\n{T1},b,4\n")]
    public async Task Every_way_to_save_a_table_gives_the_same_samples(string text) =>
        Assert.Equal(Four, await ImportAsync(text));

    [Theory]
    [InlineData("utf-8", true)]
    [InlineData("utf-16", true)]
    [InlineData("utf-16", false)]
    [InlineData("utf-16BE", false)]
    [InlineData("windows-1252", false)]
    public async Task An_encoding_is_told_by_its_mark_or_asked_for(string name, bool marked)
    {
        Encoding encoding = TextEncodings.Named(name);
        byte[] text = encoding.GetBytes($"Kälte;;\r\nZeit;Kühler [°C];Preis [€]\r\n{T0};-12,5;1.013,25\r\n");
        string flag = marked ? "" : $"--encoding {name}";
        if (!marked)
        {
            Assert.Contains(flag, (await Assert.ThrowsAsync<InputException>(() => ImportAsync(text))).Message);
        }

        Assert.Equal(
            ["08:00:00Z Kühler -12.5", "08:00:00Z Preis 1013.25"],
            await ImportAsync([.. marked ? encoding.Preamble : [], .. text], Flags(flag))
        );
        Assert.Equal(["Kühler=°C", "Preis=€"], Store.Units);
    }

    [Fact]
    public async Task Another_encoding_can_be_named()
    {
        Encoding cyrillic = TextEncodings.Named("windows-1251");
        Assert.Equal(
            ["08:00:00Z Ток 1"],
            await ImportAsync(cyrillic.GetBytes($"time,Ток\n{T0},1\n"), new() { Encoding = cyrillic })
        );
    }

    [Fact]
    public async Task Lines_and_characters_that_straddle_a_read_stay_whole()
    {
        string rows = string.Concat(Enumerable.Range(0, 30_000).Select(row => $"{T0},€ü,{row}\r\n"));
        await RefusesAsync($"time,sensor,value\r\n{rows}{T0},€ü,x\r\n", null, "line 30002");
        Assert.Equal(
            Enumerable.Range(0, 30_000).Select(row => $"08:00:00Z €ü {row}"),
            await ImportAsync($"time,sensor,value\r\n{rows}")
        );
    }

    [Fact]
    public async Task Units_are_told_from_names()
    {
        await ImportAsync(
            $"time,p (mbar),v(m/s^2),T (inlet),plc/Array[3],T [K],T [°C],flow\n,,,,,,,[l/min]\n{T0},1,2,3,4,5,6,7\n"
        );
        Assert.Equal(
            ["p=mbar", "v=m/s^2", "T (inlet)=", "plc/Array[3]=", "T [K]=K", "T [°C]=°C", "flow=l/min"],
            Store.Units
        );
    }

    [Theory]
    [InlineData("1,234", "5,5", "1.234")]
    [InlineData("1,234", "5.5", "1234")]
    [InlineData("1.234", "5,5", "1234")]
    [InlineData("1.234", "0.125", "1.234")]
    [InlineData("1,234", "1,234,567", "1234")]
    [InlineData("1 234,5", "1", "1234.5")]
    [InlineData("-1'234.5", "1", "-1234.5")]
    [InlineData("9007199254740993", "1.5", "9007199254740993")]
    [InlineData("18446744073709551615", "1", "18446744073709551615")]
    [InlineData("-9223372036854775808", "1", "-9223372036854775808")]
    [InlineData("-inf", "1", "-Infinity")]
    [InlineData("NaN", "1", "NaN")]
    [InlineData("TRUE", "false", "true")]
    public async Task A_number_is_read_as_the_whole_file_shows(string first, string later, string expected) =>
        Assert.Equal($"08:00:00Z a {expected}", (await ImportAsync($"time;a\n{T0};{first}\n{T1};{later}\n"))[0]);

    [Theory]
    [InlineData("1,234", DecimalMark.Point, "1234")]
    [InlineData("1,234", DecimalMark.Comma, "1.234")]
    [InlineData("1.234", DecimalMark.Comma, "1234")]
    public async Task An_ambiguous_number_needs_a_flag(string cell, DecimalMark mark, string expected)
    {
        string text = $"time;a\n{T0};7\n{T1};{cell}\n";
        await RefusesAsync(text, null, "log.csv, line 3", $"'{cell}'", "--decimal");
        Assert.Equal($"08:00:01Z a {expected}", (await ImportAsync(text, new() { DecimalMark = mark }))[1]);
    }

    [Fact]
    public async Task Between_commas_a_point_is_a_decimal_point()
    {
        Assert.Equal(["08:00:00Z a 1.234"], await ImportAsync($"time,a\n{T0},1.234\n"));
        Assert.Contains("--decimal comma", Said);
    }

    [Fact]
    public async Task Missing_values_are_counted_and_rows_of_one_time_are_kept()
    {
        Assert.Equal(
            ["08:00:00Z a 1", "08:00:00Z a 1", "08:00:01Z b 2"],
            await ImportAsync($"time,a,b\n{T0},1,\n{T0},1,\n{T1},#DIV/0!,2\n")
        );
        Assert.Contains("3 missing values", Said);
    }

    [Theory]
    [InlineData($"{T0},2O.5,1", "'2O.5' of 'a' is not a number")]
    [InlineData($"{T0},1,\"2,5\"", "decimal")]
    [InlineData($"{T0},1,2,5", "4 cells")]
    [InlineData($"{T0},1,\"2", "quote")]
    [InlineData("2026-02-30T08:00:00Z,1,2", "2026-02-30")]
    [InlineData("yesterday,1,2", "'yesterday'")]
    [InlineData("1774339200,1,2", "'1774339200'")]
    [InlineData(",1,2", "no time")]
    [InlineData("restarted", "'restarted'")]
    public async Task A_bad_row_stops_the_import_or_is_skipped_whole(string row, string cause)
    {
        string text = $"time,a,b\n{T0},1.5,2\n{row}\n{T1},-3.25,4\n";
        await RefusesAsync(text, null, "log.csv, line 3", cause, "--skip-bad-rows");
        Assert.Equal(Four, await ImportAsync(text, new() { SkipBadRows = true }));
        Assert.Contains("1 bad row skipped", Said);
    }

    [Fact]
    public async Task A_typo_in_the_first_row_does_not_make_a_text_sensor()
    {
        string text = $"time,a,mode\n{T0},about 1,idle\n{T1},2,run\n";
        await RefusesAsync(text, null, "line 2", "'about 1'", "--text 'a'");
        Assert.Equal(
            ["08:00:00Z a \"about 1\"", "08:00:00Z mode \"idle\"", "08:00:01Z a \"2\"", "08:00:01Z mode \"run\""],
            await ImportAsync(text, new() { TextSensors = ["a"] })
        );
        Assert.Contains("text, not numbers, in 'a', 'mode'", Said);
    }

    [Fact]
    public Task A_second_header_with_other_columns_cannot_be_skipped() =>
        RefusesAsync(
            $"time,a,b\n{T0},1,2\ntime,b,a\n{T1},2,1\n",
            new() { SkipBadRows = true },
            "line 3",
            "second header"
        );

    [Fact]
    public async Task The_only_sensor_is_named_by_the_flag_or_the_file()
    {
        await ImportAsync($"time,value\n{T0},1\n");
        await ImportAsync($"time,value\n{T0},1\n", new() { Sensor = "t1", Prefix = "cryo." });
        Assert.Equal(
            ["08:00:00Z log 1", "08:00:00Z cryo.t1 1", "08:00:00Z t2 1"],
            await ImportAsync($"time,T\n{T0},1\n", new() { Sensor = "t2" })
        );
        await RefusesAsync($"time,a,b\n{T0},1,2\n", new() { Sensor = "t3" }, "--sensor", "'a' and 'b'");
    }

    [Fact]
    public async Task A_column_that_may_name_sensors_is_asked_about()
    {
        string text = $"time,room,value\n{T0},a,1\n{T0},b,2\n";
        await RefusesAsync(text, null, "--sensor-column 'room'");
        Assert.Equal(["08:00:00Z a 1", "08:00:00Z b 2"], await ImportAsync(text, new() { SensorColumn = "room" }));
    }

    [Fact]
    public async Task A_sensor_column_goes_before_each_of_several_values() =>
        Assert.Equal(
            ["08:00:00Z x.T 1", "08:00:00Z x.p 2"],
            await ImportAsync($"time,sensor,T,id,p\n{T0},x,1,9,2\n", new() { IgnoredColumns = ["id"] })
        );

    [Fact]
    public async Task Status_and_unit_columns_are_read()
    {
        string[] rows = await ImportAsync(
            $"time,name,value,unit,status\n{T0},a,1,K,Good\n{T0},a,2,K,bad\n{T0},b,3,V,0x40930000\n"
        );
        Assert.Equal(["08:00:00Z a 1", "08:00:00Z a 2 80000000", "08:00:00Z b 3 40930000"], rows);
        Assert.Equal(["a=K", "b=V"], Store.Units);
        await RefusesAsync($"time,name,value,unit\n{T1},a,1,K\n{T1},a,2,°C\n", null, "line 3", "'°C'");
    }

    [Fact]
    public async Task Our_own_export_is_read_as_it_stands() =>
        Assert.Equal(
            [
                "08:00:00Z =a \"-1\"",
                "08:00:00Z b  \" n/a\"",
                "08:00:00Z c \"12\"",
                "08:00:00Z c 12 80000000",
                "08:00:00Z c \"\"",
            ],
            await ImportAsync(
                $"time,sensor,value,status\n{T0},'=a,'-1,0\n{T0},b , "
                    + $"n/a,0\n{T0},c,\"12\",0\n{T0},c,12,2147483648\n{T0},c,\"\",0\n"
            )
        );

    [Theory]
    [InlineData("", "is empty")]
    [InlineData("PK\x03\x04....", "workbook")]
    [InlineData("a,b\n1,2\n", "holds dates")]
    [InlineData("2026-03-24 08:00,1,2\n", "no header")]
    [InlineData("date,time,a\n2026-03-24,8h00,1\n", "8h00")]
    [InlineData("timestamp,id,value\n1774339200,1,5\n", "--sensor-column 'id'")]
    [InlineData("{\"time\": 1}\n", "no table")]
    [InlineData($"time,a,a\n{T0},1,2\n", "two columns are called 'a'")]
    [InlineData($"time,sensor\n{T0},a\n", "holds values")]
    [InlineData("time,a\n0.0,1\n0.1,2\n", "--precision")]
    public Task What_is_no_table_of_samples_is_refused(string text, string cause) =>
        RefusesAsync(text, null, "log.csv", cause);

    [Fact]
    public async Task Limits_are_refused_by_name()
    {
        await RefusesAsync($"time,a\n{T0},1\n{new string('x', 5 << 20)}\n", null, "line 3", "longer than");
        await RefusesAsync($"time,sensor,value\n{T0},{new string('x', 70_000)},1\n", null, "65,535 bytes");
        Assert.Contains(
            "no file",
            (await Assert.ThrowsAsync<InputException>(() => ImportFilesAsync([Folder["none"]]))).Problem
        );
    }
}
