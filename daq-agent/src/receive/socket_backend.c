/* Ordinary UDP sockets, one for each port. A "queue" is a worker's share of the ports. */
#include <errno.h>
#include <linux/net_tstamp.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files.h"
#include "receive/backend.h"
#include "receive/nic_clock.h"

enum { MAX_PORTS = 1024, MAX_SOCKET_BATCH = 256 };

/* Room for any datagram. Not a power of two, or all of a batch would share the same cache sets. */
#define SLOT_BYTES (64 * KIB + 5 * CACHE_LINE)

struct slot {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(3 * sizeof(struct timespec))];
    struct sockaddr_in sender;
    struct iovec payload;
};

struct socket_queue {
    _Alignas(CACHE_LINE) int poller;
    unsigned ready_count, next_to_drain;
    counter passed;
    struct epoll_event ready[MAX_PORTS];
    struct mmsghdr messages[MAX_SOCKET_BATCH];
    struct slot slots[MAX_SOCKET_BATCH];
};

/* The namespace's counters of UDP datagrams that the kernel dropped. */
struct udp_errors {
    uint64_t checksum, overflow;
};

struct port {
    int socket;
    uint32_t last_drops; /* the kernel's counter has 32 bits */
    uint64_t drops;
};

struct socket_backend {
    struct backend base;
    const struct receive_settings *settings;
    struct nic_clock clock;
    struct udp_errors errors_at_start;
    _Atomic int64_t shut_at_ns;
    struct backend_counts counts_at_stop;
    unsigned port_count, opened;
    struct port ports[MAX_PORTS];
    struct socket_queue queues[];
};

static struct udp_errors read_udp_errors(void) {
    struct udp_errors errors = {0};
    char text[8192];
    char *names = file_read_text(text, sizeof text, "/proc/thread-self/net/snmp")
                      ? strstr(text, "\nUdp: ")
                      : NULL;
    char *values = names ? strstr(names + 1, "\nUdp: ") : NULL;
    if (values) {
        *values++ = '\0';
        for (char *name; (name = strsep(&names, " ")) && values;) {
            uint64_t value = strtoull(strsep(&values, " "), NULL, 10);
            errors.checksum += strcmp(name, "InCsumErrors") == 0 ? value : 0;
            errors.overflow +=
                strcmp(name, "RcvbufErrors") == 0 || strcmp(name, "MemErrors") == 0 ? value : 0;
        }
    }
    return errors;
}

static uint32_t read_fill(int socket, uint32_t *drops, uint64_t *bytes) {
    uint32_t memory[SK_MEMINFO_VARS] = {0};
    getsockopt(socket, SOL_SOCKET, SO_MEMINFO, memory, &(socklen_t){sizeof memory});
    *bytes += memory[SK_MEMINFO_RMEM_ALLOC];
    *drops = memory[SK_MEMINFO_DROPS];
    return (uint32_t)MIN((uint64_t)memory[SK_MEMINFO_RMEM_ALLOC] * FULL_RING /
                             MAX(memory[SK_MEMINFO_RCVBUF], 1),
                         FULL_RING);
}

/* Returns the kernel's time of its arrival, or 0. */
static int64_t add_message(struct socket_backend *self,
                           struct socket_queue *queue,
                           unsigned index,
                           uint16_t port,
                           struct batch *batch) {
    const struct receive_settings *settings = self->settings;
    struct msghdr *message = &queue->messages[index].msg_hdr;
    struct slot *slot = &queue->slots[index];
    struct timespec stamps[3] = {0};
    struct cmsghdr *note = CMSG_FIRSTHDR(message);
    if (note && note->cmsg_level == SOL_SOCKET && note->cmsg_type == SO_TIMESTAMPING) {
        memcpy(stamps, CMSG_DATA(note), sizeof stamps);
    }
    message->msg_controllen = sizeof slot->control;
    int64_t arrival_ns = stamps[0].tv_sec * SECOND + stamps[0].tv_nsec,
            shut_at_ns = self->shut_at_ns;
    if (shut_at_ns != 0 && arrival_ns > shut_at_ns) {
        /* The drops before it are no longer counted, and would look like loss on the wire. */
        return arrival_ns;
    }

    struct scits_daq_packet packet = {.payload = slot->payload.iov_base,
                                      .length = queue->messages[index].msg_len,
                                      .source_address = ntohl(slot->sender.sin_addr.s_addr),
                                      .source_port = ntohs(slot->sender.sin_port),
                                      .destination_port = port};
    if ((packet.source_address & settings->source.mask) != settings->source.address ||
        packet.source_port < settings->source_ports.first ||
        packet.source_port > settings->source_ports.last) {
        counter_add(&queue->passed, 1);
    } else {
        packet_set_time(
            &packet, &self->clock, stamps[2].tv_sec * SECOND + stamps[2].tv_nsec, arrival_ns);
        batch->packets[batch->count++] = packet;
    }
    return arrival_ns;
}

