/* These tests run a receiver in their own process, so that they can hold up its function at
 * will. */
#include "lab.h"
#include "receive/totals.h"

static atomic_bool is_held;
static struct receiver *receiver;

static uint32_t take_unless_held(void *state,
                                 unsigned worker,
                                 const struct scits_daq_packet *packets,
                                 uint32_t count) {
    (void)state;
    (void)worker;
    (void)packets;
    (void)count;
    while (is_held) {
        sleep_ns(MILLISECOND);
    }
    return 0;
}

static void start_run(int backend, const char *sequence) {
    static const struct scits_daq_function function = {
        .abi = SCITS_DAQ_ABI, .name = "held", .process = take_unless_held};
    struct receive_settings settings = receive_defaults();
    settings.backend = backend;
    settings.function = &function;
    settings.ports = (struct range){5000, 5000};
    settings.ring = 64;
    assert_ok(interface_find("rx0", &settings.interface, &error));
    assert_ok(sequence_parse(sequence, &settings.sequence, &error));
    receiver = receiver_start(&settings, NULL, &error);
    require(receiver, "%s", error.text);
}

static void send_range(unsigned first, unsigned count) {
    simulate(
        formatted("--source-port 4000 --size 64 --rate 0 --first %u --count %u", first, count));
}

static uint64_t arrived(void) {
    const struct totals *totals = totals_read(receiver);
    return totals->processed + totals->loss.at[LOSS_SOCKET];
}

TEST(drops_beyond_the_counters_range_hide_no_loss_on_the_wire) {
    lab_open(1500, 1);
    start_run(BACKEND_XDP, "width=2");
    send_range(0, 10);
    send_range(13, 10);
    wait_until(arrived() == 20);
    assert_int_equal(totals_read(receiver)->loss.at[LOSS_WIRE], 3);

    is_held = true;
    send_range(23, 70000);
    is_held = false;
    wait_until(arrived() == 70020);
    send_range(70023, 10);
    wait_until(arrived() == 70030 && totals_read(receiver)->loss.at[LOSS_WIRE] == 3);

    send_range(70040, 10);
    assert_ok(receiver_stop(receiver, &error));
    const struct totals *totals = totals_read(receiver);
    assert_int_equal(totals->loss.at[LOSS_WIRE], 3 + 7);
    assert_int_equal(totals->processed + loss_total(&totals->loss), 70050);
}

TEST(what_is_sent_after_a_stop_is_not_loss) {
    lab_open(1500, 1);
    for (int backend = BACKEND_XDP; backend <= BACKEND_SOCKET; backend++) {
        start_run(backend, "width=8");
        send_range(0, 10);
        assert_ok(receiver_stop(receiver, &error));
        send_range(10, 2000);
        const struct totals *totals = totals_read(receiver);
        assert_int_equal(totals->processed, 10);
        assert_int_equal(loss_total(&totals->loss), 0);
        receiver_free(receiver);
    }
}

TEST(a_stop_of_overflowing_sockets_invents_no_loss_on_the_wire) {
    lab_open(1500, 1);
    start_run(BACKEND_SOCKET, "width=8");
    is_held = true;
    wait_until(worker_stuck_ns(receiver->workers[0]) > 0);
    send_range(0, 10);
    assert_false(receiver_drain(receiver, 0));
    send_range(500, 10);
    is_held = false;
    assert_ok(receiver_stop(receiver, &error));
    assert_int_equal(totals_read(receiver)->processed, 10);
    assert_int_equal(loss_total(&totals_read(receiver)->loss), 0);
}

TEST(load_shows_a_filling_ring_before_any_loss) {
    lab_open(1500, 1);
    for (int backend = BACKEND_XDP; backend <= BACKEND_SOCKET; backend++) {
        start_run(backend, "width=8");
        is_held = true;
        wait_until(worker_stuck_ns(receiver->workers[0]) > 2 * MILLISECOND);
        const struct totals *before = totals_read(receiver);
        send_range(0, 30);
        const struct totals *now = totals_read(receiver);
        assert_true(queue_load(now->queues, before->queues, SECOND) >= 1 &&
                    loss_total(&now->loss) == 0);
        assert_in_range(now->queues[0].waiting, 20, 45);
        is_held = false;
        receiver_free(receiver);
    }
}
