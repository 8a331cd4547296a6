/* This module simulates readout nodes. At each trigger, all of them send their fragment to that
 * event's collector as fast as they can. */
#pragma once

#include "simulate/simulation.h"

struct readout {
    uint64_t sources;
    uint64_t first_source;
    uint64_t collectors;
    uint64_t fragment_bytes;
    uint32_t size;     /* of a full packet's payload */
    int64_t period_ns; /* between triggers */
    int64_t skew_ns;   /* each node answers each trigger up to this much later */
    uint64_t events;   /* 0 for no end */
    uint64_t first_event;
    uint64_t seed;
    double drop;
    /* When this descriptor becomes readable, the events that have begun are finished and the run
     * ends. It may be -1. */
    int stop;
    bool shows_progress;
};

struct readout_counts {
    uint64_t events;
    uint64_t sent;
    uint64_t dropped;
    uint64_t bytes;
    int64_t elapsed_ns;
};

/* Checks the settings, and configures one stream from each node to each collector. */
int readout_prepare(const struct readout *readout,
                    struct transmit_config *config,
                    daq_error *error);

uint32_t readout_packets_per_fragment(const struct readout *readout);

int readout_run(const struct readout *readout,
                struct transmitter *transmitter,
                struct readout_counts *counts,
                daq_error *error);
