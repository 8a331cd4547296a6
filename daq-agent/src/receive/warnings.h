/* Log lines about what the loss counters cannot show. */
#pragma once

#include "receive/totals.h"

#define STUCK_AFTER SECOND

/* What has been said. Starts zeroed. */
struct warnings {
    unsigned once;
    uint64_t restarts;
    int64_t next_restart_line_ns, next_silence_line_ns, silence_said_ns;
    bool has_checked_ports, is_link_down, is_stuck;
};

void warnings_log(struct warnings *said,
                  const struct receiver *receiver,
                  const struct totals *totals,
                  bool is_last);
