#include "relay/forwarding.h"

#include <linux/if_ether.h>

#include "net/checksum.h"

struct forwarded_packet forwarding_read(const uint8_t *frame) {
    const uint8_t *type = frame + MAC_BYTES;
    while (load_be(type, 2) != ETH_P_IP) {
        type += VLAN_BYTES;
    }
    const uint8_t *ip = type + ETHERTYPE_BYTES;
    uint32_t ip_length = (uint32_t)load_be(ip + IP_LENGTH_OFFSET, 2);
    return (struct forwarded_packet){
        .bytes = type,
        .length = ETHERTYPE_BYTES + ip_length,
        .ip_length = ip_length,
        .destination = (uint32_t)load_be(ip + IP_DESTINATION_OFFSET, 4),
        .time_to_live = ip[IP_TTL_OFFSET],
    };
}

uint32_t forwarding_write(uint8_t *frame,
                          const uint8_t *bytes,
                          uint32_t length,
                          const uint8_t from[6],
                          const uint8_t to[6]) {
    memcpy(frame + MAC_BYTES, bytes, length);
    frame_write_ethernet(frame, from, to);
    uint8_t *ip = frame + ETHERNET_BYTES;
    ip[IP_TTL_OFFSET]--;
    frame_write_ip_checksum(ip);
    frame_finish_udp_checksum(ip, ip + ip_header_bytes(ip));

    /* A short frame is padded to Ethernet's minimum. */
    length += MAC_BYTES;
    memset(frame + length, 0, saturating_sub(ETH_ZLEN, length));
    return MAX(length, ETH_ZLEN);
}
