/* HistoryRead for the plant. */
#ifndef SCITS_SIMULATOR_HISTORY_H
#define SCITS_SIMULATOR_HISTORY_H

#include "plant.h"

/* Raw values, forwards in time. Like a historian, it has a value only where there was a change. */
UA_HistoryDatabase history_of(plant_state *plant);

#endif
