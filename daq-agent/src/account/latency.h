/* This module keeps a histogram of latencies in nanoseconds. Each power of two is divided into 32
 * buckets, so a percentile is at most 3.2% too high. */
#pragma once

#include "base/basics.h"

enum {
    LATENCY_FINE_BITS = 5,
    LATENCY_BITS = 40,
    LATENCY_BUCKETS = (LATENCY_BITS - LATENCY_FINE_BITS + 1) << LATENCY_FINE_BITS,
};

#define LATENCY_MAX_NS ((INT64_C(1) << LATENCY_BITS) - 1)

/* One thread records into the histogram, and any thread may read it. */
struct latency {
    counter max;
    counter buckets[LATENCY_BUCKETS];
};

/* This is a snapshot of one histogram, or the sum of several. */
struct latency_counts {
    uint64_t max;
    uint64_t buckets[LATENCY_BUCKETS];
};

struct latency_summary {
    uint64_t count;
    uint64_t p50;
    uint64_t p99;
    uint64_t max;
};

/* Records the same latency `times` times. A negative one, from a clock that was set, counts as
 * 0. */
static inline void latency_record(struct latency *latency, int64_t signed_ns, uint64_t times) {
    uint64_t ns = (uint64_t)MIN(MAX(signed_ns, 0), LATENCY_MAX_NS);
    /* A bucket is chosen by the highest set bit and by the LATENCY_FINE_BITS bits below it. */
    unsigned highest_bit = 63 - (unsigned)__builtin_clzll(ns | (1u << LATENCY_FINE_BITS));
    unsigned shift = highest_bit - LATENCY_FINE_BITS;
    counter_set_max(&latency->max, ns);
    counter_add(&latency->buckets[(shift << LATENCY_FINE_BITS) + (ns >> shift)], times);
}

/* A window keeps the figures of the last whole second for a reader that asks more often than that.
 * It starts zeroed. */
struct latency_window {
    int64_t start_ns;
    struct latency_counts before;
    struct latency_summary recent;
};

/* Returns the figures since the start, and advances the window if a second has passed. */
struct latency_summary latency_read(const struct latency *latency, struct latency_window *window);

/* Adds the histogram's current counts to `counts`. */
void latency_add_to(const struct latency *latency, struct latency_counts *counts);

/* Summarizes what was recorded between two snapshots, or since the start if `before` is NULL. */
struct latency_summary latency_summarize(const struct latency_counts *now,
                                         const struct latency_counts *before);
