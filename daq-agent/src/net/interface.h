/* This module asks the kernel about a network interface in the calling thread's namespace. */
#pragma once

#include <net/if.h>

#include "base/basics.h"
#include "base/error.h"

/* This is the largest MTU at which drivers run XDP with one page for each frame. Some have a lower
 * limit: ice and i40e stop at 3046. */
enum { ONE_BUFFER_MTU = 3498 };

#define MULTI_BUFFER_KERNEL "6.6"

struct interface {
    char name[IF_NAMESIZE];
    char driver[32];
    uint8_t mac[6];
    unsigned index;
    unsigned mtu;
    unsigned queues;
    unsigned ring; /* the size of the NIC's receive ring, or 0 if it has none */
    unsigned max_ring;
    uint32_t address;       /* 0 if it has none */
    int node;               /* the NUMA node */
    int hardware_clock;     /* the N of /dev/ptpN, or -1 */
    bool has_rx_timestamps; /* hardware timestamps are on for all packets */
    bool is_up;
    bool has_carrier;
    bool is_virtual;
    bool is_ethernet;
};

int interface_find(const char *name, struct interface *interface, daq_error *error);

/* Reads the current state of the link. If it cannot be read, the link is assumed to be there. */
bool interface_has_carrier(const struct interface *interface);

/* Looks an address up in the kernel's neighbour table. With `probe`, it first sends an empty
 * datagram to the discard port, which makes the kernel resolve the address or check its entry. */
bool interface_find_neighbour(const struct interface *interface,
                              uint32_t address,
                              bool probe,
                              uint8_t mac[6]);

/* Sends one SIOCETHTOOL request to the driver. Returns whether it succeeded. */
bool interface_ethtool(const struct interface *interface, void *ethtool_request);

/* Lists the interface's IRQ numbers, lowest first, and returns how many there are. */
size_t interface_interrupts(const struct interface *interface, unsigned *numbers, size_t max);
