/* The Internet checksum (RFC 1071). Sums are of words in memory order, and so are stored without
 * swapping. */
#pragma once

#include "base/basics.h"

/* Returns a partial sum below 2^48, for at most 64 KiB. Partial sums of even-length pieces add up.
 */
typedef uint64_t checksum_add_function(const uint8_t *bytes, size_t length);

checksum_add_function checksum_add_scalar, checksum_add_avx2, checksum_add_neon;

/* The fastest that this processor has, chosen when the library is loaded. */
extern checksum_add_function *checksum_add;
extern const char *checksum_kind;

/* Data that includes its checksum folds to 0xffff. */
static inline uint16_t checksum_fold(uint64_t sum) {
    sum = (sum & 0xffffffff) + (sum >> 32);
    sum = (sum & 0xffff) + (sum >> 16);
    sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)((sum & 0xffff) + (sum >> 16));
}

/* The same test with one multiplication, for a sum that is not 0. */
static inline bool checksum_is_valid(uint64_t sum) {
    return sum % 0xffff == 0;
}

/* For a few bytes, where a call would cost more than the sum. */
static inline uint64_t checksum_add_short(const uint8_t *bytes, size_t length) {
    uint64_t sum = 0;
#pragma GCC unroll 2
    for (uint64_t words; length >= 8; bytes += 8, length -= 8) {
        memcpy(&words, bytes, 8);
        sum += (words & UINT32_MAX) + (words >> 32);
    }
    if (length >= 4) {
        sum += htole32((uint32_t)load_le(bytes, 4));
        bytes += 4;
        length -= 4;
    }
    if (length >= 2) {
        sum += htole16((uint16_t)load_le(bytes, 2));
    }
    return length & 1 ? sum + htole16(bytes[length - 1]) : sum;
}
