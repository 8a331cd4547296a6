/* A histogram of nanoseconds with 32 buckets to each power of two, so a percentile is at most 3.2%
 * too high. */
#pragma once

#include "base/basics.h"

enum {
    LATENCY_FINE_BITS = 5,
    LATENCY_BITS = 40,
    LATENCY_BUCKETS = (LATENCY_BITS - LATENCY_FINE_BITS + 1) << LATENCY_FINE_BITS
};

/* One thread records; any may read. */
struct latency {
    counter max;
    counter buckets[LATENCY_BUCKETS];
};

struct latency_counts {
    uint64_t max;
    uint64_t buckets[LATENCY_BUCKETS];
};

struct latency_summary {
    uint64_t count, p50, p99, max;
};

static inline void latency_record(struct latency *latency, int64_t signed_ns, uint64_t times) {
    uint64_t ns = (uint64_t)MIN(MAX(signed_ns, 0), (INT64_C(1) << LATENCY_BITS) - 1);
    unsigned shift =
        63 - (unsigned)__builtin_clzll(ns | 1u << LATENCY_FINE_BITS) - LATENCY_FINE_BITS;
    counter_set_max(&latency->max, ns);
    counter_add(&latency->buckets[(shift << LATENCY_FINE_BITS) + (ns >> shift)], times);
}

/* Gives the figures of the last whole second, to a reader that asks more often. Starts zeroed. */
struct latency_window {
    int64_t start_ns;
    struct latency_counts before;
    struct latency_summary recent;
};

/* Returns the figures since the start, and moves the window on if it is due. */
struct latency_summary latency_read(const struct latency *latency, struct latency_window *window);

void latency_add_to(const struct latency *latency, struct latency_counts *counts);

/* Of what was recorded between two readings. `before` may be NULL. */
struct latency_summary latency_summarize(const struct latency_counts *now,
                                         const struct latency_counts *before);
