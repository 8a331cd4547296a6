/* A transmitter sends the simulator's packets, either through sockets or through AF_XDP. */
#pragma once

#include "net/frame.h"
#include "net/interface.h"

enum {
    MAX_SIMULATED_STREAMS = 512,
    TRANSMIT_BATCH = 64,
    NO_FLIPPED_BIT = -1,
};

struct transmit_config {
    struct endpoint to;   /* the destination of stream 0 */
    uint16_t source_port; /* of stream 0; 0 for any */
    uint32_t streams;
    uint32_t size;           /* of the longest payload */
    uint32_t fan_in;         /* how many consecutive streams share a destination; 0 means 1 */
    bool spreads_by_address; /* destinations differ by address and not by port */
    bool corrupts;
    const char *interface; /* only for AF_XDP */
    uint8_t to_mac[6];
};

static inline struct endpoint stream_destination(const struct transmit_config *config,
                                                 uint32_t stream) {
    struct endpoint destination = config->to;
    uint32_t offset = stream / MAX(config->fan_in, 1);
    if (config->spreads_by_address) {
        destination.address += offset;
    } else {
        destination.port = (uint16_t)(destination.port + offset);
    }
    return destination;
}

struct transmitter {
    /* Returns where to write the next payload, or NULL on failure. */
    uint8_t *(*reserve)(struct transmitter *self, uint32_t stream, daq_error *error);
    /* Queues that payload, whose size is at most the configured one. Unless `flipped_bit` is
     * NO_FLIPPED_BIT, that bit of the payload is flipped after the checksum has been computed. */
    int (*commit)(struct transmitter *self,
                  uint32_t stream,
                  uint32_t size,
                  int64_t flipped_bit,
                  daq_error *error);
    int (*flush)(struct transmitter *self, daq_error *error);
    void (*close)(struct transmitter *self);
};

/* This uses UDP sockets, which need no privilege, or a raw socket if packets are to be
 * corrupted. */
struct transmitter *socket_transmitter_open(const struct transmit_config *config, daq_error *error);

/* This uses AF_XDP. Stream k leaves by queue k modulo the number of queues. */
struct transmitter *xdp_transmitter_open(const struct transmit_config *config, daq_error *error);

/* Writes the headers in front of a payload, and then corrupts the payload if that is asked for. */
static inline void finish_datagram(
    uint8_t *ip, struct endpoint from, struct endpoint to, uint32_t size, int64_t flipped_bit) {
    frame_write_ip(ip, from, to, size);
    if (flipped_bit != NO_FLIPPED_BIT) {
        uint8_t *payload = ip + IP_BYTES + UDP_BYTES;
        payload[flipped_bit / 8] ^= (uint8_t)(1 << (flipped_bit % 8));
    }
}
