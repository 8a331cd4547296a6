/* The simulator's way out. */
#pragma once

#include "net/frame.h"
#include "net/interface.h"

enum { MAX_SIMULATED_STREAMS = 512, TRANSMIT_BATCH = 64 };

struct transmit_config {
    struct endpoint to;
    uint16_t source_port; /* of stream 0; 0 for any */
    uint32_t streams, size;
    uint32_t fan_in;         /* so many streams in a row share a destination; 0 is 1 */
    bool spreads_by_address; /* destinations differ by address, and not by port */
    bool corrupts;
    const char *interface; /* for XDP */
    uint8_t to_mac[6];
};

static inline struct endpoint stream_destination(const struct transmit_config *config,
                                                 uint32_t stream) {
    uint32_t step = stream / MAX(config->fan_in, 1);
    return config->spreads_by_address
               ? (struct endpoint){config->to.address + step, config->to.port}
               : (struct endpoint){config->to.address, (uint16_t)(config->to.port + step)};
}

struct transmitter {
    /* Where the next payload is to be written. NULL on failure. */
    uint8_t *(*reserve)(struct transmitter *self, uint32_t stream, daq_error *error);
    /* `size` is at most the route's. If `flipped_bit` is not negative, that bit of the payload is
     * flipped after the checksum is made. */
    int (*commit)(struct transmitter *self,
                  uint32_t stream,
                  uint32_t size,
                  int64_t flipped_bit,
                  daq_error *error);
    int (*flush)(struct transmitter *self, daq_error *error);
    void (*close)(struct transmitter *self);
};

/* UDP sockets, which need no privilege; raw ones if packets are to be corrupted. */
struct transmitter *socket_transmitter_open(const struct transmit_config *config, daq_error *error);
/* AF_XDP. Stream k leaves by queue k modulo their number. */
struct transmitter *xdp_transmitter_open(const struct transmit_config *config, daq_error *error);

static inline void finish_datagram(
    uint8_t *ip, struct endpoint from, struct endpoint to, uint32_t size, int64_t flipped_bit) {
    frame_write_ip(ip, from, to, size);
    if (flipped_bit >= 0) {
        ip[IP_BYTES + UDP_BYTES + flipped_bit / 8] ^= (uint8_t)(1 << flipped_bit % 8);
    }
}
