/* This module reads and writes the packet header that event building uses by default. A fragment is
 * what one source contributes to one event, and may span several packets.
 * docs/reference/daq-agent.md#event-building shows the layout. */
#pragma once

#include "base/basics.h"

enum {
    FRAGMENT_HEADER_BYTES = 32,
    FRAGMENT_HEADER_VERSION = 1,
    /* Each packet of a fragment but the last carries at least this many bytes of data. */
    MIN_FRAGMENT_PACKET_DATA = 256,
    MAX_SOURCES = 256,
};
#define MAX_FRAGMENT_BYTES (8 * MIB)

/* The header starts with the stream's packet counter, which only --sequence reads. */
enum {
    FRAGMENT_COUNTER_OFFSET = 0,
    FRAGMENT_EVENT_OFFSET = 8,
    FRAGMENT_TRIGGER_OFFSET = 16,
    FRAGMENT_SOURCE_OFFSET = 24,
    FRAGMENT_INDEX_OFFSET = 26,
    FRAGMENT_COUNT_OFFSET = 28,
    FRAGMENT_VERSION_OFFSET = 30,
};

struct fragment_header {
    uint64_t event;
    int64_t trigger_ns; /* UTC; 0 if the source has no such clock */
    uint16_t source;
    uint16_t index; /* of this packet in the fragment */
    uint16_t count; /* of packets in the fragment */
};

/* Returns false if the payload does not start with a valid header. */
static inline bool fragment_header_read(const uint8_t *payload,
                                        uint32_t length,
                                        struct fragment_header *header) {
    if (length < FRAGMENT_HEADER_BYTES ||
        load_le(payload + FRAGMENT_VERSION_OFFSET, 2) != FRAGMENT_HEADER_VERSION) {
        return false;
    }
    header->event = load_le(payload + FRAGMENT_EVENT_OFFSET, 8);
    header->trigger_ns = (int64_t)(load_le(payload + FRAGMENT_TRIGGER_OFFSET, 8) & INT64_MAX);
    header->source = (uint16_t)load_le(payload + FRAGMENT_SOURCE_OFFSET, 2);
    header->index = (uint16_t)load_le(payload + FRAGMENT_INDEX_OFFSET, 2);
    header->count = (uint16_t)load_le(payload + FRAGMENT_COUNT_OFFSET, 2);
    return header->index < header->count;
}

static inline void fragment_header_write(uint8_t *payload,
                                         uint64_t packet_counter,
                                         struct fragment_header header) {
    store_le(payload + FRAGMENT_COUNTER_OFFSET, 8, packet_counter);
    store_le(payload + FRAGMENT_EVENT_OFFSET, 8, header.event);
    store_le(payload + FRAGMENT_TRIGGER_OFFSET, 8, (uint64_t)header.trigger_ns);
    store_le(payload + FRAGMENT_SOURCE_OFFSET, 2, header.source);
    store_le(payload + FRAGMENT_INDEX_OFFSET, 2, header.index);
    store_le(payload + FRAGMENT_COUNT_OFFSET, 2, header.count);
    store_le(payload + FRAGMENT_VERSION_OFFSET, 2, FRAGMENT_HEADER_VERSION);
}
