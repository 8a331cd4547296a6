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
    if (unshare(CLONE_NEWNET) != 0) {
        return fail_run(error,
                        "No network namespace can be made: %s.\n"
                        "This needs CAP_SYS_ADMIN: run it as root.",
                        strerror(errno));
    }
    return own_namespace();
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
    char *command[] = {program, "-batch", "-", NULL};
    int cause = posix_spawnp(&child, program, &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(script);
    if (cause != 0) {
        return fail_run(
            error, "%s cannot be run: %s.\nInstall iproute2.", program, strerror(cause));
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (status != 0) {
        return fail_run(error,
                        "%s could not set up the test link; its reason is above.\n"
                        "It needs root, and a kernel with veth and tbf.",
                        program);
    }
    return 0;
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

/* The kernel starts a link's queues a moment after both ends are up, and drops what is sent
 * before. */
static int wait_for_carrier(struct link_end end, daq_error *error) {
    testbed_enter(end.namespace);
    /* Setting the link up again makes the kernel do that now, and not up to a second later. */
    if (testbed_ip(error, "link set %s up\n", end.name) < 0) {
        return -1;
    }
    int64_t deadline_ns = now_ns() + 30 * SECOND;
    for (;;) {
        struct interface interface;
        if (interface_find(end.name, &interface, error) < 0) {
            return -1;
        }
        if (interface.has_carrier) {
            return 0;
        }
        if (now_ns() > deadline_ns) {
            return fail_run(error, "The test link does not come up.\nSee the kernel's log.");
        }
        sleep_ns(MILLISECOND);
    }
}

/* The link gets no IPv6 address, so that nothing crosses it but what is sent on purpose. */
static int bring_up(struct link_end end, daq_error *error) {
    testbed_enter(end.namespace);
    return testbed_ip(error,
                      "link set lo up\n"
                      "link set %1$s addrgenmode none\n"
                      "address add %2$s/24 dev %1$s\n"
                      "link set %1$s up\n",
                      end.name,
                      address_text(end.address).text);
}

int testbed_link(
    struct link_end from, struct link_end to, unsigned mtu, unsigned queues, daq_error *error) {
    char settings[96];
    char mac[24];
    snprintf(
        settings, sizeof settings, "mtu %u numrxqueues %u numtxqueues %u", mtu, queues, queues);
    snprintf(mac, sizeof mac, "02:00:00:00:%02x:%02x", (to.address >> 8) & 0xff, to.address & 0xff);
    testbed_enter(to.namespace);
    if (testbed_ip(error,
                   "link add %s address %s %s type veth peer name %s %s netns /proc/%d/fd/%d\n",
                   to.name,
                   mac,
                   settings,
                   from.name,
                   settings,
                   getpid(),
                   from.namespace) < 0) {
        return -1;
    }
    if (bring_up(to, error) < 0 || bring_up(from, error) < 0 || wait_for_carrier(from, error) < 0) {
        return -1;
    }
    /* A fixed neighbour entry keeps ARP off the link too. */
    if (testbed_ip(error,
                   "neighbour add %s lladdr %s dev %s\n",
                   address_text(to.address).text,
                   mac,
                   from.name) < 0) {
        return -1;
    }
    return wait_for_carrier(to, error);
}

int testbed_open(struct testbed *testbed, unsigned mtu, unsigned queues, daq_error *error) {
    testbed->home = own_namespace();
    testbed->sender = testbed_add_namespace(error);
    testbed->receiver = testbed_add_namespace(error);
    struct link_end sender = {
        .namespace = testbed->sender,
        .name = TESTBED_SENDER,
        .address = TESTBED_SENDER_ADDRESS,
    };
    struct link_end receiver = {
        .namespace = testbed->receiver,
        .name = TESTBED_RECEIVER,
        .address = TESTBED_RECEIVER_ADDRESS,
    };
    if (testbed->sender < 0 || testbed->receiver < 0 ||
        testbed_link(sender, receiver, mtu, queues, error) < 0) {
        testbed_close(testbed);
        return -1;
    }
    return 0;
}

void testbed_close(struct testbed *testbed) {
    testbed_enter(testbed->home);
    close(testbed->home);
    close(testbed->sender);
    close(testbed->receiver);
}
