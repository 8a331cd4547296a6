/* The header of a packet that carries a piece of one source's fragment of an event. docs/incast.md
 * has the layout. */
#pragma once

#include "base/basics.h"

enum {
    FRAGMENT_HEADER_BYTES = 32,
    FRAGMENT_HEADER_VERSION = 1,
    MIN_FRAGMENT_PACKET_DATA = 256,
    MAX_SOURCES = 256
};
#define MAX_FRAGMENT_BYTES (8 * MIB)

struct fragment_header {
    uint64_t event;
    int64_t trigger_ns; /* UTC; 0 if the source has no such clock */
    uint16_t source, index, count;
};

/* The first 8 bytes are the stream's packet counter, which --sequence reads. */
static inline bool fragment_header_read(const uint8_t *payload,
                                        uint32_t length,
                                        struct fragment_header *piece) {
    if (length < FRAGMENT_HEADER_BYTES || load_le(payload + 30, 2) != FRAGMENT_HEADER_VERSION) {
        return false;
    }
    *piece = (struct fragment_header){load_le(payload + 8, 8),
                                      (int64_t)(load_le(payload + 16, 8) & INT64_MAX),
                                      (uint16_t)load_le(payload + 24, 2),
                                      (uint16_t)load_le(payload + 26, 2),
                                      (uint16_t)load_le(payload + 28, 2)};
    return piece->index < piece->count;
}

static inline void fragment_header_write(uint8_t *payload,
                                         uint64_t packet_counter,
                                         struct fragment_header piece) {
    store_le(payload, 8, packet_counter);
    store_le(payload + 8, 8, piece.event);
    store_le(payload + 16, 8, (uint64_t)piece.trigger_ns);
    store_le(payload + 24, 2, piece.source);
    store_le(payload + 26, 2, piece.index);
    store_le(payload + 28, 2, piece.count);
    store_le(payload + 30, 2, FRAGMENT_HEADER_VERSION);
}
