#include "net/xsk.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/process.h"

/* XDP_USE_SG, which headers before Linux 6.6 lack. */
#define BIND_MULTI_BUFFER (1 << 4)
#define BUSY_POLL_MICROSECONDS 20

/* Returns 0 or an errno. */
static int try_open(struct xsk *xsk,
                    const struct interface *interface,
                    struct xsk_options options) {
    struct xsk_umem_config frames = {
        .fill_size = options.frames, .comp_size = options.frames, .frame_size = XSK_FRAME_BYTES};
    int result = xsk_umem__create(&xsk->umem,
                                  xsk->memory,
                                  (uint64_t)options.frames * XSK_FRAME_BYTES,
                                  &xsk->fill,
                                  &xsk->completed,
                                  &frames);
    if (result < 0) {
        return -result;
    }
    if (options.receives) {
        uint32_t slot = 0;
        xsk_ring_prod__reserve(&xsk->fill, options.frames, &slot);
        for (uint32_t i = 0; i < options.frames; i++) {
            *xsk_ring_prod__fill_addr(&xsk->fill, slot + i) = (uint64_t)i * XSK_FRAME_BYTES;
        }
        xsk_ring_prod__submit(&xsk->fill, options.frames);
    }
    static const uint16_t copying[] = {[XSK_ZERO_COPY] = XDP_ZEROCOPY, [XSK_COPY] = XDP_COPY};
    struct xsk_socket_config rings = {
        .rx_size = options.frames,
        .tx_size = options.frames,
        .libxdp_flags = XSK_LIBBPF_FLAGS__INHIBIT_PROG_LOAD,
        .bind_flags = copying[options.copying] | (options.need_wakeup ? XDP_USE_NEED_WAKEUP : 0) |
                      (options.multi_buffer ? BIND_MULTI_BUFFER : 0),
    };
    result = xsk_socket__create(&xsk->socket,
                                interface->name,
                                options.queue,
                                xsk->umem,
                                options.receives ? &xsk->received : NULL,
                                options.transmits ? &xsk->transmit : NULL,
                                &rings);
    if (result < 0) {
        xsk_close(xsk);
    }
    return -result;
}

static void explain(const struct interface *interface,
                    struct xsk_options options,
                    int cause,
                    daq_error *error) {
    struct rlimit lockable = {0};
    getrlimit(RLIMIT_MEMLOCK, &lockable);
    if (cause == EBUSY) {
        error_set(error,
                  EXIT_RUN,
                  "Queue %u of %s is busy: another AF_XDP socket is bound to it.\n"
                  "Stop that program (ss --xdp --processes names it), or choose other --queues.",
                  options.queue,
                  interface->name);
    } else if ((cause == ENOBUFS || cause == ENOMEM) && !may_lock_any_memory()) {
        error_set(error,
                  EXIT_RUN,
                  "CAP_IPC_LOCK is missing, and each queue locks %" PRIu64 " KiB of the %" PRIu64
                  " KiB that this user may lock.\n"
                  "Grant CAP_IPC_LOCK, raise the limit (ulimit -l), or lower --ring.",
                  options.frames * (XSK_FRAME_BYTES / KIB),
                  (uint64_t)lockable.rlim_cur / KIB);
    } else if (cause == EPERM) {
        error_set(error, EXIT_RUN, "An AF_XDP socket needs CAP_NET_RAW.\n" CAPABILITY_REMEDY);
    } else if (options.copying == XSK_ZERO_COPY) {
        error_set(error,
                  EXIT_RUN,
                  "%s (driver %s) gives no zero-copy: %s.\nLeave --xdp-mode out, and the best that "
                  "it has is used.",
                  interface->name,
                  interface->driver,
                  strerror(cause));
    } else if (cause == EINVAL && options.multi_buffer) {
        error_set(error,
                  EXIT_RUN,
                  "The MTU of %s (%u) needs multi-buffer AF_XDP, which came with Linux 6.6.\n"
                  "Use --backend socket, or lower it: sudo ip link set dev %s mtu %u",
                  interface->name,
                  interface->mtu,
                  interface->name,
                  ONE_BUFFER_MTU);
    } else {
        error_set(error,
                  EXIT_RUN,
                  "No AF_XDP socket opens on queue %u of %s: %s.\nRun scits-daq doctor, or use "
                  "--backend socket.",
                  options.queue,
                  interface->name,
                  strerror(cause));
    }
}

