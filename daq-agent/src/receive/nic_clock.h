/* This module converts the NIC's timestamps to UTC. The NIC's clock need not be synchronised,
 * because its offset is measured again at every update. */
#pragma once

#include "net/interface.h"

struct nic_clock {
    int device; /* -1 if the NIC's timestamps cannot be used */
    _Atomic int64_t utc_offset_ns;
};

/* Returns whether hardware timestamps are on and their clock can be read. */
bool nic_clock_open(struct nic_clock *clock, const struct interface *interface);
void nic_clock_update(struct nic_clock *clock);
void nic_clock_close(struct nic_clock *clock);

/* Sets the packet's time from the NIC's timestamp if there is one, and otherwise from the kernel's.
 * A timestamp of 0 is absent. */
static inline void packet_set_time(struct scits_daq_packet *packet,
                                   struct nic_clock *clock,
                                   int64_t hardware_ns,
                                   int64_t utc_ns) {
    if (hardware_ns != 0 && clock->device >= 0) {
        packet->time_ns =
            hardware_ns + atomic_load_explicit(&clock->utc_offset_ns, memory_order_relaxed);
        packet->flags |= SCITS_DAQ_TIMED | SCITS_DAQ_HARDWARE_TIME;
    } else if (utc_ns != 0) {
        packet->time_ns = utc_ns;
        packet->flags |= SCITS_DAQ_TIMED;
    }
}
