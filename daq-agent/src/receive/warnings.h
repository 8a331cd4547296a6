/* This module logs warnings about problems that the loss counters cannot show. */
#pragma once

#include "receive/totals.h"

#define STUCK_AFTER SECOND

/* This remembers what has been logged, so that warnings are not repeated. It starts zeroed. */
struct warnings {
    unsigned logged_once; /* one bit for each warning that is given only once */
    uint64_t restarts;
    int64_t next_restart_line_ns;
    int64_t next_silence_line_ns;
    int64_t logged_silence_ns; /* streams that fell silent up to this time have been logged */
    bool has_checked_ports;
    bool is_link_down;
    bool is_stuck;
};

/* Call this at every tick, and with `is_last` when the run has stopped. */
void warnings_log(struct warnings *state,
                  const struct receiver *receiver,
                  const struct totals *totals,
                  bool is_last);
