#include "account/latency.h"

static uint64_t highest_in(unsigned bucket) {
    unsigned shift = MAX(bucket >> LATENCY_FINE_BITS, 1) - 1;
    return ((uint64_t)(bucket - (shift << LATENCY_FINE_BITS) + 1) << shift) - 1;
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
    struct latency_summary summary = {0};
    for (unsigned i = 0; i < LATENCY_BUCKETS; i++) {
        summary.count += now->buckets[i] - (before ? before->buckets[i] : 0);
    }
    uint64_t below = 0;
    for (unsigned i = 0; i < LATENCY_BUCKETS && below < summary.count; i++) {
        summary.max = MIN(highest_in(i), now->max);
        summary.p50 = below * 2 < summary.count ? summary.max : summary.p50;
        summary.p99 = below * 100 < summary.count * 99 ? summary.max : summary.p99;
        below += now->buckets[i] - (before ? before->buckets[i] : 0);
    }
    return summary;
}

struct latency_summary latency_read(const struct latency *latency, struct latency_window *window) {
    struct latency_counts now = {0};
    latency_add_to(latency, &now);
    if (now_ns() - window->start_ns >= SECOND) {
        *window = (struct latency_window){now_ns(), now, latency_summarize(&now, &window->before)};
    }
    return latency_summarize(&now, NULL);
}
