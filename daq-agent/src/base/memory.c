#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <numa.h>
#include <numaif.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/files.h"

#define HUGE_PAGE (2 * MIB)
#define HUGE_PAGE_FLAGS (MAP_HUGETLB | 21 << MAP_HUGE_SHIFT)

struct region {
    void *start;
    size_t bytes;
    struct region *next;
};

/* Touching more than this would not fail: it would have the process killed. */
static uint64_t available_bytes(void) {
    int64_t available = file_read_number(INT64_MAX / 1024, "MemAvailable:", "/proc/meminfo") * 1024;
    char groups[4096];
    char *group =
        file_read_text(groups, sizeof groups, "/proc/self/cgroup") ? strstr(groups, "0::") : NULL;
    if (group) {
        group[strcspn(group, "\n")] = '\0';
        int64_t limit = file_read_number(INT64_MAX, "", "/sys/fs/cgroup%s/memory.max", group + 3);
        available =
            MIN(available,
                limit - file_read_number(0, "anon ", "/sys/fs/cgroup%s/memory.stat", group + 3));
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

void *arena_allocate(struct arena *arena, size_t bytes, daq_error *error) {
    const int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;
    bool is_large = bytes >= HUGE_PAGE / 2 && bytes < SIZE_MAX / 2;
    size_t wanted = is_large ? roundup(bytes, HUGE_PAGE) : MAX(bytes, 1), mapped = wanted;
    uint8_t *start =
        is_large ? mmap(NULL, mapped, access, flags | HUGE_PAGE_FLAGS, -1, 0) : MAP_FAILED;
    uint8_t *aligned = start;
    if (start == MAP_FAILED) {
        uint64_t available = available_bytes();
        mapped += is_large ? HUGE_PAGE : 0;
        start = wanted <= available ? mmap(NULL, mapped, access, flags, -1, 0) : MAP_FAILED;
        if (start == MAP_FAILED) {
            error_set(
                error,
                EXIT_RUN,
                "%" PRIu64 " MiB of memory cannot be had; the machine has %" PRIu64
                " MiB free for this process.\n"
                "Ask for less with --set, --ring or --queues, or raise the process's memory limit.",
                (uint64_t)wanted / MIB,
                available / MIB);
            return NULL;
        }
        aligned = is_large ? start + -(uintptr_t)start % HUGE_PAGE : start;
        madvise(aligned, wanted, MADV_HUGEPAGE);
        arena->has_small_pages |= is_large;
    }

    struct region *region = malloc(sizeof *region);
    if (!region) {
        munmap(start, mapped);
        (void)fail_memory(error);
        return NULL;
    }
    *region = (struct region){start, mapped, arena->regions};
    arena->regions = region;

    prefer_node(aligned, wanted, arena->node);
    for (size_t at = 0; at < wanted; at += 4 * KIB) {
        ((volatile uint8_t *)aligned)[at] = 0;
    }
    return aligned;
}

void arena_free(struct arena *arena) {
    while (arena->regions) {
        struct region *region = arena->regions;
        arena->regions = region->next;
        munmap(region->start, region->bytes);
        free(region);
    }
}
