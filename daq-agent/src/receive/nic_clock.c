#include "receive/nic_clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

bool nic_clock_open(struct nic_clock *clock, const struct interface *interface) {
    char path[32];
    snprintf(path, sizeof path, "/dev/ptp%d", interface->hardware_clock);
    clock->device = interface->has_rx_timestamps && interface->hardware_clock >= 0
                        ? open(path, O_RDONLY | O_CLOEXEC)
                        : -1;
    nic_clock_update(clock);
    return clock->device >= 0;
}

void nic_clock_update(struct nic_clock *clock) {
    /* How the kernel names a clock by its descriptor: see clock_gettime(2). */
    clockid_t id = (clockid_t)(~(unsigned)clock->device << 3 | 3);

    /* The quickest of a few readings was disturbed least. */
    int64_t quickest = INT64_MAX, offset = 0;
    for (int i = 0; i < 5 && clock->device >= 0; i++) {
        int64_t before = clock_ns(CLOCK_REALTIME), nic = clock_ns(id),
                took = clock_ns(CLOCK_REALTIME) - before;
        if (took < quickest) {
            quickest = took;
            offset = before + took / 2 - nic;
        }
    }
    clock->utc_offset_ns = offset;
}

void nic_clock_close(struct nic_clock *clock) {
    if (clock->device >= 0) {
        close(clock->device);
    }
}
