/* A capture file: a header, then blocks of records. All is little-endian. docs/daq-functions.md
 * describes it for other readers. */
#pragma once

#include "base/basics.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these structs are written as they are");

#define CAPTURE_MAGIC "SCITSDAQ"
#define CAPTURE_EXTENSION "scap"
enum {
    CAPTURE_VERSION = 1,
    CAPTURE_BLOCK_MAGIC = 0x4b4c4253,
    CAPTURE_MAX_BLOCK_BYTES = 1 << 20,
    CAPTURE_ALIGNMENT = 8
};
enum { CAPTURE_CLOSED = 1, CAPTURE_EVENTS_ONLY = 2 };

/* Written again, in place, at the end. */
struct capture_header {
    char magic[8];
    uint32_t version;
    uint16_t mode, flags;
    int64_t started_ns, ended_ns;
    uint64_t packets, lost_on_disk;
    uint32_t instance, reserved;
    uint64_t hash; /* XXH3-64 of the bytes before it */
};

struct capture_block {
    uint64_t hash; /* XXH3-64 of the rest of the block */
    uint32_t magic;
    uint32_t bytes; /* with this header */
    uint32_t packets;
    uint32_t worker;
};

/* The payload follows, and zeros up to a multiple of CAPTURE_ALIGNMENT. */
struct capture_record {
    int64_t time_ns;
    uint64_t sequence;
    uint32_t length;
    uint32_t source_address;
    uint16_t source_port, destination_port;
    uint32_t flags;
};

_Static_assert(sizeof(struct capture_header) == 64 && sizeof(struct capture_block) == 24 &&
                   sizeof(struct capture_record) == 32,
               "released");

static inline size_t capture_record_bytes(size_t length) {
    return sizeof(struct capture_record) + roundup(length, CAPTURE_ALIGNMENT);
}
