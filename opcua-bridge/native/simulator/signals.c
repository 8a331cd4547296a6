#include "signals.h"

#include <math.h>

#define REAL UA_TYPES_DOUBLE
#define FLAG UA_TYPES_BOOLEAN
#define MICROAMPERE u8"\u00B5A"

static const double WARM_SPELL_SECONDS = 1200;

/* The first line of an entry has the folder, name and description. The second has the type, unit,
 * low, high, level, swing, warm and resolution. */
/* clang-format off */
const plant_signal plant_signals[] = {
    {"Cryo", "T1", "Cold head, second stage",
        REAL, "K", 3.9, 4.6, 4.2, 0.05, 1.4, 1e-4},
    {"Cryo", "T2", "Detector plate",
        REAL, "K", 4.0, 4.9, 4.45, 0.06, 1.1, 1e-4},
    {"Cryo", "T3", "Inner shield",
        REAL, "K", 25, 33, 28, 0.4, 3.5, 1e-3},
    {"Cryo", "T4", "Outer shield",
        REAL, "K", 70, 85, 77.4, 0.8, 2, 1e-3},
    {"Cryo", "HeliumLevel", "Liquid helium in the bath",
        REAL, "%", 40, 95, 72, 6, -9, 0.01},
    {"Cryo", "Pressure", "Helium bath",
        REAL, "mbar", 980, 1100, 1030, 6, 95, 0.01},
    {"Cryo", "Flow", "Helium return",
        REAL, "l/min", 8, 20, 13.5, 0.7, -8, 0.001},
    {"Cryo", "Compressor", "The compressor runs",
        FLAG, NULL, 0, 0, 1, 0, -1, 1},
    {"Vacuum", "Insulation", "Insulation vacuum",
        REAL, "mbar", 0, 1e-5, 2e-7, 3e-8, 2e-6, 1e-11},
    {"Vacuum", "Beamline", "Beamline vacuum",
        REAL, "mbar", 0, 1e-9, 3e-11, 4e-12, 2e-10, 1e-15},
    {"Vacuum", "PumpSpeed", "Turbomolecular pump",
        REAL, "Hz", 800, 840, 820, 1.5, 0, 0.01},
    {"Vacuum", "ValveOpen", "The beamline's gate valve is open",
        FLAG, NULL, 0, 0, 1, 0, 0, 1},
    {"HV", "Voltage", "Retarding voltage",
        REAL, "V", -18610, -18540, -18575, 0.6, 0, 0.001},
    {"HV", "Current", "Leakage current",
        REAL, MICROAMPERE, 0, 5, 1.2, 0.1, 0.9, 1e-4},
    {"HV", "State", "State of the supply",
        UA_TYPES_INT32, NULL, 0, 0, 2, 0, 0, 1},
    {"Magnet", "Current", "Coil current",
        REAL, "A", 86, 88, 87.1, 0.01, 0, 1e-5},
    {"Magnet", "Field", "Field at the detector",
        REAL, "T", 2.48, 2.56, 2.52, 0.0004, 0, 1e-6},
    {"Magnet", "Temperature", "Coil",
        REAL, "K", 3.8, 5.2, 4.3, 0.04, 0.6, 1e-4},
    {"Magnet", "Quench", "A quench was detected",
        FLAG, NULL, 0, 0, 0, 0, 0, 1},
};
/* clang-format on */

const size_t plant_signal_count = sizeof plant_signals / sizeof *plant_signals;

/* Returns a number from -1 to 1, made by SplitMix64's finaliser. */
static double noise(uint64_t seed) {
    seed = (seed ^ (seed >> 30)) * 0xBF58476D1CE4E5B9;
    seed = (seed ^ (seed >> 27)) * 0x94D049BB133111EB;
    return ldexp((double)((seed ^ (seed >> 31)) >> 11), -52) - 1;
}

/* Returns how far a warm spell has gone at that time, from 0 for none to 1 at its peak. */
static double warmth(const plant_incidents *incidents, double seconds) {
    double max = 0;
    for (size_t i = 0; i < incidents->warm_spell_count; i++) {
        double phase = (seconds - incidents->warm_spells[i]) / WARM_SPELL_SECONDS;
        if (phase > 0 && phase < 1) {
            /* The square root makes the plant warm up faster than it cools down. */
            max = fmax(max, pow(sin(M_PI * sqrt(phase)), 2));
        }
    }
    return max;
}

double signal_at(const plant_signal *signal, const plant_incidents *incidents, double seconds) {
    uint64_t number = (uint64_t)(signal - plant_signals);
    double slow = sin(2 * M_PI * seconds / (21600 + 1730.0 * (double)number));
    double fast = sin(2 * M_PI * seconds / (540 + 97.0 * (double)number));
    double drift = 0.7 * slow + 0.3 * fast +
                   0.1 * noise((uint64_t)(seconds * 1000) * plant_signal_count + number);
    double steps = round(1 / signal->resolution);
    double value =
        signal->level + signal->swing * drift + signal->warm * warmth(incidents, seconds);
    return round(value * steps) / steps;
}
