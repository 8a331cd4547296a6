#include <errno.h>

#include "base/process.h"
#include "net/filter.h"
#include "receive/backend.h"
#include "receive/nic_clock.h"

#define MAX_FRAME_BYTES ((size_t)XSK_MAX_PARTS * XSK_FRAME_BYTES)
#define LINK_HEADER_BYTES (ETHERNET_BYTES + MAX_VLAN_TAGS * VLAN_BYTES)

struct xdp_queue {
    _Alignas(CACHE_LINE) struct xsk xsk;
    uint32_t first_taken, taken;
    uint8_t *joined; /* multi-buffer frames are copied together here */
};

struct xdp_backend {
    struct backend base;
    const struct receive_settings *settings;
    struct filter filter;
    struct nic_clock clock;
    size_t joined_bytes;
    struct xdp_queue queues[MAX_QUEUES];
};

static const struct xdp_desc *descriptor_at(const struct xdp_queue *queue, uint32_t index) {
    return xsk_ring_cons__rx_desc(&queue->xsk.received, queue->first_taken + index);
}

static inline const uint8_t *frame_ahead(const void *source, uint32_t distance) {
    const struct xdp_queue *queue = source;
    return queue->xsk.memory + descriptor_at(queue, queue->taken + distance)->addr;
}

static void read_stamp(struct xdp_backend *self,
                       const uint8_t *frame,
                       int64_t utc_offset_ns,
                       struct scits_daq_packet *packet) {
    struct frame_timestamp stamp;
    memcpy(&stamp, frame, sizeof stamp);
    packet_set_time(packet,
                    &self->clock,
                    stamp.clock == STAMP_HARDWARE ? (int64_t)stamp.time_ns : 0,
                    stamp.clock == STAMP_MONOTONIC ? (int64_t)stamp.time_ns + utc_offset_ns : 0);
}

/* Returns the frame's number of parts, or 0 if its last one is not among the available. */
static uint32_t join_parts(const struct xdp_queue *queue,
                           uint32_t available,
                           uint8_t *joined,
                           size_t *length) {
    *length = 0;
    for (uint32_t i = queue->taken; i < available; i++) {
        const struct xdp_desc *part = descriptor_at(queue, i);
        size_t bytes = MIN(part->len, MAX_FRAME_BYTES - *length);
        memcpy(joined + *length, queue->xsk.memory + part->addr, bytes);
        *length += bytes;
        if (!(part->options & XSK_CONTINUED)) {
            return i + 1 - queue->taken;
        }
    }
    return 0;
}

static bool receive(struct backend *backend, unsigned index, struct batch *batch) {
    struct xdp_backend *self = (struct xdp_backend *)backend;
    struct xdp_queue *queue = &self->queues[index];
    struct xsk_ring_cons *ring = &queue->xsk.received;

    /* libxdp would look at the kernel's position only when its copy is used up, and so split
     * batches and frames. */
    ring->cached_prod = __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);
    uint32_t available = xsk_ring_cons__peek(ring, ring->size, &queue->first_taken);
    size_t joined = 0;
    queue->taken = 0;
    for (uint32_t frames = 0; frames < batch->capacity && queue->taken < available; frames++) {
        const struct xdp_desc *descriptor = descriptor_at(queue, queue->taken);
        if (queue->taken + PREFETCH_FRAMES < available) {
            prefetch_frames(frame_ahead, queue, descriptor->len);
        }
        uint8_t *frame = queue->xsk.memory + descriptor->addr;
        size_t length = descriptor->len;
        uint32_t parts = 1;
        if (descriptor->options & XSK_CONTINUED) {
            frame = queue->joined + joined;
            parts = joined + MAX_FRAME_BYTES <= self->joined_bytes
                        ? join_parts(queue, available, frame, &length)
                        : 0;
            if (parts == 0) {
                break;
            }
            joined += roundup(length, CACHE_LINE);
        }
        struct scits_daq_packet *packet =
            batch_add_frame(batch, frame, length, self->settings->interface.is_virtual);
        if (packet) {
            read_stamp(self, frame, batch->utc_offset_ns, packet);
            if (batch->frames) {
                batch->frames[batch->count - 1] = frame;
            }
        }
        queue->taken += parts;
    }
    xsk_ring_cons__cancel(ring, available - queue->taken);
    batch->fill = (uint32_t)((uint64_t)available * FULL_RING >> __builtin_ctz(ring->size));
    return queue->taken > 0;
}

static void release(struct backend *backend, unsigned index) {
    struct xdp_queue *queue = &((struct xdp_backend *)backend)->queues[index];
    xsk_recycle(&queue->xsk, queue->first_taken, queue->taken);
}

static void wait_for_frames(struct backend *backend, unsigned index) {
    struct xdp_backend *self = (struct xdp_backend *)backend;
    xsk_wait(&self->queues[index].xsk, (enum wait_mode)self->settings->wait);
}

