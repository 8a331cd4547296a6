/* One worker's streams. Only that worker writes them; any thread may read the first `count`. */
#pragma once

#include "account/sequence.h"
#include "account/tracker.h"

enum { DEFAULT_STREAMS = 1024, MAX_STREAMS = 16384 };

struct stream_id {
    uint64_t flow; /* source address << 32 | source port << 16 | destination port, less what the
                      spec ignores */
    uint64_t key;
};

struct stream {
    struct stream_id id;
    counter packets, bytes;
    counter start_ns,
        last_in_order_ns; /* the arrival of its first packet, and of the last that came in order */
    bool is_sequenced;
    struct tracker tracker;
};

struct stream_table {
    struct sequence_spec spec;
    uint64_t flow_mask;
    uint32_t capacity, slot_mask;
    uint16_t *slots; /* an open hash table of a stream's index + 1 */
    struct stream *latest;
    counter count;
    counter unsequenced; /* packets with no valid counter */
    counter untracked;   /* packets of streams that found the table full */
    struct stream streams[];
};

size_t stream_table_bytes(uint32_t capacity);
/* For zeroed memory of that size. */
void stream_table_init(struct stream_table *table,
                       const struct sequence_spec *spec,
                       uint32_t capacity);

/* Counts the packets, and fills in their stream, sequence and flags. Returns their bytes. */
uint64_t stream_table_add(struct stream_table *table,
                          struct scits_daq_packet *packets,
                          uint32_t count);
void stream_table_finish(struct stream_table *table);

/* 10.0.0.1:32410>50001#3, with * for what the spec ignores. */
struct stream_name {
    char text[56];
};
struct stream_name stream_name(struct stream_id id, const struct sequence_spec *spec);
