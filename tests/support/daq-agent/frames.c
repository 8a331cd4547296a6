#include "frames.h"

#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/in.h>

#include "lab.h"

uint16_t reference_sum(const uint8_t *bytes, size_t length, uint32_t sum) {
    for (size_t i = 0; i < length; i++) {
        sum += i % 2 ? bytes[i] : (uint32_t)bytes[i] << 8;
    }
    while (sum >> 16) {
        sum = (sum & 0xffff) + (sum >> 16);
    }
    return (uint16_t)sum;
}

static void put(struct frame *frame, unsigned width, uint64_t value) {
    store_be(frame->bytes + frame->length, width, value);
    frame->length += width;
}

struct frame make_frame(struct shape shape) {
    struct frame frame = {0};
    unsigned ip_bytes = 20 + 4 * shape.option_words;
    unsigned udp_bytes = 16 + shape.extra_bytes;
    put(&frame, 6, 0x020000000002);
    put(&frame, 6, 0x020000000001);
    for (unsigned left = shape.tags; left > 0; left--) {
        put(&frame, 4, left > 1 ? 0x88a80007 : 0x81000009);
    }
    put(&frame, 2, 0x0800);

    frame.ip_at = frame.length;
    put(&frame, 4, (0x40u | ip_bytes / 4) << 24 | (ip_bytes + udp_bytes));
    put(&frame, 4, shape.fragment);
    put(&frame, 4, 64u << 24 | (shape.protocol ? shape.protocol : IPPROTO_UDP) << 16);
    put(&frame, 4, 0x0a630000 | MAX(shape.source_host, 1));
    put(&frame, 4, 0x0a630002);
    for (unsigned i = 0; i < shape.option_words; i++) {
        put(&frame, 4, 0x01010101);
    }
    store_be(frame.bytes + frame.ip_at + 10,
             2,
             (uint16_t)~reference_sum(frame.bytes + frame.ip_at, ip_bytes, 0));

    frame.udp_at = frame.length;
    put(&frame, 2, shape.source_port ? shape.source_port : 4000);
    put(&frame, 2, shape.port ? shape.port : 5000);
    put(&frame, 4, udp_bytes << 16);
    put(&frame, 8, __builtin_bswap64(shape.counter));
    for (unsigned i = 0; i < shape.extra_bytes; i++) {
        put(&frame, 1, i * 7);
    }
    uint16_t pseudo = reference_sum(frame.bytes + frame.ip_at + 12, 8, IPPROTO_UDP + udp_bytes);
    uint16_t sum = (uint16_t)~reference_sum(frame.bytes + frame.udp_at, udp_bytes, pseudo);
    store_be(frame.bytes + frame.udp_at + 6, 2, sum ? sum : 0xffff);
    frame.length += shape.padding;
    return frame;
}

void send_frame(struct frame frame) {
    static int raw_socket;
    static struct sockaddr_ll link = {.sll_family = AF_PACKET};
    if (raw_socket == 0) {
        testbed_enter(lab.sender);
        raw_socket = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
        link.sll_ifindex = (int)if_nametoindex(TESTBED_SENDER);
        testbed_enter(lab.receiver);
    }
    assert_int_equal(
        sendto(raw_socket, frame.bytes, frame.length, 0, (struct sockaddr *)&link, sizeof link),
        frame.length);
}
