/* scits-daq incast: the same bursts without and with the relay. docs/incast.md has the method. */
#pragma once

#include <stdio.h>

#include "simulate/readout.h"
#include "tools/testbed.h"

enum { MAX_TRIAL_COLLECTORS = 16, MAX_LOADS = 16, INCAST_MTU = 1500 };
enum path { DIRECT, RELAYED, PATHS };

#define HOP_ADDRESS 0x0a630101       /* 10.99.1.1 */
#define SWITCH_ADDRESS 0x0a630102    /* 10.99.1.2 */
#define FIRST_COLLECTOR 0x0a630201   /* 10.99.2.1 */
#define FIRST_SWITCH_PORT 0x0a630265 /* 10.99.2.101 */

/* sources -- hop -- switch -- a collector on each further link. The hop forwards in the kernel, or
 * is the relay. */
struct network {
    struct testbed testbed; /* the sender is the sources, and the receiver the hop */
    int switch_namespace, collectors[MAX_TRIAL_COLLECTORS];
};

struct incast {
    struct readout readout;
    uint64_t link_bps, buffer_bytes; /* of each last hop */
    int64_t trial_ns;
    struct network network;
};

struct trial_result {
    uint64_t events, complete, sent, lost;
    double goodput, delivered; /* shares of the theoretical goodput: complete events, and all data
                                  that arrived */
    double share_ratio; /* the most packets that a collector got over the least, while all had some
                           waiting */
    double packets_per_second; /* that arrived, from the first sent to the last */
    double p50_ms, p99_ms;     /* of the slowest collector; NAN with no complete event */
    double cpu_ns;             /* a packet, over the whole path */
    uint64_t high_water_bytes;
};

struct load_result {
    uint64_t percent;
    struct trial_result paths[PATHS];
};

int network_open(struct incast *incast, daq_error *error);
void network_close(struct incast *incast);

/* Takes the last hops' limits away, so that every packet goes the whole way on both paths. */
int network_unshape(struct incast *incast, daq_error *error);

/* A last hop's rate less all headers, in bit/s. */
double theoretical_goodput(const struct incast *incast);

/* Between one collector's events, at that load. */
double event_period_ns(const struct incast *incast, uint64_t percent);

/* Each collector on its own link. At a load of 0 the sources send as fast as they can. */
int trial_run(struct incast *incast,
              enum path path,
              uint64_t percent,
              bool is_shaped,
              struct trial_result *result,
              daq_error *error);

/* Through the relay to at least two collectors behind one overloaded link. The last is sent twice
 * as much as each other. */
int trial_run_shared(struct incast *incast, struct trial_result *result, daq_error *error);

void plot_write(FILE *out,
                const struct incast *incast,
                const struct load_result *loads,
                size_t count);
