/* This file builds the incast test's network out of namespaces and veth pairs. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "incast/incast.h"

static int enable_forwarding(daq_error *error) {
    ssize_t written = 0;
    int file = open("/proc/sys/net/ipv4/ip_forward", O_WRONLY | O_CLOEXEC);
    if (file >= 0) {
        written = write(file, "1", 1);
        close(file);
    }
    if (written != 1) {
        return fail_run(error,
                        "Forwarding cannot be turned on in the test's namespace.\n"
                        "Run it where /proc/sys can be written.");
    }
    return 0;
}

static int add_default_route(uint32_t gateway, daq_error *error) {
    return testbed_ip(error, "route add default via %s\n", address_text(gateway).text);
}

static int add_collector(struct incast *incast, unsigned index, daq_error *error) {
    struct network *network = &incast->network;
    network->collectors[index] = testbed_add_namespace(error);
    if (network->collectors[index] < 0) {
        return -1;
    }

    char port[IF_NAMESIZE];
    snprintf(port, sizeof port, "port%u", index);
    struct link_end at_switch = {
        .namespace = network->switch_namespace,
        .name = port,
        .address = FIRST_SWITCH_PORT + index,
    };
    struct link_end at_collector = {
        .namespace = network->collectors[index],
        .name = "in0",
        .address = FIRST_COLLECTOR + index,
    };
    if (testbed_link(at_switch, at_collector, INCAST_MTU, 1, error) < 0 ||
        add_default_route(at_switch.address, error) < 0) {
        return -1;
    }

    testbed_enter(network->switch_namespace);
    if (testbed_ip(
            error, "route add %s/32 dev %s\n", address_text(at_collector.address).text, port) < 0) {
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

/* The shallow buffers need a namespace of their own, because what AF_XDP sends bypasses any
 * qdisc. */
static int add_switch(struct incast *incast, daq_error *error) {
    struct network *network = &incast->network;
    network->switch_namespace = testbed_add_namespace(error);
    if (network->switch_namespace < 0) {
        return -1;
    }

    struct link_end at_hop = {
        .namespace = network->testbed.receiver,
        .name = "out0",
        .address = HOP_ADDRESS,
    };
    struct link_end at_switch = {
        .namespace = network->switch_namespace,
        .name = "up0",
        .address = SWITCH_ADDRESS,
    };
    if (enable_forwarding(error) < 0 || testbed_link(at_hop, at_switch, INCAST_MTU, 1, error) < 0 ||
        add_default_route(HOP_ADDRESS, error) < 0) {
        return -1;
    }
    testbed_enter(network->testbed.receiver);
    if (enable_forwarding(error) < 0 || add_default_route(SWITCH_ADDRESS, error) < 0) {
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
    if (network->switch_namespace > 0) {
        close(network->switch_namespace);
    }
    for (int i = 0; i < MAX_TRIAL_COLLECTORS; i++) {
        if (network->collectors[i] > 0) {
            close(network->collectors[i]);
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
