/* This module formats a report as `daq.*` measurements in InfluxDB's line protocol. The names are
 * released, and docs/reference/sensors.md#the-daq-agent lists them. */
#pragma once

#include "receive/telemetry.h"
#include "receive/totals.h"

enum run_event { RUN_CONTINUES, RUN_STARTS, RUN_STOPS };

struct report {
    const struct receiver *receiver;
    const char *host;
    const struct totals *now;
    const struct totals *before;
    enum run_event event;
    int64_t started_utc_ns;
    int exit_code;
    struct telemetry_counts telemetry;
    uint64_t instance;
};

/* Returns text that the caller must free, or NULL if there is no memory. */
char *format_report(const struct report *report);

/* Describes a run, as in "histogram on eth0, ports 5000-5003, xdp (copy)". */
const char *run_description(const struct receiver *receiver, char description[256]);
