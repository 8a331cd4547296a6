using SciTS.Core;

namespace SciTS.UnitTests.Ingest.Import;

/// <summary>Made-up files in the shapes that instruments and programs write.</summary>
public sealed class InstrumentFileTests : ImportTestBase
{
    private const string Flux = """
        #group,false,false,true,true,false,false,true,true,true
        #datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string,string
        #default,_result,,,,,,,,
        ,result,table,_start,_stop,_time,_value,_field,_measurement,cell
        ,,0,2026-03-24T00:00:00Z,2026-03-25T00:00:00Z,2026-03-24T08:00:00Z,4.2,t1,cryo,1
        ,,0,2026-03-24T00:00:00Z,2026-03-25T00:00:00Z,2026-03-24T08:00:01Z,4.3,t1,cryo,1
        ,,1,2026-03-24T00:00:00Z,2026-03-25T00:00:00Z,2026-03-24T08:00:00Z,77.1,t1,cryo,2
        ,,1,2026-03-24T00:00:00Z,2026-03-25T00:00:00Z,2026-03-24T08:00:01Z,77.2,t1,cryo,2

        """;

    private const string InfluxTable = """
        name,time,cell,t1
        cryo,1774339200000000000,1,4.2
        cryo,1774339200000000000,2,77.1
        cryo,1774339201000000000,1,4.3
        cryo,1774339201000000000,2,77.2

        """;

    private const string InfluxGroups = """
        name,tags,time,t1
        cryo,cell=1,1774339200000000000,4.2
        cryo,cell=1,1774339201000000000,4.3
        name,tags,time,t1
        cryo,cell=2,1774339200000000000,77.1
        cryo,cell=2,1774339201000000000,77.2

        """;

    [Fact]
    public async Task A_year_that_comes_first_shows_in_the_steps_of_the_dates()
    {
        const string Text = """
            "Plot Title: Hall 2"
            "#","Date Time, GMT+01:00","Temp, °C (S/N 1)"
            1,26/03/14 08:00:00,21.5
            2,26/03/15 08:00:00,21.75

            """;
        Assert.Equal(
            ["2026-03-14T07:00:00Z Temp, °C (S/N 1) 21.5", "2026-03-15T07:00:00Z Temp, °C (S/N 1) 21.75"],
            await ImportAsync(Text)
        );
        Assert.Contains("year-month-day, as only then do they step by days", Said);
    }

    [Theory]
    [InlineData("Ts", "4.21")]
    [InlineData("Tz", "-10")]
    [InlineData("Tz", "2")]
    [InlineData("ms", "1.5")]
    [InlineData("Status", "0.5")]
    [InlineData("Unit", "3")]
    [InlineData("Signal", "1.25")]
    [InlineData("Comment", "7")]
    [InlineData("Hour", "31")]
    public async Task A_heading_alone_never_makes_a_column_of_values_something_else(string heading, string value) =>
        Assert.Equal(
            ["08:00:00Z a -9", $"08:00:00Z {heading} {value}", "08:01:00Z a -8", $"08:01:00Z {heading} {value}"],
            await ImportAsync($"time,a,{heading}\n2026-03-24 08:00:00,-9,{value}\n2026-03-24 08:01:00,-8,{value}\n")
        );

    [Theory]
    [InlineData(InfluxTable)]
    [InlineData(InfluxGroups)]
    [InlineData(Flux)]
    public async Task InfluxDB_exports_get_the_names_of_line_protocol(string text) =>
        Assert.Equal(
            [
                "08:00:00Z cryo.t1{cell=1} 4.2",
                "08:00:00Z cryo.t1{cell=2} 77.1",
                "08:00:01Z cryo.t1{cell=1} 4.3",
                "08:00:01Z cryo.t1{cell=2} 77.2",
            ],
            (await ImportAsync(text)).Order(StringComparer.Ordinal)
        );

    [Theory]
    [InlineData("Date;Time;CO\n24/03/2026;09.00.00;2,6\n24/03/2026;23.30.00;2,2\n")]
    [InlineData("Date;Time;CO\n24/03/2026;09-00-00;2,6\n24/03/2026;23-30-00;2,2\n")]
    [InlineData("Date,Time,CO\n20260324,090000,2.6\n20260324,233000,2.2\n")]
    [InlineData("Year,Month,Day,Hour,Minute,CO\n2026,3,24,9,0,2.6\n2026,3,24,23,30,2.2\n")]
    [InlineData("Year,DOY,HHMM,CO\n2026,83,900,2.6\n2026,83,2330,2.2\n")]
    [InlineData("#YY MM DD hh mm CO\n2026 03 24 09 00 2.6\n2026 03 24 23 30 2.2\n")]
    [InlineData("\"date\",\"CO\"\n\"1\",\"2026-03-24 09:00:00\",2.6\n\"2\",\"2026-03-24 23:30:00\",2.2\n")]
    [InlineData("\"date\" \"CO\"\n\"1\" \"2026-03-24 09:00:00\" 2.6\n\"2\" \"2026-03-24 23:30:00\" 2.2\n")]
    public async Task The_time_of_day_is_never_lost(string text) =>
        Assert.Equal(["09:00:00Z CO 2.6", "23:30:00Z CO 2.2"], await ImportAsync(text));

