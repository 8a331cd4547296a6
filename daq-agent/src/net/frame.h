/* Ethernet frames that carry IPv4 and UDP. */
#pragma once

#include "base/values.h"

enum {
    ETHERNET_BYTES = 14,
    VLAN_BYTES = 4,
    IP_BYTES = 20,
    UDP_BYTES = 8,
    MAX_PAYLOAD = UINT16_MAX - IP_BYTES - UDP_BYTES,
};

enum frame_status {
    FRAME_VALID,
    FRAME_UNCHECKED, /* good, but the sender gave no UDP checksum */
    FRAME_BAD_CHECKSUM,
    FRAME_MALFORMED,
};

/* Fills in the packet's payload, length, address and ports.
 * On a virtual link the sender leaves its checksum for a NIC to finish, and there is none: such a
 * frame is unchecked, not bad. */
enum frame_status frame_parse(const uint8_t *frame,
                              size_t length,
                              bool virtual_link,
                              struct scits_daq_packet *packet);

/* Writes the IP and UDP headers, with checksums, in front of the payload at ip + IP_BYTES +
 * UDP_BYTES. */
void frame_write_ip(uint8_t *ip, struct endpoint from, struct endpoint to, size_t payload_length);
/* Does what a NIC would have done to an unfinished checksum from a virtual link. Any other stays as
 * it is. */
void frame_finish_udp_checksum(const uint8_t *ip, uint8_t *udp);
void frame_write_ethernet(uint8_t *frame, const uint8_t from[6], const uint8_t to[6]);
