/* Frames built byte by byte, with none of the agent's code. */
#pragma once

#include "support/test.h"

/* Zeros give a plain datagram from 10.99.0.1:4000 to 10.99.0.2:5000. */
struct shape {
    uint64_t counter; /* the payload's first 8 bytes, little-endian */
    unsigned extra_bytes, tags, option_words, padding;
    uint16_t port, source_port, fragment;
    uint8_t source_host, protocol;
};

struct frame {
    uint8_t bytes[9100];
    size_t length, ip_at, udp_at;
};

struct frame make_frame(struct shape shape);
/* RFC 1071, word by word. */
uint16_t reference_sum(const uint8_t *bytes, size_t length, uint32_t sum);
/* From the lab's sender. */
void send_frame(struct frame frame);
