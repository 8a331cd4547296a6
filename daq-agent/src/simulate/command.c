/* scits-daq simulate */
#include <inttypes.h>
#include <netinet/ether.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json.h"
#include "base/options.h"
#include "base/process.h"
#include "commands.h"
#include "functions/fragment.h"
#include "simulate/readout.h"

#define NO_RATE UINT64_MAX

struct request {
    struct readout readout;
    struct simulation simulation;
    struct transmit_config config;
    int mode, big_endian, spreads_by_address;
    uint64_t size, streams, tiles, source_port;
    const char *sequence, *outage, *mac;
};

static bool read_request(struct request *request, int argc, char **argv, int *exit_code) {
    struct simulation *simulation = &request->simulation;
    const struct command_option options[] = {
        {"--to",
         "ADDRESS:PORT",
         "The receiver. Stream k goes to PORT + k.",
         .required = true,
         .endpoint = &request->config.to},
        {"--mode", MODE_NAMES, "What the packets hold. Default count.", .choice = &request->mode},
        {"--rate",
         "N",
         "Packets a second over all streams; 0 is as many as it can. Default 1000. With events: "
         "events a second, default 10.",
         .number = &simulation->rate,
         .max = 1000000000},
        {"--count",
         "N",
         "Stop after this many sequence numbers, or events.",
         .number = &simulation->count,
         .min = 1,
         .max = INT64_MAX},
        {"--duration",
         "D",
         "Stop after 500ms, 10s, 1h. Default: at a signal.",
         .duration = &simulation->duration_ns},
        {"--size",
         "BYTES",
         "The UDP payload. Default 3392.",
         .number = &request->size,
         .min = 1,
         .max = MAX_PAYLOAD},
        {"--streams",
         "N",
         "Default 1.",
         .number = &request->streams,
         .min = 1,
         .max = MAX_SIMULATED_STREAMS},
        {"--source-port",
         "P",
         "Stream k comes from P + k. Default: any.",
         .number = &request->source_port,
         .min = 1,
         .max = UINT16_MAX},
        {"--tiles",
         "N",
         "Events come from this many tiles of 166 channels. Default 1.",
         .number = &request->tiles,
         .min = 1,
         .max = MAX_TILES},
        {"--order",
         "le|be",
         "The byte order of events, samples and words. Default le.",
         .choice = &request->big_endian},
        {"--sequence",
         "SPEC",
         "Where the counter goes, as for receive. Default: the mode's own.",
         .text = &request->sequence},
        {"--first",
         "N",
         "The number of each stream's first packet. Default 0.",
         .number = &simulation->first,
         .max = UINT64_MAX},
        {"--seed",
         "N",
         "Decides the data and the faults. Default 1.",
         .number = &simulation->detector.seed,
         .max = UINT64_MAX},
        {"--drop",
         "P",
         "The probability that a packet is left out, such as 0.001 or 0.1%.",
         .probability = &simulation->drop},
        {"--swap",
         "P",
         "... that it is sent after the next one.",
         .probability = &simulation->swap},
        {"--repeat", "P", "... that it is sent twice.", .probability = &simulation->repeat},
        {"--corrupt",
         "P",
         "... that one bit is flipped. Needs CAP_NET_RAW.",
         .probability = &simulation->corrupt},
        {"--outage",
         "AT+LENGTH[/EVERY]",
         "Leave all packets out for a while: 20s+2s/5m.",
         .text = &request->outage},
        {"--sources",
         "N",
         "With events: readout nodes. Default 12.",
         .number = &request->readout.sources,
         .min = 1,
         .max = MAX_SOURCES},
        {"--first-source",
         "N",
         "... the first one's number. Default 0.",
         .number = &request->readout.first_source,
         .max = MAX_SOURCES - 1},
        {"--fragment",
         "BYTES",
         "... what each sends for an event. Default 128KiB.",
         .number = &request->readout.fragment_bytes,
         .min = 1,
         .max = MAX_FRAGMENT_BYTES},
        {"--skew",
         "D",
         "... by up to how much each answers late.",
         .duration = &request->readout.skew_ns},
        {"--collectors",
         "N",
         "... event n goes to collector n modulo N. Default 1.",
         .number = &request->readout.collectors,
         .min = 1,
         .max = MAX_SIMULATED_STREAMS},
        {"--spread",
         "ports|addresses",
         "What goes up by 1 from one stream or collector to the next. Default ports.",
         .choice = &request->spreads_by_address},
        {"--interface",
         "IF",
         "Send through AF_XDP, stream k on queue k. Default: through sockets.",
         .text = &request->config.interface},
        {"--to-mac",
         "MAC",
         "With --interface, the receiver's. Default: broadcast.",
         .text = &request->mac},
        {0},
    };
    struct command_line line = {.usage = "simulate --to ADDRESS:PORT [OPTION...]",
                                .summary = "Sends a detector's packets, with seeded faults, and "
                                           "ends with one JSON object that counts them.",
                                .options = options};
    return command_line_read(&line, argc, argv, exit_code);
}

