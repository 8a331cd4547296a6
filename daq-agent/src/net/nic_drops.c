#include "net/nic_drops.h"

#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/if_link.h>
#include <stdlib.h>

/* The kernel writes all of a driver's statistics however few are asked for, and their number
 * changes with the number of queues. So the buffers have room for more than any driver has. */
enum { MAX_STATISTICS = 16384 };

/* These drivers count a full receive ring in the link's rx_dropped. The kernel adds to that counter
 * the frames that no protocol wanted, so the driver's own statistic is read instead. */
static const struct {
    const char *driver;
    const char *statistic;
} full_ring_statistics[] = {{"ice", "rx_dropped"}, {"i40e", "rx_dropped"}, {"iavf", "rx_discards"}};

static bool has_link_statistics(const struct ifaddrs *entry) {
    return entry->ifa_addr && entry->ifa_addr->sa_family == AF_PACKET && entry->ifa_data;
}

static bool read_link_errors(const struct interface *interface, uint32_t *drops) {
    struct ifaddrs *all;
    if (getifaddrs(&all) < 0) {
        return false;
    }
    bool found = false;
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
        if (has_link_statistics(entry) && strcmp(entry->ifa_name, interface->name) == 0) {
            const struct rtnl_link_stats *stats = entry->ifa_data;
            /* Drivers count the same overflow in either or both of these. */
            uint32_t overflows = MAX(stats->rx_fifo_errors, stats->rx_over_errors);
            *drops = stats->rx_missed_errors + stats->rx_crc_errors + overflows;
            found = true;
            break;
        }
    }
    freeifaddrs(all);
    return found;
}

/* Reads one of the statistics that `ethtool -S` shows, or 0 if the driver lacks it. The names are
 * read each time, because a statistic's index moves when the number of queues changes. */
static bool read_statistic(const struct interface *interface, const char *name, uint64_t *value) {
    bool is_read = false;
    struct ethtool_gstrings *names =
        calloc(1, sizeof *names + (size_t)MAX_STATISTICS * ETH_GSTRING_LEN);
    struct ethtool_stats *values = calloc(1, sizeof *values + MAX_STATISTICS * sizeof(uint64_t));
    if (!names || !values) {
        goto out;
    }
    names->cmd = ETHTOOL_GSTRINGS;
    names->string_set = ETH_SS_STATS;
    values->cmd = ETHTOOL_GSTATS;
    if (!interface_ethtool(interface, names) || !interface_ethtool(interface, values)) {
        goto out;
    }

    is_read = true;
    *value = 0;
    for (size_t i = 0; i < MIN(names->len, values->n_stats); i++) {
        if (strncmp((const char *)names->data + i * ETH_GSTRING_LEN, name, ETH_GSTRING_LEN) == 0) {
            *value = values->data[i];
        }
    }

out:
    free(names);
    free(values);
    return is_read;
}

static const char *full_ring_statistic(const char *driver) {
    for (size_t i = 0; i < COUNT_OF(full_ring_statistics); i++) {
        if (strcmp(driver, full_ring_statistics[i].driver) == 0) {
            return full_ring_statistics[i].statistic;
        }
    }
    return NULL;
}

bool nic_drops_read(const struct interface *interface, uint32_t *drops) {
    uint64_t full_ring_drops = 0;
    const char *statistic = full_ring_statistic(interface->driver);
    if (statistic && !read_statistic(interface, statistic, &full_ring_drops)) {
        return false;
    }
    if (!read_link_errors(interface, drops)) {
        return false;
    }
    *drops += (uint32_t)full_ring_drops;
    return true;
}
