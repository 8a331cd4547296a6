/* This file runs one incast trial: it starts the collectors and perhaps the relay, sends the
 * events, and reads what arrived. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "functions/fragment.h"
#include "incast/incast.h"
#include "receive/totals.h"
#include "relay/relay.h"
#include "relay/routes.h"

enum {
    PORT = 5000,
    HEADER_BYTES = ETHERNET_BYTES + IP_BYTES + UDP_BYTES + FRAGMENT_HEADER_BYTES,
};

enum {
    FLAT_OUT_PACKETS = 200000,
    SHARED_LOAD = 300,
    SHARED_FRAGMENT = 16 * 1024,
};

enum links { OWN_LINKS, SHARED_LINK, NO_LIMITS };

struct trial {
    struct incast *incast;
    enum links links;
    unsigned collector_count;
    struct readout readout;
    struct readout_counts sent;
    int64_t start_ns;
    int64_t ended_ns;
    /* These count the packets that arrived while all collectors competed for the link: from the end
     * of the sending until one of them had received its share. */
    uint64_t contended[MAX_TRIAL_COLLECTORS];
    struct receiver *relay;
    struct receiver *collectors[MAX_TRIAL_COLLECTORS];
    struct relay_settings relay_settings;
    char routes_path[32];
    char options[96];
    int routes;
};

double theoretical_goodput(const struct incast *incast) {
    double data = (double)incast->readout.fragment_bytes;
    return (double)incast->link_bps * data /
           (data + readout_packets_per_fragment(&incast->readout) * HEADER_BYTES);
}

double event_period_ns(const struct incast *incast, uint64_t percent) {
    const struct readout *readout = &incast->readout;
    double event_bits = 8.0 * (double)(readout->sources * readout->fragment_bytes);
    return event_bits * SECOND / theoretical_goodput(incast) * 100 / (double)percent;
}

static struct receiver *start_in(int namespace,
                                 const char *interface,
                                 struct receive_settings settings,
                                 daq_error *error) {
    testbed_enter(namespace);
    if (interface_find(interface, &settings.interface, error) < 0 ||
        sequence_parse(mode_sequence(MODE_EVENTS, false), &settings.sequence, error) < 0) {
        return NULL;
    }
    return receiver_start(&settings, NULL, error);
}

/* Collectors that share a link also share its namespace and address. */
static unsigned link_of(const struct trial *trial, unsigned collector) {
    return trial->links == SHARED_LINK ? 0 : collector;
}

static int namespace_of(const struct trial *trial, unsigned collector) {
    return trial->incast->network.collectors[link_of(trial, collector)];
}

/* On a shared link the collectors differ by port, and the last one has two ports. */
static struct range ports_of(const struct trial *trial, unsigned collector) {
    if (trial->links != SHARED_LINK) {
        return (struct range){.first = PORT, .last = PORT};
    }
    uint16_t port = (uint16_t)(PORT + collector);
    struct range ports = {.first = port, .last = port};
    if (collector + 1 == trial->collector_count) {
        ports.last++;
    }
    return ports;
}

static int start_collectors(struct trial *trial, daq_error *error) {
    struct receive_settings settings = receive_defaults();
    snprintf(trial->options,
             sizeof trial->options,
             "sources=%" PRIu64 ",fragment=%" PRIu64 ",timeout=1m",
             trial->readout.sources,
             trial->readout.fragment_bytes);
    settings.backend = BACKEND_SOCKET;
    settings.function = &events_function;
    settings.function_options = trial->options;
    for (unsigned i = 0; i < trial->collector_count; i++) {
        settings.ports = ports_of(trial, i);
        trial->collectors[i] = start_in(namespace_of(trial, i), "in0", settings, error);
        if (!trial->collectors[i]) {
            return -1;
        }
    }
    return 0;
}

