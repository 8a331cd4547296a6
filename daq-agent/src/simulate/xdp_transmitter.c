/* This transmitter builds whole frames, and sends them through AF_XDP. */
#include <stdlib.h>

#include "net/filter_maps.h"
#include "net/xsk_tx.h"
#include "simulate/transmitter.h"

enum {
    HEADER_BYTES = ETHERNET_BYTES + IP_BYTES + UDP_BYTES,
    DEFAULT_SOURCE_PORT = 32410,
};

struct xdp_transmitter {
    struct transmitter base;
    struct transmit_config config;
    struct interface interface;
    struct arena arena;
    uint32_t queues;
    struct xsk_tx tx_queues[MAX_QUEUES];
};

static uint8_t *reserve(struct transmitter *transmitter, uint32_t stream, daq_error *error) {
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    struct xsk_tx *tx = &self->tx_queues[stream % self->queues];
    if (xsk_tx_is_full(tx) && xsk_tx_flush(tx, error) < 0) {
        return NULL;
    }
    return xsk_tx_buffer(tx) + HEADER_BYTES;
}

static int commit(struct transmitter *transmitter,
                  uint32_t stream,
                  uint32_t size,
                  int64_t flipped_bit,
                  daq_error *error) {
    (void)error;
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    const struct transmit_config *config = &self->config;
    struct xsk_tx *tx = &self->tx_queues[stream % self->queues];
    uint8_t *frame = xsk_tx_buffer(tx);
    frame_write_ethernet(frame, self->interface.mac, config->to_mac);
    struct endpoint from = {
        .address = self->interface.address,
        .port = (uint16_t)(config->source_port + stream),
    };
    struct endpoint to = stream_destination(config, stream);
    finish_datagram(frame + ETHERNET_BYTES, from, to, size, flipped_bit);
    xsk_tx_commit(tx, HEADER_BYTES + size);
    return 0;
}

static int flush(struct transmitter *transmitter, daq_error *error) {
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    for (uint32_t i = 0; i < self->queues; i++) {
        if (xsk_tx_flush(&self->tx_queues[i], error) < 0) {
            return -1;
        }
    }
    return 0;
}

static void close_transmitter(struct transmitter *transmitter) {
    struct xdp_transmitter *self = (struct xdp_transmitter *)transmitter;
    for (uint32_t i = 0; i < self->queues; i++) {
        xsk_close(&self->tx_queues[i].xsk);
    }
    arena_free(&self->arena);
    free(self);
}

static int open_tx_queues(struct xdp_transmitter *self, daq_error *error) {
    const struct transmit_config *config = &self->config;
    struct interface *interface = &self->interface;
    if (interface_find(config->interface, interface, error) < 0) {
        return -1;
    }
    if (IP_BYTES + UDP_BYTES + config->size > interface->mtu) {
        return fail_run(error,
                        "The MTU of %s (%u) is too small for --size %u.\n"
                        "Lower the size, or: sudo ip link set dev %s mtu %u",
                        interface->name,
                        interface->mtu,
                        config->size,
                        interface->name,
                        IP_BYTES + UDP_BYTES + config->size);
    }
    if (interface->address == 0) {
        return fail_run(error,
                        "%s has no IPv4 address to send from.\n"
                        "Give it one with ip address add.",
                        interface->name);
    }
    self->arena.node = interface->node;
    self->queues = MIN(MIN(config->streams, interface->queues), MAX_QUEUES);
    for (uint32_t i = 0; i < self->queues; i++) {
        if (xsk_tx_open(&self->tx_queues[i],
                        interface,
                        i,
                        HEADER_BYTES + config->size,
                        &self->arena,
                        error) < 0) {
            return -1;
        }
    }
    return 0;
}

struct transmitter *xdp_transmitter_open(const struct transmit_config *config, daq_error *error) {
    struct xdp_transmitter *self = calloc(1, sizeof *self);
    if (!self) {
        (void)fail_memory(error);
        return NULL;
    }
    self->base = (struct transmitter){
        .reserve = reserve,
        .commit = commit,
        .flush = flush,
        .close = close_transmitter,
    };
    self->config = *config;
    if (config->source_port == 0) {
        self->config.source_port = DEFAULT_SOURCE_PORT;
    }
    if (open_tx_queues(self, error) < 0) {
        close_transmitter(&self->base);
        return NULL;
    }
    return &self->base;
}
