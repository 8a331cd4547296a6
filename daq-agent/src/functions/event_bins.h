/* Finds the bins of four events at once. A histogram waits for memory, and the fewer instructions
 * lie between two increments, the more of them the processor has under way. The compiler's vectors
 * become SSE2 or NEON. */
#pragma once

#include "functions/builtin.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "an event is read as four little-endian words");

enum { EVENT_GROUP = 4, GROUP_BYTES = EVENT_GROUP * EVENT_BYTES };

typedef uint32_t four_words __attribute__((vector_size(16)));
typedef int32_t four_integers __attribute__((vector_size(16)));
typedef uint16_t eight_halves __attribute__((vector_size(16)));

#if defined(__clang__)
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (four_words){__VA_ARGS__})
#endif

struct bin_layout {
    int32_t channels, classes;
    uint32_t bin_bits;
    uint32_t spare; /* the bin for events that are out of range */
};

/* Adds 1 to a lane of `in_range` for each event that is. */
static inline __attribute__((always_inline)) four_words event_bins(const uint8_t *events,
                                                                   struct bin_layout layout,
                                                                   bool big_endian,
                                                                   four_words *in_range) {
    four_words a, b, c, d;
    memcpy(&a, events, EVENT_BYTES);
    memcpy(&b, events + EVENT_BYTES, EVENT_BYTES);
    memcpy(&c, events + 2 * EVENT_BYTES, EVENT_BYTES);
    memcpy(&d, events + 3 * EVENT_BYTES, EVENT_BYTES);
    four_words front_ab = PICK(a, b, 0, 4, 1, 5), front_cd = PICK(c, d, 0, 4, 1, 5);
    four_words channel = PICK(front_ab, front_cd, 0, 1, 4, 5) >> 16,
               energy = PICK(front_ab, front_cd, 2, 3, 6, 7) & 0xffffff;
    four_words class = PICK(PICK(a, b, 2, 6, 3, 7), PICK(c, d, 2, 6, 3, 7), 0, 1, 4, 5) &
                       (uint32_t)EVENT_CLASS_MASK;
    if (big_endian) {
        channel = channel >> 8 | (channel & 0xff) << 8;
        energy = energy >> 16 | (energy & 0xff00) | (energy & 0xff) << 16;
    }
    four_words is_valid = (four_words)(((four_integers)channel < layout.channels) &
                                       ((four_integers) class < layout.classes));
    *in_range -= is_valid;

    /* The number of a histogram fits 16 bits, and SSE2 multiplies only those quickly. */
    four_words histogram = (four_words)((eight_halves)channel * (uint16_t)layout.classes) + class;
    four_words bin = histogram << layout.bin_bits | energy >> (ENERGY_BITS - layout.bin_bits);
    return (bin & is_valid) | (layout.spare & ~is_valid);
}
