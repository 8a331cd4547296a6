/* Watches a run from the controlling thread: the status line, warnings, and a report each second.
 */
#pragma once

#include "receive/telemetry.h"
#include "receive/warnings.h"

#define MONITOR_TICK (100 * MILLISECOND)

/* A gap is shown as loss once it has been there in this many ticks, so that a swapped packet raises
 * no alarm. */
enum { SETTLING_TICKS = 3 };

struct monitor {
    struct receiver *receiver;
    struct telemetry *telemetry; /* may be NULL */
    const char *host;
    uint64_t instance;
    bool has_terminal;

    struct totals *recent[SETTLING_TICKS]; /* the newest first */
    struct totals *reported;
    int64_t started_utc_ns, next_report_ns, next_loss_line_ns, next_load_line_ns;
    bool was_losing;
    struct loss loss_said;
    struct warnings warnings;
    uint32_t fill[MAX_QUEUES],
        run_fill[MAX_QUEUES]; /* peaks since the last report, and of the run */
};

/* Once the first five fields are set. */
int monitor_start(struct monitor *monitor, daq_error *error);
void monitor_tick(struct monitor *monitor);

/* For a relay that has stopped receiving. Without reports, a long drain would look like a dead
 * agent. */
void monitor_report_draining(struct monitor *monitor);

/* With the stopped run's totals, whose peaks become those of the whole run. */
void monitor_finish(struct monitor *monitor, struct totals *totals, int exit_code);
void monitor_free(struct monitor *monitor);