    [Fact]
    public async Task SCPI_overloads_are_infinities_and_NaN()
    {
        string[] cells = ["+1.025E+02", "+9.90000000E+37", "-9.90000000E+37", "+9.91000000E+37"];
        await ImportAsync($"time,dmm\n{string.Concat(cells.Select((cell, at) => $"2026-03-24 08:00:0{at},{cell}\n"))}");
        Assert.Equal(
            [102.5, double.PositiveInfinity, double.NegativeInfinity, double.NaN],
            Store.Samples.Select(sample => sample.Value.Number)
        );
        Assert.Contains("3 values of ±9.9E+37 or 9.91E+37, the first in line 3", Said);
    }

    [Fact]
    public async Task A_preamble_that_pairs_a_count_with_a_date_anchors_the_times()
    {
        const string Text = """
            [Header]
            TITLE,sample A
            FILEOPENTIME,3983328000.00,03/24/2026,8:00 am
            [Data]
            Comment,Time Stamp (sec),Temperature (K)
            ,3983328000.5,299.75
            ,3983328010.5,298.5

            """;
        Assert.Equal(["08:00:00.5Z Temperature 299.75", "08:00:10.5Z Temperature 298.5"], await ImportAsync(Text));
    }

    [Fact]
    public async Task A_preamble_may_be_long_and_hold_tables_of_its_own()
    {
        string settings = string.Concat(Enumerable.Range(0, 3000).Select(number => $"Gain {number},{number}.5,V\n"));
        Assert.Equal(
            ["08:00:00Z a 1", "08:00:01Z a 2"],
            await ImportAsync(
                $"Saved,2026-03-25 10:00\n{settings}time,a\n2026-03-24 08:00:00,1\n2026-03-24 08:00:01,2\n"
            )
        );
    }

    [Fact]
    public async Task Scaled_units_in_cells_become_one_and_undefined_is_missing()
    {
        const string Text = "Time,p,flow\n2026-03-24 08:00:00,950 mbar,undefined\n2026-03-24 08:01:00,1.15 bar,2.5\n";
        Assert.Equal(["08:00:00Z p 950", "08:01:00Z p 1150", "08:01:00Z flow 2.5"], await ImportAsync(Text));
        Assert.Equal(["p=mbar", "flow="], Store.Units);
    }

    [Theory]
    [InlineData("Time (s),V\n0,1.5\n0.5,1.75\n")]
    [InlineData("Time [ms],V\n0,1.5\n500,1.75\n")]
    [InlineData("t,V\ns,V\n0.0,1.5\n0.5,1.75\n")]
    [InlineData("Elapsed,V\n00:00:00.0,1.5\n00:00:00.5,1.75\n")]
    [InlineData("millis,V\n0,1.5\n500,1.75\n")]
    [InlineData("Time,V\n0 sec,1.5\n0.5 sec,1.75\n")]
    [InlineData("Time,V\n0 days 00:00:00,1.5\n0 days 00:00:00.500000,1.75\n")]
    [InlineData("Elapsed (mm:ss),V\n00:00,1.5\n00:00.5,1.75\n")]
    public async Task Elapsed_times_count_from_the_start_that_is_given(string text)
    {
        await RefusesAsync(text, null, "--start");
        Assert.Equal(
            ["08:00:00Z V 1.5", "08:00:00.5Z V 1.75"],
            await ImportAsync(text, Flags("--start 2026-03-24T09:00 --timezone Europe/Berlin"))
        );
    }

    [Fact]
    public async Task Times_of_day_go_on_past_midnight() =>
        Assert.Equal(
            ["23:59:00Z V 1", "2026-03-25T00:01:00Z V 2"],
            await FollowAdviceAsync("log.csv", "Time,V\n23:59:00,1\n00:01:00,2\n", "--start 2026-03-24")
        );

    [Fact]
    public async Task A_file_without_a_header_is_named_after_itself() =>
        Assert.Equal(
            ["08:00:00Z CH6 T 26-03-24 0.0125", "08:01:00Z CH6 T 26-03-24 0.0124"],
            await FollowAdviceAsync(
                "CH6 T 26-03-24.log",
                "24-03-26,08:00:00,1.250000E-02\n24-03-26,08:01:00,1.240000E-02\n",
                "--date-order dmy"
            )
        );

