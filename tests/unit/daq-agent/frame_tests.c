/* These tests cover the checksums and the frame parser. */
#include "frames.h"
#include "net/checksum.h"
#include "net/frame.h"

/* Elsewhere than on Arm, the NEON form runs on SIMDe's model of its instructions. */
#if !defined(__aarch64__)
#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_NATIVE
#include <simde/arm/neon/addv.h>
#include <simde/arm/neon/dup_n.h>
#include <simde/arm/neon/ld1.h>
#include <simde/arm/neon/padal.h>
#include <simde/arm/neon/reinterpret.h>
#define NEON_EMULATED
#include "net/checksum_neon.c" // NOLINT(bugprone-suspicious-include)
#endif

static void check_sums(const uint8_t *bytes, size_t length) {
    uint16_t expected = htobe16(reference_sum(bytes, length, 0));
    assert_int_equal(checksum_fold(checksum_add_scalar(bytes, length)), expected);
    assert_int_equal(checksum_fold(checksum_add_neon(bytes, length)), expected);
    assert_int_equal(checksum_fold(checksum_add(bytes, length)), expected);
}

TEST(simd_checksums_equal_the_scalar_one) {
#if defined(__x86_64__)
    assert_string_equal(checksum_kind, __builtin_cpu_supports("avx2") ? "avx2" : "scalar");
#endif
    static uint8_t bytes[UINT16_MAX];
    uint64_t random = 1;
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)random_next(&random);
    }
    for (size_t length = 0; length < 9000; length += length < 600 ? 1 : 97) {
        check_sums(bytes + random_next(&random) % 64, length);
        check_sums(bytes + sizeof bytes - length, length);
    }
    memset(bytes, 0xff, sizeof bytes);
    check_sums(bytes, sizeof bytes);
}

static enum frame_status parse(const struct frame *frame, bool virtual_link) {
    return frame_parse(frame->bytes, frame->length, virtual_link, &(struct scits_daq_packet){0});
}

TEST(tags_options_and_padding_do_not_move_the_payload) {
    for (unsigned i = 0; i < 3 * 11 * 2; i++) {
        struct frame frame = make_frame((struct shape){
            .tags = i % 3, .option_words = i / 3 % 11, .padding = i / 33 * 10, .extra_bytes = i});
        struct scits_daq_packet packet;
        assert_int_equal(frame_parse(frame.bytes, frame.length, false, &packet), FRAME_VALID);
        assert_ptr_equal(packet.payload, frame.bytes + frame.udp_at + 8);
        assert_int_equal(packet.length, 8 + i);
        assert_true(packet.source_address == 0x0a630001 && packet.source_port == 4000 &&
                    packet.destination_port == 5000);
    }
}

TEST(no_flipped_bit_and_no_cut_passes_for_good) {
    struct frame frame = make_frame((struct shape){.extra_bytes = 201, .option_words = 1});
    for (size_t bit = 8 * frame.ip_at; bit < 8 * frame.length; bit++) {
        frame.bytes[bit / 8] ^= 1 << bit % 8;
        assert_in_range(parse(&frame, false), FRAME_BAD_CHECKSUM, FRAME_MALFORMED);
        frame.bytes[bit / 8] ^= 1 << bit % 8;
    }
    while (frame.length-- > 0) {
        assert_int_equal(parse(&frame, false), FRAME_MALFORMED);
    }
}

TEST(an_absent_or_unfinished_checksum_is_unchecked) {
    struct frame frame = make_frame((struct shape){.counter = 77});
    store_be(frame.bytes + frame.udp_at + 6, 2, 0);
    assert_int_equal(parse(&frame, false), FRAME_UNCHECKED);
    store_be(frame.bytes + frame.udp_at + 6,
             2,
             reference_sum(frame.bytes + frame.ip_at + 12, 8, 17 + 16));
    assert_int_equal(parse(&frame, true), FRAME_UNCHECKED);
    assert_int_equal(parse(&frame, false), FRAME_BAD_CHECKSUM);
}
