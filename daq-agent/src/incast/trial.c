#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "functions/fragment.h"
#include "incast/incast.h"
#include "receive/totals.h"
#include "relay/relay.h"

enum { PORT = 5000, HEADERS = ETHERNET_BYTES + IP_BYTES + UDP_BYTES + PIECE_HEADER_BYTES };

struct trial {
    struct incast *incast;
    struct readout readout;
    struct readout_counts sent;
    struct receiver *relay, *collectors[MOST_COLLECTORS];
    struct relay_settings relay_settings;
    char routes_path[32], options[96];
    int routes;
};

double theoretical_goodput(const struct incast *incast) {
    double data = (double)incast->readout.fragment_bytes;
    return (double)incast->link_bps * data / (data + readout_pieces(&incast->readout) * HEADERS);
}

static struct receiver *start_in(int namespace, const char *interface, struct receive_settings settings, daq_error *error) {
    testbed_enter(namespace);
    settings.ports = (struct range){PORT, PORT};
    if (interface_find(interface, &settings.interface, error) < 0 ||
        sequence_parse(mode_sequence(MODE_EVENTS, false), &settings.sequence, error) < 0) {
        return NULL;
    }
    return receiver_start(&settings, NULL, error);
}

static int start_collectors(struct trial *trial, daq_error *error) {
    struct receive_settings settings = receive_defaults();
    snprintf(trial->options, sizeof trial->options, "sources=%" PRIu64 ",fragment=%" PRIu64 ",timeout=1m", trial->readout.sources,
             trial->readout.fragment_bytes);
    settings.backend = BACKEND_SOCKET;
    settings.function = &events_function;
    settings.function_options = trial->options;
    for (unsigned i = 0; i < trial->readout.collectors; i++) {
        if (!(trial->collectors[i] = start_in(trial->incast->network.collectors[i], "in0", settings, error))) {
            return -1;
        }
    }
    return 0;
}

static int start_relay(struct trial *trial, bool is_shaped, daq_error *error) {
    const struct readout *readout = &trial->readout;
    uint64_t event_bytes = readout->sources * readout_pieces(readout) * (INCAST_MTU + 2 * IP_BYTES);
    trial->routes = memfd_create("routes", MFD_CLOEXEC);
    for (unsigned i = 0; i < readout->collectors; i++) {
        dprintf(trial->routes, "%s via=%s queue=%" PRIu64, address_text(FIRST_COLLECTOR + i).text, address_text(SWITCH_ADDRESS).text,
                MAX(MIN(readout->events / readout->collectors * event_bytes, 256 * MIB), MIB));
        dprintf(trial->routes, is_shaped ? " rate=%" PRIu64 " burst=%" PRIu64 "\n" : "\n", trial->incast->link_bps,
                trial->incast->buffer_bytes * 3 / 4);
    }
    snprintf(trial->routes_path, sizeof trial->routes_path, "/proc/self/fd/%d", trial->routes);
    trial->relay_settings = (struct relay_settings){"out0", trial->routes_path};
    struct receive_settings settings = receive_defaults();
    settings.function = &relay_function;
    settings.relay = &trial->relay_settings;
    return (trial->relay = start_in(trial->incast->network.testbed.receiver, TESTBED_RECEIVER, settings, error)) ? 0 : -1;
}

static int send_events(struct trial *trial, daq_error *error) {
    struct route route = {.to = {FIRST_COLLECTOR, PORT}, .steps_address = true, .interface = TESTBED_SENDER};
    struct interface hop;
    testbed_enter(trial->incast->network.testbed.receiver);
    if (readout_prepare(&trial->readout, &route, error) < 0 || interface_find(TESTBED_RECEIVER, &hop, error) < 0) {
        return -1;
    }
    memcpy(route.to_mac, hop.mac, sizeof route.to_mac);
    testbed_enter(trial->incast->network.testbed.sender);
    struct transmitter *transmitter = xdp_transmitter_open(&route, error);
    if (!transmitter) {
        return -1;
    }
    int result = readout_run(&trial->readout, transmitter, &trial->sent, error);
    transmitter->close(transmitter);
    return result;
}

