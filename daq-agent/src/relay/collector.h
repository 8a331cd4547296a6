/* One collector's queue and its token bucket. Each call takes its lock, for a copy in memory and
 * never for a system call. */
#pragma once

#include <pthread.h>

#include "account/latency.h"
#include "net/xsk_tx.h"
#include "relay/routes.h"

struct queue_ring;

struct collector {
    atomic_bool is_routed; /* one whose route has gone still drains */
    int node;

    pthread_mutex_t lock;
    uint32_t next_hop;
    uint8_t mac[6];
    bool has_mac;
    struct token_bucket bucket;
    struct queue_ring *oldest, *newest; /* a queue that has grown drains its old ring first */
    uint64_t queue_bytes, depth, waiting;
    int64_t credit; /* what is left of its turn, or what it took too much in the last */
    bool is_in_turn;
    uint64_t forwarded, forwarded_bytes, unsent, high_water;
    counter overflowed;
    uint64_t peaks[2]; /* of the depth in this second, and the last */
    struct latency wait;

    struct latency_window window; /* the reporting thread's */
};

#define COLLECTOR_COLUMNS \
    "forwarded", "forwarded_bytes", "dropped", "depth_bytes", "peak_bytes", "high_water_bytes", \
        "limit_bytes", "fill_percent", "rate_bps", "reachable", "wait_p50_ns", "wait_p99_ns", \
        "wait_max_ns", "recent_wait_p99_ns"

/* One thread calls these three. The first makes room for the route's queue, and changes nothing
 * else. */
int collector_reserve(struct collector *collector,
                      const struct collector_route *route,
                      daq_error *error);
/* What is queued stays, even above a new, lower limit. */
void collector_set_route(struct collector *collector, const struct collector_route *route);
/* Frees the rings that it has outgrown and emptied. */
void collector_free_old_rings(struct collector *collector);

void collector_set_mac(struct collector *collector, const uint8_t mac[6]);

enum admission { QUEUE_FULL, QUEUED, QUEUED_FIRST };

/* Takes a frame from its EtherType on. */
enum admission collector_add(struct collector *collector,
                             const uint8_t *bytes,
                             uint32_t length,
                             int64_t now);

struct turn_result {
    uint32_t frames;
    uint64_t bytes;
    bool keeps_turn; /* the outlet was full, or the total limit reached */
};

/* Moves frames of its turn to an empty outlet, within its own limit and the total. Lowers `next_ns`
 * to when it wants to go on. */
struct turn_result collector_serve(struct collector *collector,
                                   struct xsk_tx *tx,
                                   struct token_bucket *total,
                                   int64_t now,
                                   int64_t *next_ns);

/* After a service with frames. The link did not take `dropped` of them; it does not say which. */
void collector_count_sent(struct collector *collector,
                          struct turn_result service,
                          uint64_t dropped);
bool collector_is_empty(struct collector *collector);
/* Frees its queue, counts all that was in it as lost, and returns how many. */
uint64_t collector_close(struct collector *collector);

/* Fills in COLLECTOR_COLUMNS, and returns the packets that were lost after they had been queued. */
uint64_t collector_report(struct collector *collector, uint64_t values[SCITS_DAQ_MAX_COUNTERS]);
