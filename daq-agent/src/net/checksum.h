/* This module computes the Internet checksum (RFC 1071). It adds words in memory order, so the
 * result can be stored in a header without swapping bytes. */
#pragma once

#include "base/basics.h"

/* Returns a partial sum below 2^48 of at most 64 KiB. The partial sums of consecutive buffers can
 * be added if the buffers have even lengths. */
typedef uint64_t checksum_add_function(const uint8_t *bytes, size_t length);

uint64_t checksum_add_scalar(const uint8_t *bytes, size_t length);
uint64_t checksum_add_avx2(const uint8_t *bytes, size_t length);
uint64_t checksum_add_neon(const uint8_t *bytes, size_t length);

/* This is the fastest version that the processor supports, chosen when the library is loaded. */
extern checksum_add_function *checksum_add;
extern const char *checksum_kind;

/* Folds a partial sum into 16 bits. Data that includes its correct checksum folds to 0xffff. */
static inline uint16_t checksum_fold(uint64_t sum) {
    sum = (sum & 0xffffffff) + (sum >> 32);
    sum = (sum & 0xffff) + (sum >> 16);
    sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)((sum & 0xffff) + (sum >> 16));
}

/* Tests whether a sum folds to 0xffff, at the cost of one multiplication. The sum must not be 0. */
static inline bool checksum_is_valid(uint64_t sum) {
    return sum % 0xffff == 0;
}

/* This inline version is for a few bytes, where a call would cost more than the sum. */
static inline uint64_t checksum_add_short(const uint8_t *bytes, size_t length) {
    uint64_t sum = 0;
#pragma GCC unroll 2
    while (length >= 8) {
        uint64_t words;
        memcpy(&words, bytes, 8);
        sum += (words & UINT32_MAX) + (words >> 32);
        bytes += 8;
        length -= 8;
    }
    if (length >= 4) {
        sum += htole32((uint32_t)load_le(bytes, 4));
        bytes += 4;
        length -= 4;
    }
    if (length >= 2) {
        sum += htole16((uint16_t)load_le(bytes, 2));
    }
    if (length % 2 != 0) {
        sum += htole16(bytes[length - 1]);
    }
    return sum;
}
