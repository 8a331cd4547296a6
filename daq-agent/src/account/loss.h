/* Puts each lost packet in one place. */
#pragma once

#include "account/stream_totals.h"

enum place {
    PLACE_WIRE,
    PLACE_NIC,
    PLACE_FILTER,
    PLACE_SOCKET,
    PLACE_CHECKSUM,
    PLACE_FUNCTION,
    PLACE_DISK,
    PLACES
};

extern const char *const place_names[PLACES];

struct loss {
    uint64_t at[PLACES];
};

struct drops {
    struct loss own;          /* counted in full */
    uint64_t shared_checksum; /* from the host's counter, which has other programs' packets too */
    uint64_t gapless;         /* how many of our own cannot have left a gap */
};

struct ledger_entry;

/* Matches each stream's new gaps with the drops that can have caused them: those that it has not
 * yet passed. A drop that leaves no gap (a repeat, another sender's packet, a stream's last) thus
 * hides no later loss. Starts zeroed. */
struct drop_ledger {
    uint64_t drops, nic_drops;
    uint64_t open; /* drops whose gaps may still come */
    int64_t last_drop_ns;
    uint64_t wire, nic_explained; /* the gaps that no drop explained, and how many of those the NIC
                                     owned up to later */
    uint64_t older_wire[2];
    int64_t aged_ns;
    size_t count;
    struct ledger_entry *entries;
};

/* With each reading of the counters. The streams are in order of their ids, and were read before
 * the drops. False without memory. */
bool drop_ledger_update(struct drop_ledger *ledger,
                        const struct drops *drops,
                        const struct stream_totals *streams,
                        size_t count,
                        int64_t utc_ns);
void drop_ledger_free(struct drop_ledger *ledger);

/* Shared drops count as far as there are gaps left to explain, and in full with no sequence. What
 * remains was lost on the wire. */
struct loss loss_attribute(const struct drop_ledger *ledger,
                           const struct drops *drops,
                           bool is_sequenced);

uint64_t loss_total(const struct loss *loss);