    [Fact]
    public async Task The_user_can_name_the_columns()
    {
        const string Text = "1774339200,4.21,0,0,250000000\n1774339201,4.22,2,3,500000000\n";
        await RefusesAsync(Text, null, "no header", "--columns");
        await RefusesAsync(Text, Flags("--columns time,value"), "lists 2 columns", "has 5");
        Assert.Equal(
            ["08:00:00.25Z log 4.21", "08:00:01.5Z log 4.22"],
            await ImportAsync(Text, Flags("--columns time,value,-,-,nanos"))
        );
    }

    [Theory]
    [InlineData(
        "time,cell,T\n2026-03-24 08:00,1,4.5\n2026-03-24 08:00,2,77.5\n2026-03-24 08:01,1,4.25\n2026-03-24 "
            + "08:01,2,77.25\n",
        "--tag-column 'cell'",
        "08:00:00Z T{cell=1} 4.5|08:00:00Z T{cell=2} 77.5|08:01:00Z T{cell=1} 4.25|08:01:00Z T{cell=2} 77.25"
    )]
    [InlineData(
        "time,T\n2026-03-24 08:00,4.5\n2026-03-24 08:01,-9999\n2026-03-24 08:02,4.25\n",
        "--missing -9999",
        "08:00:00Z T 4.5|08:02:00Z T 4.25"
    )]
    [InlineData("time,T\n2026-03-24 08:00,4.5\n2026-03-24 08:01,OPEN\n", "--missing 'OPEN'", "08:00:00Z T 4.5")]
    [InlineData(
        "Start time: 2026-03-24 08:00:00\nTime (min),T\n0,4.5\n1.5,4.25\n",
        "--start 2026-03-24T08:00:00",
        "08:00:00Z T 4.5|08:01:30Z T 4.25"
    )]
    [InlineData("Time zone: UTC+01:00\ntime,T\n2026-03-24 09:00,4.5\n", "--timezone +01:00", "08:00:00Z T 4.5")]
    [InlineData("time,T,T\n2026-03-24 08:00,4.5,77.5\n", "--columns ',,3_T,...'", "08:00:00Z T 4.5|08:00:00Z 3_T 77.5")]
    [InlineData(
        "2026-03-24 08:00,4.5,77.5\n",
        "--columns ',column2,column3,...'",
        "08:00:00Z column2 4.5|08:00:00Z column3 77.5"
    )]
    [InlineData(
        "date,time,T\n2026-03-24,830,4.5\n2026-03-24,900,4.25\n",
        "--columns ',hhmm,...'",
        "08:30:00Z T 4.5|09:00:00Z T 4.25"
    )]
    [InlineData(
        "time,a,b\n2026-03-24 08:00,1,2\n2026-03-24 08:01,3\n",
        "--allow-short-rows",
        "08:00:00Z a 1|08:00:00Z b 2|08:01:00Z a 3"
    )]
    [InlineData(
        "# start_time = Mar 24 2026 08:00:00\ntime,T\n827654400,4.5\n827654460,4.25\n",
        "--start 2026-03-24T08:00:00",
        "08:00:00Z T 4.5|08:01:00Z T 4.25"
    )]
    [InlineData("Site,Time Zone\nroof,-7\ntime,T\n2026-03-24 08:00,4.5\n", "--timezone UTC", "08:00:00Z T 4.5")]
    [InlineData(
        "[Channel 1]\nReference level =0.000 K\n[Data]\n2\n2026/03/24 08:00:00 4.5 1\n2026/03/24 08:01:00 4.25 2\n",
        "--columns ',,column3,column4,...'",
        "08:00:00Z column3 4.5|08:00:00Z column4 1|08:01:00Z column3 4.25|08:01:00Z column4 2"
    )]
    [InlineData(
        "entity_id,state,last_changed\nt,21.5,2026-03-24T08:00Z\nt,22,2026-03-24T08:01Z\nrh,45,2026-03-24T08:02Z\nrh,46,2026-03-24T08:03Z\n",
        "--tag-column 'entity_id'",
        "08:00:00Z state{entity_id=t} 21.5|08:01:00Z state{entity_id=t} 22|08:02:00Z state{entity_id=rh} "
            + "45|08:03:00Z state{entity_id=rh} 46"
    )]
    [InlineData("GPS time,h\n1458374418.5,1.25\n", "--epoch gps", "08:00:00.5Z h 1.25")]
    [InlineData("time,T\n740065.25,4.5\n", "--epoch matlab", "06:00:00Z T 4.5")]
    [InlineData(
        "# Times are local (UTC+01:00)\ntime,T\n2026-03-24 09:00,4.5\n",
        "--timezone +01:00",
        "08:00:00Z T 4.5"
    )]
    [InlineData(
        "Date,Time (s),T\n2026-03-24,0,4.5\n2026-03-24,10,4.25\n",
        "--columns ',second,...'",
        "00:00:00Z T 4.5|00:00:10Z T 4.25"
    )]
    public async Task The_flags_in_a_message_lead_to_the_right_result(string text, string advice, string rows) =>
        Assert.Equal(rows.Split('|'), await FollowAdviceAsync("log.csv", text, advice));

