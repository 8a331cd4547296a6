/* This module holds the variables that change: first the plant's signals, and then the counters.
 * Variable n has the node id n + 1.
 *
 * All of them change together, at each tick. Tick n is n periods after 1970, and a counter's value
 * is the number of its tick. */
#ifndef SCITS_SIMULATOR_PLANT_H
#define SCITS_SIMULATOR_PLANT_H

#include "options.h"

#include <open62541/server.h>

typedef struct {
    const simulator_options *options;
    UA_UInt16 namespace_index;
    int64_t tick; /* The last tick that was written */
} plant_state;

UA_StatusCode plant_build(plant_state *plant, UA_Server *server);

/* Writes the next tick if its time has come, and returns whether it did. Late ticks are all
 * written, so that no value is left out. */
bool plant_advance(plant_state *plant, UA_Server *server);

size_t plant_size(const plant_state *plant);

UA_DateTime plant_time_of(const plant_state *plant, int64_t tick);

/* Returns the last tick at or before a time. */
int64_t plant_tick_at(const plant_state *plant, UA_DateTime time);

/* The result of plant_sample() points into this, so that a sample needs no allocation. */
typedef union {
    double real;
    int64_t count;
    int32_t state;
    bool flag;
} sample_storage;

UA_DataValue plant_sample(const plant_state *plant,
                          size_t variable,
                          int64_t tick,
                          sample_storage *storage);

#endif
