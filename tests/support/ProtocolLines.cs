using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.LineProtocol;

namespace SciTS.TestSupport;

/// <summary>Reads line protocol into one line of text that a test can compare.</summary>
internal static class ProtocolLines
{
    public static string Mutate(string line, string[] pieces, Random random)
    {
        for (int changes = random.Next(1, 3); changes > 0; changes--)
        {
            int place = random.Next(line.Length);
            line = line[..place] + pieces[random.Next(pieces.Length)] + line[(place + random.Next(2))..];
        }

        return line;
    }

    public static (string Samples, string Problems) Read(string lines) => Read(Encoding.UTF8.GetBytes(lines));

    public static (string Samples, string Problems) Read(byte[] lines)
    {
        var delivery = new Delivery();
        var batch = new LineBatch(delivery, new KnownSensors(), maxSensors: 1000);
        batch.Read(lines, unit: 1, now: 99);
        string Show(int row)
        {
            SampleValue value = delivery.Samples.ValueAt(row);
            string name = delivery
                .Catalog.First(sensor => SensorNames.IdOf(sensor.Name) == delivery.Samples.Sensors[row])
                .Name;
            string text = value.Kind switch
            {
                ValueKind.Integer => $"{value.Integer}i",
                ValueKind.Boolean => value.Number == 1 ? "yes" : "no",
                ValueKind.Text => $"'{value.Text}'",
                _ => $"{value.Number}",
            };
            return $"{name}={text}@{delivery.Samples.Times[row]}";
        }

        return (string.Join('|', Enumerable.Range(0, delivery.Samples.Count).Select(Show)), batch.Problems);
    }
}
