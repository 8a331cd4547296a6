/* This module describes where a detector keeps its packet counter, and reads and writes it. The
 * syntax of --sequence is in docs/reference/daq-agent.md#packet-counters. */
#pragma once

#include "base/values.h"

/* A field is a number in the payload. */
struct field {
    uint32_t offset;
    uint32_t width; /* in bytes; 0 if the payload has no such field */
    uint64_t mask;
};

/* LAYOUT_FIELDS is described by fields alone. Each of the others needs code of its own. */
enum sequence_layout {
    LAYOUT_FIELDS,
    LAYOUT_LOFAR,
    LAYOUT_CHIME,
    LAYOUT_SPEAD,
    LAYOUT_VITA,
};

/* This says what tells streams apart, in addition to the key in the payload. */
enum stream_identity { BY_FLOW, BY_SENDER, BY_PORT, BY_KEY };

struct sequence_spec {
    bool is_set;
    bool big_endian;
    enum sequence_layout layout;
    enum stream_identity identity;
    struct field counter;
    struct field packet; /* counts the packets within each value of `counter` */
    struct field key;
    uint64_t step;
    uint64_t packets;    /* for each value of `counter`; 0 if there is no `packet` */
    uint64_t clock_mhz;  /* only for LOFAR */
    uint64_t window;     /* by how many packets one may be late; 0 for the default */
    uint32_t min_length; /* the shortest payload that holds all fields */
    const char *preset;
};

struct sequence_reading {
    uint64_t value;
    uint64_t step;
    uint64_t key;
};

int sequence_parse(const char *text, struct sequence_spec *spec, daq_error *error);

/* Returns the highest value of the counter, after which it wraps to 0. */
uint64_t sequence_max_value(const struct sequence_spec *spec);

static inline uint64_t field_max_value(const struct field *field) {
    return field->mask >> __builtin_ctzll(field->mask);
}

static inline __attribute__((always_inline)) uint64_t field_read(const struct field *field,
                                                                 const uint8_t *payload,
                                                                 bool big_endian) {
    uint64_t number = load_number(payload + field->offset, field->width, big_endian);
    return (number & field->mask) >> __builtin_ctzll(field->mask);
}

/* This is the slow path of sequence_read(), for a counter that is more than one field. */
bool sequence_read_compound(const struct sequence_spec *spec,
                            const uint8_t *payload,
                            uint32_t length,
                            struct sequence_reading *reading);

/* Returns false if the payload holds no valid counter. */
static inline bool sequence_read(const struct sequence_spec *spec,
                                 const uint8_t *payload,
                                 uint32_t length,
                                 struct sequence_reading *reading) {
    if (length < spec->min_length) {
        return false;
    }
    reading->step = spec->step;
    reading->key = 0;
    if (spec->key.width != 0) {
        reading->key = field_read(&spec->key, payload, spec->big_endian);
    }
    if (spec->layout != LAYOUT_FIELDS || spec->packets != 0) {
        return sequence_read_compound(spec, payload, length, reading);
    }
    reading->value = field_read(&spec->counter, payload, spec->big_endian);
    return true;
}

/* Writes the counter and key of a stream's packet number `index`, for the simulator. The payload
 * must have at least `min_length` bytes. */
void sequence_write(const struct sequence_spec *spec,
                    uint8_t *payload,
                    uint32_t length,
                    uint64_t index,
                    uint64_t key);
