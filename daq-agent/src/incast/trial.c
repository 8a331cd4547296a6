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

enum { PORT = 5000, HEADERS = ETHERNET_BYTES + IP_BYTES + UDP_BYTES + FRAGMENT_HEADER_BYTES };

enum { FLAT_OUT_PACKETS = 200000, SHARED_LOAD = 300, SHARED_FRAGMENT = 16 * 1024 };

enum links { OWN_LINKS, SHARED_LINK, NO_LIMITS };

struct trial {
    struct incast *incast;
    enum links links;
    unsigned collector_count;
    struct readout readout;
    struct readout_counts sent;
    int64_t start_ns, ended_ns;
    uint64_t contended[MAX_TRIAL_COLLECTORS]; /* packets, from the last one sent until a collector
                                                 had one share */
    struct receiver *relay, *collectors[MAX_TRIAL_COLLECTORS];
    struct relay_settings relay_settings;
    char routes_path[32], options[96];
    int routes;
};

double theoretical_goodput(const struct incast *incast) {
    double data = (double)incast->readout.fragment_bytes;
    return (double)incast->link_bps * data /
           (data + readout_packets_per_fragment(&incast->readout) * HEADERS);
}

double event_period_ns(const struct incast *incast, uint64_t percent) {
    const struct readout *readout = &incast->readout;
    return 8.0 * (double)(readout->sources * readout->fragment_bytes) * SECOND /
           theoretical_goodput(incast) * 100 / (double)percent;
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

static int namespace_of(const struct trial *trial, unsigned collector) {
    return trial->incast->network.collectors[trial->links == SHARED_LINK ? 0 : collector];
}

/* On a shared link the collectors differ by port, and the last has two. */
static struct range ports_of(const struct trial *trial, unsigned collector) {
    uint16_t port = (uint16_t)(PORT + collector);
    return trial->links == SHARED_LINK
               ? (struct range){port, (uint16_t)(port + (collector + 1 == trial->collector_count))}
               : (struct range){PORT, PORT};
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
        if (!(trial->collectors[i] = start_in(namespace_of(trial, i), "in0", settings, error))) {
            return -1;
        }
    }
    return 0;
}

static void write_routes(const struct trial *trial) {
    const struct readout *readout = &trial->readout;
    uint64_t share_bytes = readout->events / readout->collectors * readout->sources *
                           readout_packets_per_fragment(readout) * (INCAST_MTU + 2 * IP_BYTES);
    char limit[64] = "";
    snprintf(limit,
             sizeof limit,
             "rate=%" PRIu64 " burst=%" PRIu64,
             trial->incast->link_bps,
             trial->incast->buffer_bytes * 3 / 4);
    for (unsigned i = 0; i < trial->collector_count; i++) {
        struct range ports = ports_of(trial, i);
        struct endpoint to = {FIRST_COLLECTOR + (trial->links == SHARED_LINK ? 0 : i),
                              ports.first == ports.last ? ports.first : 0};
        dprintf(trial->routes,
                "%s via=%s queue=%" PRIu64 " %s\n",
                collector_name(to).text,
                address_text(SWITCH_ADDRESS).text,
                MAX(MIN(share_bytes * (ports.last - ports.first + 1u), 256 * MIB), MIB),
                trial->links == OWN_LINKS ? limit : "");
    }
    if (trial->links == SHARED_LINK) {
        dprintf(trial->routes, "total %s\n", limit);
    }
}

static int start_relay(struct trial *trial, daq_error *error) {
    trial->routes = memfd_create("routes", MFD_CLOEXEC);
    write_routes(trial);
    snprintf(trial->routes_path, sizeof trial->routes_path, "/proc/self/fd/%d", trial->routes);
    trial->relay_settings = (struct relay_settings){"out0", trial->routes_path};
    struct receive_settings settings = receive_defaults();
    settings.ports = (struct range){PORT, PORT + MAX_TRIAL_COLLECTORS};
    settings.function = &relay_function;
    settings.relay = &trial->relay_settings;
    return (trial->relay = start_in(
                trial->incast->network.testbed.receiver, TESTBED_RECEIVER, settings, error))
               ? 0
               : -1;
}

/* Until all has arrived, or nothing has for longer than a last hop holds a packet. */
static void await_arrivals(struct trial *trial) {
    int64_t quiet_ns =
        (int64_t)(8 * trial->incast->buffer_bytes * SECOND / trial->incast->link_bps) +
        (trial->relay ? SECOND : 100 * MILLISECOND);
    uint64_t before = 0, first[MAX_TRIAL_COLLECTORS] = {0}, counts[MAX_TRIAL_COLLECTORS] = {0};
    for (unsigned i = 0; i < trial->collector_count; i++) {
        first[i] = counter_get(&trial->collectors[i]->workers[0]->packets);
    }
    for (trial->ended_ns = now_ns();
         before < trial->sent.sent && now_ns() - trial->ended_ns < quiet_ns;
         sleep_ns(5 * MILLISECOND)) {
        uint64_t arrived = 0, max = 0;
        for (unsigned i = 0; i < trial->collector_count; i++) {
            arrived += counts[i] = counter_get(&trial->collectors[i]->workers[0]->packets);
            max = MAX(max, counts[i]);
        }
        for (unsigned i = 0;
             i < trial->collector_count && max < trial->sent.sent / trial->readout.collectors;
             i++) {
            trial->contended[i] = counts[i] - first[i];
        }
        trial->ended_ns = arrived != before ? now_ns() : trial->ended_ns;
        before = arrived;
    }
}