static void write_routes(const struct trial *trial) {
    const struct readout *readout = &trial->readout;
    /* Each queue has room for all that is sent to it, within limits. */
    uint64_t packets_per_port = readout->events / readout->collectors * readout->sources *
                                readout_packets_per_fragment(readout);
    uint64_t bytes_per_port = packets_per_port * (INCAST_MTU + 2 * IP_BYTES);
    char limit[64];
    snprintf(limit,
             sizeof limit,
             "rate=%" PRIu64 " burst=%" PRIu64,
             trial->incast->link_bps,
             trial->incast->buffer_bytes * 3 / 4);
    const char *own_limit = trial->links == OWN_LINKS ? limit : "";

    for (unsigned i = 0; i < trial->collector_count; i++) {
        struct range ports = ports_of(trial, i);
        struct endpoint to = {.address = FIRST_COLLECTOR + link_of(trial, i)};
        if (range_size(ports) == 1) {
            to.port = ports.first;
        }
        uint64_t queue_bytes = MAX(MIN(bytes_per_port * range_size(ports), 256 * MIB), MIB);
        dprintf(trial->routes,
                "%s via=%s queue=%" PRIu64 " %s\n",
                collector_name(to).text,
                address_text(SWITCH_ADDRESS).text,
                queue_bytes,
                own_limit);
    }
    if (trial->links == SHARED_LINK) {
        dprintf(trial->routes, "total %s\n", limit);
    }
}

static int start_relay(struct trial *trial, daq_error *error) {
    trial->routes = memfd_create("routes", MFD_CLOEXEC);
    write_routes(trial);
    snprintf(trial->routes_path, sizeof trial->routes_path, "/proc/self/fd/%d", trial->routes);
    trial->relay_settings = (struct relay_settings){.out = "out0", .routes = trial->routes_path};
    struct receive_settings settings = receive_defaults();
    settings.ports = (struct range){PORT, PORT + MAX_TRIAL_COLLECTORS};
    settings.function = &relay_function;
    settings.relay = &trial->relay_settings;
    int hop = trial->incast->network.testbed.receiver;
    trial->relay = start_in(hop, TESTBED_RECEIVER, settings, error);
    return trial->relay ? 0 : -1;
}

/* Reads how many packets each collector has received, and returns their sum. */
static uint64_t read_arrivals(const struct trial *trial, uint64_t counts[MAX_TRIAL_COLLECTORS]) {
    uint64_t sum = 0;
    for (unsigned i = 0; i < trial->collector_count; i++) {
        counts[i] = counter_get(&trial->collectors[i]->workers[0]->packets);
        sum += counts[i];
    }
    return sum;
}

static bool all_still_compete(const struct trial *trial,
                              const uint64_t counts[MAX_TRIAL_COLLECTORS]) {
    uint64_t share = trial->sent.sent / trial->readout.collectors;
    for (unsigned i = 0; i < trial->collector_count; i++) {
        if (counts[i] >= share) {
            return false;
        }
    }
    return true;
}

/* Waits until everything has arrived, or nothing has for longer than the network can hold a
 * packet. */
static void await_arrivals(struct trial *trial) {
    int64_t buffer_ns =
        (int64_t)(8 * trial->incast->buffer_bytes * SECOND / trial->incast->link_bps);
    int64_t timeout_ns = buffer_ns + (trial->relay ? SECOND : 100 * MILLISECOND);
    uint64_t at_start[MAX_TRIAL_COLLECTORS] = {0};
    uint64_t counts[MAX_TRIAL_COLLECTORS] = {0};
    uint64_t arrived_before = 0;
    read_arrivals(trial, at_start);

    trial->ended_ns = now_ns();
    while (arrived_before < trial->sent.sent && now_ns() - trial->ended_ns < timeout_ns) {
        uint64_t arrived = read_arrivals(trial, counts);
        if (all_still_compete(trial, counts)) {
            for (unsigned i = 0; i < trial->collector_count; i++) {
                trial->contended[i] = counts[i] - at_start[i];
            }
        }
        if (arrived != arrived_before) {
            trial->ended_ns = now_ns();
        }
        arrived_before = arrived;
        sleep_ns(5 * MILLISECOND);
    }
}

