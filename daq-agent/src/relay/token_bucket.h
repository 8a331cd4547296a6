/* A token bucket limits the rate and the burst, counted in bytes on the wire. It starts full. */
#pragma once

#include "base/basics.h"

struct rate_limit {
    uint64_t bits_per_second; /* 0 for no limit */
    uint64_t burst_bytes;
};

struct token_bucket {
    struct rate_limit limit;
    double tokens;
    int64_t refilled_ns;
};

static inline double bucket_bytes_per_ns(const struct token_bucket *bucket) {
    return (double)bucket->limit.bits_per_second / 8 / SECOND;
}

static inline void bucket_refill(struct token_bucket *bucket, int64_t now) {
    double burst = (double)bucket->limit.burst_bytes;
    bool is_first = bucket->refilled_ns == 0;
    if (is_first || bucket->limit.bits_per_second == 0) {
        bucket->tokens = burst;
    } else {
        double earned = (double)(now - bucket->refilled_ns) * bucket_bytes_per_ns(bucket);
        bucket->tokens = MIN(bucket->tokens + earned, burst);
    }
    bucket->refilled_ns = now;
}

/* Says whether a frame may be sent now. If not, it lowers `next_ns` to when to ask again. */
static inline bool bucket_allows(const struct token_bucket *bucket,
                                 uint64_t bytes,
                                 int64_t *next_ns) {
    /* A frame that is longer than the burst needs only a full bucket, and leaves it in debt. */
    double burst = (double)bucket->limit.burst_bytes;
    double needed = MIN((double)bytes, burst);
    if (bucket->limit.bits_per_second == 0 || bucket->tokens >= needed) {
        return true;
    }
    /* Waiting for a quarter of the burst saves wake-ups, and still leaves room to wake up late. */
    double missing = MAX(needed, burst / 4) - bucket->tokens;
    int64_t ready_ns = bucket->refilled_ns + (int64_t)(missing / bucket_bytes_per_ns(bucket));
    *next_ns = MIN(*next_ns, ready_ns);
    return false;
}

static inline void bucket_take(struct token_bucket *bucket, uint64_t bytes) {
    if (bucket->limit.bits_per_second != 0) {
        bucket->tokens -= (double)bytes;
    }
}
