#include "net/frame.h"

#include <linux/if_ether.h>
#include <netinet/in.h>
#include <netinet/ip.h>

#include "net/checksum.h"
#include "net/filter_maps.h"

static uint64_t pseudo_header_sum(const uint8_t *ip, size_t udp_length) {
    uint64_t addresses = checksum_add_short(ip + IP_SOURCE_OFFSET, 2 * sizeof(uint32_t));
    return addresses + htobe16(IPPROTO_UDP) + htobe16((uint16_t)udp_length);
}

static enum frame_status check_udp(const uint8_t *ip,
                                   const uint8_t *udp,
                                   size_t length,
                                   bool virtual_link) {
    uint16_t given;
    memcpy(&given, udp + UDP_CHECKSUM_OFFSET, sizeof given);
    if (given == 0) {
        return FRAME_UNCHECKED;
    }
    uint64_t pseudo = pseudo_header_sum(ip, length);
    if (checksum_is_valid(pseudo + checksum_add(udp, length))) {
        return FRAME_VALID;
    }
    /* A checksum that was left for the NIC to finish covers only the pseudo-header. */
    if (virtual_link && given == checksum_fold(pseudo)) {
        return FRAME_UNCHECKED;
    }
    return FRAME_BAD_CHECKSUM;
}

static inline uint64_t ip_header_sum(const uint8_t *ip, size_t header_length) {
    /* A header without options is the usual case, and its constant length is summed inline. */
    if (header_length == IP_BYTES) {
        return checksum_add_short(ip, IP_BYTES);
    }
    return checksum_add(ip, header_length);
}

static inline bool is_vlan_tag(uint64_t ether_type) {
    return ether_type == ETH_P_8021Q || ether_type == ETH_P_8021AD;
}

enum frame_status frame_parse(const uint8_t *frame,
                              size_t length,
                              bool virtual_link,
                              struct scits_daq_packet *packet) {
    if (length < ETHERNET_BYTES + IP_BYTES + UDP_BYTES) {
        return FRAME_MALFORMED;
    }
    size_t ip_offset = ETHERNET_BYTES;
    uint64_t ether_type = load_be(frame + ip_offset - 2, 2);
    for (int tags = 0; tags < MAX_VLAN_TAGS && is_vlan_tag(ether_type); tags++) {
        ip_offset += VLAN_BYTES;
        ether_type = load_be(frame + ip_offset - 2, 2);
    }

    const uint8_t *ip = frame + ip_offset;
    size_t header_length = ip_header_bytes(ip);
    size_t ip_length = load_be(ip + IP_LENGTH_OFFSET, 2);
    if (ether_type != ETH_P_IP || (ip[0] >> 4) != IPVERSION || header_length < IP_BYTES) {
        return FRAME_MALFORMED;
    }
    /* A short frame is padded, so the IP length may be less than the rest of the frame. */
    if (ip_length < header_length + UDP_BYTES || ip_length > length - ip_offset) {
        return FRAME_MALFORMED;
    }
    if (!checksum_is_valid(ip_header_sum(ip, header_length))) {
        return FRAME_BAD_CHECKSUM;
    }
    bool is_fragment = load_be(ip + IP_FRAGMENT_OFFSET, 2) & (IP_MF | IP_OFFMASK);
    if (ip[IP_PROTOCOL_OFFSET] != IPPROTO_UDP || is_fragment) {
        return FRAME_MALFORMED;
    }

    const uint8_t *udp = ip + header_length;
    size_t udp_length = load_be(udp + UDP_LENGTH_OFFSET, 2);
    if (udp_length < UDP_BYTES || udp_length > ip_length - header_length) {
        return FRAME_MALFORMED;
    }
    packet->payload = udp + UDP_BYTES;
    packet->length = (uint32_t)udp_length - UDP_BYTES;
    packet->source_address = (uint32_t)load_be(ip + IP_SOURCE_OFFSET, 4);
    packet->source_port = (uint16_t)load_be(udp + UDP_SOURCE_OFFSET, 2);
    packet->destination_port = (uint16_t)load_be(udp + UDP_DESTINATION_OFFSET, 2);
    return check_udp(ip, udp, udp_length, virtual_link);
}

static void write_udp_checksum(const uint8_t *ip, uint8_t *udp, size_t length) {
    store_be(udp + UDP_CHECKSUM_OFFSET, 2, 0);
    uint64_t sum = pseudo_header_sum(ip, length) + checksum_add(udp, length);
    uint16_t checksum = (uint16_t)~checksum_fold(sum);
    if (checksum == 0) {
        /* In UDP, 0 means that there is no checksum (RFC 768). */
        checksum = 0xffff;
    }
    memcpy(udp + UDP_CHECKSUM_OFFSET, &checksum, sizeof checksum);
}

void frame_write_ip_checksum(uint8_t *ip) {
    store_be(ip + IP_CHECKSUM_OFFSET, 2, 0);
    uint16_t checksum = (uint16_t)~checksum_fold(ip_header_sum(ip, ip_header_bytes(ip)));
    memcpy(ip + IP_CHECKSUM_OFFSET, &checksum, sizeof checksum);
}

void frame_write_ip(uint8_t *ip, struct endpoint from, struct endpoint to, size_t payload_length) {
    uint8_t *udp = ip + IP_BYTES;
    size_t udp_length = UDP_BYTES + payload_length;
    memset(ip, 0, IP_BYTES + UDP_BYTES);
    ip[0] = (IPVERSION << 4) | (IP_BYTES / 4);
    store_be(ip + IP_LENGTH_OFFSET, 2, IP_BYTES + udp_length);
    store_be(ip + IP_FRAGMENT_OFFSET, 2, IP_DF);
    ip[IP_TTL_OFFSET] = IPDEFTTL;
    ip[IP_PROTOCOL_OFFSET] = IPPROTO_UDP;
    store_be(ip + IP_SOURCE_OFFSET, 4, from.address);
    store_be(ip + IP_DESTINATION_OFFSET, 4, to.address);
    frame_write_ip_checksum(ip);

    store_be(udp + UDP_SOURCE_OFFSET, 2, from.port);
    store_be(udp + UDP_DESTINATION_OFFSET, 2, to.port);
    store_be(udp + UDP_LENGTH_OFFSET, 2, udp_length);
    write_udp_checksum(ip, udp, udp_length);
}

void frame_finish_udp_checksum(const uint8_t *ip, uint8_t *udp) {
    size_t length = load_be(udp + UDP_LENGTH_OFFSET, 2);
    uint16_t unfinished = checksum_fold(pseudo_header_sum(ip, length));
    if (memcmp(udp + UDP_CHECKSUM_OFFSET, &unfinished, sizeof unfinished) == 0) {
        write_udp_checksum(ip, udp, length);
    }
}

void frame_write_ethernet(uint8_t *frame, const uint8_t from[6], const uint8_t to[6]) {
    memcpy(frame, to, ETH_ALEN);
    memcpy(frame + ETH_ALEN, from, ETH_ALEN);
    store_be(frame + 2 * ETH_ALEN, 2, ETH_P_IP);
}
