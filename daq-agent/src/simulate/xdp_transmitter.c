#include <stdlib.h>

#include "net/filter_maps.h"
#include "net/outlet.h"
#include "simulate/transmitter.h"

enum { HEADERS = ETHERNET_BYTES + IP_BYTES + UDP_BYTES, FIRST_SOURCE_PORT = 32410 };

struct xdp_transmitter {
    struct transmitter base;
    struct route route;
    struct interface interface;
    struct arena arena;
    uint32_t queues;
    struct outlet outlets[MAX_QUEUES];
};

static uint8_t *reserve(struct transmitter *transmitter, uint32_t stream, daq_error *error) {
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    struct outlet *outlet = &self->outlets[stream % self->queues];
    return outlet_is_full(outlet) && outlet_push(outlet, error) < 0 ? NULL
                                                                    : outlet_next(outlet) + HEADERS;
}

static int commit(struct transmitter *transmitter,
                  uint32_t stream,
                  uint32_t size,
                  int64_t flipped_bit,
                  daq_error *error) {
    (void)error;
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    const struct route *route = &self->route;
    struct outlet *outlet = &self->outlets[stream % self->queues];
    uint8_t *frame = outlet_next(outlet);
    frame_write_ethernet(frame, self->interface.mac, route->to_mac);
    finish_datagram(
        frame + ETHERNET_BYTES,
        (struct endpoint){self->interface.address, (uint16_t)(route->source_port + stream)},
        route_destination(route, stream),
        size,
        flipped_bit);
    outlet_commit(outlet, HEADERS + size);
    return 0;
}

static int flush(struct transmitter *transmitter, daq_error *error) {
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    for (uint32_t i = 0; i < self->queues; i++) {
        if (outlet_push(&self->outlets[i], error) < 0) {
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
        return fail_run(error,
                        "The MTU of %s (%u) is too small for --size %u.\nLower the size, or: sudo "
                        "ip link set dev %s mtu %u",
                        interface->name,
                        interface->mtu,
                        route->size,
                        interface->name,
                        IP_BYTES + UDP_BYTES + route->size);
    }
    if (interface->address == 0) {
        return fail_run(error,
                        "%s has no IPv4 address to send from.\nGive it one with ip address add.",
                        interface->name);
    }
    self->arena.node = interface->node;
    self->queues = MIN(MIN(route->streams, interface->queues), MAX_QUEUES);
    for (uint32_t i = 0; i < self->queues; i++) {
        if (outlet_open(
                &self->outlets[i], interface, i, HEADERS + route->size, &self->arena, error) < 0) {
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
