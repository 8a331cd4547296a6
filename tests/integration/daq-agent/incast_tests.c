/* These tests cover event building, the relay between a sender and a collector, and a short run of
 * `scits-daq incast`. */

#include "functions/fragment.h"
#include "lab.h"
#include "relay/routes.h"

#define NODES "--mode events --size 1032 --sources 3 --fragment 9500 --rate 200 "

TEST(events_are_joined_across_queues_and_written_in_order) {
    lab_open(1500, 3);
    struct process *agent =
        receive(COUNTER "--ring 1024 --function events --set "
                        "sources=3,fragment=9500,timeout=1m,write=yes,buffer=8MiB");
    assert_number(simulate(NODES "--interface tx0 --count 20 --collectors 2 --skew 30ms"),
                  "sent",
                  20 * 3 * 10);
    assert_number(stop(agent, 0), "function.complete", 20);
    assert_number(agent, "function.incomplete", 0);
    assert_number(agent, "function.goodput_bytes", 20 * 3 * 9500);
    assert_number(agent, "lost", 0);
    assert_in_range(number_of(agent, "function.latency_p50_ns"), MILLISECOND, 60 * SECOND);

    run(0, "$DAQ export *.scap");
    size_t length;
    const uint8_t *at = (const uint8_t *)read_file("*.bin", &length);
    assert_int_equal(length, 20 * 3 * (9500 + 10 * FRAGMENT_HEADER_BYTES));
    uint64_t event = 0;
    for (unsigned i = 0; i < 20 * 30; i++) {
        struct fragment_header header = {0};
        uint32_t bytes = FRAGMENT_HEADER_BYTES + (i % 10 == 9 ? 500 : 1000);
        assert_true(fragment_header_read(at, bytes, &header));
        if (i % 30 == 0) {
            event = header.event;
        }
        assert_true(header.event == event && header.source == i % 30 / 10 &&
                    header.index == i % 10);
        assert_int_equal(at[bytes - 1], event + header.source + header.index);
        at += bytes;
    }
}

TEST(a_duration_holds_its_rates_number_of_events) {
    lab_open(1500, 1);
    assert_number(
        simulate("--mode events --sources 1 --fragment 100 --size 320 --rate 300 --duration 10ms"),
        "events",
        3);
}

