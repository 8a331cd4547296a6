#include "account/sequence.h"

/* A SPEAD packet starts with a header of the size of one item, and a list of items follows. */
enum {
    SPEAD_MAGIC = 0x5304,
    SPEAD_ITEM_ID_WIDTH_OFFSET = 2,
    SPEAD_VALUE_WIDTH_OFFSET = 3,
    SPEAD_RESERVED_OFFSET = 4,
    SPEAD_ITEM_COUNT_OFFSET = 6,
    SPEAD_ITEM_BYTES = 8,
};

/* These are the ids of the SPEAD items that locate a packet in its heap. */
enum {
    HEAP_COUNTER = 1,
    HEAP_SIZE,
    PAYLOAD_OFFSET,
    PAYLOAD_LENGTH,
    LAST_SPEAD_ID = PAYLOAD_LENGTH,
};

/* This bit is set in an item that holds its value, and not the address of its value. */
#define SPEAD_IMMEDIATE (UINT64_C(1) << 63)

enum {
    VITA_SIGNAL_DATA_WITHOUT_ID = 0,
    VITA_SIGNAL_DATA = 1,
    VITA_EXTENSION_DATA_WITHOUT_ID = 2,
};

enum {
    LOFAR_SECOND_OFFSET = 8,
    LOFAR_BLOCK_OFFSET = 12,
    LOFAR_BLOCKS_PER_PACKET = 16,
    LOFAR_SAMPLES_PER_BLOCK = 1024,
};

/* In a CHIME packet, a list of 16-bit frequency ids follows the list of 16-bit beam ids. */
enum {
    CHIME_COUNTS_PER_SAMPLE_OFFSET = 6,
    CHIME_COUNTER_OFFSET = 8,
    CHIME_BEAM_COUNT_OFFSET = 16,
    CHIME_SAMPLE_COUNT_OFFSET = 22,
    CHIME_BEAMS_OFFSET = 24,
};

uint64_t sequence_max_value(const struct sequence_spec *spec) {
    uint64_t max_counter = field_max_value(&spec->counter);
    if (spec->packets == 0 || max_counter == UINT64_MAX) {
        return max_counter;
    }
    uint64_t value_count;
    if (__builtin_mul_overflow(max_counter / spec->step + 1, spec->packets, &value_count)) {
        return UINT64_MAX;
    }
    return value_count - 1;
}

/* Combines a frame counter and the packet's number in that frame into one counter with step 1. */
static bool join_counters(const struct sequence_spec *spec,
                          uint64_t frame,
                          uint64_t packet,
                          struct sequence_reading *reading) {
    /* The usual step of 1 is spared the slow division. */
    uint64_t frame_index = spec->step == 1 ? frame : frame / spec->step;
    reading->value = frame_index * spec->packets + packet;
    reading->step = 1;
    return packet < spec->packets;
}

static bool read_two_fields(const struct sequence_spec *spec,
                            const uint8_t *payload,
                            struct sequence_reading *reading) {
    uint64_t frame = field_read(&spec->counter, payload, spec->big_endian);
    uint64_t packet = field_read(&spec->packet, payload, spec->big_endian);
    return join_counters(spec, frame, packet, reading);
}

/* Stores the values of the items by id, and returns a set with a bit for each id that it found. The
 * items may come in any order. */
static unsigned read_spead_items(const struct sequence_spec *spec,
                                 const uint8_t *payload,
                                 uint64_t item_count,
                                 uint64_t values[LAST_SPEAD_ID + 1]) {
    unsigned found = 0;
    for (uint64_t i = 1; i <= item_count; i++) {
        uint64_t item = load_be(payload + SPEAD_ITEM_BYTES * i, SPEAD_ITEM_BYTES);
        uint64_t id = (item & ~SPEAD_IMMEDIATE) >> (8 * spec->counter.width);
        if ((item & SPEAD_IMMEDIATE) && id <= LAST_SPEAD_ID) {
            values[id] = item & spec->counter.mask;
            found |= 1u << id;
        }
    }
    return found;
}