static int parse_outage(const char *text, struct outage *outage, daq_error *error) {
    char copy[128], *every = copy;
    snprintf(copy, sizeof copy, "%s", text);
    char *length = strsep(&every, "/"), *at = strsep(&length, "+");
    if (!length) {
        return fail_usage(error,
                          "--outage cannot be '%s'.\nGive its start and length, and perhaps how "
                          "often it comes: 20s+2s/5m.",
                          text);
    }
    return parse_duration("--outage's start", at, &outage->at_ns, error) < 0 ||
                   parse_duration("--outage's length", length, &outage->length_ns, error) < 0 ||
                   (every &&
                    parse_duration("--outage's period", every, &outage->every_ns, error) < 0)
               ? -1
               : 0;
}

static int complete_route(struct request *request, daq_error *error) {
    struct transmit_config *config = &request->config;
    if (config->to.port == 0 ||
        MAX(config->to.port, request->source_port) + request->streams - 1 > UINT16_MAX) {
        return fail_usage(error,
                          "The streams' ports do not lie within 1-65535.\nChange the port in --to "
                          "or --source-port.");
    }
    struct ether_addr mac;
    if (!ether_aton_r(request->mac ? request->mac : "ff:ff:ff:ff:ff:ff", &mac) ||
        (request->mac && !config->interface)) {
        return fail_usage(error,
                          "--to-mac cannot be used like this.\nGive it with --interface, in the "
                          "form 02:00:00:00:00:01.");
    }
    memcpy(config->to_mac, &mac, sizeof config->to_mac);
    config->source_port = (uint16_t)request->source_port;
    config->spreads_by_address = request->spreads_by_address;
    config->streams = (uint32_t)request->streams;
    config->size = (uint32_t)request->size;
    config->corrupts = request->simulation.corrupt > 0;
    return 0;
}

static int complete_readout(struct request *request, daq_error *error) {
    const struct simulation *simulation = &request->simulation;
    struct readout *readout = &request->readout;
    if (simulation->swap + simulation->repeat + simulation->corrupt > 0 || request->outage ||
        request->sequence || request->streams > 1 || request->big_endian) {
        return fail_usage(error,
                          "--mode events takes no --swap, --repeat, --corrupt, --outage, "
                          "--sequence, --order or --streams.\nUse "
                          "--drop, --skew, --sources and --collectors.");
    }
    uint64_t rate = simulation->rate == NO_RATE ? 10 : simulation->rate;
    if (rate == 0 && simulation->duration_ns) {
        return fail_usage(
            error,
            "--mode events cannot take both --rate 0 and --duration.\nGive a rate, or --count.");
    }
    readout->sources = readout->sources ? readout->sources : 12;
    readout->fragment_bytes = readout->fragment_bytes ? readout->fragment_bytes : 128 * KIB;
    readout->collectors = MAX(readout->collectors, 1);
    readout->size = (uint32_t)request->size;
    readout->period_ns = rate ? SECOND / (int64_t)rate : 0;
    uint64_t in_time = (uint64_t)howmany((__int128)simulation->duration_ns * rate, SECOND);
    readout->events = in_time && simulation->count ? MIN(in_time, simulation->count)
                                                   : in_time + simulation->count;
    readout->first_event = simulation->first;
    readout->seed = simulation->detector.seed;
    readout->drop = simulation->drop;
    request->sequence = mode_sequence(MODE_EVENTS, false);
    request->streams = readout->sources * readout->collectors;
    return readout_prepare(readout, &request->config, error) < 0 ? -1
                                                                 : complete_route(request, error);
}

static int complete(struct request *request, daq_error *error) {
    struct simulation *simulation = &request->simulation;
    struct detector *detector = &simulation->detector;
    const struct readout *readout = &request->readout;
    if (request->mode == MODE_EVENTS) {
        return complete_readout(request, error);
    }
    if (readout->sources || readout->first_source || readout->fragment_bytes || readout->skew_ns ||
        readout->collectors) {
        return fail_usage(error,
                          "--sources, --first-source, --fragment, --skew and --collectors are for "
                          "readout nodes.\nAdd --mode events.");
    }
    simulation->rate = simulation->rate == NO_RATE ? 1000 : simulation->rate;
    if (simulation->drop + simulation->swap + simulation->repeat + simulation->corrupt > 1 + 1e-9) {
        return fail_usage(error,
                          "The probabilities add up to more than 1.\nLower them: a packet has at "
                          "most one fault.");
    }
    simulation->streams = (uint32_t)request->streams;
    detector->mode = (enum mode)request->mode;
    detector->size = (uint32_t)request->size;
    detector->tiles = (uint32_t)request->tiles;
    detector->big_endian = request->big_endian;
    request->sequence =
        request->sequence ? request->sequence : mode_sequence(detector->mode, detector->big_endian);
    if ((request->outage && parse_outage(request->outage, &simulation->outage, error) < 0) ||
        sequence_parse(request->sequence, &detector->sequence, error) < 0 ||
        detector_prepare(detector, error) < 0) {
        return -1;
    }
    return complete_route(request, error);
}

