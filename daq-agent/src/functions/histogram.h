/* One set of energy histograms, which all workers fill. */
#pragma once

#include "base/files.h"

enum { MAX_CARRIES = 1 << 16 };

struct histograms {
    uint32_t channels, classes, bin_bits;
    _Atomic uint32_t *bins; /* by channel, class and bin */

    /* A bin's index + 1 for each time that it passed 2^32. That is rare, and wider bins would halve
     * the cache. */
    _Atomic uint32_t carry_count;
    _Atomic uint32_t carries[MAX_CARRIES];
};

static inline size_t histograms_size(const struct histograms *histograms) {
    return (size_t)histograms->channels * histograms->classes << histograms->bin_bits;
}

/* Writes DQDK's CSV, syncs and closes the file. Stops early if `cancel` becomes true. Returns 0 or
 * an errno. */
int histograms_write_csv(const struct histograms *histograms, int file, const atomic_bool *cancel);