static bool read_spead(const struct sequence_spec *spec,
                       const uint8_t *payload,
                       uint32_t length,
                       struct sequence_reading *reading) {
    uint64_t item_count = load_be(payload + SPEAD_ITEM_COUNT_OFFSET, 2);
    if (load_be(payload, 2) != SPEAD_MAGIC ||
        payload[SPEAD_VALUE_WIDTH_OFFSET] != spec->counter.width ||
        SPEAD_ITEM_BYTES * (item_count + 1) > length) {
        return false;
    }
    uint64_t values[LAST_SPEAD_ID + 1] = {0};
    unsigned found = read_spead_items(spec, payload, item_count, values);
    if (!(found & (1u << HEAP_COUNTER))) {
        return false;
    }

    uint64_t offset = values[PAYLOAD_OFFSET];
    uint64_t bytes = values[PAYLOAD_LENGTH];
    bool is_last = spec->packets == 0;
    if (found & (1u << HEAP_SIZE)) {
        is_last = offset + bytes >= values[HEAP_SIZE];
    }
    if (spec->packets == 0) {
        /* Without `packets`, each heap must be a single packet. */
        reading->value = values[HEAP_COUNTER];
        return offset == 0 && is_last;
    }
    if (bytes == 0) {
        return false;
    }
    /* Only the first and the last packet of a heap may be shorter than the rest, so the offset
     * gives the number of any but the last. */
    uint64_t packet = is_last ? spec->packets - 1 : howmany(offset, bytes);
    return join_counters(spec, values[HEAP_COUNTER], packet, reading);
}

/* LOFAR counts blocks within each second, and a second is not a whole number of blocks. */
static uint64_t lofar_first_block(const struct sequence_spec *spec, uint64_t second) {
    uint64_t samples = second * spec->clock_mhz * 1000000;
    return (samples + LOFAR_SAMPLES_PER_BLOCK / 2) / LOFAR_SAMPLES_PER_BLOCK;
}

static bool read_lofar(const struct sequence_spec *spec,
                       const uint8_t *payload,
                       struct sequence_reading *reading) {
    uint64_t second = load_le(payload + LOFAR_SECOND_OFFSET, 4);
    uint64_t block = lofar_first_block(spec, second) + load_le(payload + LOFAR_BLOCK_OFFSET, 4);
    reading->value = block / LOFAR_BLOCKS_PER_PACKET;
    return true;
}

/* The header gives the step. A stream is identified by its first beam and first coarse
 * frequency. */
static bool read_chime(const uint8_t *payload, uint32_t length, struct sequence_reading *reading) {
    uint64_t beam_count = load_le(payload + CHIME_BEAM_COUNT_OFFSET, 2);
    uint64_t frequencies_offset = CHIME_BEAMS_OFFSET + 2 * beam_count;
    if (frequencies_offset + 2 > length) {
        return false;
    }
    uint64_t counts_per_sample = load_le(payload + CHIME_COUNTS_PER_SAMPLE_OFFSET, 2);
    uint64_t first_beam = load_le(payload + CHIME_BEAMS_OFFSET, 2);
    reading->value = load_le(payload + CHIME_COUNTER_OFFSET, 8);
    reading->step = counts_per_sample * load_le(payload + CHIME_SAMPLE_COUNT_OFFSET, 2);
    reading->key = (first_beam << 16) | load_le(payload + frequencies_offset, 2);
    return reading->step > 0;
}

/* Each type of packet has a counter of its own, so the type is part of the key. The XOR makes that
 * part 0 for signal data, whose key is then just the stream id. */
static bool read_vita(const struct sequence_spec *spec,
                      const uint8_t *payload,
                      struct sequence_reading *reading) {
    uint64_t type = payload[0] >> 4;
    if (type == VITA_SIGNAL_DATA_WITHOUT_ID || type == VITA_EXTENSION_DATA_WITHOUT_ID) {
        reading->key = 0;
    }
    reading->key |= (type ^ VITA_SIGNAL_DATA) << 32;
    reading->value = field_read(&spec->counter, payload, spec->big_endian);
    return true;
}

bool sequence_read_compound(const struct sequence_spec *spec,
                            const uint8_t *payload,
                            uint32_t length,
                            struct sequence_reading *reading) {
    switch (spec->layout) {
    case LAYOUT_FIELDS:
        return read_two_fields(spec, payload, reading);
    case LAYOUT_LOFAR:
        return read_lofar(spec, payload, reading);
    case LAYOUT_VITA:
        return read_vita(spec, payload, reading);
    case LAYOUT_CHIME:
        return read_chime(payload, length, reading);
    case LAYOUT_SPEAD:
        return read_spead(spec, payload, length, reading);
    }
    return false;
}