/* Returns the time at which the last one arrived, or -1 if there was none. */
static int64_t read_port(struct socket_backend *self,
                         struct socket_queue *queue,
                         unsigned port,
                         struct batch *batch) {
    int socket = self->ports[port].socket, max = (int)MIN(batch->capacity, MAX_SOCKET_BATCH);
    int count = recvmmsg(socket, queue->messages, (unsigned)max, MSG_DONTWAIT, NULL);
    int64_t arrival_ns = -1;
    for (int i = 0; i < count; i++) {
        arrival_ns = add_message(
            self, queue, (unsigned)i, (uint16_t)(self->settings->ports.first + port), batch);
    }
    if (count == max) {
        batch->fill = read_fill(socket, &(uint32_t){0}, &(uint64_t){0});
    }
    return arrival_ns;
}

/* A socket cannot refuse new packets and keep the old. So each is read until it is empty, or gives
 * one from after the stop. */
static bool drain(struct socket_backend *self,
                  struct socket_queue *queue,
                  int64_t shut_at_ns,
                  struct batch *batch) {
    while (queue->next_to_drain < self->port_count) {
        int64_t arrival_ns = read_port(self, queue, queue->next_to_drain, batch);
        if (arrival_ns < 0 || arrival_ns > shut_at_ns) {
            queue->next_to_drain += self->base.queues;
        }
        if (arrival_ns >= 0) {
            return true;
        }
    }
    return false;
}

static void find_ready(struct socket_queue *queue, int timeout_ms) {
    int count = epoll_wait(queue->poller, queue->ready, MAX_PORTS, timeout_ms);
    queue->ready_count = (unsigned)MAX(count, 0);
}

static bool receive(struct backend *backend, unsigned index, struct batch *batch) {
    struct socket_backend *self = (struct socket_backend *)backend;
    struct socket_queue *queue = &self->queues[index];
    int64_t shut_at_ns = self->shut_at_ns;
    if (shut_at_ns != 0) {
        return drain(self, queue, shut_at_ns, batch);
    }
    if (index + backend->queues >= self->port_count) {
        return read_port(self, queue, index, batch) >= 0;
    }
    if (queue->ready_count == 0) {
        find_ready(queue, 0);
    }
    while (queue->ready_count > 0) {
        if (read_port(self, queue, queue->ready[--queue->ready_count].data.u32, batch) >= 0) {
            return true;
        }
    }
    return false;
}

static void release(struct backend *backend, unsigned index) {
    (void)backend;
    (void)index;
}

static void wait_for_packets(struct backend *backend, unsigned index) {
    struct socket_backend *self = (struct socket_backend *)backend;
    if (self->settings->wait == WAIT_SLEEP) {
        find_ready(&self->queues[index], 50);
    }
}

static int start(struct backend *backend, daq_error *error) {
    struct socket_backend *self = (struct socket_backend *)backend;
    self->errors_at_start = read_udp_errors();
    for (unsigned i = 0; i < self->port_count; i++) {
        unsigned port = self->settings->ports.first + i;
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
        if (bind(self->ports[i].socket, (struct sockaddr *)&address, sizeof address) < 0) {
            return fail_run(
                error,
                "UDP port %u cannot be opened: %s.\n%s",
                port,
                strerror(errno),
                errno == EACCES
                    ? "Ports below 1024 need CAP_NET_BIND_SERVICE; choose other --ports."
                    : "Stop the program that has it (ss -ulpn names it), or choose other --ports.");
        }
    }
    return 0;
}

