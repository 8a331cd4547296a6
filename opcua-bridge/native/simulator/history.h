/* This module answers HistoryRead for the simulated plant. */
#ifndef SCITS_SIMULATOR_HISTORY_H
#define SCITS_SIMULATOR_HISTORY_H

#include "plant.h"

/* The history gives raw values, forwards in time. Like a real historian, it has a value only where
 * there was a change. */
UA_HistoryDatabase history_of(plant_state *plant);

#endif
