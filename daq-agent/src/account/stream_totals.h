/* A stream's counters at one moment, and how those of several queues become one. */
#pragma once

#include "account/streams.h"

struct stream_totals {
    struct stream_id id;
    uint64_t packets, bytes;
    int64_t start_ns, last_in_order_ns;
    struct tracker_counts sequence;
    const struct tracker *tracker;
};

struct stream_totals stream_read(const struct stream *stream);

int stream_id_compare(struct stream_id a, struct stream_id b);

/* Sorts by id, and joins the parts of each stream in place. Returns how many streams there are, and
 * counts those that had several. */
size_t streams_join(struct stream_totals *parts, size_t count, uint64_t *spread);

void tracker_counts_add(struct tracker_counts *sum, struct tracker_counts more);
