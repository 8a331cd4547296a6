/* A limit on rate and burst, in bytes on the wire. It starts full. */
#pragma once

#include "base/basics.h"

struct rate_limit {
    uint64_t bits_per_second; /* 0 for none */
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
    double burst = (double)bucket->limit.burst_bytes,
           more = (double)(now - bucket->refilled_ns) * bucket_bytes_per_ns(bucket);
    bucket->tokens = bucket->limit.bits_per_second && bucket->refilled_ns
                         ? MIN(bucket->tokens + more, burst)
                         : burst;
    bucket->refilled_ns = now;
}

/* If it does not, lowers `next_ns` to when it should be asked again. */
static inline bool bucket_allows(const struct token_bucket *bucket,
                                 uint64_t bytes,
                                 int64_t *next_ns) {
    /* A frame that is longer than the burst goes alone, and leaves a debt. */
    double burst = (double)bucket->limit.burst_bytes, needed = MIN((double)bytes, burst);
    if (bucket->limit.bits_per_second == 0 || bucket->tokens >= needed) {
        return true;
    }

    /* Waking for a quarter of the burst saves wake-ups, and leaves room to wake late. */
    *next_ns = MIN(*next_ns,
                   bucket->refilled_ns + (int64_t)((MAX(needed, burst / 4) - bucket->tokens) /
                                                   bucket_bytes_per_ns(bucket)));
    return false;
}

static inline void bucket_take(struct token_bucket *bucket, uint64_t bytes) {
    bucket->tokens -= bucket->limit.bits_per_second ? (double)bytes : 0;
}
