/* The simulated plant. Each value follows from its time alone, so history needs no storage and
 * agrees with what was sent. */
#ifndef SCITS_SIMULATOR_SIGNALS_H
#define SCITS_SIMULATOR_SIGNALS_H

#include <open62541/types.h>

enum { MAX_WARM_SPELLS = 16 };

typedef struct {
    double warm_spells[MAX_WARM_SPELLS]; /* Their starts, in seconds since 1970 */
    size_t warm_spell_count;
} incidents;

typedef struct {
    const char *folder;
    const char *name;
    const char *description;
    int type; /* UA_TYPES_DOUBLE, UA_TYPES_BOOLEAN, or UA_TYPES_INT32 for the supply's state */
    const char *unit; /* NULL for none, and then it has no range either */
    double low, high;
    double level;      /* Its mean */
    double swing;      /* Of its slow drift. The noise is a tenth of that. */
    double warm;       /* What a warm spell adds at its height */
    double resolution; /* Of its ADC */
} plant_signal;

extern const plant_signal plant_signals[];
extern const size_t plant_signal_count;

double signal_at(const plant_signal *signal, const incidents *staged, double seconds);

#endif
