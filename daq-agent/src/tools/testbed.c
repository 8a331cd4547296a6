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

static int own_namespace(void) {
    return open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
}

int testbed_add_namespace(daq_error *error) {
    return unshare(CLONE_NEWNET) == 0 ? own_namespace()
                                      : fail_run(error,
                                                 "No network namespace can be made: %s.\nThis "
                                                 "needs CAP_SYS_ADMIN: run it as root.",
                                                 strerror(errno));
}

void testbed_enter(int namespace) {
    setns(namespace, CLONE_NEWNET);
}

static int run_script(char *program, daq_error *error, const char *format, va_list arguments) {
    int script = memfd_create(program, MFD_CLOEXEC);
    vdprintf(script, format, arguments);
    lseek(script, 0, SEEK_SET);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, script, STDIN_FILENO);
    pid_t child;
    int status = -1,
        cause = posix_spawnp(
            &child, program, &actions, NULL, (char *[]){program, "-batch", "-", NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(script);
    if (cause != 0) {
        return fail_run(
            error, "%s cannot be run: %s.\nInstall iproute2.", program, strerror(cause));
    }
    waitpid(child, &status, 0);
    return status == 0 ? 0
                       : fail_run(error,
                                  "%s could not set up the test link; its reason is above.\nIt "
                                  "needs root, and a kernel with veth and tbf.",
                                  program);
}

int testbed_ip(daq_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int result = run_script("ip", error, format, arguments);
    va_end(arguments);
    return result;
}

int testbed_tc(daq_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int result = run_script("tc", error, format, arguments);
    va_end(arguments);
    return result;
}

/* The kernel starts a link's queues a moment after both ends are up, and drops what is sent before.
 */
static int wait_for_carrier(int namespace, const char *name, daq_error *error) {
    testbed_enter(namespace);

    /* Naming the link again has the kernel do that now, and not up to a second later. */
    if (testbed_ip(error, "link set %s up\n", name) < 0) {
        return -1;
    }
    struct interface interface = {0};
    for (int64_t deadline = now_ns() + 30 * SECOND; interface_find(name, &interface, error) == 0;
         sleep_ns(MILLISECOND)) {
        if (interface.has_carrier) {
            return 0;
        }
        if (now_ns() > deadline) {
            return fail_run(error, "The test link does not come up.\nSee the kernel's log.");
        }
    }
    return -1;
}

int testbed_link(
    struct link_end from, struct link_end to, unsigned mtu, unsigned queues, daq_error *error) {
    char shape[96], mac[24];
    snprintf(shape, sizeof shape, "mtu %u numrxqueues %u numtxqueues %u", mtu, queues, queues);
    snprintf(mac, sizeof mac, "02:00:00:00:%02x:%02x", to.address >> 8 & 0xff, to.address & 0xff);

    /* Without IPv6 addresses and ARP, nothing crosses the link but what is sent on purpose. */
    const char *bring_up = "link set lo up\nlink set %1$s addrgenmode none\naddress add %2$s/24 "
                           "dev %1$s\nlink set %1$s up\n";
    testbed_enter(to.namespace);
    if (testbed_ip(error,
                   "link add %s address %s %s type veth peer name %s %s netns /proc/%d/fd/%d\n",
                   to.name,
                   mac,
                   shape,
                   from.name,
                   shape,
                   getpid(),
                   from.namespace) < 0 ||
        testbed_ip(error, bring_up, to.name, address_text(to.address).text) < 0) {
        return -1;
    }
    testbed_enter(from.namespace);
    if (testbed_ip(error, bring_up, from.name, address_text(from.address).text) < 0 ||
        wait_for_carrier(from.namespace, from.name, error) < 0 ||
        testbed_ip(error,
                   "neighbour add %s lladdr %s dev %s\n",
                   address_text(to.address).text,
                   mac,
                   from.name) < 0) {
        return -1;
    }
    return wait_for_carrier(to.namespace, to.name, error);
}

int testbed_open(struct testbed *testbed, unsigned mtu, unsigned queues, daq_error *error) {
    testbed->home = own_namespace();
    testbed->sender = testbed_add_namespace(error);
    testbed->receiver = testbed_add_namespace(error);
    int result =
        testbed->sender < 0 || testbed->receiver < 0
            ? -1
            : testbed_link(
                  (struct link_end){testbed->sender, TESTBED_SENDER, TESTBED_SENDER_ADDRESS},
                  (struct link_end){testbed->receiver, TESTBED_RECEIVER, TESTBED_RECEIVER_ADDRESS},
                  mtu,
                  queues,
                  error);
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