/* Sets the drops and the fill of every queue. */
static void read_sockets(struct socket_backend *self, struct backend_counts *counts) {
    const struct backend *backend = &self->base;
    uint64_t drops = 0;
    for (unsigned i = 0; i < self->port_count; i++) {
        struct port *port = &self->ports[i];
        uint32_t counted, fill = read_fill(port->socket,
                                           &counted,
                                           &counts->queue_waiting_bytes[i % backend->queues]);
        port->drops += counted - port->last_drops;
        port->last_drops = counted;
        drops += port->drops;
        counts->queue_drops[i % backend->queues] += port->drops;
        counts->queue_fill[i % backend->queues] =
            MAX(counts->queue_fill[i % backend->queues], fill);
    }

    /* A socket has one counter for overflows and bad checksums; the namespace's counters tell them
     * apart. A short datagram is checked before it reaches a socket, and so shows only in those. */
    struct udp_errors errors = read_udp_errors();
    uint64_t bad = errors.checksum - self->errors_at_start.checksum;
    uint64_t bad_at_sockets =
        MIN(bad, saturating_sub(drops, errors.overflow - self->errors_at_start.overflow));
    counts->drops.own.at[LOSS_SOCKET] = drops - bad_at_sockets;
    counts->drops.own.at[LOSS_CHECKSUM] = bad_at_sockets;
    counts->drops.shared_checksum = bad - bad_at_sockets;
    for (unsigned i = 0; i < backend->queues; i++) {
        counts->queue_drops[i] -= drops ? (uint64_t)((double)counts->queue_drops[i] /
                                                     (double)drops * (double)bad_at_sockets)
                                        : 0;
    }
}

/* Nobody reads the sockets after the drain. What overflows them then, while files are being closed,
 * is not the run's loss. */
static void stop_receiving(struct backend *backend) {
    struct socket_backend *self = (struct socket_backend *)backend;
    self->shut_at_ns = clock_ns(CLOCK_REALTIME);
    read_sockets(self, &self->counts_at_stop);
}

static void read_counts(struct backend *backend, struct backend_counts *counts) {
    struct socket_backend *self = (struct socket_backend *)backend;
    if (self->shut_at_ns == 0) {
        read_sockets(self, counts);
    } else {
        /* A long datagram's checksum is checked only when it is read, which may be in the drain. */
        *counts = self->counts_at_stop;
        memset(counts->queue_waiting_bytes, 0, sizeof counts->queue_waiting_bytes);
        counts->drops.shared_checksum = read_udp_errors().checksum -
                                        self->errors_at_start.checksum -
                                        counts->drops.own.at[LOSS_CHECKSUM];
    }
    for (unsigned i = 0; i < backend->queues; i++) {
        counts->passed += counter_get(&self->queues[i].passed);
    }
    nic_clock_update(&self->clock);
}

static void close_backend(struct backend *backend) {
    struct socket_backend *self = (struct socket_backend *)backend;
    for (unsigned i = 0; i < self->opened; i++) {
        close(self->ports[i].socket);
    }
    for (unsigned i = 0; i < backend->queues; i++) {
        close(self->queues[i].poller);
    }
    nic_clock_close(&self->clock);
}

static int open_queue(struct socket_backend *self, struct arena *arena, daq_error *error) {
    struct socket_queue *queue = &self->queues[self->base.queues];
    size_t slots = MIN(self->settings->batch, MAX_SOCKET_BATCH);
    uint8_t *payloads = arena_allocate(arena, slots * SLOT_BYTES, error);
    if (!payloads) {
        return -1;
    }
    for (size_t i = 0; i < slots; i++) {
        struct slot *slot = &queue->slots[i];
        slot->payload = (struct iovec){payloads + i * SLOT_BYTES, SLOT_BYTES};
        queue->messages[i].msg_hdr = (struct msghdr){.msg_name = &slot->sender,
                                                     .msg_namelen = sizeof slot->sender,
                                                     .msg_iov = &slot->payload,
                                                     .msg_iovlen = 1,
                                                     .msg_control = slot->control,
                                                     .msg_controllen = sizeof slot->control};
    }
    queue->poller = epoll_create1(EPOLL_CLOEXEC);
    queue->next_to_drain = self->base.queues++;
    return 0;
}

