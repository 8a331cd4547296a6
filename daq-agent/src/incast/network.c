#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "incast/incast.h"

static int forward_here(daq_error *error) {
    int file = open("/proc/sys/net/ipv4/ip_forward", O_WRONLY | O_CLOEXEC);
    bool is_on = file >= 0 && write(file, "1", 1) == 1;
    if (file >= 0) {
        close(file);
    }
    return is_on ? 0
                 : fail_run(error,
                            "Forwarding cannot be turned on in the test's namespace.\nRun it where "
                            "/proc/sys can be written.");
}

static int add_collector(struct incast *incast, unsigned index, daq_error *error) {
    struct network *network = &incast->network;
    char port[IF_NAMESIZE];
    snprintf(port, sizeof port, "port%u", index);
    if ((network->collectors[index] = testbed_add_namespace(error)) < 0 ||
        testbed_link((struct link_end){network->switch_namespace, port, FIRST_SWITCH_PORT + index},
                     (struct link_end){network->collectors[index], "in0", FIRST_COLLECTOR + index},
                     INCAST_MTU,
                     1,
                     error) < 0 ||
        testbed_ip(error,
                   "route add default via %s\n",
                   address_text(FIRST_SWITCH_PORT + index).text) < 0) {
        return -1;
    }
    testbed_enter(network->switch_namespace);
    if (testbed_ip(
            error, "route add %s/32 dev %s\n", address_text(FIRST_COLLECTOR + index).text, port) <
        0) {
        return -1;
    }
    return testbed_tc(error,
                      "qdisc add dev %s root tbf rate %" PRIu64 "bit burst %" PRIu64
                      " limit %" PRIu64 "\n",
                      port,
                      incast->link_bps,
                      incast->buffer_bytes / 4,
                      incast->buffer_bytes);
}

/* The shallow buffers need a namespace of their own: what AF_XDP sends passes no qdisc. */
static int add_switch(struct incast *incast, daq_error *error) {
    struct network *network = &incast->network;
    if ((network->switch_namespace = testbed_add_namespace(error)) < 0 || forward_here(error) < 0 ||
        testbed_link((struct link_end){network->testbed.receiver, "out0", HOP_ADDRESS},
                     (struct link_end){network->switch_namespace, "up0", SWITCH_ADDRESS},
                     INCAST_MTU,
                     1,
                     error) < 0 ||
        testbed_ip(error, "route add default via %s\n", address_text(HOP_ADDRESS).text) < 0) {
        return -1;
    }
    testbed_enter(network->testbed.receiver);
    if (forward_here(error) < 0 ||
        testbed_ip(error, "route add default via %s\n", address_text(SWITCH_ADDRESS).text) < 0) {
        return -1;
    }
    for (unsigned i = 0; i < incast->readout.collectors; i++) {
        if (add_collector(incast, i, error) < 0) {
            return -1;
        }
    }
    return 0;
}

int network_open(struct incast *incast, daq_error *error) {
    if (testbed_open(&incast->network.testbed, INCAST_MTU, 1, error) < 0) {
        return -1;
    }
    if (add_switch(incast, error) < 0) {
        network_close(incast);
        return -1;
    }
    return 0;
}

void network_close(struct incast *incast) {
    struct network *network = &incast->network;
    testbed_close(&network->testbed);
    for (int i = -1; i < MAX_TRIAL_COLLECTORS; i++) {
        int namespace = i < 0 ? network->switch_namespace : network->collectors[i];
        if (namespace > 0) {
            close(namespace);
        }
    }
}

int network_unshape(struct incast *incast, daq_error *error) {
    testbed_enter(incast->network.switch_namespace);
    for (unsigned i = 0; i < incast->readout.collectors; i++) {
        if (testbed_tc(error, "qdisc delete dev port%u root\n", i) < 0) {
            return -1;
        }
    }
    return 0;
}
