/* This header defines the capture file: a header, and then blocks of records, all little-endian.
 * docs/reference/file-formats.md#capture-files describes the format for other programs. */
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
enum {
    CAPTURE_CLOSED = 1,
    CAPTURE_EVENTS_ONLY = 2,
};

/* The header is rewritten in place when the run ends. */
struct capture_header {
    char magic[8];
    uint32_t version;
    uint16_t mode;
    uint16_t flags;
    int64_t started_ns;
    int64_t ended_ns;
    uint64_t packets;
    uint64_t lost_on_disk;
    uint32_t instance;
    uint32_t reserved;
    uint64_t hash; /* XXH3-64 of the bytes before it */
};

struct capture_block {
    uint64_t hash; /* XXH3-64 of the rest of the block */
    uint32_t magic;
    uint32_t bytes; /* including this header */
    uint32_t packets;
    uint32_t worker;
};

/* Each record is followed by its payload, padded with zeros to a multiple of CAPTURE_ALIGNMENT. */
struct capture_record {
    int64_t time_ns;
    uint64_t sequence;
    uint32_t length;
    uint32_t source_address;
    uint16_t source_port;
    uint16_t destination_port;
    uint32_t flags;
};

_Static_assert(sizeof(struct capture_header) == 64, "the format is released");
_Static_assert(sizeof(struct capture_block) == 24, "the format is released");
_Static_assert(sizeof(struct capture_record) == 32, "the format is released");

static inline size_t capture_record_bytes(size_t length) {
    return sizeof(struct capture_record) + roundup(length, CAPTURE_ALIGNMENT);
}