static int start(struct backend *backend, daq_error *error) {
    (void)error;
    struct xdp_backend *self = (struct xdp_backend *)backend;
    const struct receive_settings *settings = self->settings;
    filter_enable(&self->filter,
                  (struct filter_rule){settings->source.address,
                                       settings->source.mask,
                                       settings->ports.first,
                                       settings->ports.last,
                                       settings->source_ports.first,
                                       settings->source_ports.last});
    return 0;
}

static void stop_receiving(struct backend *backend) {
    filter_disable(&((struct xdp_backend *)backend)->filter);
}

static void read_counts(struct backend *backend, struct backend_counts *counts) {
    struct xdp_backend *self = (struct xdp_backend *)backend;
    struct filter_counts filtered = filter_read_counts(&self->filter);
    counts->passed = filtered.passed;
    counts->fragments = filtered.fragments;
    counts->unserved = filtered.unserved;
    counts->drops.own.at[LOSS_FILTER] = filtered.fragmented + filtered.unserved;
    for (unsigned i = 0; i < backend->queues; i++) {
        counts->queue_drops[i] = xsk_read_drops(&self->queues[i].xsk);
        counts->queue_waiting[i] = xsk_waiting(&self->queues[i].xsk);
        counts->queue_fill[i] =
            (uint32_t)(counts->queue_waiting[i] * FULL_RING / self->settings->ring);
        counts->drops.own.at[LOSS_SOCKET] += counts->queue_drops[i];
    }
    nic_clock_update(&self->clock);
}

static void close_backend(struct backend *backend) {
    struct xdp_backend *self = (struct xdp_backend *)backend;
    filter_detach(&self->filter);
    for (unsigned i = 0; i < backend->queues; i++) {
        xsk_close(&self->queues[i].xsk);
    }
    nic_clock_close(&self->clock);
}

static int check_settings(const struct receive_settings *settings,
                          struct range queues,
                          daq_error *error) {
    const struct interface *interface = &settings->interface;
    char names[64];
    const char *missing = missing_xdp_capabilities(names);
    if (*missing) {
        return fail_run(error,
                        "The XDP backend lacks %s.\n" CAPABILITY_REMEDY
                        " --backend socket needs none.",
                        missing);
    }
    if (!interface->is_ethernet) {
        return fail_usage(
            error, "%s is not an Ethernet interface.\nUse --backend socket.", interface->name);
    }
    if (queues.last >= MIN(interface->queues, MAX_QUEUES)) {
        return fail_usage(error,
                          "%s has no queue %u that can be used.\nGive --queues within 0-%u, or "
                          "change their number with ethtool -L.",
                          interface->name,
                          queues.last,
                          MIN(interface->queues, MAX_QUEUES) - 1);
    }
    if (settings->multi_buffer == SWITCH_OFF &&
        interface->mtu + LINK_HEADER_BYTES > XSK_FRAME_ROOM) {
        return fail_run(error,
                        "The MTU of %s (%u) is too large for one buffer.\nUse --multi-buffer on, "
                        "or lower it: sudo ip link set dev %s mtu %u",
                        interface->name,
                        interface->mtu,
                        interface->name,
                        ONE_BUFFER_MTU);
    }
    return 0;
}

static bool is_for_good(int cause) {
    return cause == EBUSY || cause == EEXIST || cause == EPERM;
}

/* Drivers differ in the MTU that one buffer holds, and in how they refuse a larger one: veth with
 * ERANGE, ice with EOPNOTSUPP and i40e with EINVAL. So any refusal is answered by offering to take
 * frames in parts. */
static int attach_in_one_buffer_or_parts(struct xdp_backend *self,
                                         struct filter_options *options,
                                         daq_error *error) {
    const struct receive_settings *settings = self->settings;
    if (filter_attach(&self->filter, &settings->interface, *options, error) == 0) {
        return 0;
    }
    int cause = errno;
    if (is_for_good(cause) || options->multi_buffer || settings->multi_buffer == SWITCH_OFF ||
        !kernel_is_at_least(MULTI_BUFFER_KERNEL)) {
        errno = cause;
        return -1;
    }
    options->multi_buffer = true;
    options->multi_buffer =
        filter_attach(&self->filter, &settings->interface, *options, error) == 0;
    return options->multi_buffer ? 0 : -1;
}

/* Tries for the most, and gives up one thing at a time that the user has not asked for. */
static int attach_filter(struct xdp_backend *self,
                         struct filter_options *options,
                         daq_error *error) {
    const struct receive_settings *settings = self->settings;
    while (attach_in_one_buffer_or_parts(self, options, error) < 0) {
        if (is_for_good(errno) || (errno == ERANGE && settings->multi_buffer == SWITCH_OFF)) {
            return -1;
        }
        if (options->hardware_time && settings->timestamps == TIMESTAMPS_AUTO) {
            options->hardware_time = false;
        } else if (!options->generic && !options->hardware_time &&
                   settings->xdp_mode == XDP_MODE_AUTO) {
            log_message("falling back to generic XDP, which is slower. %.*s",
                        (int)strcspn(error->text, "\n"),
                        error->text);
            options->generic = true;
        } else {
            return -1;
        }
    }
    return 0;
}

