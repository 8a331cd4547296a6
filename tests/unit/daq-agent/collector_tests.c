/* These tests cover a collector's queue and limits. The transmit rings are plain memory. */
#include "frames.h"
#include "net/frame.h"
#include "relay/collector.h"
#include "test.h"

static struct collector collector = {.node = ANY_NODE, .lock = PTHREAD_MUTEX_INITIALIZER};
static struct token_bucket total;
static struct turn_result turn;
static int64_t time_ns = SECOND;
static uint64_t added;
static uint64_t served;

static bool add(unsigned extra_bytes) {
    struct frame frame = make_frame((struct shape){.counter = added, .extra_bytes = extra_bytes});
    bool is_queued =
        collector_add(&collector, frame.bytes + 12, (uint32_t)frame.length - 12, time_ns) !=
        QUEUE_FULL;
    if (is_queued) {
        added++;
    }
    return is_queued;
}

static uint32_t serve(void) {
    static uint8_t memory[2 * XSK_TX_BATCH * XSK_FRAME_BYTES];
    static struct xdp_desc ring[2 * XSK_TX_BATCH];
    static const struct interface interface;
    uint32_t producer = 0;
    uint32_t consumer = 0;
    uint32_t size = COUNT_OF(ring);
    struct xsk_tx tx = {.interface = &interface, .xsk.memory = memory};
    tx.xsk.transmit = (struct xsk_ring_prod){.cached_cons = size,
                                             .mask = size - 1,
                                             .size = size,
                                             .producer = &producer,
                                             .consumer = &consumer,
                                             .ring = ring};
    turn = collector_serve(&collector, &tx, &total, time_ns, &(int64_t){INT64_MAX});
    for (uint32_t i = 0; i < turn.frames; i++) {
        struct scits_daq_packet packet;
        assert_int_equal(frame_parse(memory + ring[i].addr, ring[i].len, false, &packet),
                         FRAME_VALID);
        assert_int_equal(load_le(packet.payload, 8), served++);
    }
    return turn.frames;
}

static void configure(struct rate_limit limit, uint64_t queue_bytes) {
    struct collector_route route = {.has_mac = true, .limit = limit, .queue_bytes = queue_bytes};
    assert_ok(collector_reserve(&collector, &route, &error));
    collector_set_route(&collector, &route);
}

/* The later rings are added while earlier ones still hold packets. */
TEST(a_queue_keeps_its_order_as_it_wraps_and_grows) {
    uint64_t random = 1;
    for (uint64_t bytes = 64 * KIB; bytes < 400 * KIB; bytes += 50001) {
        configure((struct rate_limit){0}, bytes);
        for (int round = 0; round < (bytes < 200 * KIB ? 20 : 2); round++) {
            while (add(random_next(&random) % 1400)) {
            }
            assert_in_range(collector.depth, bytes - 1500, bytes);
            assert_in_range(serve(), 30, XSK_TX_BATCH);
            collector_free_old_rings(&collector);
        }
    }
    assert_ptr_not_equal(collector.oldest, collector.newest);
    while (serve() > 0) {
    }
    collector_free_old_rings(&collector);
    assert_true(served == added && collector.depth == 0 && collector.oldest == collector.newest);
}

/* Each packet takes 1,066 bytes on the wire, so 8,528 kbit/s is one packet a millisecond. */
TEST(a_turn_ends_at_its_own_limit_and_waits_at_the_total) {
    configure((struct rate_limit){8528000, 10 * 1066}, MIB);
    while (add(992)) {
    }
    assert_int_equal(serve(), 10);
    time_ns += 7 * MILLISECOND / 2;
    assert_true(serve() == 3 && !turn.keeps_turn);
    time_ns += SECOND;
    assert_int_equal(serve(), 10);

    configure((struct rate_limit){0}, MIB);
    total = (struct token_bucket){.limit = {8528000, 20 * 1066}};
    assert_true(serve() == 20 && turn.keeps_turn);
    assert_true(serve() == 0 && turn.keeps_turn);
    time_ns += SECOND;
    assert_true(serve() == 11 && !turn.keeps_turn);
}
