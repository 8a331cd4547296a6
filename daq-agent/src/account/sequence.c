#include "account/sequence.h"

enum {
    SPEAD_MAGIC = 0x5304,
    SPEAD_ITEM = 8,
    HEAP_COUNTER = 1,
    HEAP_SIZE,
    PAYLOAD_OFFSET,
    PAYLOAD_LENGTH
};
enum { VITA_SIGNAL_DATA = 1 };
enum { LOFAR_SLICES = 16, LOFAR_SAMPLES_PER_BLOCK = 1024 };

static inline uint64_t field_max_value(const struct field *field) {
    return field->mask >> __builtin_ctzll(field->mask);
}

static void field_write(const struct field *field,
                        uint8_t *payload,
                        bool big_endian,
                        uint64_t value) {
    if (field->width) {
        uint64_t others =
            load_number(payload + field->offset, field->width, big_endian) & ~field->mask;
        store_number(payload + field->offset,
                     field->width,
                     big_endian,
                     others | (value << __builtin_ctzll(field->mask) & field->mask));
    }
}

uint64_t sequence_max_value(const struct sequence_spec *spec) {
    uint64_t max_value = field_max_value(&spec->counter), values;
    if (spec->packets == 0) {
        return max_value;
    }
    bool overflows = max_value == UINT64_MAX ||
                     __builtin_mul_overflow(max_value / spec->step + 1, spec->packets, &values);
    return overflows ? UINT64_MAX : values - 1;
}

/* Two counters become one that goes up by 1. */
static bool join_counters(const struct sequence_spec *spec,
                          uint64_t frame,
                          uint64_t packet,
                          struct sequence_reading *reading) {
    reading->value = (spec->step == 1 ? frame : frame / spec->step) * spec->packets + packet;
    reading->step = 1;
    return packet < spec->packets;
}

/* Items come in any order. Of a heap's packets, only the first and the last may be shorter than the
 * rest. */
static bool read_spead(const struct sequence_spec *spec,
                       const uint8_t *payload,
                       uint32_t length,
                       struct sequence_reading *reading) {
    uint64_t items = load_be(payload + 6, 2), values[PAYLOAD_LENGTH + 1] = {0};
    if (load_be(payload, 2) != SPEAD_MAGIC || payload[3] != spec->counter.width ||
        SPEAD_ITEM * (items + 1) > length) {
        return false;
    }
    unsigned found = 0;
    for (uint64_t i = 1; i <= items; i++) {
        uint64_t item = load_be(payload + SPEAD_ITEM * i, SPEAD_ITEM),
                 id = (item & INT64_MAX) >> (8 * spec->counter.width);
        if (item >> 63 && id <= PAYLOAD_LENGTH) {
            values[id] = item & spec->counter.mask;
            found |= 1u << id;
        }
    }
    uint64_t offset = values[PAYLOAD_OFFSET], part = values[PAYLOAD_LENGTH];
    bool is_last =
        !(found & 1u << HEAP_SIZE) ? spec->packets == 0 : offset + part >= values[HEAP_SIZE];
    if (!(found & 1u << HEAP_COUNTER)) {
        return false;
    }
    if (spec->packets == 0) {
        reading->value = values[HEAP_COUNTER];
        return offset == 0 && is_last;
    }
    return part > 0 && join_counters(spec,
                                     values[HEAP_COUNTER],
                                     is_last ? spec->packets - 1 : (offset + part - 1) / part,
                                     reading);
}

static uint64_t lofar_first_block(const struct sequence_spec *spec, uint64_t second) {
    return (second * spec->clock_mhz * 1000000 + LOFAR_SAMPLES_PER_BLOCK / 2) /
           LOFAR_SAMPLES_PER_BLOCK;
}

/* The step is in the header, and a stream is its first beam and first coarse frequency. */
static bool read_chime(const uint8_t *payload, uint32_t length, struct sequence_reading *reading) {
    uint64_t frequencies_at = 24 + 2 * load_le(payload + 16, 2);
    if (frequencies_at + 2 > length) {
        return false;
    }
    reading->value = load_le(payload + 8, 8);
    reading->step = load_le(payload + 6, 2) * load_le(payload + 22, 2);
    reading->key = load_le(payload + 24, 2) << 16 | load_le(payload + frequencies_at, 2);
    return reading->step > 0;
}

