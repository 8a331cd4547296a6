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
};

/* Gaps are explained first by our own drops, then by the shared ones. What remains was lost on the wire.
 * With no sequence there are no gaps to hold the shared drops against, and all count. */
struct loss loss_attribute(const struct drops *drops, bool is_sequenced, uint64_t gaps);

uint64_t loss_total(const struct loss *loss);
