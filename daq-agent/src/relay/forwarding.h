/* This module rewrites a frame as a router does: it sets new MAC addresses, removes VLAN tags, and
 * lowers the time to live by one. */
#pragma once

#include "net/frame.h"

enum {
    MAC_BYTES = 12, /* the two addresses at the start of a frame */
    ETHERTYPE_BYTES = 2,
};

struct forwarded_packet {
    const uint8_t *bytes; /* from the EtherType on, without padding */
    uint32_t length;
    uint32_t ip_length;
    uint32_t destination;
    uint8_t time_to_live;
};

/* The frame must have been accepted by frame_parse(). */
struct forwarded_packet forwarding_read(const uint8_t *frame);

/* Builds a frame from a forwarded packet's bytes, and returns the frame's length. */
uint32_t forwarding_write(uint8_t *frame,
                          const uint8_t *bytes,
                          uint32_t length,
                          const uint8_t from[6],
                          const uint8_t to[6]);
