/* Puts each lost packet in one place. */
#pragma once

#include "base/basics.h"

enum place { PLACE_WIRE, PLACE_NIC, PLACE_FILTER, PLACE_SOCKET, PLACE_CHECKSUM, PLACE_FUNCTION, PLACE_DISK, PLACES };

extern const char *const place_names[PLACES];

struct loss {
    uint64_t at[PLACES];
};

struct drops {
    struct loss own;    /* certainly the run's packets */
    struct loss shared; /* from counters of the NIC or the host, which have other traffic's drops too */
    uint64_t gapless;   /* how many of our own left no gap, and so explain none */
};

/* Finds the drops that left no gap: more than a counter's range in a row, repeats, or those before a stream's first packet.
 * Otherwise they would hide as many later losses on the wire. Starts zeroed. */
struct drop_ledger {
    uint64_t drops, gapless;
    int64_t last_drop_ns;
    uint64_t settled_drops, settled_wire;
};

/* With each reading of the counters. Every stream has gone on in order since `followed_ns`, so all older gaps are known. */
void drop_ledger_update(struct drop_ledger *ledger, struct drops *drops, uint64_t gaps, int64_t followed_ns, int64_t utc_ns);

/* Gaps are explained first by our own drops, then by the shared ones. What remains was lost on the wire.
 * With no sequence there are no gaps to hold the shared drops against, and all count. */
struct loss loss_attribute(const struct drops *drops, bool is_sequenced, uint64_t gaps);

uint64_t loss_total(const struct loss *loss);
