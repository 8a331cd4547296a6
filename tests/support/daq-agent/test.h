/* TEST(name) { ... } defines a cmocka test. DaqAgentTests.cs finds the names by that pattern, and
 * runs each in a process of its own. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/basics.h"
#include "base/error.h"

void test_register(const char *name, CMUnitTestFunction run);

#define TEST(name) \
    static void name(void **cmocka_state); \
    __attribute__((constructor)) static void register_##name(void) { \
        test_register(#name, name); \
    } \
    static void name(__attribute__((unused)) void **cmocka_state)

/* Unlike cmocka's own, this one tells the analyzer that it does not return. */
__attribute__((format(printf, 3, 4))) _Noreturn void test_fail(const char *file,
                                                               int line,
                                                               const char *format,
                                                               ...);

#define require(condition, ...) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, __VA_ARGS__))
#define assert_contains(text, part) require(strstr(text, part), "'%s' is not in:\n%s", part, text)

/* Tests pass this to calls that can fail, and assert_ok() prints it. */
extern daq_error error;
#define assert_ok(call) require((call) >= 0, "%s", error.text)

#define wait_until(condition) \
    for (int64_t deadline_ = now_ns() + 60 * SECOND; !(condition); sleep_ns(2 * MILLISECOND)) { \
        require(now_ns() < deadline_, "gave up waiting until %s", #condition); \
    }

/* Formats text into one of eight buffers, which are reused in turn. */
__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);
