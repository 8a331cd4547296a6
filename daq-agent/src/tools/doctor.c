/* `scits-daq doctor` checks the machine and an interface, and changes nothing. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/files.h"
#include "base/options.h"
#include "base/process.h"
#include "commands.h"
#include "net/filter.h"
#include "net/frame.h"
#include "receive/placement.h"

enum {
    DEFAULT_PAYLOAD_BYTES = 3392,
    RECOMMENDED_NIC_RING = 4096,
    /* Besides its ring, a queue needs about this many huge pages. */
    EXTRA_HUGE_PAGES_PER_QUEUE = 10,
};

enum verdict { GOOD, WARNING, FAILURE };

static const char *const verdict_names[] = {[GOOD] = "ok", [WARNING] = "warn", [FAILURE] = "FAIL"};

static enum verdict good_or_warning(bool is_good) {
    return is_good ? GOOD : WARNING;
}

struct doctor {
    struct interface interface;
    uint64_t size;
    uint64_t ring;
    int backend;
    enum verdict worst;
};

/* Prints one finding. The text after a line break is the remedy, which is left out if all is
 * good. */
__attribute__((format(printf, 4, 5))) static void report(
    struct doctor *doctor, enum verdict verdict, const char *topic, const char *format, ...) {
    char text[1024];
    char *remedy = text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *finding = strsep(&remedy, "\n");
    printf("%-6s%-14s%s\n", verdict_names[verdict], topic, finding);
    if (remedy && verdict != GOOD) {
        printf("%20s%s\n", "", remedy);
    }
    doctor->worst = MAX(doctor->worst, verdict);
}

/* The initial user namespace maps every user id to itself, from 0 on. */
static bool is_in_user_namespace(void) {
    return file_read_number(UINT32_MAX, "0          0", "/proc/self/uid_map") != UINT32_MAX;
}

static void check_capabilities(struct doctor *doctor) {
    char names[64];
    const char *missing = missing_xdp_capabilities(names);
    if (doctor->backend == BACKEND_SOCKET) {
        report(doctor, GOOD, "capabilities", "The socket backend needs none.");
    } else if (*missing) {
        report(doctor,
               FAILURE,
               "capabilities",
               "Missing: %s.\n" CAPABILITY_REMEDY " --backend socket needs none.",
               missing);
    } else if (is_in_user_namespace()) {
        report(doctor,
               FAILURE,
               "capabilities",
               "They hold only in this user namespace, and the kernel wants them outside.\n"
               "Use a container that is not rootless, or --backend socket.");
    } else {
        report(doctor, GOOD, "capabilities", "CAP_NET_RAW, CAP_NET_ADMIN and CAP_BPF are there.");
    }
}

static void check_kernel(struct doctor *doctor) {
    struct utsname system;
    uname(&system);
    bool needs_multi_buffer =
        doctor->backend == BACKEND_XDP && doctor->interface.mtu > ONE_BUFFER_MTU;
    const char *needed = needs_multi_buffer ? MULTI_BUFFER_KERNEL : "5.9";
    report(doctor,
           kernel_is_at_least(needed) ? GOOD : FAILURE,
           "kernel",
           "Linux %s.\n%s needs Linux %s.",
           system.release,
           needs_multi_buffer ? "AF_XDP with this MTU" : "The agent",
           needed);
}

static void check_link(struct doctor *doctor) {
    const struct interface *interface = &doctor->interface;
    if (!interface->is_up) {
        report(doctor,
               FAILURE,
               "link",
               "%s is down.\nsudo ip link set dev %s up",
               interface->name,
               interface->name);
    } else if (!interface->has_carrier) {
        report(doctor,
               WARNING,
               "link",
               "%s has no carrier.\nCheck the cable, and the other end.",
               interface->name);
    } else {
        report(doctor,
               GOOD,
               "link",
               "%s is up, with the driver %s.",
               interface->name,
               interface->driver);
    }
}

static void check_xdp_program(struct doctor *doctor) {
    if (filter_attached_program(&doctor->interface) == 0) {
        report(doctor, GOOD, "XDP program", "None is attached.");
        return;
    }
    enum verdict verdict = doctor->backend == BACKEND_XDP ? FAILURE : WARNING;
    report(doctor,
           verdict,
           "XDP program",
           "One is attached.\n"
           "Stop the receiver that runs there. If there is none: sudo ip link set dev %s xdp off",
           doctor->interface.name);
}

