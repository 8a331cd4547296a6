/* This module allocates the memory of the packet path. It is taken before the run starts, is
 * resident, lies on the NIC's NUMA node, and uses huge pages where they are available. */
#pragma once

#include "base/basics.h"
#include "base/error.h"

#define ANY_NODE (-1)

struct region;

/* An arena owns everything that was allocated from it, and frees it all at once. */
struct arena {
    int node;
    bool has_small_pages; /* some of it is not in reserved huge pages */
    struct region *regions;
};

/* Returns zeroed memory that is aligned to a page. */
void *arena_allocate(struct arena *arena, size_t bytes, daq_error *error);
void arena_free(struct arena *arena);
