/* `scits-daq incast` sends the same bursts without and with the relay, and compares the results.
 * This header describes its network and its trials. docs/reference/figures.md#incast explains the
 * method. */
#pragma once

#include <stdio.h>

#include "simulate/readout.h"
#include "tools/testbed.h"

enum {
    MAX_TRIAL_COLLECTORS = 16,
    MAX_LOADS = 16,
    INCAST_MTU = 1500,
};

enum path { DIRECT, RELAYED, PATHS };

#define HOP_ADDRESS 0x0a630101       /* 10.99.1.1 */
#define SWITCH_ADDRESS 0x0a630102    /* 10.99.1.2 */
#define FIRST_COLLECTOR 0x0a630201   /* 10.99.2.1 */
#define FIRST_SWITCH_PORT 0x0a630265 /* 10.99.2.101 */

/* Packets go from the sources through a hop and a switch to the collectors, each of which has a
 * link of its own. On the direct path the hop's kernel forwards them, and on the other the relay
 * does. */
struct network {
    struct testbed testbed; /* its sender holds the sources, and its receiver is the hop */
    int switch_namespace;
    int collectors[MAX_TRIAL_COLLECTORS];
};

struct incast {
    struct readout readout;
    uint64_t link_bps;     /* the rate of each collector's link */
    uint64_t buffer_bytes; /* the switch's buffer for each of those links */
    int64_t trial_ns;
    struct network network;
};

struct trial_result {
    uint64_t events;
    uint64_t complete;
    uint64_t sent;
    uint64_t lost;
    /* These are fractions of the theoretical goodput. The first counts only complete events, and
     * the second all data that arrived. */
    double goodput;
    double delivered;
    /* This is the ratio of the most packets that any collector got to the fewest, while all of them
     * had packets waiting. */
    double share_ratio;
    /* This is the rate of arrivals, from the first packet sent to the last one received. */
    double packets_per_second;
    /* These are the latencies at the slowest collector, or NAN if no event was complete. */
    double p50_ms;
    double p99_ms;
    double cpu_ns; /* for each packet, over the whole path */
    uint64_t high_water_bytes;
};

struct load_result {
    uint64_t percent;
    struct trial_result paths[PATHS];
};

int network_open(struct incast *incast, daq_error *error);

void network_close(struct incast *incast);

/* Removes the limits of the collectors' links, so that on both paths every packet goes all the
 * way. */
int network_unshape(struct incast *incast, daq_error *error);

/* Returns the rate of a collector's link without all headers, in bit/s. */
double theoretical_goodput(const struct incast *incast);

/* Returns the time between one collector's events at that load. */
double event_period_ns(const struct incast *incast, uint64_t percent);

/* Runs a trial with each collector on its own link. At a load of 0, the sources send as fast as
 * they can. */
int trial_run(struct incast *incast,
              enum path path,
              uint64_t percent,
              bool is_shaped,
              struct trial_result *result,
              daq_error *error);

/* Runs a trial through the relay to at least two collectors that share one overloaded link. The
 * last collector is sent twice as much as each of the others. */
int trial_run_shared(struct incast *incast, struct trial_result *result, daq_error *error);

void plot_write(FILE *out,
                const struct incast *incast,
                const struct load_result *loads,
                size_t count);
