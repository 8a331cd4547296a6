#include "net/checksum.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

checksum_add_function *checksum_add = checksum_add_scalar;
const char *checksum_kind = "scalar";

uint64_t checksum_add_scalar(const uint8_t *bytes, size_t length) {
    return checksum_add_short(bytes, length);
}

#if defined(__x86_64__)
/* `whole` adds 32-bit lanes and may overflow. `high` adds only their upper halves and cannot. The
 * sum of the lower halves is the difference of the two, which saves masking them in the loop. */
__attribute__((target("avx2"))) uint64_t checksum_add_avx2(const uint8_t *bytes, size_t length) {
    __m256i whole = _mm256_setzero_si256();
    __m256i high = _mm256_setzero_si256();
    while (length >= 64) {
        __m256i first = _mm256_loadu_si256((const __m256i *)bytes);
        __m256i second = _mm256_loadu_si256((const __m256i *)(bytes + 32));
        whole = _mm256_add_epi32(whole, _mm256_add_epi32(first, second));
        __m256i first_high = _mm256_srli_epi32(first, 16);
        __m256i second_high = _mm256_srli_epi32(second, 16);
        high = _mm256_add_epi32(high, _mm256_add_epi32(first_high, second_high));
        bytes += 64;
        length -= 64;
    }
    __m256i low = _mm256_sub_epi32(whole, _mm256_slli_epi32(high, 16));
    __m256i lanes = _mm256_add_epi32(low, high);
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    sum = _mm_add_epi32(sum, _mm_srli_si128(sum, 8));
    sum = _mm_add_epi32(sum, _mm_srli_si128(sum, 4));
    return (uint32_t)_mm_cvtsi128_si32(sum) + checksum_add_short(bytes, length);
}
#endif

__attribute__((constructor)) static void choose_implementation(void) {
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2")) {
        checksum_add = checksum_add_avx2;
        checksum_kind = "avx2";
    }
#elif defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMD) {
        checksum_add = checksum_add_neon;
        checksum_kind = "neon";
    }
#endif
}
