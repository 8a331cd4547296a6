#include "relay/forwarding.h"

#include <linux/if_ether.h>

#include "net/checksum.h"

struct forwarded_packet forwarding_read(const uint8_t *frame) {
    const uint8_t *type = frame + MAC_BYTES;
    while (load_be(type, 2) != ETH_P_IP) {
        type += VLAN_BYTES;
    }
    const uint8_t *ip = type + ETHERTYPE_BYTES;
    uint32_t ip_length = (uint32_t)load_be(ip + 2, 2);
    return (struct forwarded_packet){
        type, ETHERTYPE_BYTES + ip_length, ip_length, (uint32_t)load_be(ip + 16, 4), ip[8]};
}

uint32_t forwarding_write(uint8_t *frame,
                          const uint8_t *bytes,
                          uint32_t length,
                          const uint8_t from[6],
                          const uint8_t to[6]) {
    memcpy(frame + MAC_BYTES, bytes, length);
    frame_write_ethernet(frame, from, to);
    uint8_t *ip = frame + ETHERNET_BYTES;
    size_t header = (ip[0] & 0x0fu) * 4;
    ip[8]--;
    ip[10] = ip[11] = 0;
    uint16_t sum = (uint16_t)~checksum_fold(checksum_add_short(ip, header));
    memcpy(ip + 10, &sum, sizeof sum);
    frame_finish_udp_checksum(ip, ip + header);

    length += MAC_BYTES;
    memset(frame + length, 0, saturating_sub(ETH_ZLEN, length));
    return MAX(length, ETH_ZLEN);
}
