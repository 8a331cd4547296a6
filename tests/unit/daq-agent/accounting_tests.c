/* These tests cover the sequence presets, the latency histogram and a queue's load. */
#include "account/latency.h"
#include "account/sequence.h"
#include "receive/totals.h"
#include "test.h"

static struct sequence_reading read_hex(const char *spec_text, const char *hex) {
    uint8_t payload[64] = {0};
    size_t length = 0;
    while (*hex) {
        const char digits[] = {hex[0], hex[1], '\0'};
        payload[length++] = (uint8_t)strtoul(digits, NULL, 16);
        hex += 2;
        hex += strspn(hex, " ");
    }
    struct sequence_spec spec;
    struct sequence_reading reading;
    assert_ok(sequence_parse(spec_text, &spec, &error));
    require(
        sequence_read(&spec, payload, sizeof payload, &reading), "%s finds no counter", spec_text);
    assert_false(sequence_read(&spec, payload, spec.min_length - 1, &(struct sequence_reading){0}));
    return reading;
}

/* The headers are written out from the detectors' own layouts. */
TEST(presets_read_the_documented_headers) {
    const char *sls =
        "0a00000000000000 00000000 05000000 0000000000000000 0000000000000000 0700 0000 0000";
    const struct {
        const char *spec;
        const char *hex;
        struct sequence_reading expected;
    } cases[] = {
        {"jungfrau", sls, {10 * 128 + 5, 1, 7}},
        {"moench", sls, {10 * 50 + 5, 1, 7}},
        {"Eiger, packets=256", sls, {10 * 256 + 5, 1, 7}},
        {"ess",
         "0000 455353 10 4000 0b 00 00000000 00000000 00000000 00000000 04030201",
         {0x01020304, 1, 11}},
        {"spead-64-48",
         "5304020600000002 8003000000000000 8001010203040506",
         {0x010203040506, 1, 0}},
        {"spead-64-40,packets=4",
         "5304030500000004 8000010000000009 8000020000000400 8000030000000200 8000040000000100",
         {38, 1, 0}},
        {"vita49", "18 6d 0010 00000102", {13, 1, 0x102}},
        {"vita49", "48 6d 0010 00000102", {13, 1, 0x500000102}},
        {"vita49", "08 6d 0010 aabbccdd", {13, 1, 0x100000000}},
        {"lofar", "03 8000 00 0000 3d 10 02000000 20000000", {(390625 + 32) / 16, 1, 0}},
        {"chime",
         "01000000 0000 8001 0030000000000000 0200 0100 1000 1000 0300 0400 0900",
         {0x3000, 384 * 16, 3 << 16 | 9}},
        {"vdif,packets=1000", "05000080 07000021 00000000 414202fc", {5007, 1, 0x024241}},
        {"tristan", "3412", {0x1234, 1, 0}},
        {"offset=1,width=3,order=be,mask=0x0ffff0,step=4,key-offset=0,key-width=1",
         "09 f12345",
         {0x1234, 4, 9}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sequence_reading found = read_hex(cases[i].spec, cases[i].hex);
        require(memcmp(&found, &cases[i].expected, sizeof found) == 0,
                "%s: %lu, %lu, %lu",
                cases[i].spec,
                found.value,
                found.step,
                found.key);
    }
}

TEST(every_preset_follows_what_the_simulator_writes) {
    const char *specs[] = {"jungfrau",
                           "sls,packets=3",
                           "ess",
                           "spead-64-48,step=5",
                           "spead-64-40,packets=7",
                           "vita49",
                           "lofar",
                           "lofar,clock=160",
                           "chime",
                           "vdif,packets=100",
                           "tristan"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        struct sequence_spec spec;
        assert_ok(sequence_parse(specs[i], &spec, &error));
        struct stream_table *table = calloc(1, stream_table_bytes(2));
        stream_table_init(table, &spec, 2);
        for (uint64_t index = 50000; index <= 70000; index += index % 1000 == 7 ? 3 : 1) {
            uint8_t payload[100] = {0};
            sequence_write(&spec, payload, sizeof payload, index, 1);
            stream_table_add(
                table, &(struct scits_daq_packet){.payload = payload, .length = sizeof payload}, 1);
        }
        struct tracker_counts found = tracker_read(&table->streams[0].tracker);
        require(table->count == 1 &&
                    memcmp(&found, &(struct tracker_counts){.lost = 40}, sizeof found) == 0,
                "%s lost %lu",
                specs[i],
                found.lost);
        free(table);
    }
}

TEST(a_bad_sequence_is_refused_with_its_cause) {
    const char *cases[][2] = {
        {"lofar,mask=3", "takes no mask"},
        {"drop", "no preset 'drop'"},
        {"offset=4", "has no width"},
        {"width=9", "from 1 to 8"},
        {"width=2,order=x", "le|be"},
        {"widht=2", "offset|width"},
        {"width=1,mask=0x05", "adjacent bits"},
        {"vdif", "how many packets"},
        {"width=1,mask=1", "too soon"},
        {"width=2,ess", "no value"},
        {"width=2,step=0", "step cannot be"},
        {"offset=-1,width=2", "offset"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(sequence_parse(cases[i][0], &(struct sequence_spec){0}, &error), -1);
        assert_int_equal(error.exit_code, EXIT_USAGE);
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(percentiles_are_at_most_three_percent_too_high) {
    static struct latency latency;
    static struct latency_counts before;
    static struct latency_counts now;
    latency_record(&latency, -5, 1000000);
    latency_add_to(&latency, &before);
    for (int64_t i = 1; i <= 1000; i++) {
        latency_record(&latency, i * 1000, 1);
    }
    latency_add_to(&latency, &now);
    struct latency_summary summary = latency_summarize(&now, &before);
    assert_in_range(summary.p50, 500000, 516000);
    assert_in_range(summary.p99, 990000, 1000000);
    assert_int_equal(summary.max, 1000000);
    assert_int_equal(latency_summarize(&now, NULL).p99, 0);
}

TEST(load_is_arrival_rate_over_service_rate) {
    static struct queue_totals start;
    static struct queue_totals idle = {.packets = 100, .busy_ns = SECOND / 4};
    static struct queue_totals swamped = {.packets = 100, .dropped = 50, .busy_ns = SECOND};
    assert_float_equal(queue_load(&idle, &start, SECOND), 0.25, 1e-6);
    assert_float_equal(queue_load(&swamped, &start, SECOND), 1.5, 1e-6);
    static struct queue_totals falling_behind = {.packets = 100, .waiting = 20, .busy_ns = SECOND};
    assert_float_equal(queue_load(&falling_behind, &start, SECOND), 1.2, 1e-6);
}
