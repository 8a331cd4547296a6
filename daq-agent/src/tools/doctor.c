/* scits-daq doctor: looks, and changes nothing. */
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

enum verdict { GOOD, COULD_BE_BETTER, BAD };

struct visit {
    struct interface interface;
    uint64_t size, ring;
    int backend;
    enum verdict worst;
};

/* The text is the finding, and after a line break its remedy. */
__attribute__((format(printf, 4, 5))) static void find(
    struct visit *visit, enum verdict verdict, const char *topic, const char *format, ...) {
    char text[1024], *remedy = text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    printf("%-6s%-14s%s\n",
           (const char *[]){"ok", "warn", "FAIL"}[verdict],
           topic,
           strsep(&remedy, "\n"));
    if (remedy && verdict != GOOD) {
        printf("%20s%s\n", "", remedy);
    }
    visit->worst = MAX(visit->worst, verdict);
}

static void check_capabilities(struct visit *visit) {
    char names[64];
    const char *missing = missing_xdp_capabilities(names);
    if (visit->backend == BACKEND_SOCKET) {
        find(visit, GOOD, "capabilities", "The socket backend needs none.");
    } else if (*missing) {
        find(visit,
             BAD,
             "capabilities",
             "Missing: %s.\n" CAPABILITY_REMEDY " --backend socket needs none.",
             missing);
    } else if (file_read_number(UINT32_MAX, "0          0", "/proc/self/uid_map") != UINT32_MAX) {
        find(visit,
             BAD,
             "capabilities",
             "They hold only in this user namespace, and the kernel wants them outside.\n"
             "Use a container that is not rootless, or --backend socket.");
    } else {
        find(visit, GOOD, "capabilities", "CAP_NET_RAW, CAP_NET_ADMIN and CAP_BPF are there.");
    }
}

static void check_kernel(struct visit *visit) {
    struct utsname system;
    uname(&system);
    bool needs_parts = visit->backend == BACKEND_XDP && visit->interface.mtu > ONE_BUFFER_MTU;
    const char *needed = needs_parts ? MULTI_BUFFER_KERNEL : "5.9";
    find(visit,
         kernel_is_at_least(needed) ? GOOD : BAD,
         "kernel",
         "Linux %s.\n%s needs Linux %s.",
         system.release,
         needs_parts ? "AF_XDP with this MTU" : "The agent",
         needed);
}

static void check_link(struct visit *visit) {
    const struct interface *interface = &visit->interface;
    if (!interface->is_up) {
        find(visit,
             BAD,
             "link",
             "%s is down.\nsudo ip link set dev %s up",
             interface->name,
             interface->name);
    } else if (!interface->has_carrier) {
        find(visit,
             COULD_BE_BETTER,
             "link",
             "%s has no carrier.\nCheck the cable, and the other end.",
             interface->name);
    } else {
        find(visit,
             GOOD,
             "link",
             "%s is up, with the driver %s.",
             interface->name,
             interface->driver);
    }
    uint32_t program = filter_attached_program(interface);
    find(visit,
         program == 0                    ? GOOD
         : visit->backend == BACKEND_XDP ? BAD
                                         : COULD_BE_BETTER,
         "XDP program",
         "%s is attached.\nStop the receiver that runs there. If there is none: sudo ip link set "
         "dev %s xdp off",
         program ? "One" : "None",
         interface->name);
}

static void check_mtu(struct visit *visit) {
    const struct interface *interface = &visit->interface;
    unsigned size = visit->size ? (unsigned)visit->size : 3392,
             needed = size + IP_BYTES + UDP_BYTES;
    if (interface->mtu < needed) {
        find(visit,
             visit->size ? BAD : COULD_BE_BETTER,
             "MTU",
             "%u is too small for payloads of %u bytes (--size).\nOn every port along the way: "
             "sudo ip link set dev %s mtu %u",
             interface->mtu,
             size,
             interface->name,
             needed);
    } else if (visit->backend == BACKEND_XDP && interface->mtu > ONE_BUFFER_MTU &&
               needed <= ONE_BUFFER_MTU && visit->size) {
        find(visit,
             COULD_BE_BETTER,
             "MTU",
             "%u needs multi-buffer, with which fewer drivers give zero-copy. These payloads do "
             "not.\nsudo ip link set dev %s mtu %u",
             interface->mtu,
             interface->name,
             ONE_BUFFER_MTU);
    } else {
        find(visit,
             GOOD,
             "MTU",
             "%u takes payloads of up to %u bytes.",
             interface->mtu,
             MIN(interface->mtu - IP_BYTES - UDP_BYTES, MAX_PAYLOAD));
    }
}

