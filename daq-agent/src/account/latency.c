#include "account/latency.h"

static uint64_t bucket_max_ns(unsigned bucket) {
    unsigned shift = MAX(bucket >> LATENCY_FINE_BITS, 1) - 1;
    uint64_t leading_bits = bucket - (shift << LATENCY_FINE_BITS);
    return ((leading_bits + 1) << shift) - 1;
}

void latency_add_to(const struct latency *latency, struct latency_counts *counts) {
    for (unsigned i = 0; i < LATENCY_BUCKETS; i++) {
        counts->buckets[i] += counter_get(&latency->buckets[i]);
    }
    uint64_t max = counter_get(&latency->max);
    counts->max = MAX(counts->max, max);
}

struct latency_summary latency_summarize(const struct latency_counts *now,
                                         const struct latency_counts *before) {
    static const struct latency_counts empty;
    if (!before) {
        before = &empty;
    }
    struct latency_summary summary = {0};
    for (unsigned i = 0; i < LATENCY_BUCKETS; i++) {
        summary.count += now->buckets[i] - before->buckets[i];
    }

    uint64_t below = 0;
    for (unsigned i = 0; i < LATENCY_BUCKETS && below < summary.count; i++) {
        uint64_t ns = MIN(bucket_max_ns(i), now->max);
        if (below * 2 < summary.count) {
            summary.p50 = ns;
        }
        if (below * 100 < summary.count * 99) {
            summary.p99 = ns;
        }
        summary.max = ns;
        below += now->buckets[i] - before->buckets[i];
    }
    return summary;
}

struct latency_summary latency_read(const struct latency *latency, struct latency_window *window) {
    struct latency_counts now = {0};
    latency_add_to(latency, &now);
    if (now_ns() - window->start_ns >= SECOND) {
        window->start_ns = now_ns();
        window->recent = latency_summarize(&now, &window->before);
        window->before = now;
    }
    return latency_summarize(&now, NULL);
}
