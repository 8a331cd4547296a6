/* Plays readout nodes. At each trigger all send their fragment to that event's collector, each as
 * fast as it can. */
#pragma once

#include "simulate/simulation.h"

struct readout {
    uint64_t sources, first_source, collectors, fragment_bytes;
    uint32_t size;                /* of a full packet's payload */
    int64_t period_ns;            /* between triggers */
    int64_t skew_ns;              /* each node answers each trigger up to this much later */
    uint64_t events, first_event; /* 0 events for no end */
    uint64_t seed;
    double drop;
    int stop; /* a descriptor that ends it, after the events that have begun, by becoming readable;
                 or -1 */
    bool shows_progress;
};

struct readout_counts {
    uint64_t events, sent, dropped, bytes;
    int64_t elapsed_ns;
};

/* Refuses what does not fit together, and sets the route's streams: one from each node to each
 * collector. */
int readout_prepare(const struct readout *readout,
                    struct transmit_config *config,
                    daq_error *error);

uint32_t readout_packets_per_fragment(const struct readout *readout);

int readout_run(const struct readout *readout,
                struct transmitter *transmitter,
                struct readout_counts *counts,
                daq_error *error);
