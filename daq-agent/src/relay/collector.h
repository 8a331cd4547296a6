/* This module holds one collector's packet queue and its rate limit. Each function takes the
 * collector's lock, and never holds it across a system call. */
#pragma once

#include <pthread.h>

#include "account/latency.h"
#include "net/xsk_tx.h"
#include "relay/routes.h"

struct queue_ring;

struct collector {
    atomic_bool is_routed; /* false once its route is removed; its queue still drains */
    int node;

    pthread_mutex_t lock;
    uint32_t next_hop;
    uint8_t mac[6];
    bool has_mac;
    struct token_bucket bucket;

    /* The queue is a list of rings. Growing it adds a ring, and the older ones drain first. */
    struct queue_ring *oldest;
    struct queue_ring *newest;
    uint64_t queue_bytes; /* the limit */
    uint64_t depth;       /* bytes in the queue */
    uint64_t waiting;     /* packets in the queue */

    /* Collectors share the link by deficit round robin. This is what is left of the current turn,
     * and is negative if the last turn sent too much. */
    int64_t credit;
    bool is_in_turn;

    uint64_t forwarded;
    uint64_t forwarded_bytes;
    uint64_t unsent;
    uint64_t high_water;
    counter overflowed;
    uint64_t peak_depth;          /* in the current second */
    uint64_t previous_peak_depth; /* in the second before it */
    struct latency wait;
    struct latency_window window; /* used only by the reporting thread */
};

#define COLLECTOR_COLUMNS \
    "forwarded", "forwarded_bytes", "dropped", "depth_bytes", "peak_bytes", "high_water_bytes", \
        "limit_bytes", "fill_percent", "rate_bps", "reachable", "wait_p50_ns", "wait_p99_ns", \
        "wait_max_ns", "recent_wait_p99_ns"

/* The next three functions must all be called from the same thread. */

/* Allocates room for the route's queue, and changes nothing else. */
int collector_reserve(struct collector *collector,
                      const struct collector_route *route,
                      daq_error *error);

/* Applies a route for which room has been reserved. Queued packets stay, even above a lower
 * limit. */
void collector_set_route(struct collector *collector, const struct collector_route *route);

/* Frees the rings that the queue has outgrown and emptied. */
void collector_free_old_rings(struct collector *collector);

void collector_set_mac(struct collector *collector, const uint8_t mac[6]);

enum admission {
    QUEUE_FULL,
    QUEUED,
    QUEUED_FIRST, /* the queue was empty, so the sender may be asleep */
};

/* Copies a frame into the queue. `bytes` starts at the frame's EtherType. */
enum admission collector_add(struct collector *collector,
                             const uint8_t *bytes,
                             uint32_t length,
                             int64_t now);

struct turn_result {
    uint32_t frames;
    uint64_t bytes;
    bool keeps_turn; /* it was stopped by a full batch or by the total limit, so it goes on next */
};

/* Moves the frames of the collector's turn into `tx`, whose batch must be empty. It keeps to its
 * own limit and to `total`, and lowers `next_ns` to when it can send more. */
struct turn_result collector_serve(struct collector *collector,
                                   struct xsk_tx *tx,
                                   struct token_bucket *total,
                                   int64_t now,
                                   int64_t *next_ns);

/* Counts a turn that had frames, once they have been sent. The link did not accept `dropped` of
 * them. It does not say which, so their bytes are estimated. */
void collector_count_sent(struct collector *collector, struct turn_result turn, uint64_t dropped);

bool collector_is_empty(struct collector *collector);

/* Frees the queue, counts the packets in it as lost, and returns their number. */
uint64_t collector_close(struct collector *collector);

/* Fills in the values of COLLECTOR_COLUMNS. Returns how many packets were lost after being
 * queued. */
uint64_t collector_report(struct collector *collector, uint64_t values[SCITS_DAQ_MAX_COUNTERS]);
