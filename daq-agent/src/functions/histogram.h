/* This header describes the set of energy histograms that all workers fill. */
#pragma once

#include "base/files.h"

enum { MAX_CARRIES = 1 << 16 };

struct histograms {
    uint32_t channels;
    uint32_t classes;
    uint32_t bin_bits;
    _Atomic uint32_t *bins; /* by channel, class and bin */

    /* Each time a bin wraps at 2^32, its index + 1 is appended to `carries`. That is rare, and
     * 64-bit bins would let only half as many fit in the cache. */
    _Atomic uint32_t carry_count;
    _Atomic uint32_t carries[MAX_CARRIES];
};

/* Returns the total number of bins. */
static inline size_t histograms_size(const struct histograms *histograms) {
    return ((size_t)histograms->channels * histograms->classes) << histograms->bin_bits;
}

/* Writes the histograms in DQDK's CSV format, then syncs and closes the file. It stops early if
 * `cancel`, which may be NULL, becomes true. Returns 0 or an errno. */
int histograms_write_csv(const struct histograms *histograms, int file, const atomic_bool *cancel);
