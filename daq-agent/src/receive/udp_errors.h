/* This module reads the network namespace's counters of UDP datagrams that the kernel dropped. */
#pragma once

#include <stdint.h>

struct udp_errors {
    uint64_t checksum;
    uint64_t overflow;
};

/* Returns zeros if the counters cannot be read. */
struct udp_errors udp_errors_read(void);
