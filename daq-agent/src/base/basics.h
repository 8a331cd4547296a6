/* Clocks, counters and byte order: the small things that the packet path is made of. */
#pragma once

#include <endian.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CACHE_LINE 64
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_from_ns(int64_t ns) {
    return (struct timespec){ns / SECOND, ns % SECOND};
}

static inline void sleep_ns(int64_t ns) {
    struct timespec time = timespec_from_ns(ns);
    nanosleep(&time, NULL);
}

/* One thread writes a counter and any may read it, so adding needs no locked instruction. */
typedef _Atomic uint64_t counter;

static inline uint64_t counter_get(const counter *value) {
    return atomic_load_explicit(value, memory_order_acquire);
}

static inline void counter_set(counter *value, uint64_t to) {
    atomic_store_explicit(value, to, memory_order_release);
}

static inline void counter_add(counter *value, uint64_t amount) {
    counter_set(value, atomic_load_explicit(value, memory_order_relaxed) + amount);
}

static inline void counter_set_max(counter *value, uint64_t to) {
    if (to > atomic_load_explicit(value, memory_order_relaxed)) {
        counter_set(value, to);
    }
}

/* a - b, or 0. */
static inline uint64_t saturating_sub(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

static inline uint64_t load_number(const uint8_t *bytes, unsigned width, bool big_endian) {
    uint64_t value = 0;
    switch (width) {
    case 2:
        value = *(const uint16_t *)memcpy(&(uint16_t){0}, bytes, 2);
        break;
    case 4:
        value = *(const uint32_t *)memcpy(&(uint32_t){0}, bytes, 4);
        break;
    case 8:
        memcpy(&value, bytes, 8);
        break;
    default:
        for (unsigned i = 0; i < width; i++) {
            value = value << 8 | bytes[big_endian ? i : width - 1 - i];
        }
        return value;
    }
    return big_endian ? be64toh(value) >> (64 - 8 * width) : le64toh(value);
}

static inline void store_number(uint8_t *bytes, unsigned width, bool big_endian, uint64_t value) {
    for (unsigned i = 0; i < width; i++) {
        bytes[big_endian ? width - 1 - i : i] = (uint8_t)(value >> (8 * i));
    }
}

#define load_be(bytes, width) load_number(bytes, width, true)
#define load_le(bytes, width) load_number(bytes, width, false)
#define store_be(bytes, width, value) store_number(bytes, width, true, value)
#define store_le(bytes, width, value) store_number(bytes, width, false, value)

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *state) {
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

static inline double random_fraction(uint64_t *state) {
    return (double)(random_next(state) >> 11) * 0x1p-53;
}