static int send_events(struct trial *trial, daq_error *error) {
    struct transmit_config config = {
        .to = {FIRST_COLLECTOR, PORT},
        .spreads_by_address = trial->links != SHARED_LINK,
        .interface = TESTBED_SENDER,
    };
    struct interface hop;
    testbed_enter(trial->incast->network.testbed.receiver);
    if (readout_prepare(&trial->readout, &config, error) < 0 ||
        interface_find(TESTBED_RECEIVER, &hop, error) < 0) {
        return -1;
    }
    memcpy(config.to_mac, hop.mac, sizeof config.to_mac);
    testbed_enter(trial->incast->network.testbed.sender);
    struct transmitter *transmitter = xdp_transmitter_open(&config, error);
    if (!transmitter) {
        return -1;
    }
    trial->start_ns = now_ns();
    int result = readout_run(&trial->readout, transmitter, &trial->sent, error);
    if (result == 0) {
        await_arrivals(trial);
    }
    transmitter->close(transmitter);
    return result;
}

static struct totals *stop_in(int namespace, struct receiver *receiver, daq_error *error) {
    testbed_enter(namespace);
    if (receiver_stop(receiver, error) < 0) {
        return NULL;
    }
    struct totals *totals = totals_read(receiver);
    if (!totals) {
        (void)fail_memory(error);
    }
    return totals;
}

static double counter_named(const struct scits_daq_report *report, const char *name) {
    for (size_t i = 0; i < SCITS_DAQ_MAX_COUNTERS && report->counters[i].name; i++) {
        if (strcmp(report->counters[i].name, name) == 0) {
            return (double)report->counters[i].value;
        }
    }
    return NAN;
}

static void add_collector_totals(const struct trial *trial,
                                 const struct totals *totals,
                                 struct trial_result *result) {
    const struct scits_daq_report *built = &totals->function;
    double collectors = trial->collector_count;
    double offered_seconds =
        (double)trial->readout.events * (double)trial->readout.period_ns / SECOND;
    double theoretical_bps = theoretical_goodput(trial->incast);

    /* Goodput is taken over the time for which events were offered, or over the time for which they
     * kept arriving if that is longer. */
    double offered_time_bps = 8 * counter_named(built, "goodput_bytes") / offered_seconds;
    double goodput_bps = MIN(counter_named(built, "goodput_bps"), offered_time_bps);
    uint64_t data_bytes = totals->bytes - totals->packets * FRAGMENT_HEADER_BYTES;
    result->goodput += goodput_bps / theoretical_bps / collectors;
    result->delivered += 8 * (double)data_bytes / offered_seconds / theoretical_bps / collectors;
    result->complete += built->events;
    result->lost -= totals->processed;
    if (built->events > 0) {
        result->p50_ms = fmax(result->p50_ms, counter_named(built, "latency_p50_ns") / 1e6);
        result->p99_ms = fmax(result->p99_ms, counter_named(built, "latency_p99_ns") / 1e6);
    }
}

static double share_ratio(const struct trial *trial) {
    double min = INFINITY;
    double max = 0;
    for (unsigned i = 0; i < trial->collector_count; i++) {
        min = MIN(min, (double)trial->contended[i]);
        max = MAX(max, (double)trial->contended[i]);
    }
    return min > 0 ? max / min : NAN;
}

static int read_collectors(struct trial *trial, struct trial_result *result, daq_error *error) {
    for (unsigned i = 0; i < trial->collector_count; i++) {
        struct totals *totals = stop_in(namespace_of(trial, i), trial->collectors[i], error);
        if (!totals) {
            return -1;
        }
        add_collector_totals(trial, totals, result);
        free(totals);
    }
    double arrived = (double)(result->sent - result->lost);
    result->packets_per_second = arrived * SECOND / (double)(trial->ended_ns - trial->start_ns);
    result->share_ratio = share_ratio(trial);
    return 0;
}

static uint64_t column_max(const struct scits_daq_table *table, const char *name) {
    uint64_t max = 0;
    for (size_t column = 0; table->columns[column]; column++) {
        if (strcmp(table->columns[column], name) != 0) {
            continue;
        }
        for (uint32_t row = 0; row < table->row_count; row++) {
            max = MAX(max, table->rows[row].values[column]);
        }
    }
    return max;
}