static void check_queues(struct visit *visit, const struct cpu_list *local) {
    const struct interface *interface = &visit->interface;
    unsigned max = MIN(MAX(local->count / (interface->is_virtual ? 1 : 2), 1), MAX_QUEUES);
    find(visit,
         interface->queues <= max || visit->backend == BACKEND_SOCKET ? GOOD : COULD_BE_BETTER,
         "queues",
         "%u, with %u processors near the NIC.\nEach wants a processor for its worker, and one for "
         "its interrupts: sudo ethtool -L %s %s %u",
         interface->queues,
         local->count,
         interface->name,
         interface->is_virtual ? "rx" : "combined",
         max);
    if (interface->max_ring > 0) {
        find(visit,
             interface->ring >= MIN(interface->max_ring, 4096) ? GOOD : COULD_BE_BETTER,
             "NIC ring",
             "%u of at most %u descriptors.\nsudo ethtool -G %s rx %u",
             interface->ring,
             interface->max_ring,
             interface->name,
             interface->max_ring);
    }
}

static void check_interrupts(struct visit *visit, const struct cpu_list *local) {
    unsigned numbers[1024], loose = 0;
    size_t count = interface_interrupts(&visit->interface, numbers, COUNT_OF(numbers));
    for (size_t i = 0; i < count; i++) {
        char text[4096];
        struct cpu_list allowed;
        file_read_text(text, sizeof text, "/proc/irq/%u/smp_affinity_list", numbers[i]);
        loose += cpus_parse(text, &allowed, &(daq_error){0}) == 0 &&
                 (allowed.count > 1 || !cpus_contain(local, allowed.cpus[0]));
    }
    if (count == 0) {
        find(
            visit, GOOD, "IRQ affinity", "%s has no interrupts of its own.", visit->interface.name);
    } else {
        find(visit,
             loose == 0 ? GOOD : COULD_BE_BETTER,
             "IRQ affinity",
             "%zu of %zu interrupts are each tied to one processor near the NIC.\n"
             "Stop irqbalance, and receive with --tune, which ties them for the run.",
             count - loose,
             count);
    }
}

static void check_limits(struct visit *visit) {
    uint64_t ring_bytes = visit->ring * XSK_FRAME_BYTES,
             needed = ring_bytes * visit->interface.queues;
    struct rlimit lockable = {0};
    getrlimit(RLIMIT_MEMLOCK, &lockable);
    char names[64];
    if (visit->backend == BACKEND_SOCKET) {
        uint64_t max = (uint64_t)file_read_number(0, "", "/proc/sys/net/core/rmem_max");
        bool may_exceed = !strstr(missing_xdp_capabilities(names), "NET_ADMIN");
        find(visit,
             may_exceed || max >= ring_bytes / 2 ? GOOD : COULD_BE_BETTER,
             "limits",
             "A socket may buffer %" PRIu64 " KiB%s.\nsudo sysctl net.core.rmem_max=%" PRIu64,
             2 * max / KIB,
             may_exceed ? ", and more with CAP_NET_ADMIN" : "",
             ring_bytes / 2);
    } else if (may_lock_any_memory() || lockable.rlim_cur >= needed) {
        find(visit, GOOD, "limits", "The queues' %" PRIu64 " KiB may be locked.", needed / KIB);
    } else {
        find(visit,
             BAD,
             "limits",
             "The queues lock %" PRIu64 " KiB, and the limit is %" PRIu64
             " KiB.\nGrant CAP_IPC_LOCK, raise ulimit -l, or lower --ring.",
             needed / KIB,
             (uint64_t)lockable.rlim_cur / KIB);
    }
}