static void field_write(const struct field *field,
                        uint8_t *payload,
                        bool big_endian,
                        uint64_t value) {
    if (field->width == 0) {
        return;
    }
    uint8_t *bytes = payload + field->offset;
    uint64_t other_bits = load_number(bytes, field->width, big_endian) & ~field->mask;
    uint64_t own_bits = (value << __builtin_ctzll(field->mask)) & field->mask;
    store_number(bytes, field->width, big_endian, other_bits | own_bits);
}

static void write_spead(const struct sequence_spec *spec,
                        uint8_t *payload,
                        uint32_t length,
                        uint64_t heap,
                        uint64_t packet) {
    uint64_t bytes = MAX(length - spec->min_length, 1);
    uint64_t width = spec->counter.width;
    store_be(payload, 2, SPEAD_MAGIC);
    payload[SPEAD_ITEM_ID_WIDTH_OFFSET] = (uint8_t)(SPEAD_ITEM_BYTES - width);
    payload[SPEAD_VALUE_WIDTH_OFFSET] = (uint8_t)width;
    store_be(payload + SPEAD_RESERVED_OFFSET, 2, 0);
    store_be(payload + SPEAD_ITEM_COUNT_OFFSET, 2, LAST_SPEAD_ID);

    const uint64_t values[] = {
        [HEAP_COUNTER] = heap,
        [HEAP_SIZE] = bytes * MAX(spec->packets, 1),
        [PAYLOAD_OFFSET] = bytes * packet,
        [PAYLOAD_LENGTH] = bytes,
    };
    for (uint64_t id = HEAP_COUNTER; id <= LAST_SPEAD_ID; id++) {
        uint64_t item = SPEAD_IMMEDIATE | (id << (8 * width)) | (values[id] & spec->counter.mask);
        store_be(payload + SPEAD_ITEM_BYTES * id, SPEAD_ITEM_BYTES, item);
    }
}

static void write_lofar(const struct sequence_spec *spec, uint8_t *payload, uint64_t index) {
    uint64_t block = index * LOFAR_BLOCKS_PER_PACKET;
    uint64_t second = block * LOFAR_SAMPLES_PER_BLOCK / (spec->clock_mhz * 1000000);
    if (lofar_first_block(spec, second + 1) <= block) {
        second++;
    }
    store_le(payload + LOFAR_SECOND_OFFSET, 4, second);
    store_le(payload + LOFAR_BLOCK_OFFSET, 4, block - lofar_first_block(spec, second));
}

/* The simulated packet has one beam, and the frequency id 0. */
static void write_chime(uint8_t *payload, uint64_t index, uint64_t beam) {
    enum { COUNTS_PER_SAMPLE = 384, SAMPLES = 16 };
    store_le(payload + CHIME_COUNTS_PER_SAMPLE_OFFSET, 2, COUNTS_PER_SAMPLE);
    store_le(payload + CHIME_COUNTER_OFFSET, 8, index * COUNTS_PER_SAMPLE * SAMPLES);
    store_le(payload + CHIME_BEAM_COUNT_OFFSET, 2, 1);
    store_le(payload + CHIME_SAMPLE_COUNT_OFFSET, 2, SAMPLES);
    store_le(payload + CHIME_BEAMS_OFFSET, 2, beam);
    store_le(payload + CHIME_BEAMS_OFFSET + 2, 2, 0);
}

void sequence_write(const struct sequence_spec *spec,
                    uint8_t *payload,
                    uint32_t length,
                    uint64_t index,
                    uint64_t key) {
    uint64_t frame = index;
    uint64_t packet = 0;
    if (spec->packets != 0) {
        frame = index / spec->packets;
        packet = index % spec->packets;
    }
    uint64_t value = frame * spec->step;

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
    case LAYOUT_SPEAD:
        write_spead(spec, payload, length, value, packet);
        break;
    }
    field_write(&spec->key, payload, spec->big_endian, key);
}
