#include "net/filter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/if_link.h>
#include <linux/membarrier.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* BPF_F_XDP_DEV_BOUND_ONLY, which headers before Linux 6.3 lack. */
#define BOUND_TO_DEVICE (1U << 6)

extern const char filter_object[], filter_object_end[], timed_filter_object[],
    timed_filter_object_end[];

static int map(const struct filter *filter, const char *name) {
    return bpf_object__find_map_fd_by_name(filter->object, name);
}

/* Returns the program's descriptor, or a negative errno. */
static int load(struct filter *filter,
                const struct interface *interface,
                struct filter_options options) {
    if (!getenv("SCITS_DAQ_DEBUG")) {
        libbpf_set_print(NULL);
    }
    const char *start = options.hardware_time ? timed_filter_object : filter_object;
    const char *end = options.hardware_time ? timed_filter_object_end : filter_object_end;
    filter->object = bpf_object__open_mem(start, (uintptr_t)end - (uintptr_t)start, NULL);
    if (!filter->object) {
        return -errno;
    }
    struct bpf_program *program = bpf_object__find_program_by_name(
        filter->object, options.bare ? "scits_bare" : "scits_filter");
    bpf_program__set_autoload(bpf_object__find_program_by_name(
                                  filter->object, options.bare ? "scits_filter" : "scits_bare"),
                              false);
    bpf_program__set_flags(program,
                           (options.multi_buffer ? BPF_F_XDP_HAS_FRAGS : 0) |
                               (options.hardware_time ? BOUND_TO_DEVICE : 0));
    if (options.hardware_time) {
        bpf_program__set_ifindex(program, interface->index);
    }
    int result = bpf_object__load(filter->object);
    return result < 0 ? result : bpf_program__fd(program);
}

static void explain_attach(const struct interface *interface,
                           struct filter_options options,
                           int cause,
                           daq_error *error) {
    const char *name = interface->name;
    if (cause == EBUSY || cause == EEXIST) {
        error_set(error,
                  EXIT_RUN,
                  "%s is busy: it already has an XDP program (id %u).\nStop the other receiver; "
                  "one can take a range of --ports. "
                  "If none is running, remove what it left: sudo ip link set dev %s xdp off",
                  name,
                  filter_attached_program(interface),
                  name);
    } else if (cause == ERANGE || (cause == EINVAL && interface->mtu > ONE_BUFFER_MTU)) {
        error_set(error,
                  EXIT_RUN,
                  "The MTU of %s (%u), or that of its peer, is too large for its driver's "
                  "XDP.\n%s, or lower it: sudo ip link set dev %s mtu %u",
                  name,
                  interface->mtu,
                  options.multi_buffer ? "Use --xdp-mode generic" : "Use --multi-buffer on",
                  name,
                  ONE_BUFFER_MTU);
    } else if (cause == ENOSPC) {
        error_set(error,
                  EXIT_RUN,
                  "%s has fewer receive queues than its peer has transmit queues.\nMake them equal "
                  "with ethtool -L, or use --xdp-mode generic.",
                  name);
    } else {
        error_set(
            error,
            EXIT_RUN,
            "The XDP filter cannot be attached to %s (driver %s): %s.\nUse %s--backend socket.",
            name,
            interface->driver,
            strerror(cause),
            options.generic ? "" : "--xdp-mode generic or ");
    }
}

int filter_attach(struct filter *filter,
                  const struct interface *interface,
                  struct filter_options options,
                  daq_error *error) {
    *filter = (struct filter){.link = -1};
    int result = load(filter, interface, options);
    if (result < 0) {
        error_set(error,
                  EXIT_RUN,
                  "The kernel refuses the XDP filter: %s.\n%s Or use --backend socket.",
                  strerror(-result),
                  result == -EPERM ? "It needs CAP_BPF and CAP_NET_ADMIN outside any user "
                                     "namespace, and a seccomp profile that allows bpf."
                  : options.hardware_time
                      ? "Hardware timestamps need Linux 6.3 with BTF; try --timestamps software."
                      : "It needs Linux 5.9, or 6.6 for multi-buffer; SCITS_DAQ_DEBUG=1 shows the "
                        "kernel's reasons.");
    } else {
        struct bpf_link_create_opts mode = {
            .sz = sizeof mode, .flags = options.generic ? XDP_FLAGS_SKB_MODE : XDP_FLAGS_DRV_MODE};
        result = filter->link = bpf_link_create(result, (int)interface->index, BPF_XDP, &mode);
        if (result >= 0) {
            return 0;
        }
        explain_attach(interface, options, -result, error);
    }
    filter_detach(filter);
    errno = -result;
    return -1;
}

int filter_add_socket(struct filter *filter, uint32_t queue, int socket, daq_error *error) {
    if (bpf_map_update_elem(map(filter, "sockets"), &queue, &socket, BPF_ANY) < 0) {
        return fail_run(
            error,
            "The filter does not take the socket of queue %u: %s.\nUse --backend socket.",
            queue,
            strerror(errno));
    }
    return 0;
}

static void set_enabled(struct filter *filter, bool is_enabled) {
    filter->settings.is_enabled = is_enabled;
    bpf_map_update_elem(map(filter, "settings"), &(uint32_t){0}, &filter->settings, BPF_ANY);
}

void filter_enable(struct filter *filter, struct filter_rule rule) {
    /* An update is not atomic, so the rule goes first. */
    filter->settings.rule = rule;
    set_enabled(filter, false);
    set_enabled(filter, true);
}

void filter_disable(struct filter *filter) {
    set_enabled(filter, false);

    /* This waits for an RCU grace period, and so for every poll of the driver that still saw the
     * filter open. */
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0) < 0) {
        sleep_ns(50 * MILLISECOND);
    }
}

struct filter_counts filter_read_counts(const struct filter *filter) {
    int cpus = libbpf_num_possible_cpus();
    struct filter_counts sum = {0}, each[MAX(cpus, 1)];
    if (bpf_map_lookup_elem(map(filter, "counts"), &(uint32_t){0}, each) == 0) {
        for (int cpu = 0; cpu < cpus; cpu++) {
            sum.passed += each[cpu].passed;
            sum.fragments += each[cpu].fragments;
            sum.fragmented += each[cpu].fragmented;
            sum.unserved += each[cpu].unserved;
        }
    }
    return sum;
}

void filter_detach(struct filter *filter) {
    if (filter->object) {
        if (filter->link >= 0) {
            close(filter->link);
        }
        bpf_object__close(filter->object);
    }
    filter->object = NULL;
}

uint32_t filter_attached_program(const struct interface *interface) {
    struct bpf_xdp_query_opts attached = {.sz = sizeof attached};
    return bpf_xdp_query((int)interface->index, 0, &attached) == 0
               ? MAX(attached.drv_prog_id, attached.skb_prog_id)
               : 0;
}