static int send_events(struct trial *trial, daq_error *error) {
    struct transmit_config config = {.to = {FIRST_COLLECTOR, PORT},
                                     .spreads_by_address = trial->links != SHARED_LINK,
                                     .interface = TESTBED_SENDER};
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

static int read_collectors(struct trial *trial, struct trial_result *result, daq_error *error) {
    double collectors = trial->collector_count,
           seconds = (double)trial->readout.events * (double)trial->readout.period_ns / SECOND;
    double theory = theoretical_goodput(trial->incast), min = INFINITY, max = 0;
    for (unsigned i = 0; i < trial->collector_count; i++) {
        struct totals *totals = stop_in(namespace_of(trial, i), trial->collectors[i], error);
        if (!totals) {
            return -1;
        }

        /* Over the time for which events were offered, or for which they kept arriving if that is
         * longer. */
        const struct scits_daq_report *built = &totals->function;
        double goodput = MIN(counter_named(built, "goodput_bps"),
                             8 * counter_named(built, "goodput_bytes") / seconds) /
                         theory;
        result->goodput += goodput / collectors;
        result->delivered += 8 * (double)(totals->bytes - totals->packets * FRAGMENT_HEADER_BYTES) /
                             seconds / theory / collectors;
        result->complete += built->events;
        result->lost -= totals->processed;
        min = MIN(min, (double)trial->contended[i]);
        max = MAX(max, (double)trial->contended[i]);
        if (built->events > 0) {
            result->p50_ms = fmax(result->p50_ms, counter_named(built, "latency_p50_ns") / 1e6);
            result->p99_ms = fmax(result->p99_ms, counter_named(built, "latency_p99_ns") / 1e6);
        }
        free(totals);
    }
    result->share_ratio = min > 0 ? max / min : NAN;
    result->packets_per_second = (double)(result->sent - result->lost) * SECOND /
                                 (double)(trial->ended_ns - trial->start_ns);
    return 0;
}

static int read_relay(struct trial *trial, struct trial_result *result, daq_error *error) {
    struct totals *totals = stop_in(trial->incast->network.testbed.receiver, trial->relay, error);
    if (!totals) {
        return -1;
    }
    const struct scits_daq_table *table = &totals->function.table;
    for (size_t column = 0; table->columns[column]; column++) {
        for (uint32_t row = 0;
             row < table->row_count && strcmp(table->columns[column], "high_water_bytes") == 0;
             row++) {
            result->high_water_bytes =
                MAX(result->high_water_bytes, table->rows[row].values[column]);
        }
    }
    free(totals);
    return 0;
}

static int measure(struct trial *trial, struct trial_result *result, daq_error *error) {
    int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (send_events(trial, error) < 0) {
        return -1;
    }
    *result = (struct trial_result){
        .events = trial->sent.events,
        .sent = trial->sent.sent,
        .lost = trial->sent.sent,
        .p50_ms = NAN,
        .p99_ms = NAN,
        .cpu_ns = (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns) / (double)trial->sent.sent};
    return trial->relay && read_relay(trial, result, error) < 0
               ? -1
               : read_collectors(trial, result, error);
}

static int perform(struct trial *trial,
                   enum path path,
                   struct trial_result *result,
                   daq_error *error) {
    trial->routes = -1;
    int outcome =
        start_collectors(trial, error) < 0 || (path == RELAYED && start_relay(trial, error) < 0)
            ? -1
            : measure(trial, result, error);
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
    struct trial trial = {.incast = incast,
                          .links = is_shaped ? OWN_LINKS : NO_LIMITS,
                          .collector_count = (unsigned)incast->readout.collectors,
                          .readout = incast->readout};
    struct readout *readout = &trial.readout;
    double event_ns = percent ? event_period_ns(incast, percent) : 0;
    double rounds = percent ? (double)incast->trial_ns / event_ns
                            : FLAT_OUT_PACKETS / (double)(readout->collectors * readout->sources *
                                                          readout_packets_per_fragment(readout));
    readout->period_ns = MAX((int64_t)(event_ns / (double)readout->collectors), 1);
    readout->events = readout->collectors * (uint64_t)ceil(rounds);
    return perform(&trial, path, result, error);
}

/* Small events from one source, so that every queue has a backlog from the start. The link needs
 * the trial's time for them. */
int trial_run_shared(struct incast *incast, struct trial_result *result, daq_error *error) {
    struct incast small = *incast;
    small.readout.sources = 1;
    small.readout.fragment_bytes = SHARED_FRAGMENT;
    small.readout.skew_ns = 0;
    struct trial trial = {.incast = &small,
                          .links = SHARED_LINK,
                          .collector_count = (unsigned)MAX(incast->readout.collectors, 2),
                          .readout = small.readout};
    struct readout *readout = &trial.readout;
    readout->collectors = trial.collector_count + 1;
    readout->period_ns = MAX((int64_t)event_period_ns(&small, SHARED_LOAD), 1);
    readout->events = readout->collectors *
                      (uint64_t)ceil((double)incast->trial_ns / event_period_ns(&small, 100) /
                                     (double)readout->collectors);
    return perform(&trial, RELAYED, result, error);
}
