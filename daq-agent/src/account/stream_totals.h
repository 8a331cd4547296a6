/* This module takes a snapshot of a stream's counters. A stream that arrives on several queues has
 * one part on each, and the module joins those parts. */
#pragma once

#include "account/streams.h"

struct stream_totals {
    struct stream_id id;
    uint64_t packets;
    uint64_t bytes;
    int64_t start_ns;
    int64_t last_in_order_ns;
    struct tracker_counts sequence;
    const struct tracker *tracker;
};

struct stream_totals stream_read(const struct stream *stream);

int stream_id_compare(struct stream_id a, struct stream_id b);

/* Sorts the parts by id, and joins those of each stream in place. Returns the number of streams,
 * and adds to `spread` the number that had several parts. */
size_t streams_join(struct stream_totals *parts, size_t count, uint64_t *spread);

void tracker_counts_add(struct tracker_counts *sum, struct tracker_counts more);
