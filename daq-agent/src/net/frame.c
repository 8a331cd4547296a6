#include "net/frame.h"

#include <linux/if_ether.h>
#include <netinet/in.h>
#include <netinet/ip.h>

#include "net/checksum.h"
#include "net/filter_maps.h"

static uint64_t pseudo_header_sum(const uint8_t *ip, size_t udp_length) {
    return checksum_add_short(ip + 12, 8) + htobe16(IPPROTO_UDP) + htobe16((uint16_t)udp_length);
}

static enum frame_status check_udp(const uint8_t *ip,
                                   const uint8_t *udp,
                                   size_t length,
                                   bool virtual_link) {
    uint16_t given;
    memcpy(&given, udp + 6, sizeof given);
    if (given == 0) {
        return FRAME_UNCHECKED;
    }
    uint64_t pseudo = pseudo_header_sum(ip, length);
    if (checksum_is_valid(pseudo + checksum_add(udp, length))) {
        return FRAME_VALID;
    }
    return virtual_link && given == checksum_fold(pseudo) ? FRAME_UNCHECKED : FRAME_BAD_CHECKSUM;
}

enum frame_status frame_parse(const uint8_t *frame,
                              size_t length,
                              bool virtual_link,
                              struct scits_daq_packet *packet) {
    if (length < ETHERNET_BYTES + IP_BYTES + UDP_BYTES) {
        return FRAME_MALFORMED;
    }
    size_t start = ETHERNET_BYTES;
    uint64_t type = load_be(frame + start - 2, 2);
    for (int tags = 0; tags < MAX_VLAN_TAGS && (type == ETH_P_8021Q || type == ETH_P_8021AD);
         tags++) {
        start += VLAN_BYTES;
        type = load_be(frame + start - 2, 2);
    }

    /* A short frame is padded, so the IP length may be less than what is left. */
    const uint8_t *ip = frame + start;
    size_t header = (ip[0] & 0x0fu) * 4, total = load_be(ip + 2, 2);
    if (type != ETH_P_IP || ip[0] >> 4 != IPVERSION || header < IP_BYTES ||
        total < header + UDP_BYTES || total > length - start) {
        return FRAME_MALFORMED;
    }
    if (!checksum_is_valid(header == IP_BYTES ? checksum_add_short(ip, IP_BYTES)
                                              : checksum_add(ip, header))) {
        return FRAME_BAD_CHECKSUM;
    }
    const uint8_t *udp = ip + header;
    size_t udp_length = load_be(udp + 4, 2);
    if (ip[9] != IPPROTO_UDP || load_be(ip + 6, 2) & (IP_MF | IP_OFFMASK) ||
        udp_length < UDP_BYTES || udp_length > total - header) {
        return FRAME_MALFORMED;
    }

    packet->payload = udp + UDP_BYTES;
    packet->length = (uint32_t)udp_length - UDP_BYTES;
    packet->source_address = (uint32_t)load_be(ip + 12, 4);
    packet->source_port = (uint16_t)load_be(udp, 2);
    packet->destination_port = (uint16_t)load_be(udp + 2, 2);
    return check_udp(ip, udp, udp_length, virtual_link);
}

static void write_udp_checksum(const uint8_t *ip, uint8_t *udp, size_t length) {
    udp[6] = udp[7] = 0;
    uint16_t sum =
        (uint16_t)~checksum_fold(pseudo_header_sum(ip, length) + checksum_add(udp, length));
    sum = sum == 0 ? 0xffff : sum;
    memcpy(udp + 6, &sum, sizeof sum);
}

void frame_write_ip(uint8_t *ip, struct endpoint from, struct endpoint to, size_t payload_length) {
    uint8_t *udp = ip + IP_BYTES;
    size_t udp_length = UDP_BYTES + payload_length;
    memset(ip, 0, IP_BYTES + UDP_BYTES);
    ip[0] = IPVERSION << 4 | IP_BYTES / 4;
    store_be(ip + 2, 2, IP_BYTES + udp_length);
    store_be(ip + 6, 2, IP_DF);
    ip[8] = IPDEFTTL;
    ip[9] = IPPROTO_UDP;
    store_be(ip + 12, 4, from.address);
    store_be(ip + 16, 4, to.address);
    uint16_t sum = (uint16_t)~checksum_fold(checksum_add_short(ip, IP_BYTES));
    memcpy(ip + 10, &sum, sizeof sum);

    store_be(udp, 2, from.port);
    store_be(udp + 2, 2, to.port);
    store_be(udp + 4, 2, udp_length);
    write_udp_checksum(ip, udp, udp_length);
}

void frame_finish_udp_checksum(const uint8_t *ip, uint8_t *udp) {
    size_t length = load_be(udp + 4, 2);
    uint16_t unfinished = checksum_fold(pseudo_header_sum(ip, length));
    if (memcmp(udp + 6, &unfinished, sizeof unfinished) == 0) {
        write_udp_checksum(ip, udp, length);
    }
}

void frame_write_ethernet(uint8_t *frame, const uint8_t from[6], const uint8_t to[6]) {
    memcpy(frame, to, ETH_ALEN);
    memcpy(frame + ETH_ALEN, from, ETH_ALEN);
    store_be(frame + 2 * ETH_ALEN, 2, ETH_P_IP);
}