/* Until all has arrived, or nothing has for longer than a last hop holds a packet. */
static void await_arrivals(const struct trial *trial) {
    int64_t quiet_ns =
        (int64_t)(8 * trial->incast->buffer_bytes * SECOND / trial->incast->link_bps) + (trial->relay ? SECOND : 100 * MILLISECOND);
    uint64_t before = 0;
    for (int64_t changed_ns = now_ns(); before < trial->sent.sent && now_ns() - changed_ns < quiet_ns; sleep_ns(5 * MILLISECOND)) {
        uint64_t arrived = 0;
        for (unsigned i = 0; i < trial->readout.collectors; i++) {
            arrived += counter_get(&trial->collectors[i]->workers[0]->packets);
        }
        changed_ns = arrived != before ? now_ns() : changed_ns;
        before = arrived;
    }
}

static struct totals *stop_in(int namespace, struct receiver *receiver, daq_error *error) {
    testbed_enter(namespace);
    if (receiver_stop(receiver, error) < 0) {
        return NULL;
    }
    struct totals *totals = totals_take(receiver);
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
    double collectors = (double)trial->readout.collectors,
           seconds = (double)trial->readout.events * (double)trial->readout.period_ns / SECOND;
    double theory = theoretical_goodput(trial->incast), least = INFINITY, most = 0;
    for (unsigned i = 0; i < trial->readout.collectors; i++) {
        struct totals *totals = stop_in(trial->incast->network.collectors[i], trial->collectors[i], error);
        if (!totals) {
            return -1;
        }

        /* Over the time for which events were offered, or for which they kept arriving if that is longer. */
        const struct scits_daq_report *built = &totals->function;
        double goodput = MIN(counter_named(built, "goodput_bps"), 8 * counter_named(built, "goodput_bytes") / seconds) / theory;
        result->goodput += goodput / collectors;
        result->delivered += 8 * (double)(totals->bytes - totals->packets * PIECE_HEADER_BYTES) / seconds / theory / collectors;
        result->complete += built->events;
        result->lost -= totals->processed;
        least = MIN(least, goodput);
        most = MAX(most, goodput);
        if (built->events > 0) {
            result->p50_ms = fmax(result->p50_ms, counter_named(built, "latency_p50_ns") / 1e6);
            result->p99_ms = fmax(result->p99_ms, counter_named(built, "latency_p99_ns") / 1e6);
        }
        free(totals);
    }
    result->least_share = least / result->goodput;
    result->most_share = most / result->goodput;
    return 0;
}

static int read_relay(struct trial *trial, struct trial_result *result, daq_error *error) {
    struct totals *totals = stop_in(trial->incast->network.testbed.receiver, trial->relay, error);
    if (!totals) {
        return -1;
    }
    const struct scits_daq_table *table = &totals->function.table;
    for (size_t column = 0; table->columns[column]; column++) {
        for (uint32_t row = 0; row < table->row_count && strcmp(table->columns[column], "high_water_bytes") == 0; row++) {
            result->high_water_bytes = MAX(result->high_water_bytes, table->rows[row].values[column]);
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
    await_arrivals(trial);
    *result = (struct trial_result){.events = trial->sent.events,
                                    .sent = trial->sent.sent,
                                    .lost = trial->sent.sent,
                                    .p50_ms = NAN,
                                    .p99_ms = NAN,
                                    .cpu_ns = (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns) / (double)trial->sent.sent};
    return trial->relay && read_relay(trial, result, error) < 0 ? -1 : read_collectors(trial, result, error);
}

int trial_run(struct incast *incast, enum path path, uint64_t percent, bool is_shaped, struct trial_result *result, daq_error *error) {
    struct trial trial = {.incast = incast, .readout = incast->readout, .routes = -1};
    struct readout *readout = &trial.readout;
    double event_ns =
        8.0 * (double)(readout->sources * readout->fragment_bytes) * SECOND / theoretical_goodput(incast) * 100 / (double)percent;
    readout->period_ns = MAX((int64_t)(event_ns / (double)readout->collectors), 1);
    readout->events = readout->collectors * (uint64_t)ceil((double)incast->trial_ns / event_ns);
    int outcome = start_collectors(&trial, error) < 0 || (path == RELAYED && start_relay(&trial, is_shaped, error) < 0)
                      ? -1
                      : measure(&trial, result, error);
    receiver_free(trial.relay);
    for (unsigned i = 0; i < readout->collectors; i++) {
        receiver_free(trial.collectors[i]);
    }
    if (trial.routes >= 0) {
        close(trial.routes);
    }
    return outcome;
}
