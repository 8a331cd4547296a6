/* Memory for the packet path: taken at the start, resident, near the NIC, and in huge pages where
 * they can be had. */
#pragma once

#include "base/basics.h"
#include "base/error.h"

#define ANY_NODE (-1)

struct region;

/* Owns all that was allocated from it. */
struct arena {
    int node;
    bool has_small_pages; /* some of it is not in reserved huge pages */
    struct region *regions;
};

/* Zeroed, and aligned to a page. */
void *arena_allocate(struct arena *arena, size_t bytes, daq_error *error);
void arena_free(struct arena *arena);
