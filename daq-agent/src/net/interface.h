/* What the kernel knows about a network interface of this thread's namespace. */
#pragma once

#include <net/if.h>

#include "base/basics.h"
#include "base/error.h"

/* The largest MTU that drivers take for XDP with one page a frame. Some take less: ice and i40e,
 * 3046. */
enum { ONE_BUFFER_MTU = 3498 };

#define MULTI_BUFFER_KERNEL "6.6"

struct interface {
    char name[IF_NAMESIZE];
    char driver[32];
    uint8_t mac[6];
    unsigned index, mtu, queues;
    unsigned ring, max_ring; /* the NIC's receive ring; 0 if it has none */
    uint32_t address;        /* 0 if it has none */
    int node;                /* NUMA */
    int hardware_clock;      /* N of /dev/ptpN, or -1 */
    bool has_rx_timestamps;  /* hardware timestamps are on, for all packets */
    bool is_up, has_carrier, is_virtual, is_ethernet;
};

int interface_find(const char *name, struct interface *interface, daq_error *error);

bool interface_has_carrier(const struct interface *interface);

/* From the kernel's neighbour table. If `asks`, an empty datagram to the discard port has the
 * kernel look for it, or check it. */
bool interface_find_neighbour(const struct interface *interface,
                              uint32_t address,
                              bool asks,
                              uint8_t mac[6]);

bool interface_ethtool(const struct interface *interface, void *ethtool_request);

/* Its interrupts, lowest first. Returns how many. */
size_t interface_interrupts(const struct interface *interface, unsigned *numbers, size_t max);