/* Each type of packet counts on its own, and types 0 and 2 have no stream id. Signal data, type 1,
 * is known by its id alone. */
static bool read_vita(const struct sequence_spec *spec,
                      const uint8_t *payload,
                      struct sequence_reading *reading) {
    uint64_t type = payload[0] >> 4;
    reading->key = (type ^ VITA_SIGNAL_DATA) << 32 | (type == 0 || type == 2 ? 0 : reading->key);
    reading->value = field_read(&spec->counter, payload, spec->big_endian);
    return true;
}

bool sequence_read_compound(const struct sequence_spec *spec,
                            const uint8_t *payload,
                            uint32_t length,
                            struct sequence_reading *reading) {
    switch (spec->layout) {
    case LAYOUT_FIELDS:
        return join_counters(spec,
                             field_read(&spec->counter, payload, spec->big_endian),
                             field_read(&spec->packet, payload, spec->big_endian),
                             reading);
    case LAYOUT_LOFAR:
        reading->value =
            (lofar_first_block(spec, load_le(payload + 8, 4)) + load_le(payload + 12, 4)) /
            LOFAR_SLICES;
        return true;
    case LAYOUT_VITA:
        return read_vita(spec, payload, reading);
    case LAYOUT_CHIME:
        return read_chime(payload, length, reading);
    default:
        return read_spead(spec, payload, length, reading);
    }
}

static void write_spead(const struct sequence_spec *spec,
                        uint8_t *payload,
                        uint32_t length,
                        uint64_t heap,
                        uint64_t packet) {
    uint64_t part = MAX(length - spec->min_length, 1), width = spec->counter.width;
    uint64_t values[] = {SPEAD_MAGIC, heap, part * MAX(spec->packets, 1), part * packet, part};
    store_be(payload,
             SPEAD_ITEM,
             values[0] << 48 | (SPEAD_ITEM - width) << 40 | width << 32 | PAYLOAD_LENGTH);
    for (uint64_t id = HEAP_COUNTER; id <= PAYLOAD_LENGTH; id++) {
        store_be(payload + SPEAD_ITEM * id,
                 SPEAD_ITEM,
                 UINT64_C(1) << 63 | id << (8 * width) | (values[id] & spec->counter.mask));
    }
}

static void write_lofar(const struct sequence_spec *spec, uint8_t *payload, uint64_t index) {
    uint64_t block = index * LOFAR_SLICES,
             second = block * LOFAR_SAMPLES_PER_BLOCK / (spec->clock_mhz * 1000000);
    second += lofar_first_block(spec, second + 1) <= block;
    store_le(payload + 8, 4, second);
    store_le(payload + 12, 4, block - lofar_first_block(spec, second));
}

static void write_chime(uint8_t *payload, uint64_t index, uint64_t beam) {
    enum { COUNTS_PER_SAMPLE = 384, SAMPLES = 16 };
    store_le(payload + 6, 2, COUNTS_PER_SAMPLE);
    store_le(payload + 8, 8, index * COUNTS_PER_SAMPLE * SAMPLES);
    store_le(payload + 16, 2, 1);
    store_le(payload + 22, 2, SAMPLES);
    store_le(payload + 24, 4, beam & UINT16_MAX);
}

void sequence_write(const struct sequence_spec *spec,
                    uint8_t *payload,
                    uint32_t length,
                    uint64_t index,
                    uint64_t key) {
    uint64_t value = (spec->packets ? index / spec->packets : index) * spec->step,
             packet = spec->packets ? index % spec->packets : 0;
    switch (spec->layout) {
    case LAYOUT_FIELDS:
        field_write(&spec->counter, payload, spec->big_endian, value);
        field_write(&spec->packet, payload, spec->big_endian, packet);
        break;
    case LAYOUT_LOFAR:
        write_lofar(spec, payload, index);
        break;
    case LAYOUT_VITA:
        payload[0] = VITA_SIGNAL_DATA << 4;
        field_write(&spec->counter, payload, spec->big_endian, value);
        break;
    case LAYOUT_CHIME:
        write_chime(payload, index, key);
        break;
    default:
        write_spead(spec, payload, length, value, packet);
    }
    field_write(&spec->key, payload, spec->big_endian, key);
}
