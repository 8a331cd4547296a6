using System.Text.Json;
using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Planning;
using SciTS.Benchmark.Results;

namespace SciTS.UnitTests.Benchmark;

public sealed class GlancesTests
{
    [Fact]
    public void Another_machines_glances_does_not_watch_a_server_started_here()
    {
        var plan = new RunPlan(
            new RunRequest("smoke")
            {
                Targets = ["clickhouse=http://db.example:8123", "postgresql"],
                Glances = ["http://db.example:61208"],
            }
        );
        Assert.Equal([false, true], plan.Targets.Select(plan.UsesLocalGlances));
    }

    [Fact]
    public void Metrics_become_rates_and_nothing_is_counted_twice()
    {
        ResourceSample sample = new GlancesReply(
            JsonDocument.Parse(
                """
                {
                  "cpu": { "total": 1, "user": 20, "system": 5, "iowait": 5, "idle": 20 },
                  "mem": "off",
                  "diskio": [
                    { "disk_name": "nvme0n1", "write_bytes": 100, "time_since_update": 2 },
                    { "disk_name": "nvme0n1p1", "write_bytes": 100, "time_since_update": 2 },
                    { "disk_name": "sda", "write_bytes": 20, "time_since_update": 2 },
                    { "disk_name": "sda1", "write_bytes": 20, "time_since_update": 2 },
                    { "disk_name": "dm-0", "write_bytes": 20, "time_since_update": 2 }
                  ],
                  "network": [
                    { "interface_name": "eth0", "rx": 30, "time_since_update": 3 },
                    { "interface_name": "veth12", "rx": 30, "time_since_update": 3 }
                  ],
                  "processlist": [
                    { "pid": 1, "cpu_percent": 10, "memory_info": { "rss": 1000, "shared": 900 } },
                    { "pid": 2, "cpu_percent": 30, "memory_info": [850, 9999, 800] },
                    { "pid": 3, "cpu_percent": 99, "memory_info": null }
                  ]
                }
                """
            )
        ).ToSample(1, (id, _) => id < 3);
        Assert.Equal(
            [50, 10, null, 60, 10, 40, 1050],
            new[]
            {
                sample.CpuPercent,
                sample.IoWaitPercent,
                sample.MemoryUsedBytes,
                sample.DiskWriteBytesPerSecond,
                sample.NetworkReceivedBytesPerSecond,
                sample.DatabaseCpuPercent,
                sample.DatabaseMemoryBytes,
            }
        );
    }
}
