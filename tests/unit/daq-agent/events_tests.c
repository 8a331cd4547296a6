/* These tests give the event builder packets with chosen arrival times. */
#include "functions/builtin.h"
#include "functions/fragment.h"
#include "functions/host.h"
#include "test.h"

static void *builder;
static struct scits_daq_report built;

static int open_builder(unsigned workers, const char *options) {
    static struct arena arena = {.node = ANY_NODE};
    static struct function_host host;
    host = (struct function_host){.setup.workers = workers, .arena = &arena};
    return function_open(&host, &events_function, options, &builder, &error);
}

static uint32_t give_packet(struct fragment_header header,
                            int64_t at_ms,
                            unsigned worker,
                            uint16_t flags) {
    uint8_t payload[FRAGMENT_HEADER_BYTES + 100] = {0};
    fragment_header_write(payload, 0, header);
    struct scits_daq_packet packet = {.payload = payload,
                                      .length = sizeof payload,
                                      .time_ns = at_ms * MILLISECOND,
                                      .flags = flags};
    return events_function.process(builder, worker, &packet, 1);
}

static uint32_t give(uint64_t event, uint16_t source, uint16_t index, int64_t at_ms) {
    return give_packet((struct fragment_header){event, 0, source, index, 2}, at_ms, 0, 0);
}

static uint64_t built_count(const char *name) {
    memset(&built, 0, sizeof built);
    events_function.report(builder, &built);
    size_t i = 0;
    while (strcmp(built.counters[i].name, name) != 0) {
        i++;
    }
    return built.counters[i].value;
}

TEST(an_incomplete_event_names_its_sources_and_frees_its_place) {
    assert_ok(open_builder(1, "sources=2,fragment=512,open=2,timeout=1s"));
    assert_int_equal(give(7, 1, 1, 1) + give(7, 0, 0, 2) + give(7, 0, 0, 2) + give(7, 1, 0, 3) +
                         give(7, 0, 1, 6) + give(7, 0, 1, 7),
                     0);
    assert_true(built_count("complete") == 1 && built_count("repeated_packets") == 2 &&
                built_count("goodput_bytes") == 400);
    assert_int_equal(built_count("latency_max_ns"), 5 * MILLISECOND);

    assert_int_equal(give(8, 0, 0, 10) + give(8, 0, 1, 10) + give(8, 1, 0, 10), 0);
    assert_int_equal(give(8, 1, 1, 1011), 1);
    assert_true(built_count("incomplete") == 1 && built_count("late_packets") == 1);
    assert_true(built.table.rows[0].values[0] == 0 && built.table.rows[1].values[0] == 1);

    assert_int_equal(give(9, 0, 0, 1012) + give(10, 0, 0, 1012) + give(11, 0, 0, 1012), 0);
    assert_true(built_count("evicted") == 1 && built_count("open") == 2);
    assert_int_equal(give(11, 2, 0, 1012) + give(11, 0, 2, 1012), 2);
    assert_ok(function_close(&events_function, builder, &error));
    assert_true(built_count("incomplete") == 4 && built_count("unusable_packets") == 2);
}

/* Worker 0 is idle, and so at the present, while worker 1 still has the past in its queue. */
TEST(a_backlog_on_one_queue_times_no_event_out) {
    assert_ok(open_builder(2, "sources=2,timeout=1s"));
    give_packet((struct fragment_header){1, 0, 0, 0, 1}, 10, 0, 0);
    give_packet((struct fragment_header){2, 0, 0, 0, 1}, 20, 0, 0);
    events_function.process(builder, 0, &(struct scits_daq_packet){0}, 0);
    assert_int_equal(give_packet((struct fragment_header){1, 0, 1, 0, 1}, 13, 1, 0), 0);
    assert_true(built_count("complete") == 1 && built_count("open") == 1 &&
                built_count("latency_max_ns") == 3 * MILLISECOND);
    events_function.process(builder, 1, &(struct scits_daq_packet){0}, 0);
    assert_int_equal(built_count("incomplete"), 1);
}

TEST(an_event_number_that_is_used_again_is_built_or_counted_loss) {
    assert_ok(open_builder(1, "sources=1"));
    const struct fragment_header first = {0, MILLISECOND, 0, 0, 1};
    const struct fragment_header again = {0, 5 * MILLISECOND, 0, 0, 1};
    const struct fragment_header untimed = {0, 0, 0, 0, 1};
    give_packet(first, 2, 0, SCITS_DAQ_SEQUENCED);
    assert_int_equal(give_packet(first, 3, 0, SCITS_DAQ_SEQUENCED | SCITS_DAQ_REPEAT), 0);
    assert_int_equal(give_packet(again, 6, 0, SCITS_DAQ_SEQUENCED | SCITS_DAQ_REPEAT), 0);
    assert_int_equal(give_packet(untimed, 7, 0, SCITS_DAQ_SEQUENCED), 1);
    assert_true(built_count("complete") == 2 && built_count("repeated_packets") == 1 &&
                built_count("unusable_packets") == 1);
}

static uint32_t give_detector_packet(uint32_t module, uint32_t index, uint32_t length) {
    uint8_t payload[148] = {0};
    store_be(payload, 8, 77);
    store_be(payload + 12, 4, index);
    store_be(payload + 32, 4, module);
    return events_function.process(
        builder,
        0,
        &(struct scits_daq_packet){.payload = payload, .length = length, .time_ns = 1},
        1);
}

TEST(a_detectors_own_header_is_read_where_the_user_says) {
    assert_ok(open_builder(
        1, "sources=2,event-at=0:8,source-at=32:4,index-at=12:4,packets=2,header=48,order=be"));
    assert_int_equal(give_detector_packet(65536, 0, 148) + give_detector_packet(0, 65536, 148) +
                         give_detector_packet(0, 0, 47),
                     3);
    assert_int_equal(give_detector_packet(1, 1, 148) + give_detector_packet(0, 0, 148) +
                         give_detector_packet(0, 1, 148) + give_detector_packet(1, 0, 58),
                     0);
    assert_true(built_count("complete") == 1 && built_count("goodput_bytes") == 310);

    const char *cases[][2] = {{"sources=1,event-at=0", "event-at cannot be '0'"},
                              {"sources=1,event-at=0:2", "from 4 to 8 bytes"},
                              {"sources=1,source-at=0:2", "needs event-at"},
                              {"sources=2,event-at=0:8", "tell the sources apart"},
                              {"sources=1,event-at=0:8,index-at=8:2", "when a fragment is whole"},
                              {"sources=1,event-at=0:8,packets=2", "when a fragment is whole"},
                              {"sources=1,event-at=4:8,header=8", "from 12"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(open_builder(1, cases[i][0]), -1);
        assert_contains(error.text, cases[i][1]);
    }
}
