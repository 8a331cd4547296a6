/* This module sends a detector's packets at a set rate, with seeded faults. The first and the last
 * packet of a stream never have a fault, because no receiver could detect it there. */
#pragma once

#include "simulate/payload.h"
#include "simulate/transmitter.h"

struct outage {
    int64_t at_ns;
    int64_t length_ns;
    int64_t every_ns;
};

struct simulation {
    struct detector detector;
    uint32_t streams;
    uint64_t rate;  /* packets a second over all streams; 0 for as many as it can */
    uint64_t count; /* 0 for no end */
    uint64_t first; /* each stream's first index */
    int64_t duration_ns;
    double drop;
    double swap;
    double repeat;
    double corrupt;
    struct outage outage;
    int stop; /* the run ends when this descriptor becomes readable; it may be -1 */
    bool shows_progress;
};

struct simulation_counts {
    uint64_t generated; /* sequence numbers used */
    uint64_t sent;      /* generated - dropped + repeated */
    uint64_t dropped;
    uint64_t swapped;
    uint64_t repeated;
    uint64_t corrupted;
    int64_t elapsed_ns;
};

/* A sender that never has to wait still checks for a stop this often. */
#define STOP_POLL_PERIOD (10 * MILLISECOND)

/* Sleeps for that long, unless the descriptor becomes readable first. Returns whether it did. */
bool wait_for_stop(int stop, int64_t timeout_ns);

int simulation_run(const struct simulation *simulation,
                   struct transmitter *transmitter,
                   struct simulation_counts *counts,
                   daq_error *error);
