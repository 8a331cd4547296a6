/* One collector's queue and its token bucket. Each call takes its lock, for a copy in memory and never for a system call. */
#pragma once

#include <pthread.h>

#include "account/latency.h"
#include "net/outlet.h"
#include "relay/routes.h"

struct collector {
    atomic_bool is_routed; /* one whose route has gone still drains */
    struct arena arena;

    pthread_mutex_t lock;
    struct collector_route route;
    uint8_t *ring;
    uint64_t capacity, head, depth, waiting;
    double tokens;
    int64_t refilled_ns;
    uint64_t turn_bytes;
    uint64_t forwarded, forwarded_bytes, overflowed, unsent, high_water;
    uint64_t peaks[2]; /* of the depth in this second, and the last */
    struct latency wait;

    struct latency_window window; /* the reporting thread's */
};

#define COLLECTOR_COLUMNS \
    "forwarded", "forwarded_bytes", "dropped", "depth_bytes", "peak_bytes", "high_water_bytes", "limit_bytes", "fill_percent", "rate_bps", \
        "reachable", "wait_p50_ns", "wait_p99_ns", "wait_max_ns", "recent_wait_p99_ns"

/* Sets or changes its limits. What is queued stays, even above a new, lower limit. */
int collector_configure(struct collector *collector, const struct collector_route *route, daq_error *error);
void collector_set_mac(struct collector *collector, const uint8_t mac[6]);

enum admission { QUEUE_FULL, QUEUED, QUEUED_FIRST };

/* Takes a frame from its EtherType on. */
enum admission collector_add(struct collector *collector, const uint8_t *bytes, uint32_t length, int64_t now);

/* Moves one turn's frames to an empty outlet, and returns how many. Lowers `next_ns` to when it wants its next turn. */
uint32_t collector_serve(struct collector *collector, struct outlet *outlet, int64_t *next_ns);

/* After a turn with frames. The link did not take `dropped` of them; it does not say which. */
void collector_end_turn(struct collector *collector, uint32_t frames, uint64_t dropped);
bool collector_is_empty(struct collector *collector);
/* Counts all that is queued as lost, and returns how many. */
uint64_t collector_give_up(struct collector *collector);

/* Fills in COLLECTOR_COLUMNS, and returns the packets that were lost after they had been queued. */
uint64_t collector_report(struct collector *collector, uint64_t values[SCITS_DAQ_MAX_COUNTERS]);
