/* Sends a detector's packets at a set rate, with seeded faults.
 * A stream's first and last packets never have one, because no receiver could see it there. */
#pragma once

#include "simulate/payload.h"
#include "simulate/transmitter.h"

struct outage {
    int64_t at_ns, length_ns, every_ns;
};

struct simulation {
    struct detector detector;
    uint32_t streams;
    uint64_t rate;  /* packets a second over all streams; 0 for as many as it can */
    uint64_t count; /* 0 for no end */
    uint64_t first; /* each stream's first index */
    int64_t duration_ns;
    double drop, swap, repeat, corrupt;
    struct outage outage;
    int stop; /* a descriptor that ends it by becoming readable, or -1 */
    bool shows_progress;
};

struct simulation_counts {
    uint64_t generated; /* sequence numbers used */
    uint64_t sent;      /* generated - dropped + repeated */
    uint64_t dropped, swapped, repeated, corrupted;
    int64_t elapsed_ns;
};

int simulation_run(const struct simulation *simulation,
                   struct transmitter *transmitter,
                   struct simulation_counts *counts,
                   daq_error *error);
