/* This module builds test frames byte by byte, without any of the agent's code. */
#pragma once

#include "test.h"

/* A zeroed shape gives a plain datagram from 10.99.0.1:4000 to 10.99.0.2:5000. */
struct shape {
    uint64_t counter; /* the payload's first 8 bytes, little-endian */
    unsigned extra_bytes;
    unsigned tags;
    unsigned option_words;
    unsigned padding;
    uint16_t port;
    uint16_t source_port;
    uint16_t fragment;
    uint8_t source_host;
    uint8_t protocol;
};

struct frame {
    uint8_t bytes[9100];
    size_t length;
    size_t ip_at;
    size_t udp_at;
};

struct frame make_frame(struct shape shape);
/* Computes the sum of RFC 1071 in the plainest way, to check the agent's faster ones against. */
uint16_t reference_sum(const uint8_t *bytes, size_t length, uint32_t sum);
/* Sends the frame from the lab's sender. */
void send_frame(struct frame frame);