static int read_relay(struct trial *trial, struct trial_result *result, daq_error *error) {
    struct totals *totals = stop_in(trial->incast->network.testbed.receiver, trial->relay, error);
    if (!totals) {
        return -1;
    }
    result->high_water_bytes = column_max(&totals->function.table, "high_water_bytes");
    free(totals);
    return 0;
}

static int start_and_measure(struct trial *trial,
                             enum path path,
                             struct trial_result *result,
                             daq_error *error) {
    if (start_collectors(trial, error) < 0) {
        return -1;
    }
    if (path == RELAYED && start_relay(trial, error) < 0) {
        return -1;
    }

    int64_t cpu_before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (send_events(trial, error) < 0) {
        return -1;
    }
    int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_ns;

    /* Every packet counts as lost until a collector is found to have it. */
    *result = (struct trial_result){
        .events = trial->sent.events,
        .sent = trial->sent.sent,
        .lost = trial->sent.sent,
        .p50_ms = NAN,
        .p99_ms = NAN,
        .cpu_ns = (double)cpu_ns / (double)trial->sent.sent,
    };
    if (trial->relay && read_relay(trial, result, error) < 0) {
        return -1;
    }
    return read_collectors(trial, result, error);
}

static int execute_trial(struct trial *trial,
                         enum path path,
                         struct trial_result *result,
                         daq_error *error) {
    trial->routes = -1;
    int outcome = start_and_measure(trial, path, result, error);
    receiver_free(trial->relay);
    for (unsigned i = 0; i < trial->collector_count; i++) {
        receiver_free(trial->collectors[i]);
    }
    if (trial->routes >= 0) {
        close(trial->routes);
    }
    return outcome;
}

int trial_run(struct incast *incast,
              enum path path,
              uint64_t percent,
              bool is_shaped,
              struct trial_result *result,
              daq_error *error) {
    struct trial trial = {
        .incast = incast,
        .links = is_shaped ? OWN_LINKS : NO_LIMITS,
        .collector_count = (unsigned)incast->readout.collectors,
        .readout = incast->readout,
    };
    struct readout *readout = &trial.readout;

    /* In one round, each collector gets one event. */
    double round_ns = 0;
    double rounds;
    if (percent > 0) {
        round_ns = event_period_ns(incast, percent);
        rounds = (double)incast->trial_ns / round_ns;
    } else {
        uint64_t packets_per_round =
            readout->collectors * readout->sources * readout_packets_per_fragment(readout);
        rounds = FLAT_OUT_PACKETS / (double)packets_per_round;
    }
    readout->period_ns = MAX((int64_t)(round_ns / (double)readout->collectors), 1);
    readout->events = readout->collectors * (uint64_t)ceil(rounds);
    return execute_trial(&trial, path, result, error);
}

int trial_run_shared(struct incast *incast, struct trial_result *result, daq_error *error) {
    /* The events are small and come from one source, so that every queue has a backlog from the
     * start. */
    struct incast small = *incast;
    small.readout.sources = 1;
    small.readout.fragment_bytes = SHARED_FRAGMENT;
    small.readout.skew_ns = 0;
    struct trial trial = {
        .incast = &small,
        .links = SHARED_LINK,
        .collector_count = (unsigned)MAX(incast->readout.collectors, 2),
        .readout = small.readout,
    };

    /* The sources see one more destination, which is the last collector's second port. They send as
     * many events as the link can carry in the time of a trial. */
    struct readout *readout = &trial.readout;
    readout->collectors = trial.collector_count + 1;
    readout->period_ns = MAX((int64_t)event_period_ns(&small, SHARED_LOAD), 1);
    double events = (double)incast->trial_ns / event_period_ns(&small, 100);
    readout->events = readout->collectors * (uint64_t)ceil(events / (double)readout->collectors);
    return execute_trial(&trial, RELAYED, result, error);
}