int xsk_open(struct xsk *xsk,
             const struct interface *interface,
             struct xsk_options options,
             struct arena *arena,
             daq_error *error) {
    *xsk = (struct xsk){.memory =
                            arena_allocate(arena, (size_t)options.frames * XSK_FRAME_BYTES, error)};
    if (!xsk->memory) {
        errno = ENOMEM;
        return -1;
    }

    /* The kernel frees a closed socket's queue and locked memory a little later, so a quick restart
     * has to wait. */
    int cause;
    for (int64_t deadline = now_ns() + SECOND; (cause = try_open(xsk, interface, options)) != 0;
         sleep_ns(10 * MILLISECOND)) {
        if ((cause != EBUSY && cause != ENOBUFS) || now_ns() > deadline) {
            explain(interface, options, cause, error);
            errno = cause;
            return -1;
        }
    }
    xsk->descriptor = xsk_socket__fd(xsk->socket);
    struct xdp_options granted = {0};
    getsockopt(xsk->descriptor, SOL_XDP, XDP_OPTIONS, &granted, &(socklen_t){sizeof granted});
    xsk->is_zero_copy = granted.flags & XDP_OPTIONS_ZEROCOPY;
    return 0;
}

void xsk_close(struct xsk *xsk) {
    xsk_socket__delete(xsk->socket);
    xsk_umem__delete(xsk->umem);
    xsk->socket = NULL;
    xsk->umem = NULL;
}

void xsk_recycle(struct xsk *xsk, uint32_t first, uint32_t count) {
    /* The ring has a slot for every frame, but the kernel may be slow to say that it has read some.
     */
    uint32_t slot = 0;
    while (xsk_ring_prod__reserve(&xsk->fill, count, &slot) != count) {
    }
    for (uint32_t i = 0; i < count; i++) {
        uint64_t address = xsk_ring_cons__rx_desc(&xsk->received, first + i)->addr;
        *xsk_ring_prod__fill_addr(&xsk->fill, slot + i) =
            address & ~(uint64_t)(XSK_FRAME_BYTES - 1);
    }
    xsk_ring_cons__release(&xsk->received, count);
    xsk_ring_prod__submit(&xsk->fill, count);
    if (xsk->is_zero_copy && xsk_ring_prod__needs_wakeup(&xsk->fill)) {
        recvfrom(xsk->descriptor, NULL, 0, MSG_DONTWAIT, NULL, NULL);
    }
}

void xsk_wait(struct xsk *xsk, enum wait_mode mode) {
    if (mode == WAIT_SLEEP) {
        poll(&(struct pollfd){.fd = xsk->descriptor, .events = POLLIN}, 1, 50);
    } else if (mode == WAIT_BUSY_POLL || xsk_ring_prod__needs_wakeup(&xsk->fill)) {
        recvfrom(xsk->descriptor, NULL, 0, MSG_DONTWAIT, NULL, NULL);
    }
}

uint64_t xsk_read_drops(const struct xsk *xsk) {
    /* rx_fill_ring_empty_descs counts attempts. The packets that they cost are in rx_dropped
     * already. */
    struct xdp_statistics statistics = {0};
    getsockopt(
        xsk->descriptor, SOL_XDP, XDP_STATISTICS, &statistics, &(socklen_t){sizeof statistics});
    return statistics.rx_dropped + statistics.rx_ring_full;
}

uint32_t xsk_waiting(const struct xsk *xsk) {
    uint32_t consumed = __atomic_load_n(xsk->received.consumer, __ATOMIC_ACQUIRE);
    return MIN(__atomic_load_n(xsk->received.producer, __ATOMIC_ACQUIRE) - consumed,
               xsk->received.size);
}

int socket_set_busy_poll(int socket, uint32_t budget, daq_error *error) {
    if (setsockopt(socket, SOL_SOCKET, SO_PREFER_BUSY_POLL, &(int){1}, sizeof(int)) < 0 ||
        setsockopt(socket, SOL_SOCKET, SO_BUSY_POLL, &(int){BUSY_POLL_MICROSECONDS}, sizeof(int)) <
            0 ||
        setsockopt(socket, SOL_SOCKET, SO_BUSY_POLL_BUDGET, &budget, sizeof budget) < 0) {
        return fail_run(error,
                        "Busy polling cannot be turned on: %s.\nIt needs CAP_NET_ADMIN and Linux "
                        "5.11. --wait spin needs neither.",
                        strerror(errno));
    }
    return 0;
}
