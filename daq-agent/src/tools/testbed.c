#include "tools/testbed.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/values.h"
#include "net/interface.h"

#define RECEIVER_MAC "02:00:00:00:00:02"

static int own_namespace(void) {
    return open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
}

static int new_namespace(void) {
    return unshare(CLONE_NEWNET) == 0 ? own_namespace() : -1;
}

void testbed_enter(int namespace) {
    setns(namespace, CLONE_NEWNET);
}

int testbed_ip(daq_error *error, const char *format, ...) {
    int script = memfd_create("ip", MFD_CLOEXEC);
    va_list arguments;
    va_start(arguments, format);
    vdprintf(script, format, arguments);
    va_end(arguments);
    lseek(script, 0, SEEK_SET);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, script, STDIN_FILENO);
    pid_t child;
    int status = -1, cause = posix_spawnp(&child, "ip", &actions, NULL, (char *[]){"ip", "-batch", "-", NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(script);
    if (cause != 0) {
        return fail_run(error, "ip cannot be run: %s.\nInstall iproute2.", strerror(cause));
    }
    waitpid(child, &status, 0);
    return status == 0 ? 0
                       : fail_run(error, "ip could not set up the test link; its reason is above.\nIt needs root, and a kernel with veth.");
}

/* The kernel starts a link's queues a moment after both ends are up, and drops what is sent before. */
static int wait_for_carrier(int namespace, const char *name, daq_error *error) {
    testbed_enter(namespace);

    /* Naming the link again has the kernel do that now, and not up to a second later. */
    if (testbed_ip(error, "link set %s up\n", name) < 0) {
        return -1;
    }
    struct interface interface = {0};
    for (int64_t deadline = now_ns() + 30 * SECOND; interface_find(name, &interface, error) == 0; sleep_ns(MILLISECOND)) {
        if (interface.has_carrier) {
            return 0;
        }
        if (now_ns() > deadline) {
            return fail_run(error, "The test link does not come up.\nSee the kernel's log.");
        }
    }
    return -1;
}

static int connect_ends(const struct testbed *testbed, unsigned mtu, unsigned queues, daq_error *error) {
    char shape[96];
    snprintf(shape, sizeof shape, "mtu %u numrxqueues %u numtxqueues %u", mtu, queues, queues);

    /* Without IPv6 addresses and ARP, nothing crosses the link but what is sent on purpose. */
    const char *bring_up = "link set lo up\nlink set %1$s addrgenmode none\naddress add %2$s/24 dev %1$s\nlink set %1$s up\n";
    if (testbed_ip(error,
                   "link add " TESTBED_RECEIVER " address " RECEIVER_MAC " %s type veth peer name " TESTBED_SENDER
                   " %s netns /proc/%d/fd/%d\n",
                   shape, shape, getpid(), testbed->sender) < 0 ||
        testbed_ip(error, bring_up, TESTBED_RECEIVER, address_text(TESTBED_RECEIVER_ADDRESS).text) < 0) {
        return -1;
    }
    testbed_enter(testbed->sender);
    if (testbed_ip(error, bring_up, TESTBED_SENDER, address_text(TESTBED_SENDER_ADDRESS).text) < 0 ||
        wait_for_carrier(testbed->sender, TESTBED_SENDER, error) < 0 ||
        testbed_ip(error, "neighbour add %s lladdr " RECEIVER_MAC " dev " TESTBED_SENDER "\n",
                   address_text(TESTBED_RECEIVER_ADDRESS).text) < 0) {
        return -1;
    }
    return wait_for_carrier(testbed->receiver, TESTBED_RECEIVER, error);
}

int testbed_open(struct testbed *testbed, unsigned mtu, unsigned queues, daq_error *error) {
    testbed->home = own_namespace();
    testbed->sender = new_namespace();
    testbed->receiver = new_namespace();
    int result = testbed->sender < 0 || testbed->receiver < 0
                     ? fail_run(error, "No network namespace can be made: %s.\nThis needs CAP_SYS_ADMIN: run it as root.", strerror(errno))
                     : connect_ends(testbed, mtu, queues, error);
    if (result < 0) {
        testbed_close(testbed);
    }
    return result;
}

void testbed_close(struct testbed *testbed) {
    testbed_enter(testbed->home);
    close(testbed->home);
    close(testbed->sender);
    close(testbed->receiver);
}
