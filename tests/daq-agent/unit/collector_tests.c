/* A collector's queue and limits, with an outlet whose rings are plain memory. */
#include "net/frame.h"
#include "relay/collector.h"
#include "support/frames.h"
#include "support/test.h"

static struct collector collector = {.arena.node = ANY_NODE, .lock = PTHREAD_MUTEX_INITIALIZER};
static uint64_t added, served;

static bool add(unsigned extra_bytes) {
    struct frame frame = make_frame((struct shape){.counter = added, .extra_bytes = extra_bytes});
    bool is_queued = collector_add(&collector, frame.bytes + 12, (uint32_t)frame.length - 12, now_ns()) != QUEUE_FULL;
    added += is_queued;
    return is_queued;
}

static uint32_t serve(void) {
    static uint8_t memory[2 * OUTLET_BATCH * XSK_FRAME_BYTES];
    static struct xdp_desc ring[2 * OUTLET_BATCH];
    static const struct interface interface;
    uint32_t producer = 0, consumer = 0, size = COUNT_OF(ring);
    struct outlet outlet = {.interface = &interface, .xsk.memory = memory};
    outlet.xsk.transmit = (struct xsk_ring_prod){
        .cached_cons = size, .mask = size - 1, .size = size, .producer = &producer, .consumer = &consumer, .ring = ring};
    uint32_t frames = collector_serve(&collector, &outlet, &(int64_t){INT64_MAX});
    for (uint32_t i = 0; i < frames; i++) {
        struct scits_daq_packet packet;
        assert_int_equal(frame_parse(memory + ring[i].addr, ring[i].len, false, &packet), FRAME_GOOD);
        assert_int_equal(load_le(packet.payload, 8), served++);
    }
    return frames;
}

TEST(a_queue_keeps_its_order_as_it_wraps_and_grows) {
    uint64_t random = 1;
    for (uint64_t bytes = 64 * KIB; bytes < 300 * KIB; bytes += 50001) {
        assert_ok(
            collector_configure(&collector, &(struct collector_route){.has_mac = true, .burst_bytes = KIB, .queue_bytes = bytes}, &error));
        for (int round = 0; round < 20; round++) {
            while (add(random_next(&random) % 1400)) {
            }
            assert_in_range(collector.depth, bytes - 1500, bytes);
            assert_in_range(serve(), 30, OUTLET_BATCH);
        }
    }
    while (serve() > 0) {
    }
    assert_true(served == added && collector.depth == 0);
}

/* 1,066 bytes on the wire each. */
TEST(a_turn_ends_at_the_burst_or_at_its_share_of_the_link) {
    struct collector_route route = {.has_mac = true, .bits_a_second = 100000, .burst_bytes = 10 * 1066, .queue_bytes = MIB};
    assert_ok(collector_configure(&collector, &route, &error));
    while (add(992)) {
    }
    assert_int_equal(serve(), 10);
    route.bits_a_second = 0;
    assert_ok(collector_configure(&collector, &route, &error));
    assert_int_equal(serve(), 32);
}
