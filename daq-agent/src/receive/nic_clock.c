#include "receive/nic_clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { OFFSET_READINGS = 5 };

bool nic_clock_open(struct nic_clock *clock, const struct interface *interface) {
    clock->device = -1;
    if (interface->has_rx_timestamps && interface->hardware_clock >= 0) {
        char path[32];
        snprintf(path, sizeof path, "/dev/ptp%d", interface->hardware_clock);
        clock->device = open(path, O_RDONLY | O_CLOEXEC);
    }
    nic_clock_update(clock);
    return clock->device >= 0;
}

/* This is FD_TO_CLOCKID from clock_gettime(2). */
static clockid_t clock_id_of(int descriptor) {
    return (clockid_t)((~(unsigned)descriptor << 3) | 3);
}

void nic_clock_update(struct nic_clock *clock) {
    if (clock->device < 0) {
        return;
    }
    /* Of several readings, the quickest was disturbed the least. */
    int64_t min_duration_ns = INT64_MAX;
    int64_t offset_ns = 0;
    for (int i = 0; i < OFFSET_READINGS; i++) {
        int64_t before_ns = clock_ns(CLOCK_REALTIME);
        int64_t nic_ns = clock_ns(clock_id_of(clock->device));
        int64_t duration_ns = clock_ns(CLOCK_REALTIME) - before_ns;
        if (duration_ns < min_duration_ns) {
            min_duration_ns = duration_ns;
            offset_ns = before_ns + duration_ns / 2 - nic_ns;
        }
    }
    clock->utc_offset_ns = offset_ns;
}

void nic_clock_close(struct nic_clock *clock) {
    if (clock->device >= 0) {
        close(clock->device);
    }
}
