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

static bool ask(int socket,
                const struct interface *interface,
                unsigned long question,
                void *data,
                struct ifreq *answer) {
    *answer = (struct ifreq){.ifr_data = data};
    memcpy(answer->ifr_name, interface->name, IF_NAMESIZE);
    return ioctl(socket, question, answer) == 0;
}

static void ask_driver(int socket, struct interface *interface) {
    struct ifreq answer;
    struct ethtool_drvinfo driver = {.cmd = ETHTOOL_GDRVINFO};
    bool is_named = ask(socket, interface, SIOCETHTOOL, &driver, &answer);
    snprintf(interface->driver,
             sizeof interface->driver,
             "%s",
             is_named                ? driver.driver
             : interface->is_virtual ? "loopback"
                                     : "unknown");
    interface->is_virtual |= strcmp(interface->driver, "veth") == 0;

    struct ethtool_channels channels = {.cmd = ETHTOOL_GCHANNELS};
    interface->queues = ask(socket, interface, SIOCETHTOOL, &channels, &answer)
                            ? MAX(channels.rx_count + channels.combined_count, 1)
                            : 1;

    struct ethtool_ringparam rings = {.cmd = ETHTOOL_GRINGPARAM};
    if (ask(socket, interface, SIOCETHTOOL, &rings, &answer)) {
        interface->ring = rings.rx_pending;
        interface->max_ring = rings.rx_max_pending;
    }
    struct ethtool_ts_info clock = {.cmd = ETHTOOL_GET_TS_INFO};
    interface->hardware_clock =
        ask(socket, interface, SIOCETHTOOL, &clock, &answer) ? clock.phc_index : -1;
    struct hwtstamp_config stamps = {0};
    interface->has_rx_timestamps = ask(socket, interface, SIOCGHWTSTAMP, &stamps, &answer) &&
                                   stamps.rx_filter == HWTSTAMP_FILTER_ALL;
}

static int refuse_name(const char *name, daq_error *error) {
    char known[400] = "";
    struct if_nameindex *all = if_nameindex();
    for (struct if_nameindex *one = all; one && one->if_name; one++) {
        snprintf(known + strlen(known),
                 sizeof known - strlen(known),
                 "%s%s",
                 one == all ? "" : ", ",
                 one->if_name);
    }
    if (all) {
        if_freenameindex(all);
    }
    return fail_usage(
        error, "There is no interface '%s'.\nThis network namespace has: %s.", name, known);
}

int interface_find(const char *name, struct interface *interface, daq_error *error) {
    *interface = (struct interface){.index = if_nametoindex(name)};
    if (interface->index == 0 || !if_indextoname(interface->index, interface->name)) {
        return refuse_name(name, error);
    }
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq answer;
    if (ask(probe, interface, SIOCGIFFLAGS, NULL, &answer)) {
        interface->is_up = answer.ifr_flags & IFF_UP;
        interface->has_carrier = answer.ifr_flags & IFF_RUNNING;
        interface->is_virtual = answer.ifr_flags & IFF_LOOPBACK;
    }
    if (ask(probe, interface, SIOCGIFMTU, NULL, &answer)) {
        interface->mtu = (unsigned)answer.ifr_mtu;
    }
    if (ask(probe, interface, SIOCGIFHWADDR, NULL, &answer)) {
        memcpy(interface->mac, answer.ifr_hwaddr.sa_data, sizeof interface->mac);
        interface->is_ethernet = answer.ifr_hwaddr.sa_family == ARPHRD_ETHER ||
                                 answer.ifr_hwaddr.sa_family == ARPHRD_LOOPBACK;
    }
    if (ask(probe, interface, SIOCGIFADDR, NULL, &answer)) {
        interface->address = ntohl(((struct sockaddr_in *)&answer.ifr_addr)->sin_addr.s_addr);
    }
    ask_driver(probe, interface);
    close(probe);
    interface->node =
        (int)file_read_number(-1, "", "/sys/class/net/%s/device/numa_node", interface->name);
    return 0;
}

bool interface_has_carrier(const struct interface *interface) {
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq answer;
    bool has_carrier =
        !ask(probe, interface, SIOCGIFFLAGS, NULL, &answer) || answer.ifr_flags & IFF_RUNNING;
    close(probe);
    return has_carrier;
}

bool interface_find_neighbour(const struct interface *interface,
                              uint32_t address,
                              bool asks,
                              uint8_t mac[6]) {
    enum { DISCARD_PORT = 9 };
    struct sockaddr_in neighbour = {
        .sin_family = AF_INET, .sin_port = htons(DISCARD_PORT), .sin_addr = {htonl(address)}};
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (asks &&
        setsockopt(probe, SOL_SOCKET, SO_BINDTOIFINDEX, &interface->index, sizeof(int)) == 0) {
        sendto(probe,
               "",
               0,
               MSG_DONTWAIT | MSG_DONTROUTE,
               (struct sockaddr *)&neighbour,
               sizeof neighbour);
    }
    struct arpreq entry = {0};
    memcpy(&entry.arp_pa, &neighbour, sizeof neighbour);
    memcpy(entry.arp_dev, interface->name, IF_NAMESIZE);
    bool is_known = ioctl(probe, SIOCGARP, &entry) == 0 && entry.arp_flags & ATF_COM;
    close(probe);
    memcpy(mac, entry.arp_ha.sa_data, 6);
    return is_known;
}

bool interface_ethtool(const struct interface *interface, void *ethtool_request) {
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq answer;
    bool is_answered = ask(probe, interface, SIOCETHTOOL, ethtool_request, &answer);
    close(probe);
    return is_answered;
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