    [Theory]
    [InlineData("MESS_DATUM;T\n2026032408;4.5\n", "", "08:00:00Z T 4.5")]
    [InlineData("Time (MJD),T\n61123.25,4.5\n", "", "06:00:00Z T 4.5")]
    [InlineData("T,Date,Time,Fractional Seconds\n4.5,03/24/2026,08:00:10,.25\n", "", "08:00:10.25Z T 4.5")]
    [InlineData("T,Date,Time,part\n4.5,03/24/2026,08:00:10,.25\n", "--columns ,,,second", "08:00:10.25Z T 4.5")]
    [InlineData("Elapsed (mm:ss),T\n01:30,4.5\n", "--start 2026-03-24T08:00", "08:01:30Z T 4.5")]
    [InlineData("time,T\n2026-03-24 08:00,+ 4.5\n2026-03-24 08:01,-  0.25\n", "", "08:00:00Z T 4.5|08:01:00Z T -0.25")]
    [InlineData(
        ",T1,T2\n,mean,max\ntime,,\n2026-03-24 08:00,4.5,77.5\n",
        "",
        "08:00:00Z T1.mean 4.5|08:00:00Z T2.max 77.5"
    )]
    [InlineData(
        "time,T,serial\n2026-03-24 08:00,4.5,17\n2026-03-24 08:01,4.25\n2026-03-24 08:02,4\n",
        "",
        "08:00:00Z T 4.5|08:00:00Z serial 17|08:01:00Z T 4.25|08:02:00Z T 4"
    )]
    [InlineData(
        "time,p\n2026-03-24 08:00,0.0012\n2026-03-24 08:01,0.0002\n2026-03-24 08:02,9.8765",
        "",
        "08:00:00Z p 0.0012|08:01:00Z p 0.0002"
    )]
    public async Task Each_shape_gives_its_samples(string text, string flags, string rows) =>
        Assert.Equal(rows.Split('|'), await ImportAsync(text, Flags(flags)));

    [Theory]
    [InlineData("time,T1,T2\n2026-03-24 08:00,4.5,77\n# time,T2,T1\n2026-03-24 08:01,77,4.5\n", "second header")]
    [InlineData(
        "name: cryo\ntime t1\n---- --\n1774339200 4.5\n\nname: press\ntime t1\n---- --\n1774339200 77\n",
        "-format csv"
    )]
    public Task Another_table_below_is_never_merged_with_the_first(string text, string cause) =>
        RefusesAsync(text, Flags("--skip-bad-rows"), cause);

    [Fact]
    public Task Celsius_is_never_relabelled_as_kelvin() =>
        RefusesAsync("time,T [°C]\n2026-03-24 08:00,22\n", Flags("--unit T=K"), "no power of ten");

    [Fact]
    public async Task The_number_of_a_station_is_no_time()
    {
        const string Text = "53131 20260324 0800 4.5\n53131 20260324 0805 4.25\n";
        await RefusesAsync(Text, null, "--columns ',date,time,...'");
        Assert.Equal(
            ["08:00:00Z log 4.5", "08:05:00Z log 4.25"],
            await ImportAsync(Text, Flags("--columns -,date,time,..."))
        );
    }

    [Fact]
    public async Task A_later_file_in_another_unit_is_converted_or_kept_apart()
    {
        const string InBar = "time,p [bar]\n2026-03-24 08:01,1.05\n";
        await ImportAsync("time,p [mbar]\n2026-03-24 08:00,950\n");
        await RefusesAsync(InBar, null, "'p' in 'bar'", "the store has it in 'mbar'");
        await FollowAdviceAsync("converted.csv", InBar, "--unit 'p=mbar'");
        Assert.Equal(
            ["08:00:00Z p 950", "08:01:00Z p 1050", "08:02:00Z bar/p 1.05"],
            await FollowAdviceAsync("apart.csv", InBar.Replace("08:01", "08:02"), "--prefix 'bar/'")
        );
        Assert.Equal(["p=mbar", "bar/p=bar"], Store.Units);
    }

    [Fact]
    public async Task Two_files_of_one_import_must_agree_on_a_unit()
    {
        string[] files =
        [
            Folder.Write("a.csv", "time,T [K]\n2026-03-24 08:00,4\n"),
            Folder.Write("b.csv", "time,T [°C]\n2026-03-24 08:01,-269\n"),
        ];
        Assert.Contains(
            "a.csv has it in 'K'",
            (await Assert.ThrowsAsync<InputException>(() => ImportFilesAsync(files))).Problem
        );
        Assert.Empty(Store.Samples);
    }
}
