#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <numa.h>
#include <numaif.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/files.h"

#define HUGE_PAGE (2 * MIB)
#define HUGE_PAGE_BITS 21
#define HUGE_PAGE_FLAGS (MAP_HUGETLB | (HUGE_PAGE_BITS << MAP_HUGE_SHIFT))
#define SMALL_PAGE (4 * KIB)
#define CGROUP_V2_PREFIX "0::"

struct region {
    void *start;
    size_t bytes;
    struct region *next;
};

/* Returns how much memory the machine and this process's cgroup have left. The kernel would grant a
 * larger mapping, and then kill the process when the pages are touched. */
static uint64_t available_bytes(void) {
    int64_t available = file_read_number(INT64_MAX / 1024, "MemAvailable:", "/proc/meminfo") * 1024;

    char groups[4096];
    file_read_text(groups, sizeof groups, "/proc/self/cgroup");
    char *group = strstr(groups, CGROUP_V2_PREFIX);
    if (group) {
        group += strlen(CGROUP_V2_PREFIX);
        group[strcspn(group, "\n")] = '\0';
        int64_t limit = file_read_number(INT64_MAX, "", "/sys/fs/cgroup%s/memory.max", group);
        int64_t used = file_read_number(0, "anon ", "/sys/fs/cgroup%s/memory.stat", group);
        available = MIN(available, limit - used);
    }
    return (uint64_t)MAX(available, 0);
}

static void prefer_node(void *start, size_t bytes, int node) {
    if (node != ANY_NODE && numa_available() >= 0) {
        struct bitmask *nodes = numa_bitmask_setbit(numa_allocate_nodemask(), (unsigned)node);
        mbind(start, bytes, MPOL_PREFERRED, nodes->maskp, nodes->size + 1, 0);
        numa_bitmask_free(nodes);
    }
}

/* These two functions fill in the region and return the usable memory in it, or return NULL. */
static uint8_t *map_reserved_huge_pages(struct region *region, size_t bytes) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | HUGE_PAGE_FLAGS;
    region->bytes = bytes;
    region->start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    return region->start == MAP_FAILED ? NULL : region->start;
}

static uint8_t *map_ordinary_pages(struct region *region,
                                   size_t bytes,
                                   bool is_large,
                                   daq_error *error) {
    /* Transparent huge pages need an aligned start, so a large region gets room to move it. */
    region->bytes = is_large ? bytes + HUGE_PAGE : bytes;
    region->start = MAP_FAILED;
    uint64_t available = available_bytes();
    if (bytes <= available) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS;
        region->start = mmap(NULL, region->bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    }
    if (region->start == MAP_FAILED) {
        error_set(
            error,
            EXIT_RUN,
            "%" PRIu64 " MiB of memory cannot be had; the machine has %" PRIu64
            " MiB free for this process.\n"
            "Ask for less with --set, --ring or --queues, or raise the process's memory limit.",
            (uint64_t)bytes / MIB,
            available / MIB);
        return NULL;
    }

    uint8_t *memory = region->start;
    if (is_large) {
        uintptr_t address = (uintptr_t)memory;
        memory += roundup(address, HUGE_PAGE) - address;
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

/* Touches every page, so that the packet path never takes a page fault. */
static void make_resident(volatile uint8_t *memory, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += SMALL_PAGE) {
        memory[offset] = 0;
    }
}

void *arena_allocate(struct arena *arena, size_t bytes, daq_error *error) {
    struct region *region = malloc(sizeof *region);
    if (!region) {
        (void)fail_memory(error);
        return NULL;
    }

    /* The upper limit keeps the rounding from overflowing. */
    bool is_large = bytes >= HUGE_PAGE / 2 && bytes < SIZE_MAX / 2;
    size_t size = MAX(bytes, 1);
    uint8_t *memory = NULL;
    if (is_large) {
        size = roundup(bytes, HUGE_PAGE);
        memory = map_reserved_huge_pages(region, size);
    }
    if (!memory) {
        memory = map_ordinary_pages(region, size, is_large, error);
        if (!memory) {
            free(region);
            return NULL;
        }
        if (is_large) {
            arena->has_small_pages = true;
        }
    }

    region->next = arena->regions;
    arena->regions = region;
    prefer_node(memory, size, arena->node);
    make_resident(memory, size);
    return memory;
}

void arena_free(struct arena *arena) {
    while (arena->regions) {
        struct region *region = arena->regions;
        arena->regions = region->next;
        munmap(region->start, region->bytes);
        free(region);
    }
}
