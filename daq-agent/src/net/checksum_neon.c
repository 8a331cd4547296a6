/* This is the checksum for Arm processors. It has a file of its own so that the tests can compile
 * it on any processor. */
#include "net/checksum.h"

/* On other processors the tests supply the intrinsics, and set NEON_EMULATED. */
#if defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__aarch64__) || defined(NEON_EMULATED)
uint64_t checksum_add_neon(const uint8_t *bytes, size_t length) {
    uint32x4_t sums[4] = {vdupq_n_u32(0), vdupq_n_u32(0), vdupq_n_u32(0), vdupq_n_u32(0)};
    while (length >= 64) {
        for (int i = 0; i < 4; i++) {
            uint16x8_t words = vreinterpretq_u16_u8(vld1q_u8(bytes + 16 * i));
            sums[i] = vpadalq_u16(sums[i], words);
        }
        bytes += 64;
        length -= 64;
    }
    uint32x4_t lanes = vaddq_u32(vaddq_u32(sums[0], sums[1]), vaddq_u32(sums[2], sums[3]));
    return vaddvq_u32(lanes) + checksum_add_short(bytes, length);
}
#endif
