#include "net/interface.h"

#include <dirent.h>
#include <linux/ethtool.h>
#include <linux/net_tstamp.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/values.h"

enum { DISCARD_PORT = 9 };

/* Interface ioctls work on any socket, so each gets a temporary one. */
static bool interface_ioctl(const struct interface *interface,
                            unsigned long command,
                            struct ifreq *request) {
    memcpy(request->ifr_name, interface->name, IF_NAMESIZE);
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    int result = ioctl(descriptor, command, request);
    close(descriptor);
    return result == 0;
}

bool interface_ethtool(const struct interface *interface, void *ethtool_request) {
    struct ifreq request = {.ifr_data = ethtool_request};
    return interface_ioctl(interface, SIOCETHTOOL, &request);
}

static void read_link(struct interface *interface) {
    struct ifreq request = {0};
    if (interface_ioctl(interface, SIOCGIFFLAGS, &request)) {
        interface->is_up = request.ifr_flags & IFF_UP;
        interface->has_carrier = request.ifr_flags & IFF_RUNNING;
        interface->is_virtual = request.ifr_flags & IFF_LOOPBACK;
    }
    if (interface_ioctl(interface, SIOCGIFMTU, &request)) {
        interface->mtu = (unsigned)request.ifr_mtu;
    }
    if (interface_ioctl(interface, SIOCGIFHWADDR, &request)) {
        sa_family_t type = request.ifr_hwaddr.sa_family;
        interface->is_ethernet = type == ARPHRD_ETHER || type == ARPHRD_LOOPBACK;
        memcpy(interface->mac, request.ifr_hwaddr.sa_data, sizeof interface->mac);
    }

    struct ifreq address_request = {0};
    if (interface_ioctl(interface, SIOCGIFADDR, &address_request)) {
        const struct sockaddr_in *address = (const struct sockaddr_in *)&address_request.ifr_addr;
        interface->address = ntohl(address->sin_addr.s_addr);
    }
}

static void read_driver(struct interface *interface) {
    struct ethtool_drvinfo info = {.cmd = ETHTOOL_GDRVINFO};
    const char *driver = "unknown";
    if (interface_ethtool(interface, &info)) {
        driver = info.driver;
    } else if (interface->is_virtual) {
        driver = "loopback";
    }
    snprintf(interface->driver, sizeof interface->driver, "%s", driver);
    if (strcmp(driver, "veth") == 0) {
        interface->is_virtual = true;
    }
}

static void read_queues(struct interface *interface) {
    struct ethtool_channels channels = {.cmd = ETHTOOL_GCHANNELS};
    interface->queues = 1;
    if (interface_ethtool(interface, &channels)) {
        interface->queues = MAX(channels.rx_count + channels.combined_count, 1);
    }

    struct ethtool_ringparam rings = {.cmd = ETHTOOL_GRINGPARAM};
    if (interface_ethtool(interface, &rings)) {
        interface->ring = rings.rx_pending;
        interface->max_ring = rings.rx_max_pending;
    }
}

static void read_timestamping(struct interface *interface) {
    struct ethtool_ts_info clock = {.cmd = ETHTOOL_GET_TS_INFO};
    interface->hardware_clock = -1;
    if (interface_ethtool(interface, &clock)) {
        interface->hardware_clock = clock.phc_index;
    }

    struct hwtstamp_config config = {0};
    struct ifreq request = {.ifr_data = (void *)&config};
    if (interface_ioctl(interface, SIOCGHWTSTAMP, &request)) {
        interface->has_rx_timestamps = config.rx_filter == HWTSTAMP_FILTER_ALL;
    }
}

static int fail_unknown_interface(const char *name, daq_error *error) {
    char known[400] = "";
    struct if_nameindex *all = if_nameindex();
    if (all) {
        for (const struct if_nameindex *entry = all; entry->if_name; entry++) {
            list_append(known, sizeof known, entry->if_name);
        }
        if_freenameindex(all);
    }
    return fail_usage(error,
                      "There is no interface '%s'.\n"
                      "This network namespace has: %s.",
                      name,
                      known);
}

int interface_find(const char *name, struct interface *interface, daq_error *error) {
    *interface = (struct interface){.index = if_nametoindex(name)};
    if (interface->index == 0 || !if_indextoname(interface->index, interface->name)) {
        return fail_unknown_interface(name, error);
    }
    read_link(interface);
    read_driver(interface);
    read_queues(interface);
    read_timestamping(interface);
    interface->node =
        (int)file_read_number(-1, "", "/sys/class/net/%s/device/numa_node", interface->name);
    return 0;
}

bool interface_has_carrier(const struct interface *interface) {
    struct ifreq request = {0};
    if (!interface_ioctl(interface, SIOCGIFFLAGS, &request)) {
        return true;
    }
    return request.ifr_flags & IFF_RUNNING;
}

static void send_probe(int descriptor,
                       const struct interface *interface,
                       const struct sockaddr_in *to) {
    if (setsockopt(descriptor, SOL_SOCKET, SO_BINDTOIFINDEX, &interface->index, sizeof(int)) == 0) {
        int flags = MSG_DONTWAIT | MSG_DONTROUTE;
        sendto(descriptor, "", 0, flags, (const struct sockaddr *)to, sizeof *to);
    }
}

bool interface_find_neighbour(const struct interface *interface,
                              uint32_t address,
                              bool probe,
                              uint8_t mac[6]) {
    struct sockaddr_in neighbour = {
        .sin_family = AF_INET,
        .sin_port = htons(DISCARD_PORT),
        .sin_addr = {htonl(address)},
    };
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe) {
        send_probe(descriptor, interface, &neighbour);
    }

    struct arpreq entry = {0};
    memcpy(&entry.arp_pa, &neighbour, sizeof neighbour);
    memcpy(entry.arp_dev, interface->name, IF_NAMESIZE);
    int result = ioctl(descriptor, SIOCGARP, &entry);
    close(descriptor);
    memcpy(mac, entry.arp_ha.sa_data, 6);
    return result == 0 && (entry.arp_flags & ATF_COM);
}

size_t interface_interrupts(const struct interface *interface, unsigned *numbers, size_t max) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/sys/class/net/%s/device/msi_irqs", interface->name);
    struct dirent **entries = NULL;
    int entry_count = scandir(path, &entries, NULL, versionsort);
    size_t count = 0;
    for (int i = 0; i < entry_count; i++) {
        if (entries[i]->d_name[0] != '.' && count < max) {
            numbers[count++] = (unsigned)strtoul(entries[i]->d_name, NULL, 10);
        }
        free(entries[i]);
    }
    free(entries);
    return count;
}
