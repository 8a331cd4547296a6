/* This module makes two network namespaces with a veth pair between them. They have no names, so
 * they disappear when the process ends, even after a crash. */
#pragma once

#include "base/basics.h"
#include "base/error.h"

#define TESTBED_SENDER "tx0"
#define TESTBED_RECEIVER "rx0"
#define TESTBED_SENDER_ADDRESS 0x0a630001   /* 10.99.0.1 */
#define TESTBED_RECEIVER_ADDRESS 0x0a630002 /* 10.99.0.2 */

/* These are descriptors of namespaces. `home` is the one in which the testbed was opened. */
struct testbed {
    int home;
    int sender;
    int receiver;
};

/* Leaves the calling thread in the receiver's namespace. Needs CAP_SYS_ADMIN and iproute2. */
int testbed_open(struct testbed *testbed, unsigned mtu, unsigned queues, daq_error *error);

/* Moves the calling thread, and with it the threads and processes that it starts from then on. */
void testbed_enter(int namespace);

/* Runs commands of `ip` or `tc`, one a line, in the calling thread's namespace. */
__attribute__((format(printf, 2, 3))) int testbed_ip(daq_error *error, const char *format, ...);

__attribute__((format(printf, 2, 3))) int testbed_tc(daq_error *error, const char *format, ...);

/* Makes a further namespace, and leaves the calling thread in it. Returns its descriptor. */
int testbed_add_namespace(daq_error *error);

struct link_end {
    int namespace;
    const char *name;
    uint32_t address; /* in a /24 */
};

/* Joins two namespaces by a veth pair. `from` knows the MAC address of `to` from the start. The
 * calling thread is left in the namespace of `to`. */
int testbed_link(
    struct link_end from, struct link_end to, unsigned mtu, unsigned queues, daq_error *error);

/* Returns the calling thread to its home namespace. */
void testbed_close(struct testbed *testbed);
