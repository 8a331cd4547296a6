/* This header holds the state that the relay's threads share, and is private to this folder.
 *
 * The workers put each frame in its collector's queue (relay.c). The sender serves the queues in
 * turn (sender.c). The route watcher follows the routes file and resolves MAC addresses
 * (route_watcher.c). */
#pragma once

#include <semaphore.h>

#include "receive/receiver.h"
#include "relay/collector.h"

/* This is what the route watcher knows about one collector. */
struct route_state {
    struct collector_route route;
    bool is_resolved;
    bool warned_of_overflow;
};

struct relay {
    const struct receiver *receiver;
    struct interface out;
    struct xsk_tx tx;
    struct arena arena;
    pthread_t sender;
    pthread_t route_watcher;
    sem_t has_work;      /* wakes the sender */
    sem_t stop_watching; /* ends the route watcher */
    atomic_bool is_closing;

    /* The workers count the packets that they cannot forward. */
    _Atomic uint64_t unrouted;
    _Atomic uint64_t expired;
    _Atomic uint64_t too_long;

    /* The route watcher passes the limit for all collectors together to the sender. */
    counter total_bits_per_second;
    counter total_burst_bytes;

    /* Only the sender writes these. */
    struct token_bucket total;
    uint64_t turn;      /* the index of the collector to serve next */
    uint64_t abandoned; /* packets that were still unsent when the run ended */

    /* Only the route watcher writes these. */
    counter reloads;
    counter refused_reloads;
    struct route_state route_states[MAX_COLLECTORS];
    bool warned_of_unrouted;
    bool warned_of_expired;
    bool warned_of_too_long;
    char applied_text[ROUTES_BYTES]; /* what it last tried to apply */
    char seen_text[ROUTES_BYTES];    /* what it read at the last tick */

    /* Collectors are only ever added, so any thread may read the first `count` without a lock. */
    counter count;
    struct endpoint destinations[MAX_COLLECTORS];
    struct collector *collectors[MAX_COLLECTORS];
};

/* Returns true if the semaphore was posted before that time of the monotonic clock. */
static inline bool semaphore_wait_until(sem_t *semaphore, int64_t until_ns) {
    struct timespec until = timespec_from_ns(until_ns);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &until) == 0;
}

/* Reads and applies the routes file for the first time, before the threads start. */
int relay_load_routes(struct relay *self, daq_error *error);

/* These are the functions of the two threads. The argument is the relay. */
void *relay_run_sender(void *state);
void *relay_run_route_watcher(void *state);
