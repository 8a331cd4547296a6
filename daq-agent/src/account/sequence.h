/* Where a detector keeps its packet counter, and how to read and write it. docs/daq-accounting.md
 * has the syntax. */
#pragma once

#include "base/values.h"

struct field {
    uint32_t offset, width; /* width 0: absent */
    uint64_t mask;
};

enum sequence_layout { LAYOUT_FIELDS, LAYOUT_LOFAR, LAYOUT_CHIME, LAYOUT_SPEAD, LAYOUT_VITA };

/* What tells streams apart, beside the key in the payload. */
enum stream_identity { BY_FLOW, BY_SENDER, BY_PORT, BY_KEY };

struct sequence_spec {
    bool is_set;
    bool big_endian;
    enum sequence_layout layout;
    enum stream_identity identity;
    struct field counter, packet, key; /* `packet` counts within each value of `counter` */
    uint64_t step;
    uint64_t packets;   /* for each value of the counter; 0 if there is just the counter */
    uint64_t clock_mhz; /* LOFAR's */
    uint64_t window;    /* how many packets late one may be; 0 for the default */
    uint32_t min_length;
    const char *preset;
};

struct sequence_reading {
    uint64_t value, step, key;
};

int sequence_parse(const char *text, struct sequence_spec *spec, daq_error *error);

/* Values run from 0 to this, and wrap. */
uint64_t sequence_max_value(const struct sequence_spec *spec);

static inline __attribute__((always_inline)) uint64_t field_read(const struct field *field,
                                                                 const uint8_t *payload,
                                                                 bool big_endian) {
    return (load_number(payload + field->offset, field->width, big_endian) & field->mask) >>
           __builtin_ctzll(field->mask);
}

bool sequence_read_compound(const struct sequence_spec *spec,
                            const uint8_t *payload,
                            uint32_t length,
                            struct sequence_reading *reading);

/* False if the payload holds no valid counter. */
static inline bool sequence_read(const struct sequence_spec *spec,
                                 const uint8_t *payload,
                                 uint32_t length,
                                 struct sequence_reading *reading) {
    if (length < spec->min_length) {
        return false;
    }
    reading->step = spec->step;
    reading->key = spec->key.width ? field_read(&spec->key, payload, spec->big_endian) : 0;
    if (spec->layout != LAYOUT_FIELDS || spec->packets != 0) {
        return sequence_read_compound(spec, payload, length, reading);
    }
    reading->value = field_read(&spec->counter, payload, spec->big_endian);
    return true;
}

/* Makes the payload, of at least least_length bytes, the index-th packet of its stream. */
void sequence_write(const struct sequence_spec *spec,
                    uint8_t *payload,
                    uint32_t length,
                    uint64_t index,
                    uint64_t key);
