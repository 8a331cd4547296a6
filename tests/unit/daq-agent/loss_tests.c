/* These tests cover how gaps are matched with drops, and how a stream's queues are joined. */
#include "account/loss.h"
#include "test.h"

static struct gap_matcher matcher;
static struct drops drops;
static struct stream_totals streams[2] = {{.id.key = 0}, {.id.key = 1}};
static int64_t utc_ns = 100 * SECOND;

/* Takes one reading, a tenth of a second after the last. The first `active` streams have had a
 * packet in the meantime. */
static struct loss tick(size_t count, size_t active) {
    utc_ns += SECOND / 10;
    for (size_t i = 0; i < active; i++) {
        streams[i].last_in_order_ns = utc_ns;
    }
    assert_true(gap_matcher_update(&matcher, &drops, streams, count, utc_ns));
    return loss_attribute(&matcher, &drops, true);
}

static uint64_t wire_after(int ticks, size_t count, size_t active) {
    for (int i = 1; i < ticks; i++) {
        tick(count, active);
    }
    return tick(count, active).at[LOSS_WIRE];
}

TEST(no_loss_is_counted_twice) {
    drops = (struct drops){.own.at = {0, 50, 1, 20, 3, 4, 5}, .shared_checksum = 10};
    streams[0].sequence.lost = 80;
    assert_memory_equal(tick(1, 1).at, ((uint64_t[]){0, 50, 1, 20, 9, 4, 5}), sizeof(struct loss));
    streams[0].sequence.lost = 100;
    assert_memory_equal(
        tick(1, 1).at, ((uint64_t[]){16, 50, 1, 20, 13, 4, 5}), sizeof(struct loss));
    assert_memory_equal(loss_attribute(&matcher, &drops, false).at,
                        ((uint64_t[]){0, 50, 1, 20, 13, 4, 5}),
                        sizeof(struct loss));
}

TEST(a_drop_waits_for_its_gap_and_a_late_packet_makes_no_loss) {
    streams[0].sequence.lost = 8;
    assert_int_equal(wire_after(1, 1, 1), 8);
    drops.own.at[LOSS_SOCKET] = 5000;
    streams[0].sequence.lost = 7;
    assert_int_equal(wire_after(600, 1, 0), 7);
    streams[0].sequence.lost = 5007;
    assert_int_equal(wire_after(1, 1, 1), 7);
}

TEST(drops_that_leave_no_gap_erase_no_loss_before_or_after_them) {
    streams[0].sequence.lost = 200;
    wire_after(3, 1, 1);
    drops.own.at[LOSS_CHECKSUM] = 200;
    assert_int_equal(wire_after(3, 1, 1), 200);
    streams[0].sequence.lost = 230;
    assert_int_equal(wire_after(1, 1, 1), 230);
}

TEST(a_stream_that_has_ended_hides_no_loss_of_another) {
    wire_after(1, 2, 2);
    drops.own.at[LOSS_SOCKET] = 1685;
    wire_after(2, 2, 1);
    streams[0].sequence.lost = 93;
    assert_int_equal(wire_after(1, 2, 1), 93);

    /* It had only paused. */
    streams[1].sequence.lost = 1685;
    assert_int_equal(wire_after(1, 2, 2), 93);
}

TEST(a_new_stream_owes_nothing_to_older_drops) {
    drops.own.at[LOSS_SOCKET] = 1685;
    wire_after(3, 1, 0);
    streams[1].start_ns = utc_ns;
    streams[1].sequence.lost = 93;
    assert_int_equal(wire_after(1, 2, 0), 93);
}

TEST(the_nics_drops_count_without_a_gap_and_once_if_they_are_told_late) {
    streams[0].sequence.lost = 5;
    wire_after(50, 1, 1);
    drops.own.at[LOSS_NIC] = 40000;
    assert_int_equal(wire_after(3, 1, 1), 5);
    assert_int_equal(tick(1, 1).at[LOSS_NIC], 40000);
    streams[0].sequence.lost += 300;
    assert_int_equal(wire_after(15, 1, 1), 305);
    drops.own.at[LOSS_NIC] += 300;
    assert_int_equal(wire_after(1, 1, 1), 5);
}

static struct stream_table *queues[2];

enum { ALTERNATING_QUEUES = 2 };

/* Every twentieth value is lost, from the tenth on. */
static void send_run(unsigned queue, uint64_t first, uint64_t count) {
    for (uint64_t value = first; value < first + count; value++) {
        utc_ns += 1000;
        struct scits_daq_packet packet = {
            .payload = (uint8_t *)&value,
            .length = 8,
            .time_ns = utc_ns,
        };
        uint64_t index = queue == ALTERNATING_QUEUES ? value % 2 : queue;
        if (value % 20 != 10) {
            stream_table_add(queues[index], &packet, 1);
        }
    }
    utc_ns += SECOND;
}

static void open_queues(void) {
    struct sequence_spec spec;
    assert_ok(sequence_parse("width=8", &spec, &error));
    for (int i = 0; i < 2; i++) {
        queues[i] = calloc(1, stream_table_bytes(1));
        stream_table_init(queues[i], &spec, 1);
    }
}

static void expect_joined(uint64_t lost, uint64_t restarts) {
    struct stream_totals parts[] = {stream_read(queues[0]->streams),
                                    stream_read(queues[1]->streams)};
    assert_int_equal(streams_join(parts, 2, &(uint64_t){0}), 1);
    assert_int_equal(parts[0].sequence.lost, lost);
    assert_int_equal(parts[0].sequence.restarts, restarts);
}

TEST(a_sender_that_restarts_on_another_queue_keeps_its_loss) {
    for (uint64_t second = 20; second <= 2000; second *= 10) {
        open_queues();
        send_run(1, 0, 1000);
        send_run(0, 0, second);
        expect_joined(50 + second / 20, 1);
    }
}

TEST(a_stream_that_alternates_between_queues_may_restart) {
    open_queues();
    for (uint64_t run = 0; run < 5; run++) {
        send_run(ALTERNATING_QUEUES, 0, 1000);
        expect_joined(50 * (run + 1), run);
    }
}
