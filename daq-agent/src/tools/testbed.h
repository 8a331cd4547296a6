/* Two network namespaces with a veth pair between them. They have no names, so they end with the process, however that ends. */
#pragma once

#include "base/basics.h"
#include "base/error.h"

#define TESTBED_SENDER "tx0"
#define TESTBED_RECEIVER "rx0"
#define TESTBED_SENDER_ADDRESS 0x0a630001   /* 10.99.0.1 */
#define TESTBED_RECEIVER_ADDRESS 0x0a630002 /* 10.99.0.2 */

/* Descriptors of namespaces. */
struct testbed {
    int home, sender, receiver;
};

/* Leaves the calling thread in the receiver's namespace. Needs CAP_SYS_ADMIN and iproute2. */
int testbed_open(struct testbed *testbed, unsigned mtu, unsigned queues, daq_error *error);

/* Moves the calling thread, and with it the threads and processes that it starts from then on. */
void testbed_enter(int namespace);

/* Runs commands of `ip`, one a line, in the calling thread's namespace. */
__attribute__((format(printf, 2, 3))) int testbed_ip(daq_error *error, const char *format, ...);

/* Takes the calling thread home. */
void testbed_close(struct testbed *testbed);
