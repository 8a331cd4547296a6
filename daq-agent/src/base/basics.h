/* This header has the small inline helpers of the packet path: clocks, counters, byte order and
 * random numbers. */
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

static inline int64_t timespec_to_ns(struct timespec time) {
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return timespec_to_ns(time);
}

static inline int64_t now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_from_ns(int64_t ns) {
    return (struct timespec){.tv_sec = ns / SECOND, .tv_nsec = ns % SECOND};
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

static inline void counter_subtract(counter *value, uint64_t amount) {
    counter_set(value, atomic_load_explicit(value, memory_order_relaxed) - amount);
}

static inline void counter_set_max(counter *value, uint64_t to) {
    if (to > atomic_load_explicit(value, memory_order_relaxed)) {
        counter_set(value, to);
    }
}

/* Returns a - b, or 0 if b is the larger. */
static inline uint64_t saturating_sub(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

/* Returns -1, 0 or 1, as qsort() expects. */
static inline int compare_u64(uint64_t a, uint64_t b) {
    if (a == b) {
        return 0;
    }
    return a < b ? -1 : 1;
}

/* Reads an unsigned number of up to 8 bytes, which need not be aligned. The common widths have
 * cases of their own, so that each compiles to one load. */
static inline uint64_t load_number(const uint8_t *bytes, unsigned width, bool big_endian) {
    uint16_t value16;
    uint32_t value32;
    uint64_t value = 0;
    switch (width) {
    case 2:
        memcpy(&value16, bytes, sizeof value16);
        value = value16;
        break;
    case 4:
        memcpy(&value32, bytes, sizeof value32);
        value = value32;
        break;
    case 8:
        memcpy(&value, bytes, sizeof value);
        break;
    default:
        for (unsigned i = 0; i < width; i++) {
            unsigned index = big_endian ? i : width - 1 - i;
            value = (value << 8) | bytes[index];
        }
        return value;
    }
    if (big_endian) {
        return be64toh(value) >> (64 - 8 * width);
    }
    return le64toh(value);
}

static inline void store_number(uint8_t *bytes, unsigned width, bool big_endian, uint64_t value) {
    for (unsigned i = 0; i < width; i++) {
        unsigned index = big_endian ? width - 1 - i : i;
        bytes[index] = (uint8_t)(value >> (8 * i));
    }
}

#define load_be(bytes, width) load_number(bytes, width, true)
#define load_le(bytes, width) load_number(bytes, width, false)
#define store_be(bytes, width, value) store_number(bytes, width, true, value)
#define store_le(bytes, width, value) store_number(bytes, width, false, value)

/* Returns the next number of the SplitMix64 generator. */
static inline uint64_t random_next(uint64_t *state) {
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = *state;
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

/* Returns a number that is at least 0 and less than 1. */
static inline double random_fraction(uint64_t *state) {
    return (double)(random_next(state) >> 11) * 0x1p-53;
}
