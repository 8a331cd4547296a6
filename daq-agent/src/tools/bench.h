/* scits-daq bench. docs/speed.md has the method. */
#pragma once

#include "receive/totals.h"

enum { MAX_ROUNDS = 99, MAX_SIZES = 16 };

struct bench {
    uint64_t rounds;
    int64_t trial_ns;
    int wait;
    size_t size_count;
    uint32_t sizes[MAX_SIZES];
    bool has_missed;
};

/* One figure for each round. */
struct series {
    size_t count;
    double values[MAX_ROUNDS];
};

struct spread {
    double min, median, max;
};

struct spread series_spread(const struct series *series);

/* One row of the table. `target` is empty if it has none. */
__attribute__((format(printf, 5, 6))) void bench_row(struct bench *bench,
                                                     const char *what,
                                                     const char *target,
                                                     bool is_met,
                                                     const char *format,
                                                     ...);

/* Each fails if what was counted is not what was sent. */
int bench_search(struct bench *bench, daq_error *error);
int bench_overhead(struct bench *bench, daq_error *error);
int bench_memory(struct bench *bench, daq_error *error);
int bench_histogram(struct bench *bench, daq_error *error);
