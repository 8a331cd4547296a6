/* This module attributes each lost packet to exactly one place, from the wire to the disk.
 *
 * Loss shows in two ways. A "drop" is a packet that a counter on this machine saw being discarded.
 * A "gap" is a missing sequence number in a stream. Most drops also leave a gap, so the two must be
 * matched, or the packet would count twice. A gap that no drop explains is loss on the wire. */
#pragma once

#include "account/stream_totals.h"

enum loss_place {
    LOSS_WIRE,
    LOSS_NIC,
    LOSS_FILTER,
    LOSS_SOCKET,
    LOSS_CHECKSUM,
    LOSS_FUNCTION,
    LOSS_DISK,
    LOSS_PLACES,
};

/* These are the values of the telemetry's `place` tag, and the keys of `loss` in the JSON. */
extern const char *const loss_place_names[LOSS_PLACES];

struct loss {
    uint64_t at[LOSS_PLACES];
};

struct drops {
    /* These drops are known to be this run's, so they count in full. */
    struct loss own;
    /* These come from the host's counter, which includes the packets of other programs. */
    uint64_t shared_checksum;
    /* This many of the run's own drops cannot have left a gap. */
    uint64_t gapless;
};

struct stream_gaps;

/* The matcher pairs each stream's new gaps with the drops that can have caused them, which are the
 * drops after the stream's last in-order packet. Some drops never leave a gap: a duplicate, another
 * sender's packet, or the last of a stream. They expire once every stream has moved past them, so
 * that they cannot hide later loss. A matcher starts zeroed. */
struct gap_matcher {
    uint64_t seen_drops;
    uint64_t seen_nic_drops;
    uint64_t unmatched_drops; /* drops whose gaps may still appear */
    int64_t last_drop_ns;
    uint64_t unmatched_gaps;   /* gaps that no drop explained when they appeared */
    uint64_t late_nic_matches; /* how many of those the NIC reported as drops later */
    /* These are the wire loss at the last two checkpoints. What was already there at the older one
     * is too old for a NIC to explain. */
    uint64_t wire_at_checkpoint;
    uint64_t wire_at_older_checkpoint;
    int64_t checkpoint_ns;
    size_t stream_count;
    struct stream_gaps *streams;
};

/* Call this with each reading of the counters. The streams must be sorted by id, and must have been
 * read before the drops. Returns false if there is no memory. */
bool gap_matcher_update(struct gap_matcher *matcher,
                        const struct drops *drops,
                        const struct stream_totals *streams,
                        size_t count,
                        int64_t utc_ns);

void gap_matcher_free(struct gap_matcher *matcher);

/* Returns the loss by place. Shared drops count only as far as there are gaps left to explain, and
 * the remaining gaps are loss on the wire. Without sequence numbers, shared drops count in full. */
struct loss loss_attribute(const struct gap_matcher *matcher,
                           const struct drops *drops,
                           bool is_sequenced);

uint64_t loss_total(const struct loss *loss);