static void check_mtu(struct doctor *doctor) {
    const struct interface *interface = &doctor->interface;
    unsigned size = doctor->size ? (unsigned)doctor->size : DEFAULT_PAYLOAD_BYTES;
    unsigned needed = size + IP_BYTES + UDP_BYTES;
    if (interface->mtu < needed) {
        report(doctor,
               doctor->size ? FAILURE : WARNING,
               "MTU",
               "%u is too small for payloads of %u bytes (--size).\n"
               "On every port along the way: sudo ip link set dev %s mtu %u",
               interface->mtu,
               size,
               interface->name,
               needed);
    } else if (doctor->backend == BACKEND_XDP && interface->mtu > ONE_BUFFER_MTU &&
               needed <= ONE_BUFFER_MTU && doctor->size) {
        report(doctor,
               WARNING,
               "MTU",
               "%u needs multi-buffer, with which fewer drivers give zero-copy. These payloads do "
               "not.\n"
               "sudo ip link set dev %s mtu %u",
               interface->mtu,
               interface->name,
               ONE_BUFFER_MTU);
    } else {
        report(doctor,
               GOOD,
               "MTU",
               "%u takes payloads of up to %u bytes.",
               interface->mtu,
               MIN(interface->mtu - IP_BYTES - UDP_BYTES, MAX_PAYLOAD));
    }
}

static void check_queues(struct doctor *doctor, const struct cpu_list *local) {
    const struct interface *interface = &doctor->interface;
    /* A virtual interface has no interrupts, so its queues need only one processor each. */
    unsigned cpus_per_queue = interface->is_virtual ? 1 : 2;
    unsigned max_queues = MIN(MAX(local->count / cpus_per_queue, 1), MAX_QUEUES);
    bool has_enough_cpus = interface->queues <= max_queues || doctor->backend == BACKEND_SOCKET;
    const char *channel_kind = interface->is_virtual ? "rx" : "combined";
    report(doctor,
           good_or_warning(has_enough_cpus),
           "queues",
           "%u, with %u processors near the NIC.\n"
           "Each wants a processor for its worker, and one for its interrupts: sudo ethtool -L %s "
           "%s %u",
           interface->queues,
           local->count,
           interface->name,
           channel_kind,
           max_queues);

    if (interface->max_ring > 0) {
        bool is_large = interface->ring >= MIN(interface->max_ring, RECOMMENDED_NIC_RING);
        report(doctor,
               good_or_warning(is_large),
               "NIC ring",
               "%u of at most %u descriptors.\nsudo ethtool -G %s rx %u",
               interface->ring,
               interface->max_ring,
               interface->name,
               interface->max_ring);
    }
}

/* An interrupt whose affinity cannot be read is not held against the machine. */
static bool is_pinned_near_nic(unsigned interrupt, const struct cpu_list *local) {
    char text[4096];
    struct cpu_list allowed;
    daq_error ignored;
    file_read_text(text, sizeof text, "/proc/irq/%u/smp_affinity_list", interrupt);
    if (cpus_parse(text, &allowed, &ignored) < 0) {
        return true;
    }
    return allowed.count == 1 && cpus_contain(local, allowed.cpus[0]);
}

static void check_interrupts(struct doctor *doctor, const struct cpu_list *local) {
    unsigned numbers[1024];
    size_t count = interface_interrupts(&doctor->interface, numbers, COUNT_OF(numbers));
    if (count == 0) {
        report(doctor,
               GOOD,
               "IRQ affinity",
               "%s has no interrupts of its own.",
               doctor->interface.name);
        return;
    }
    size_t pinned = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_pinned_near_nic(numbers[i], local)) {
            pinned++;
        }
    }
    report(doctor,
           good_or_warning(pinned == count),
           "IRQ affinity",
           "%zu of %zu interrupts are each tied to one processor near the NIC.\n"
           "Stop irqbalance, and receive with --tune, which ties them for the run.",
           pinned,
           count);
}

static void check_socket_buffer_limit(struct doctor *doctor) {
    /* The kernel grants twice what is asked for, and rmem_max limits what may be asked for. */
    uint64_t needed = doctor->ring * XSK_FRAME_BYTES / 2;
    uint64_t limit = (uint64_t)file_read_number(0, "", "/proc/sys/net/core/rmem_max");
    char missing[64];
    bool may_exceed = !strstr(missing_xdp_capabilities(missing), "NET_ADMIN");
    report(doctor,
           good_or_warning(may_exceed || limit >= needed),
           "limits",
           "A socket may buffer %" PRIu64 " KiB%s.\n"
           "sudo sysctl net.core.rmem_max=%" PRIu64,
           2 * limit / KIB,
           may_exceed ? ", and more with CAP_NET_ADMIN" : "",
           needed);
}

static void check_locked_memory_limit(struct doctor *doctor) {
    uint64_t needed = doctor->ring * XSK_FRAME_BYTES * doctor->interface.queues;
    struct rlimit lockable = {0};
    getrlimit(RLIMIT_MEMLOCK, &lockable);
    if (may_lock_any_memory() || lockable.rlim_cur >= needed) {
        report(doctor, GOOD, "limits", "The queues' %" PRIu64 " KiB may be locked.", needed / KIB);
    } else {
        report(doctor,
               FAILURE,
               "limits",
               "The queues lock %" PRIu64 " KiB, and the limit is %" PRIu64 " KiB.\n"
               "Grant CAP_IPC_LOCK, raise ulimit -l, or lower --ring.",
               needed / KIB,
               (uint64_t)lockable.rlim_cur / KIB);
    }
}