static int open_port(struct socket_backend *self, daq_error *error) {
    const struct receive_settings *settings = self->settings;
    unsigned index = self->opened;
    int opened = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (opened < 0) {
        return fail_run(error,
                        "%u sockets cannot be opened: %s.\nRaise ulimit -n, or take fewer --ports.",
                        self->port_count,
                        strerror(errno));
    }
    self->ports[self->opened++].socket = opened;

    /* The kernel doubles the size that it is given. */
    int bytes = (int)MIN(settings->ring * XSK_FRAME_BYTES / 2, INT_MAX / 2);
    if (setsockopt(opened, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof bytes) < 0) {
        setsockopt(opened, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
        int granted = 0;
        if (index == 0 &&
            getsockopt(opened, SOL_SOCKET, SO_RCVBUF, &granted, &(socklen_t){sizeof granted}) ==
                0 &&
            granted / 2 < bytes) {
            log_message("a socket buffers only %d KiB, so bursts may be lost. For more: sudo "
                        "sysctl net.core.rmem_max=%d",
                        granted / 1024,
                        bytes);
        }
    }
    int stamps =
        SOF_TIMESTAMPING_RX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE |
        (self->base.hardware_time ? SOF_TIMESTAMPING_RX_HARDWARE | SOF_TIMESTAMPING_RAW_HARDWARE
                                  : 0);
    struct epoll_event readable = {.events = EPOLLIN, .data.u32 = index};
    if (setsockopt(opened, SOL_SOCKET, SO_BINDTOIFINDEX, &settings->interface.index, sizeof(int)) <
            0 ||
        setsockopt(opened, SOL_SOCKET, SO_TIMESTAMPING, &stamps, sizeof stamps) < 0 ||
        epoll_ctl(
            self->queues[index % self->base.queues].poller, EPOLL_CTL_ADD, opened, &readable) < 0) {
        return fail_run(
            error,
            "A socket cannot be set up on %s: %s.\nWithout privileges, this needs Linux 5.7.",
            settings->interface.name,
            strerror(errno));
    }
    return settings->wait == WAIT_BUSY_POLL
               ? socket_set_busy_poll(opened, (uint32_t)settings->batch, error)
               : 0;
}

struct backend *socket_backend_open(const struct receive_settings *settings,
                                    struct arena *arena,
                                    daq_error *error) {
    struct range queues =
        settings->queues.first <= settings->queues.last ? settings->queues : (struct range){0, 0};
    unsigned ports = settings->ports.last - settings->ports.first + 1u,
             workers = MIN(queues.last - queues.first + 1u, ports);
    if (ports > MAX_PORTS) {
        error_set(error,
                  EXIT_USAGE,
                  "--ports has %u ports, and the socket backend takes %d.\nGive fewer, or use "
                  "--backend xdp.",
                  ports,
                  MAX_PORTS);
        return NULL;
    }
    struct socket_backend *self =
        arena_allocate(arena, sizeof *self + workers * sizeof self->queues[0], error);
    if (!self) {
        return NULL;
    }
    self->base = (struct backend){.name = "socket",
                                  .mode = "recvmmsg",
                                  .first_queue = queues.first,
                                  .receive = receive,
                                  .release = release,
                                  .wait = wait_for_packets,
                                  .start = start,
                                  .stop_receiving = stop_receiving,
                                  .read = read_counts,
                                  .close = close_backend};
    self->base.hardware_time = nic_clock_open(&self->clock, &settings->interface) &&
                               settings->timestamps != TIMESTAMPS_SOFTWARE;
    self->settings = settings;
    self->port_count = ports;

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 2 * MAX_PORTS));
        setrlimit(RLIMIT_NOFILE, &files);
    }
    int result = 0;
    while (result == 0 && self->opened < ports) {
        result =
            self->base.queues < workers ? open_queue(self, arena, error) : open_port(self, error);
    }
    if (result < 0) {
        close_backend(&self->base);
        return NULL;
    }
    return &self->base;
}