static json_t *result_json(const struct request *request, const struct simulation_counts *counts) {
    double seconds = (double)counts->elapsed_ns / SECOND,
           rate = (double)counts->generated / seconds;
    if (seconds > 0.5 && rate < 0.95 * (double)request->simulation.rate) {
        log_message("warning: it reached only %spackets/s of the %sasked for",
                    scaled_text(rate).text,
                    scaled_text((double)request->simulation.rate).text);
    }
    log_message("sent %" PRIu64 " packets", counts->sent);
    return json_pack("{sI sI sI sI sI sI sI sf sf ss si}",
                     "generated",
                     (json_int_t)counts->generated,
                     "sent",
                     (json_int_t)counts->sent,
                     "bytes",
                     (json_int_t)counts->sent * (json_int_t)request->size,
                     "dropped",
                     (json_int_t)counts->dropped,
                     "swapped",
                     (json_int_t)counts->swapped,
                     "repeated",
                     (json_int_t)counts->repeated,
                     "corrupted",
                     (json_int_t)counts->corrupted,
                     "seconds",
                     seconds,
                     "rate",
                     rate,
                     "sequence",
                     request->sequence,
                     "format",
                     1);
}

/* These two return the result, or NULL. */
static json_t *play_detector(struct request *request,
                             struct transmitter *transmitter,
                             int stop,
                             daq_error *error) {
    struct simulation_counts counts;
    request->simulation.stop = stop;
    request->simulation.shows_progress = isatty(STDERR_FILENO);
    return simulation_run(&request->simulation, transmitter, &counts, error) < 0
               ? NULL
               : result_json(request, &counts);
}

static json_t *play_readout(struct request *request,
                            struct transmitter *transmitter,
                            int stop,
                            daq_error *error) {
    struct readout_counts counts;
    request->readout.stop = stop;
    request->readout.shows_progress = isatty(STDERR_FILENO);
    if (readout_run(&request->readout, transmitter, &counts, error) < 0) {
        return NULL;
    }
    double due_ns = (double)counts.events * (double)request->readout.period_ns +
                    (double)request->readout.skew_ns;
    if (request->readout.period_ns > 0 &&
        (double)counts.elapsed_ns > 1.05 * due_ns + 0.5 * SECOND) {
        log_message("warning: it reached only %sevents/s",
                    scaled_text((double)counts.events * SECOND / (double)counts.elapsed_ns).text);
    }
    return json_pack("{sI sI sI sI sI sf ss si}",
                     "events",
                     (json_int_t)counts.events,
                     "generated",
                     (json_int_t)counts.sent + (json_int_t)counts.dropped,
                     "sent",
                     (json_int_t)counts.sent,
                     "bytes",
                     (json_int_t)counts.bytes,
                     "dropped",
                     (json_int_t)counts.dropped,
                     "seconds",
                     (double)counts.elapsed_ns / SECOND,
                     "sequence",
                     request->sequence,
                     "format",
                     1);
}

int simulate_command(int argc, char **argv) {
    struct request request = {.simulation = {.rate = NO_RATE, .detector.seed = 1},
                              .size = 3392,
                              .streams = 1,
                              .tiles = 1};
    int exit_code;
    if (!read_request(&request, argc, argv, &exit_code)) {
        return exit_code;
    }
    daq_error error;
    struct transmitter *transmitter = NULL;
    if (complete(&request, &error) < 0 ||
        !(transmitter = (request.config.interface ? xdp_transmitter_open : socket_transmitter_open)(
              &request.config, &error))) {
        return error_print(&error);
    }

    struct stop_signals signals;
    stop_signals_open(&signals);
    struct range ports = {request.config.to.port,
                          stream_destination(&request.config, request.config.streams - 1).port};
    log_message("sending to %s; receive with --ports %s --sequence %s",
                address_text(request.config.to.address).text,
                range_text(ports).text,
                request.sequence);
    json_t *result = (request.mode == MODE_EVENTS ? play_readout : play_detector)(
        &request, transmitter, signals.descriptor, &error);
    exit_code = !result ? error_print(&error) : print_result(result) ? 0 : EXIT_RUN;
    transmitter->close(transmitter);
    stop_signals_close(&signals);
    return exit_code;
}