static bool has_transparent_huge_pages(void) {
    char text[128];
    if (!file_read_text(text, sizeof text, "/sys/kernel/mm/transparent_hugepage/enabled")) {
        return false;
    }
    return !strstr(text, "[never]");
}

static void check_huge_pages(struct doctor *doctor) {
    int node = MAX(doctor->interface.node, 0);
    char pool[128];
    snprintf(pool, sizeof pool, "/sys/devices/system/node/node%d/hugepages/hugepages-2048kB", node);
    int64_t free_pages = file_read_number(0, "", "%s/free_hugepages", pool);
    int64_t reserved = file_read_number(0, "", "%s/nr_hugepages", pool);
    uint64_t pages_per_queue =
        doctor->ring * XSK_FRAME_BYTES / (2 * MIB) + EXTRA_HUGE_PAGES_PER_QUEUE;
    int64_t needed = (int64_t)(pages_per_queue * doctor->interface.queues);
    bool has_transparent = has_transparent_huge_pages();
    report(doctor,
           good_or_warning(free_pages >= needed || has_transparent),
           "huge pages",
           "%" PRId64 " reserved ones are free on node %d, and transparent ones are %s.\n"
           "echo %" PRId64 " | sudo tee %s/nr_hugepages",
           free_pages,
           node,
           has_transparent ? "on" : "off",
           reserved + needed - free_pages,
           pool);
}

static void check_iommu(struct doctor *doctor) {
    char type[32];
    if (!file_read_text(type,
                        sizeof type,
                        "/sys/class/net/%s/device/iommu_group/type",
                        doctor->interface.name)) {
        report(doctor, GOOD, "IOMMU", "None translates for %s.", doctor->interface.name);
    } else {
        report(doctor,
               good_or_warning(strcmp(type, "identity") == 0),
               "IOMMU",
               "Its domain is of type %s.\n"
               "Translation costs packet rate. If the NIC is trusted, boot with iommu=pt.",
               type);
    }
}

static void check_timestamps(struct doctor *doctor) {
    const struct interface *interface = &doctor->interface;
    char clock[32];
    snprintf(clock, sizeof clock, "/dev/ptp%d", interface->hardware_clock);
    if (interface->hardware_clock < 0) {
        report(doctor,
               GOOD,
               "timestamps",
               "%s has no clock, so latency counts from the kernel's timestamps.",
               interface->name);
    } else if (!interface->has_rx_timestamps) {
        report(doctor,
               WARNING,
               "timestamps",
               "The NIC's are off, so latency leaves out the NIC and its driver.\n"
               "sudo hwstamp_ctl -i %s -r 1",
               interface->name);
    } else {
        report(doctor,
               good_or_warning(access(clock, R_OK) == 0),
               "timestamps",
               "The NIC's are on, by %s.\nLet this user read that device.",
               clock);
    }
}

static void check_machine(struct doctor *doctor) {
    check_kernel(doctor);
    check_capabilities(doctor);
    if (doctor->backend == BACKEND_SOCKET) {
        check_socket_buffer_limit(doctor);
    } else {
        check_locked_memory_limit(doctor);
    }
    check_huge_pages(doctor);
}

static void check_interface(struct doctor *doctor) {
    struct cpu_list local;
    cpus_of_node(doctor->interface.node, &local);
    check_link(doctor);
    check_xdp_program(doctor);
    check_mtu(doctor);
    check_queues(doctor, &local);
    check_interrupts(doctor, &local);
    check_iommu(doctor);
    check_timestamps(doctor);
}

int doctor_command(int argc, char **argv) {
    const char *name = NULL;
    struct doctor doctor = {.ring = DEFAULT_RING};
    const struct command_option options[] = {
        {"--interface", "IF", "The interface that is to receive.", .text = &name},
        {"--backend", "xdp|socket", "Default xdp.", .choice = &doctor.backend},
        {"--size",
         "BYTES",
         "The detector's UDP payload. Default 3392.",
         .number = &doctor.size,
         .min = 1,
         .max = MAX_PAYLOAD},
        {"--ring", "N", "As for receive.", .number = &doctor.ring, .min = 64, .max = 1 << 20},
        {0},
    };
    struct command_line line = {
        .usage = "doctor [--interface IF] [OPTION...]",
        .options = options,
        .summary = "Checks what reception needs, and changes nothing. Exits with 1 if something "
                   "would stop it.",
    };
    int exit_code;
    daq_error error;
    if (!command_line_read(&line, argc, argv, &exit_code)) {
        return exit_code;
    }
    doctor.interface = (struct interface){.queues = 1, .node = ANY_NODE};
    if (name && interface_find(name, &doctor.interface, &error) < 0) {
        return error_print(&error);
    }
    check_machine(&doctor);
    if (name) {
        check_interface(&doctor);
    } else {
        report(&doctor,
               WARNING,
               "interface",
               "Its queues, IRQ affinity, MTU and IOMMU were not checked.\n"
               "Name it with --interface.");
    }
    return doctor.worst == FAILURE ? EXIT_RUN : 0;
}
