#include "net/nic_drops.h"

#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/if_link.h>
#include <stdlib.h>

/* The kernel fills in all of a driver's statistics, however few are asked for, and their number
 * changes with its queues. */
enum { MAX_STATISTICS = 16384 };

/* These drivers count a full receive ring in the link's rx_dropped. There the kernel adds the
 * frames that no protocol wanted, so the driver's own statistic is read instead. */
static const struct {
    const char *driver, *statistic;
} full_ring_statistics[] = {{"ice", "rx_dropped"}, {"i40e", "rx_dropped"}, {"iavf", "rx_discards"}};

static bool read_link_errors(const struct interface *interface, uint32_t *drops) {
    struct ifaddrs *all;
    if (getifaddrs(&all) < 0) {
        return false;
    }
    bool found = false;
    for (const struct ifaddrs *one = all; one && !found; one = one->ifa_next) {
        found = one->ifa_addr && one->ifa_addr->sa_family == AF_PACKET && one->ifa_data &&
                strcmp(one->ifa_name, interface->name) == 0;
        if (found) {
            /* Drivers name one overflow by either or both of the last two. */
            const struct rtnl_link_stats *stats = one->ifa_data;
            *drops = stats->rx_missed_errors + stats->rx_crc_errors +
                     MAX(stats->rx_fifo_errors, stats->rx_over_errors);
        }
    }
    freeifaddrs(all);
    return found;
}

/* As ethtool -S does. A driver that lacks the statistic gives 0. */
static bool read_statistic(const struct interface *interface, const char *name, uint64_t *value) {
    struct ethtool_gstrings *names =
        calloc(1, sizeof *names + (size_t)MAX_STATISTICS * ETH_GSTRING_LEN);
    struct ethtool_stats *values = calloc(1, sizeof *values + MAX_STATISTICS * sizeof(uint64_t));
    bool is_read = names && values;
    if (is_read) {
        names->cmd = ETHTOOL_GSTRINGS;
        names->string_set = ETH_SS_STATS;
        values->cmd = ETHTOOL_GSTATS;
        is_read = interface_ethtool(interface, names) && interface_ethtool(interface, values);
    }
    *value = 0;
    for (size_t i = 0; is_read && i < MIN(names->len, values->n_stats); i++) {
        if (strncmp((const char *)names->data + i * ETH_GSTRING_LEN, name, ETH_GSTRING_LEN) == 0) {
            *value = values->data[i];
        }
    }
    free(names);
    free(values);
    return is_read;
}

bool nic_drops_read(const struct interface *interface, uint32_t *drops) {
    uint64_t ring_was_full = 0;
    for (size_t i = 0; i < COUNT_OF(full_ring_statistics); i++) {
        bool applies = strcmp(interface->driver, full_ring_statistics[i].driver) == 0;
        if (applies &&
            !read_statistic(interface, full_ring_statistics[i].statistic, &ring_was_full)) {
            return false;
        }
    }
    if (!read_link_errors(interface, drops)) {
        return false;
    }
    *drops += (uint32_t)ring_was_full;
    return true;
}
