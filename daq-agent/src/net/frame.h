/* This module parses and writes Ethernet frames that carry IPv4 and UDP. */
#pragma once

#include "base/values.h"

enum {
    ETHERNET_BYTES = 14,
    VLAN_BYTES = 4,
    IP_BYTES = 20,
    UDP_BYTES = 8,
    MAX_PAYLOAD = UINT16_MAX - IP_BYTES - UDP_BYTES,
};

/* These are the offsets of fields in the IPv4 header and the UDP header. */
enum {
    IP_LENGTH_OFFSET = 2,
    IP_FRAGMENT_OFFSET = 6,
    IP_TTL_OFFSET = 8,
    IP_PROTOCOL_OFFSET = 9,
    IP_CHECKSUM_OFFSET = 10,
    IP_SOURCE_OFFSET = 12,
    IP_DESTINATION_OFFSET = 16,
    UDP_SOURCE_OFFSET = 0,
    UDP_DESTINATION_OFFSET = 2,
    UDP_LENGTH_OFFSET = 4,
    UDP_CHECKSUM_OFFSET = 6,
};

enum frame_status {
    FRAME_VALID,
    FRAME_UNCHECKED, /* usable, but the sender gave no UDP checksum */
    FRAME_BAD_CHECKSUM,
    FRAME_MALFORMED,
};

/* Returns the length of an IPv4 header with its options. */
static inline size_t ip_header_bytes(const uint8_t *ip) {
    return (ip[0] & 0x0fu) * 4;
}

/* Verifies a frame, and fills in the packet's payload, length, address and ports.
 *
 * On a virtual link, the sender leaves its UDP checksum for a NIC to finish, and there is no NIC.
 * Such a frame counts as unchecked rather than bad. */
enum frame_status frame_parse(const uint8_t *frame,
                              size_t length,
                              bool virtual_link,
                              struct scits_daq_packet *packet);

/* Writes the IP and UDP headers with their checksums. The payload must already be in its place, at
 * ip + IP_BYTES + UDP_BYTES. */
void frame_write_ip(uint8_t *ip, struct endpoint from, struct endpoint to, size_t payload_length);

void frame_write_ip_checksum(uint8_t *ip);

/* Finishes a UDP checksum that a sender on a virtual link left to the NIC. Any other checksum stays
 * as it is. */
void frame_finish_udp_checksum(const uint8_t *ip, uint8_t *udp);

void frame_write_ethernet(uint8_t *frame, const uint8_t from[6], const uint8_t to[6]);
