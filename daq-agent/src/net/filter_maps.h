/* What the XDP filter and the agent share. Numbers are in host order. */
#pragma once

#include <linux/types.h>

enum { MAX_QUEUES = 256, MAX_VLAN_TAGS = 2 };

struct filter_rule {
    __u32 source_address, source_mask;
    __u16 first_port, last_port;
    __u16 first_source_port, last_source_port;
};

struct filter_settings {
    struct filter_rule rule;
    __u32 is_enabled; /* until the sockets are there, and again from a stop on, everything passes
                         uncounted */
};

struct filter_counts {
    __u64 passed;     /* other traffic */
    __u64 fragments;  /* of any UDP datagram from the source: only the first one has the ports */
    __u64 fragmented; /* lost: our datagrams that came in fragments */
    __u64 unserved;   /* lost: our datagrams on a queue with no socket */
};

/* The filter writes this over the two MAC addresses of a frame that it has taken, which nothing
 * reads after that. XDP's metadata area would be the usual place, but many drivers have none, and
 * some kernels lack its helper. */
struct __attribute__((packed)) frame_timestamp {
    __u64 time_ns;
    __u32 clock;
};

enum { STAMP_MONOTONIC = 1, STAMP_HARDWARE };
