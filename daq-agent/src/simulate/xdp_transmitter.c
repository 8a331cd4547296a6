#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "net/filter_maps.h"
#include "net/xsk.h"
#include "simulate/transmitter.h"

enum { FRAMES = 512, HEADERS = ETHERNET_BYTES + IP_BYTES + UDP_BYTES, FIRST_SOURCE_PORT = 32410 };
#define LONGEST_STALL (5 * SECOND)

/* Frames are used in turn. A batch is completed before the next begins. */
struct outlet {
    struct xsk xsk;
    uint64_t submitted, completed;
};

struct xdp_transmitter {
    struct transmitter base;
    struct route route;
    struct interface interface;
    struct arena arena;
    uint32_t parts, queues;
    struct outlet outlets[MAX_QUEUES];
};

/* Has the kernel send all that was submitted. */
static int push(struct xdp_transmitter *self, struct outlet *outlet, daq_error *error) {
    for (int64_t deadline = now_ns() + LONGEST_STALL; outlet->completed < outlet->submitted;) {
        /* EBUSY: the link dropped a frame. The receiver finds that as loss on the wire. */
        bool has_failed = sendto(outlet->xsk.descriptor, NULL, 0, MSG_DONTWAIT, NULL, 0) < 0 && errno != EAGAIN && errno != EBUSY;
        if (has_failed || now_ns() > deadline) {
            return fail_run(error, "%s takes no more frames: %s.\nCheck that its link is up.", self->interface.name,
                            strerror(has_failed ? errno : ETIMEDOUT));
        }
        uint32_t done = xsk_ring_cons__peek(&outlet->xsk.completed, FRAMES, &(uint32_t){0});
        xsk_ring_cons__release(&outlet->xsk.completed, done);
        outlet->completed += done;
    }
    return 0;
}

/* A packet's parts are neighbouring frames, so that it can be written in one piece. */
static uint64_t next_address(const struct xdp_transmitter *self, const struct outlet *outlet) {
    return outlet->submitted % (FRAMES / self->parts * self->parts) * XSK_FRAME_BYTES;
}

static uint8_t *reserve(struct transmitter *transmitter, uint32_t stream, daq_error *error) {
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    struct outlet *outlet = &self->outlets[stream % self->queues];
    if (outlet->submitted - outlet->completed >= TRANSMIT_BATCH && push(self, outlet, error) < 0) {
        return NULL;
    }
    return outlet->xsk.memory + next_address(self, outlet) + HEADERS;
}

static int commit(struct transmitter *transmitter, uint32_t stream, int64_t flipped_bit, daq_error *error) {
    (void)error;
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    const struct route *route = &self->route;
    struct outlet *outlet = &self->outlets[stream % self->queues];
    uint64_t address = next_address(self, outlet);
    uint8_t *frame = outlet->xsk.memory + address;
    frame_write_ethernet(frame, self->interface.mac, route->to_mac);
    finish_datagram(frame + ETHERNET_BYTES, (struct endpoint){self->interface.address, (uint16_t)(route->source_port + stream)},
                    (struct endpoint){route->to.address, (uint16_t)(route->to.port + stream)}, route->size, flipped_bit);

    uint32_t slot = 0, left = HEADERS + route->size;
    xsk_ring_prod__reserve(&outlet->xsk.transmit, self->parts, &slot);
    for (uint32_t part = 0; part < self->parts; part++, left -= XSK_FRAME_BYTES) {
        *xsk_ring_prod__tx_desc(&outlet->xsk.transmit, slot + part) =
            (struct xdp_desc){address + part * XSK_FRAME_BYTES, MIN(left, XSK_FRAME_BYTES), part + 1 < self->parts ? XSK_CONTINUED : 0};
    }
    xsk_ring_prod__submit(&outlet->xsk.transmit, self->parts);
    outlet->submitted += self->parts;
    return 0;
}

static int flush(struct transmitter *transmitter, daq_error *error) {
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    for (uint32_t i = 0; i < self->queues; i++) {
        if (push(self, &self->outlets[i], error) < 0) {
            return -1;
        }
    }
    return 0;
}

static void close_transmitter(struct transmitter *transmitter) {
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    for (uint32_t i = 0; i < self->queues; i++) {
        xsk_close(&self->outlets[i].xsk);
    }
    arena_free(&self->arena);
    free(self);
}

static int open_outlets(struct xdp_transmitter *self, daq_error *error) {
    const struct route *route = &self->route;
    struct interface *interface = &self->interface;
    if (interface_find(route->interface, interface, error) < 0) {
        return -1;
    }
    if (IP_BYTES + UDP_BYTES + route->size > interface->mtu) {
        return fail_run(error, "The MTU of %s (%u) is too small for --size %u.\nLower the size, or: sudo ip link set dev %s mtu %u",
                        interface->name, interface->mtu, route->size, interface->name, IP_BYTES + UDP_BYTES + route->size);
    }
    if (interface->address == 0) {
        return fail_run(error, "%s has no IPv4 address to send from.\nGive it one with ip address add.", interface->name);
    }
    self->arena.node = interface->node;
    self->parts = howmany(HEADERS + route->size, XSK_FRAME_BYTES);
    self->queues = MIN(MIN(route->streams, interface->queues), MAX_QUEUES);
    for (uint32_t i = 0; i < self->queues; i++) {
        struct xsk_options options = {.queue = i, .frames = FRAMES, .transmits = true, .multi_buffer = self->parts > 1};
        if (xsk_open(&self->outlets[i].xsk, interface, options, &self->arena, error) < 0) {
            return -1;
        }
    }
    return 0;
}

struct transmitter *xdp_transmitter_open(const struct route *route, daq_error *error) {
    struct xdp_transmitter *self = calloc(1, sizeof *self);
    if (!self) {
        (void)fail_memory(error);
        return NULL;
    }
    self->base = (struct transmitter){reserve, commit, flush, close_transmitter};
    self->route = *route;
    self->route.source_port = route->source_port ? route->source_port : FIRST_SOURCE_PORT;
    if (open_outlets(self, error) < 0) {
        close_transmitter(&self->base);
        return NULL;
    }
    return &self->base;
}