static void check_memory(struct visit *visit) {
    int node = MAX(visit->interface.node, 0);
    char pool[128], transparent[128];
    snprintf(pool, sizeof pool, "/sys/devices/system/node/node%d/hugepages/hugepages-2048kB", node);
    int64_t spare = file_read_number(0, "", "%s/free_hugepages", pool),
            reserved = file_read_number(0, "", "%s/nr_hugepages", pool);
    int64_t needed =
        (int64_t)((visit->ring * XSK_FRAME_BYTES / (2 * MIB) + 10) * visit->interface.queues);
    bool has_transparent = file_read_text(transparent,
                                          sizeof transparent,
                                          "/sys/kernel/mm/transparent_hugepage/enabled") &&
                           !strstr(transparent, "[never]");
    find(visit,
         spare >= needed || has_transparent ? GOOD : COULD_BE_BETTER,
         "huge pages",
         "%" PRId64
         " reserved ones are free on node %d, and transparent ones are %s.\necho %" PRId64
         " | sudo tee %s/nr_hugepages",
         spare,
         node,
         has_transparent ? "on" : "off",
         reserved + needed - spare,
         pool);
}

static void check_iommu(struct visit *visit) {
    char type[32];
    if (!file_read_text(type,
                        sizeof type,
                        "/sys/class/net/%s/device/iommu_group/type",
                        visit->interface.name)) {
        find(visit, GOOD, "IOMMU", "None translates for %s.", visit->interface.name);
    } else {
        find(visit,
             strcmp(type, "identity") == 0 ? GOOD : COULD_BE_BETTER,
             "IOMMU",
             "Its domain is of type %s.\nTranslation costs packet rate. If the NIC is trusted, "
             "boot with iommu=pt.",
             type);
    }
}

static void check_timestamps(struct visit *visit) {
    const struct interface *interface = &visit->interface;
    char clock[32];
    snprintf(clock, sizeof clock, "/dev/ptp%d", interface->hardware_clock);
    if (interface->hardware_clock < 0) {
        find(visit,
             GOOD,
             "timestamps",
             "%s has no clock, so latency counts from the kernel's timestamps.",
             interface->name);
    } else if (!interface->has_rx_timestamps) {
        find(visit,
             COULD_BE_BETTER,
             "timestamps",
             "The NIC's are off, so latency leaves out the NIC and its driver.\nsudo hwstamp_ctl "
             "-i %s -r 1",
             interface->name);
    } else {
        find(visit,
             access(clock, R_OK) == 0 ? GOOD : COULD_BE_BETTER,
             "timestamps",
             "The NIC's are on, by %s.\nLet this user read that device.",
             clock);
    }
}

int doctor_command(int argc, char **argv) {
    const char *name = NULL;
    struct visit visit = {.ring = DEFAULT_RING};
    const struct command_option options[] = {
        {"--interface", "IF", "The interface that is to receive.", .text = &name},
        {"--backend", "xdp|socket", "Default xdp.", .choice = &visit.backend},
        {"--size",
         "BYTES",
         "The detector's UDP payload. Default 3392.",
         .number = &visit.size,
         .min = 1,
         .max = MAX_PAYLOAD},
        {"--ring", "N", "As for receive.", .number = &visit.ring, .min = 64, .max = 1 << 20},
        {0},
    };
    struct command_line line = {.usage = "doctor [--interface IF] [OPTION...]",
                                .options = options,
                                .summary = "Checks what reception needs, and changes nothing. "
                                           "Exits with 1 if something would stop it."};
    int exit_code;
    daq_error error;
    if (!command_line_read(&line, argc, argv, &exit_code)) {
        return exit_code;
    }
    visit.interface = (struct interface){.queues = 1, .node = ANY_NODE};
    if (name && interface_find(name, &visit.interface, &error) < 0) {
        return error_print(&error);
    }
    check_kernel(&visit);
    check_capabilities(&visit);
    check_limits(&visit);
    check_memory(&visit);
    if (!name) {
        find(
            &visit,
            COULD_BE_BETTER,
            "interface",
            "Its queues, IRQ affinity, MTU and IOMMU were not checked.\nName it with --interface.");
        return visit.worst == BAD ? EXIT_RUN : 0;
    }
    struct cpu_list local;
    cpus_of_node(visit.interface.node, &local);
    check_link(&visit);
    check_mtu(&visit);
    check_queues(&visit, &local);
    check_interrupts(&visit, &local);
    check_iommu(&visit);
    check_timestamps(&visit);
    return visit.worst == BAD ? EXIT_RUN : 0;
}
