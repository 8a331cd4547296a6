/* This module computes the simulated plant's signals. Each value follows from its time alone, so
 * the history needs no storage and always agrees with what was sent. */
#ifndef SCITS_SIMULATOR_SIGNALS_H
#define SCITS_SIMULATOR_SIGNALS_H

#include <open62541/types.h>

enum { MAX_WARM_SPELLS = 16 };

typedef struct {
    double warm_spells[MAX_WARM_SPELLS]; /* Their starts, in seconds since 1970 */
    size_t warm_spell_count;
} plant_incidents;

typedef struct {
    const char *folder;
    const char *name;
    const char *description;
    /* This is UA_TYPES_DOUBLE, UA_TYPES_BOOLEAN, or UA_TYPES_INT32 for the supply's state. */
    int type;
    const char *unit;  /* NULL for none, and then it has no limits either */
    double low;        /* The lower alarm limit */
    double high;       /* The upper alarm limit */
    double level;      /* The mean */
    double swing;      /* The amplitude of the slow drift. The noise is a tenth of it. */
    double warm;       /* What a warm spell adds at its peak */
    double resolution; /* The step of its ADC */
} plant_signal;

extern const plant_signal plant_signals[];
extern const size_t plant_signal_count;

double signal_at(const plant_signal *signal, const plant_incidents *incidents, double seconds);

#endif