TEST(routes_are_read_as_people_type_them_or_refused_by_line) {
    static struct routes routes;
    assert_ok(routes_parse("r",
                           "\xef\xbb\xbf# hall\r\n"
                           "\r\n"
                           " 10.0.0.1:5000\trate=1.5G, burst=32KiB # a\r\n"
                           "10.0.0.1 via=10.0.0.9\n"
                           "Total rate=2G",
                           &routes,
                           &error));
    assert_true(routes.count == 2 && routes.all[0].limit.bits_per_second == 1500000000 &&
                routes.all[0].limit.burst_bytes == 32 * KIB);
    assert_true(routes.all[1].next_hop == 0x0a000009 && routes.all[1].to.port == 0 &&
                routes.total.bits_per_second == 2000000000);
    const char *cases[][2] = {{"", "has no route"},
                              {"\n10.0.0.256", "r, line 2: '10.0.0.256'"},
                              {"10.0.0.1 rate=1,5G", "in bit/s"},
                              {"10.0.0.1 rate=100MiB", "is in bytes"},
                              {"10.0.0.1 rate = 1G", "no spaces"},
                              {"10.0.0.1\n10.0.0.1", "route already"},
                              {"10.0.0.1 mac=1", "mac cannot"},
                              {"10.0.0.1 size=1", "rate|burst"},
                              {"total burst=1MiB", "has no rate"},
                              {"total rate=1G\ntotal rate=2G", "given twice"},
                              {"total rate=1G queue=1MiB", "one of rate|burst."},
                              {"10.0.0.1:0", "The port"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(routes_parse("r", cases[i][0], &routes, &error), -1);
        assert_contains(error.text, cases[i][1]);
    }
}

#define RELAY \
    "$DAQ relay --interface rx0 --ports 5000-5003 --out out0 --routes routes --ring 2048" COUNTER
#define TO_COLLECTOR " --to 10.99.1.2:5000 --source-port 4000 "

static int far_side;

static void set_routes(const char *text) {
    FILE *file = fopen("routes", "w");
    fputs(text, file);
    fclose(file);
}

/* The relay has to find the collector by ARP. */
static void open_far_side(unsigned mtu, const char *routes) {
    lab_open(mtu, 1);
    far_side = testbed_add_namespace(&error);
    assert_ok(far_side);
    assert_ok(testbed_link((struct link_end){far_side, "in0", 0x0a630102},
                           (struct link_end){lab.receiver, "out0", 0x0a630101},
                           mtu,
                           1,
                           &error));
    testbed_enter(far_side);
    assert_ok(testbed_ip(&error, "route add default via 10.99.1.1\n"));
    testbed_enter(lab.sender);
    assert_ok(testbed_ip(&error, "route add default via 10.99.0.2\n"));
    testbed_enter(lab.receiver);
    set_routes(routes);
}

static struct process *start_relay(unsigned mtu, const char *routes) {
    open_far_side(mtu, routes);
    return ready(start(RELAY));
}

static struct process *start_collector(const char *options) {
    testbed_enter(far_side);
    struct process *collector = ready(start(
        "$DAQ receive --interface in0 --ports 5000-5003 --backend socket" COUNTER "%s", options));
    testbed_enter(lab.receiver);
    return collector;
}

TEST(the_relay_keeps_source_payload_and_order_and_a_stop_drains_it) {
    struct process *relay = start_relay(9000, "10.99.1.2 rate=40M burst=4KiB");
    struct process *collector = start_collector("--function pattern");
    simulate(TO_COLLECTOR "--mode pattern --size 8972 --count 200");
    simulate("--to 10.99.1.2:5001 --mode pattern --size 10 --count 50");
    assert_number(stop(relay, 0), "function.rows.0.forwarded", 250);
    assert_number(relay, "function.rows.0.depth_bytes", 0);
    assert_number(relay, "loss.total", 0);
    assert_true(number_of(relay, "function.rows.0.wait_max_ns") > 0);
    assert_number(stop(collector, 0), "function.words", 200 * 4482 + 50);
    assert_text(collector, "streams.0.stream", "10.99.0.1:4000>5000");
    assert_number(collector, "reordered", 0);
}

/* A queued packet takes its payload and 46 bytes, rounded up to 8. */
TEST(a_dead_collector_loses_only_its_own_packets) {
    struct process *relay = start_relay(1500, "10.99.1.3 queue=104800\n10.99.1.2");
    struct process *collector = start_collector("");
    simulate(TO_COLLECTOR "--size 1000 --streams 3 --spread addresses --count 900");
    wait_for_line(relay, "10.99.1.3 does not answer ARP");
    assert_number(stop(collector, 0), "packets", 300);
    assert_contains(errors_of(stop(relay, 1)), "100 queued packets could not be sent");
    assert_contains(errors_of(relay), "packets have no route");
    assert_contains(errors_of(relay), "the queue of 10.99.1.3 has overflowed");
    assert_number(relay, "function.rows.0.high_water_bytes", 100 * 1048);
    assert_number(relay, "function.rows.0.dropped", 300);
    assert_number(relay, "function.rows.1.dropped", 0);
    assert_number(relay, "function.unrouted", 300);
    assert_number(relay, "loss.total", 600);
    assert_number(relay, "processed", 300);
}

TEST(routes_and_limits_change_with_nothing_lost) {
    struct process *relay = start_relay(1500, "10.99.1.2 rate=100k queue=512KiB");
    struct process *collector = start_collector("");
    simulate(TO_COLLECTOR "--size 1000 --count 400");
    set_routes("10.99.1.2 rate=fast");
    wait_for_line(relay, "the old routes stay. routes, line 1");
    set_routes("10.99.1.2 rate=100k queue=2MiB\n10.99.1.2:5001");
    wait_for_line(relay, "routes reloaded: 2");
    simulate(TO_COLLECTOR "--size 1000 --first 400 --count 600");
    simulate("--to 10.99.1.2:5001 --size 1000 --count 100");
    set_routes("10.99.1.2 rate=100M queue=64KiB");
    wait_for_line(relay, "routes reloaded: 1");
    assert_number(stop(relay, 0), "function.rows.0.forwarded", 1000);
    assert_number(relay, "function.rows.1.forwarded", 100);
    assert_true(number_of(relay, "function.rows.0.high_water_bytes") > 512 * 1024);
    assert_number(stop(collector, 0), "packets", 1100);
    assert_number(collector, "lost", 0);
    assert_number(collector, "reordered", 0);
}

/* Both wait until the limit is raised. A small packet takes 166 bytes of the link, and a large one
 * 9,038. */
TEST(collectors_share_a_limited_outlet_by_bytes_whatever_they_are_sent) {
    struct process *relay = start_relay(9000,
                                        "10.99.1.2:5000 queue=4MiB\n"
                                        "10.99.1.2:5001 queue=4MiB\n"
                                        "total rate=100k");
    struct process *collector = start_collector("--function waveform --set buffer=8MiB");
    simulate(TO_COLLECTOR "--size 8972 --count 300");
    simulate("--to 10.99.1.2:5001 --size 100 --count 5000 --rate 20k");
    set_routes("10.99.1.2:5000 queue=4MiB\n"
               "10.99.1.2:5001 queue=4MiB\n"
               "total rate=200M");
    wait_for_line(relay, "routes reloaded");
    assert_number(stop(relay, 0), "loss.total", 0);
    assert_number(stop(collector, 0), "processed", 5300);

    run(0, "$DAQ inspect --packets *.scap > packets");
    run(0, "env LC_ALL=C sort -o packets packets");
    const char *between = output_of(run(0,
                                        "awk -F, '$4 == 5000 && began {n++} $4 == 5001 {began = 1; "
                                        "last = n} END {print last}' packets"));
    assert_in_range(
        strtoul(between, NULL, 10) * 9038, 5000 * 166 * 95 / 100, 5000 * 166 * 105 / 100);
}

TEST(a_refused_change_changes_nothing_and_a_further_signal_counts_the_rest_as_lost) {
    struct process *relay = start_relay(1500, "10.99.1.2 rate=100k queue=2MiB");
    set_routes("10.99.1.2 rate=1G queue=2MiB\n10.99.1.3 queue=4096GiB");
    wait_for_line(relay, "the old routes stay. There is no memory for the queue of 10.99.1.3");
    struct process *collector = start_collector("");
    simulate(TO_COLLECTOR "--size 1000 --count 1500");
    kill(relay->id, SIGTERM);
    wait_for_line(relay, "still draining");
    assert_contains(errors_of(stop(relay, 1)), "could not be sent at the stop");
    assert_number(relay, "function.rows.0.rate_bps", 100000);
    stop(collector, 0);
    assert_number(relay, "loss.total", 1500 - number_of(collector, "packets"));
}

/* The uptime stands still from the stop on, so a report of a running relay with the last uptime was
 * made during the drain. */
TEST(a_relay_goes_on_reporting_while_it_drains) {
    open_far_side(1500, "10.99.1.2 rate=100k burst=1KiB");
    int listener = listen_on(8480);
    struct process *relay = ready(start(RELAY STORE));
    simulate(TO_COLLECTOR "--size 1000 --count 1500");
    kill(relay->id, SIGTERM);
    wait_for_line(relay, "still draining");
    kill(relay->id, SIGTERM);
    static char reports[MIB];
    while (!strstr(reports, "running=0i")) {
        strncat(reports, answer(listener, 204), sizeof reports - strlen(reports) - 1);
    }
    finish(relay, 1);
    const char *last = strstr(reports, "running=0i") + strlen("running=0i");
    assert_contains(reports,
                    formatted("running=1i%.*s", (int)(strstr(last, "streams=") - last), last));
}

TEST(what_the_link_does_not_take_is_counted_loss) {
    struct process *relay = start_relay(1500, "10.99.1.2 mac=02:00:00:00:00:09");
    testbed_enter(far_side);
    assert_ok(testbed_ip(&error, "link set in0 down\n"));
    simulate(TO_COLLECTOR "--size 100 --count 200");
    assert_number(stop(relay, 0), "function.rows.0.dropped", 200);
    assert_number(relay, "loss.function", 200);
    assert_contains(
        errors_of(run(2, "$DAQ relay --interface rx0 --ports 1 --out rx0 --routes routes")),
        "rx0 cannot be --out");
}

TEST(incast_loses_packets_without_the_relay_and_none_with_it) {
    lab_open(1500, 1);
    struct process *experiment = run(0,
                                     "$DAQ incast --fragment 32KiB --link 20M --loads 50,150 "
                                     "--duration 200ms --counts-only --json --plot p.svg");
    for (int trial = 0; trial < 4; trial++) {
        int64_t events = number_of(experiment, formatted("trials.%d.events", trial));
        assert_number(experiment, formatted("trials.%d.sent", trial), events * 12 * 23);
        assert_true(events >= 2 &&
                    (number_of(experiment, formatted("trials.%d.lost", trial)) == 0) == trial % 2);
        assert_true((number_of(experiment, formatted("trials.%d.complete", trial)) == events) ==
                    trial % 2);
    }
    assert_true(number_of(experiment, "shared_link.sent") > 0 &&
                number_of(experiment, "shared_link.lost") == 0);
    assert_contains(errors_of(run(2, "$DAQ incast --fragment 4MiB --link 10M")), "more than 30 s");
    assert_contains(errors_of(run(2, "$DAQ incast --plot p.svg")), "p.svg exists");
    assert_contains(errors_of(run(2, "$DAQ incast --plot p.png")), "ends in .svg");
    assert_contains(errors_of(run(2, "$DAQ incast --plot nowhere/p.svg")), "cannot be made");
    assert_contains(read_file("p.svg", &(size_t){0}), "Collection latency");
    assert_contains(
        errors_of(run(1, "$DAQ incast --fragment 1KiB --loads 10 --duration 1ms --counts-only")),
        "shows no incast");
}

/* Half of a test in DaqAgentTests.cs. The third source is dead. */
static void relay_to_real_store(__attribute__((unused)) void **cmocka_state) {
    int stores[] = {connect_to_store(), connect_to_store()};
    open_far_side(1500, "10.99.1.2");
    lead_to_store(stores[0]);
    struct process *relay = ready(start(RELAY STORE "--host lab"));
    testbed_enter(far_side);
    lead_to_store(stores[1]);
    struct process *collector =
        start_collector(STORE "--host lab --function events --set sources=3");
    simulate(TO_COLLECTOR
             "--mode events --size 1032 --sources 2 --fragment 9500 --rate 200 --count 20");
    assert_number(stop(relay, 0), "telemetry_dropped", 0);
    assert_number(stop(collector, 0), "telemetry_dropped", 0);
}

__attribute__((constructor)) static void register_with_a_store(void) {
    if (getenv("STORE_PORT")) {
        test_register("relay_to_real_store", relay_to_real_store);
    }
}
