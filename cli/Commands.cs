using System.CommandLine;

namespace SciTS.Cli;

internal static class Commands
{
    public static RootCommand Root { get; } =
        new("Monitoring and process data for physics experiments.")
        {
            DemoCommand.Create(),
            BenchCommands.Create(),
            ServicesCommands.Create(),
            ImportCommand.Create(),
            ServeCommand.Create(),
            QueryCommand.Create(),
            SensorsCommand.Create(),
            SensorsCommand.CreateGaps(),
            CorrectionCommands.CreateDelete(),
            CorrectionCommands.CreateUndelete(),
            CorrectionCommands.CreateList(),
            SqlLoginCommand.Create(),
            DoctorCommand.Create(),
            BackupCommands.CreateBackup(),
            BackupCommands.CreateRestore(),
            OpcUaCommands.Create(),
            DaqCommand.Create(),
            PlanCommands.Create(),
        };

    // A sensor's name may begin with @.
    public static ParseResult Parse(IReadOnlyList<string> words) =>
        Root.Parse(words, new ParserConfiguration { ResponseFileTokenReplacer = null });
}
