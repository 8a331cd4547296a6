/* Puts each lost packet in one place. */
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
    LOSS_PLACES
};

extern const char *const loss_place_names[LOSS_PLACES];

struct loss {
    uint64_t at[LOSS_PLACES];
};

struct drops {
    struct loss own;          /* counted in full */
    uint64_t shared_checksum; /* from the host's counter, which has other programs' packets too */
    uint64_t gapless;         /* how many of our own cannot have left a gap */
};

struct stream_gaps;

/* Matches each stream's new gaps with the drops that can have caused them: those that it has not
 * yet passed. A drop that leaves no gap (a repeat, another sender's packet, a stream's last) thus
 * hides no later loss. Starts zeroed. */
struct gap_matcher {
    uint64_t drops, nic_drops;
    uint64_t open; /* drops whose gaps may still come */
    int64_t last_drop_ns;
    uint64_t wire, nic_explained; /* the gaps that no drop explained, and how many of those the NIC
                                     owned up to later */
    uint64_t older_wire[2];
    int64_t aged_ns;
    size_t count;
    struct stream_gaps *entries;
};

/* With each reading of the counters. The streams are in order of their ids, and were read before
 * the drops. False without memory. */
bool gap_matcher_update(struct gap_matcher *matcher,
                        const struct drops *drops,
                        const struct stream_totals *streams,
                        size_t count,
                        int64_t utc_ns);
void gap_matcher_free(struct gap_matcher *matcher);

/* Shared drops count as far as there are gaps left to explain, and in full with no sequence. What
 * remains was lost on the wire. */
struct loss loss_attribute(const struct gap_matcher *matcher,
                           const struct drops *drops,
                           bool is_sequenced);

uint64_t loss_total(const struct loss *loss);
