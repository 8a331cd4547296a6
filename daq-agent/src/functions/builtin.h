/* The built-in functions, and the payloads that they read and the simulator writes. */
#pragma once

#include "base/values.h"

/* Capture files hold these numbers. */
enum mode {
    MODE_COUNT,
    MODE_WAVEFORM,
    MODE_LISTWAVE,
    MODE_LISTMODE,
    MODE_HISTOGRAM,
    MODE_PATTERN,
    MODE_EVENTS
};
#define MODE_NAMES "count|waveform|listwave|listmode|histogram|pattern|events"

extern const struct scits_daq_function count_function, waveform_function, listwave_function,
    listmode_function, histogram_function, pattern_function, events_function;

/* The capture file of `events`, which hands it packets in order. */
extern const struct scits_daq_function built_events_function;

/* TRISTAN's energy event: the offsets of its fields. A waveform packet begins with the same id and
 * channel. */
enum {
    EVENT_ID = 0,
    EVENT_CHANNEL = 2,
    EVENT_ENERGY = 4,
    EVENT_TRIGGER = 7,
    EVENT_CLASS = 8,
    EVENT_MULTIPLICITY = 9,
    EVENT_TIME = 10
};
enum {
    EVENT_BYTES = 16,
    EVENT_CLASS_MASK = 7,
    ENERGY_BITS = 24,
    WAVEFORM_HEADER_BYTES = 8,
    MAX_TILES = 21
};

/* Before the counting words of a pattern packet, by default. */
enum { PATTERN_HEADER_BYTES = 8 };

/* These leave the value as it is if the key is not set. */
int option_number(const struct scits_daq_setup *setup,
                  const char *key,
                  uint64_t min,
                  uint64_t max,
                  uint64_t *number,
                  daq_error *error);
int option_choice(const struct scits_daq_setup *setup,
                  const char *key,
                  const char *choices,
                  int *choice,
                  daq_error *error);

static inline void report_counter(struct scits_daq_report *report,
                                  unsigned index,
                                  const char *name,
                                  uint64_t value) {
    report->counters[index].name = name;
    report->counters[index].value = value;
}