/* The filter would stamp packets by a clock that we cannot turn into UTC. */
static int require_clock(const struct xdp_backend *self,
                         struct filter_options options,
                         daq_error *error) {
    const struct interface *interface = &self->settings->interface;
    if (!options.hardware_time || self->clock.device >= 0) {
        return 0;
    }
    if (interface->hardware_clock < 0) {
        return fail_usage(
            error,
            "%s has no PTP clock, so it gives no hardware timestamps.\nLeave --timestamps out.",
            interface->name);
    }
    if (!interface->has_rx_timestamps) {
        return fail_run(error,
                        "Hardware timestamps are off on %s.\nTurn them on with sudo hwstamp_ctl -i "
                        "%s -r 1, or leave --timestamps out.",
                        interface->name,
                        interface->name);
    }
    return fail_run(
        error,
        "/dev/ptp%d, the clock of %s, cannot be read.\n"
        "Let this user read it, pass it into the container or service, or leave --timestamps out.",
        interface->hardware_clock,
        interface->name);
}

static int open_queues(struct xdp_backend *self,
                       struct filter_options filter,
                       struct arena *arena,
                       daq_error *error) {
    const struct receive_settings *settings = self->settings;
    struct xsk_options options = {
        .frames = (uint32_t)settings->ring,
        .copying = filter.generic || settings->xdp_mode == XDP_MODE_COPY ? XSK_COPY
                   : settings->xdp_mode == XDP_MODE_ZERO_COPY            ? XSK_ZERO_COPY
                                                              : XSK_ZERO_COPY_IF_POSSIBLE,
        .receives = true,
        .need_wakeup = settings->need_wakeup != SWITCH_OFF,
        .multi_buffer = filter.multi_buffer,
    };
    self->joined_bytes =
        filter.multi_buffer
            ? MAX_FRAME_BYTES + MIN(settings->batch * settings->interface.mtu, MIB / 2)
            : 0;
    bool is_zero_copy = true;
    for (unsigned i = 0; i < self->base.queues; i++) {
        struct xdp_queue *queue = &self->queues[i];
        options.queue = self->base.first_queue + i;
        if (!(queue->joined = arena_allocate(arena, self->joined_bytes, error)) ||
            xsk_open(&queue->xsk, &settings->interface, options, arena, error) < 0 ||
            filter_add_socket(&self->filter, options.queue, queue->xsk.descriptor, error) < 0 ||
            (settings->wait == WAIT_BUSY_POLL &&
             socket_set_busy_poll(queue->xsk.descriptor, (uint32_t)settings->batch, error) < 0)) {
            return -1;
        }
        is_zero_copy &= queue->xsk.is_zero_copy;
    }
    self->base.mode = filter.generic ? "generic" : is_zero_copy ? "zero-copy" : "copy";
    self->base.multi_buffer = filter.multi_buffer;
    self->base.hardware_time = filter.hardware_time;
    return 0;
}

struct backend *xdp_backend_open(const struct receive_settings *settings,
                                 struct arena *arena,
                                 daq_error *error) {
    const struct interface *interface = &settings->interface;
    struct range queues = settings->queues.first <= settings->queues.last
                              ? settings->queues
                              : (struct range){0, interface->queues - 1};
    struct xdp_backend *self = check_settings(settings, queues, error) == 0
                                   ? arena_allocate(arena, sizeof *self, error)
                                   : NULL;
    if (!self) {
        return NULL;
    }
    self->base = (struct backend){.name = "xdp",
                                  .first_queue = queues.first,
                                  .queues = queues.last - queues.first + 1u,
                                  .receive = receive,
                                  .release = release,
                                  .wait = wait_for_frames,
                                  .start = start,
                                  .stop_receiving = stop_receiving,
                                  .read = read_counts,
                                  .close = close_backend};
    self->settings = settings;

    bool has_clock = nic_clock_open(&self->clock, interface),
         generic = settings->xdp_mode == XDP_MODE_GENERIC;
    struct filter_options options = {
        .generic = generic,
        .multi_buffer = settings->multi_buffer == SWITCH_ON ||
                        (settings->multi_buffer == SWITCH_AUTO && interface->mtu > ONE_BUFFER_MTU),
        .hardware_time = !generic && (settings->timestamps == TIMESTAMPS_HARDWARE ||
                                      (settings->timestamps == TIMESTAMPS_AUTO && has_clock)),
    };
    if (require_clock(self, options, error) < 0 || attach_filter(self, &options, error) < 0 ||
        open_queues(self, options, arena, error) < 0) {
        close_backend(&self->base);
        return NULL;
    }
    return &self->base;
}
