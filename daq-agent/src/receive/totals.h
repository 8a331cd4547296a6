/* All of a run's counters at one moment. */
#pragma once

#include "receive/receiver.h"

struct queue_totals {
    unsigned id;
    uint64_t packets, bytes, dropped, bad, busy_ns;
    uint64_t waiting;   /* in the ring; an estimate with sockets */
    int64_t stuck_ns;   /* how long the function has had its current batch */
    uint32_t peak_fill; /* since the totals before these */
    struct latency_counts dispatch, processing;
};

struct totals {
    int64_t elapsed_ns, utc_ns;
    uint64_t packets, bytes, processed;
    uint64_t bad_checksum, malformed, unchecked, unsequenced, untracked, hardware_timed;
    uint64_t passed, fragments, unserved;
    uint64_t spread_streams; /* those that arrive on several queues */
    uint64_t overcounted;    /* by how much a report overstates the loss */
    struct tracker_counts sequence;
    struct loss loss;
    struct scits_daq_report function;
    struct latency_counts dispatch, processing;
    unsigned queue_count;
    size_t stream_count;
    struct stream_totals *streams; /* in order of their ids */
    struct queue_totals queues[];
};

/* One allocation, for free(). NULL if there is no memory. */
struct totals *totals_read(struct receiver *receiver);
/* What they were when the run began. */
struct totals *totals_at_start(struct receiver *receiver);
struct totals *totals_copy(const struct totals *totals);

const struct stream_totals *totals_find_stream(const struct totals *totals, struct stream_id id);

/* False without --sequence, and if it plainly does not fit the packets. */
bool totals_show_gaps(const struct totals *totals, const struct sequence_spec *spec);

/* Arrival rate over service rate between two moments. Packets are lost for good once it passes 1.
 */
double queue_load(const struct queue_totals *now,
                  const struct queue_totals *before,
                  int64_t elapsed_ns);
