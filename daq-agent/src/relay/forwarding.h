/* What a router does to a frame: new MAC addresses, no VLAN tag, and one less time to live. */
#pragma once

#include "net/frame.h"

enum { MAC_BYTES = 12, ETHERTYPE_BYTES = 2 };

struct forwarded_packet {
    const uint8_t *bytes; /* from the EtherType on, without padding */
    uint32_t length, ip_length, destination;
    uint8_t time_to_live;
};

/* For a frame that frame_parse() has accepted. */
struct forwarded_packet forwarding_read(const uint8_t *frame);

/* Returns the frame's length. */
uint32_t forwarding_write(uint8_t *frame,
                          const uint8_t *bytes,
                          uint32_t length,
                          const uint8_t from[6],
                          const uint8_t to[6]);
