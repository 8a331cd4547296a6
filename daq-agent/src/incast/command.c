#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "base/options.h"
#include "commands.h"
#include "functions/fragment.h"
#include "incast/incast.h"
#include "tools/bench.h"

#define MAX_TRIAL_DURATION (30 * SECOND)
#define MAX_EVENT_BYTES (64 * MIB)
#define MIN_GOODPUT 0.95
#define MAX_SHARE_RATIO 1.05
enum { ROUNDS = 3, HALF_LOAD = 50, FLAT_OUT = 0 };

static const char *const path_names[PATHS] = {"direct", "relay"};

/* With no limits, from source to collector. */
struct cost {
    double cpu_ns; /* a packet; NAN if packets were lost */
    double packets_per_second, lost_fraction;
};

struct proof {
    struct incast incast;
    const char *loads_text, *plot_path;
    bool as_json, counts_only;
    size_t count;
    struct load_result loads[MAX_LOADS];
    struct trial_result shared;
    struct cost half_load[PATHS], flat_out[PATHS];
};

static bool read_request(struct proof *proof, int argc, char **argv, int *exit_code) {
    struct incast *incast = &proof->incast;
    const struct command_option options[] = {
        {"--sources",
         "N",
         "Default 12.",
         .number = &incast->readout.sources,
         .min = 1,
         .max = MAX_SOURCES},
        {"--fragment",
         "BYTES",
         "Default 128KiB.",
         .number = &incast->readout.fragment_bytes,
         .min = KIB,
         .max = MAX_FRAGMENT_BYTES},
        {"--collectors",
         "N",
         "Default 2.",
         .number = &incast->readout.collectors,
         .min = 1,
         .max = MAX_TRIAL_COLLECTORS},
        {"--skew",
         "D",
         "By up to how much a source answers late. Default 1ms.",
         .duration = &incast->readout.skew_ns},
        {"--link",
         "BITS",
         "The rate of each last hop, a second. Default 200M.",
         .number = &incast->link_bps,
         .min = 10000000,
         .max = 10000000000},
        {"--buffer",
         "BYTES",
         "The buffer of each last hop. Default 128KiB.",
         .number = &incast->buffer_bytes,
         .min = 16 * KIB,
         .max = 64 * MIB},
        {"--loads",
         "PERCENT,...",
         "Rising, of the theoretical goodput. Default 20,40,60,80,95,110.",
         .text = &proof->loads_text},
        {"--duration",
         "D",
         "Of one trial, at most 30s. Each collector gets at least one event. Default 2s.",
         .duration = &incast->trial_ns},
        {"--plot",
         "FILE",
         "Draw goodput, loss and latency against load, in a new SVG file.",
         .text = &proof->plot_path},
        {"--counts-only",
         NULL,
         "Judge no speed and measure no CPU, as on a busy machine.",
         .flag = &proof->counts_only},
        {"--json", NULL, "Print one JSON object, and not a table.", .flag = &proof->as_json},
        {0},
    };
    struct command_line line = {.usage = "incast [OPTION...]",
                                .summary = "Sends the same bursts through shallow buffers without "
                                           "and with the relay, in namespaces of its own.\n"
                                           "Needs root. Exits with 1 if a target is missed.",
                                .options = options};
    return command_line_read(&line, argc, argv, exit_code);
}

static int complete(struct proof *proof, daq_error *error) {
    const struct readout *readout = &proof->incast.readout;
    char copy[256], *rest = copy;
    snprintf(copy, sizeof copy, "%s", proof->loads_text);
    for (uint64_t percent = 4; rest; proof->loads[proof->count++].percent = percent) {
        if (proof->count == MAX_LOADS || percent == 200) {
            return fail_usage(
                error, "--loads has too many.\nGive at most %d, rising up to 200.", MAX_LOADS);
        }
        if (parse_number("The next of the rising --loads",
                         strsep(&rest, ","),
                         percent + 1,
                         200,
                         &percent,
                         error) < 0) {
            return -1;
        }
    }
    if (proof->incast.trial_ns > MAX_TRIAL_DURATION || readout->skew_ns > SECOND ||
        readout->sources * readout->fragment_bytes > MAX_EVENT_BYTES) {
        return fail_usage(error,
                          "The trials would be too long or too large.\nKeep --duration within 30s, "
                          "--skew within 1s, and an event within 64 MiB.");
    }
    if (event_period_ns(&proof->incast, proof->loads[0].percent) > MAX_TRIAL_DURATION) {
        return fail_usage(error,
                          "At the lowest load one event would take more than 30 s.\nRaise --link "
                          "or --loads, or make the event smaller.");
    }
    return readout_prepare(readout, &(struct transmit_config){0}, error);
}

static void print_row(const struct load_result *load, enum path path) {
    const struct trial_result *result = &load->paths[path];
    char latency[48] = "-", queue[24] = "-";
    if (result->complete > 0) {
        snprintf(latency, sizeof latency, "%.0f, %.0f", result->p50_ms, result->p99_ms);
    }
    if (path == RELAYED) {
        snprintf(queue, sizeof queue, "%" PRIu64, result->high_water_bytes / KIB);
    }
    printf("| %" PRIu64 "%% | %s | %.1f%% | %" PRIu64 " of %" PRIu64 " | %" PRIu64 " of %" PRIu64
           " | %s | %s |\n",
           load->percent,
           path_names[path],
           100 * result->goodput,
           result->lost,
           result->sent,
           result->complete,
           result->events,
           latency,
           queue);
    fflush(stdout);
}

/* Medians of rounds, in which the paths take turns. */
static int measure_cost(struct incast *incast,
                        uint64_t percent,
                        struct cost costs[PATHS],
                        daq_error *error) {
    struct trial_result results[PATHS][ROUNDS];
    for (int turn = 0; turn < ROUNDS * PATHS; turn++) {
        if (trial_run(incast,
                      (enum path)(turn % PATHS),
                      percent,
                      false,
                      &results[turn % PATHS][turn / PATHS],
                      error) < 0) {
            return -1;
        }
    }
    for (int path = 0; path < PATHS; path++) {
        struct series cpu = {.count = ROUNDS}, rates = cpu;
        double sent = 0, lost = 0;
        for (int round = 0; round < ROUNDS; round++) {
            cpu.values[round] = results[path][round].cpu_ns;
            rates.values[round] = results[path][round].packets_per_second;
            sent += (double)results[path][round].sent;
            lost += (double)results[path][round].lost;
        }
        costs[path] = (struct cost){
            lost > 0 ? NAN : series_spread(&cpu).median, series_spread(&rates).median, lost / sent};
    }
    return 0;
}

static int measure(struct proof *proof, daq_error *error) {
    if (!proof->as_json) {
        puts("| Load | Path | Goodput | Packets lost | Events complete | Latency p50, p99, ms | "
             "High water, KiB "
             "|\n|---|---|---|---|---|---|---|");
    }
    for (struct load_result *load = proof->loads; load < proof->loads + proof->count; load++) {
        for (enum path path = DIRECT; path < PATHS; path++) {
            if (isatty(STDERR_FILENO) && proof->as_json) {
                log_status("%" PRIu64 "%%, %s", load->percent, path_names[path]);
            }
            if (trial_run(&proof->incast, path, load->percent, true, &load->paths[path], error) <
                0) {
                return -1;
            }
            if (!proof->as_json) {
                print_row(load, path);
            }
        }
    }
    if (trial_run_shared(&proof->incast, &proof->shared, error) < 0) {
        return -1;
    }
    if (proof->counts_only) {
        return 0;
    }
    return network_unshape(&proof->incast, error) < 0 ||
                   measure_cost(&proof->incast, HALF_LOAD, proof->half_load, error) < 0
               ? -1
               : measure_cost(&proof->incast, FLAT_OUT, proof->flat_out, error);
}

/* NaN, which JSON lacks, is null. */
static json_t *real_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *cost_json(const struct proof *proof, const struct cost costs[PATHS]) {
    if (proof->counts_only) {
        return json_null();
    }
    json_t *object = json_object();
    for (int path = 0; path < PATHS; path++) {
        json_object_set_new(object,
                            path_names[path],
                            json_pack("{so so so}",
                                      "cpu_ns_a_packet",
                                      real_or_null(costs[path].cpu_ns),
                                      "packets_a_second",
                                      real_or_null(costs[path].packets_per_second),
                                      "lost_share",
                                      real_or_null(costs[path].lost_fraction)));
    }
    return object;
}

static json_t *result_json(const struct proof *proof) {
    json_t *trials = json_array();
    for (const struct load_result *load = proof->loads; load < proof->loads + proof->count;
         load++) {
        for (int path = 0; path < PATHS; path++) {
            const struct trial_result *one = &load->paths[path];
            json_array_append_new(trials,
                                  json_pack("{sI ss sI sI sI sI sf so so sI}",
                                            "load_percent",
                                            (json_int_t)load->percent,
                                            "path",
                                            path_names[path],
                                            "sent",
                                            (json_int_t)one->sent,
                                            "lost",
                                            (json_int_t)one->lost,
                                            "events",
                                            (json_int_t)one->events,
                                            "complete",
                                            (json_int_t)one->complete,
                                            "goodput",
                                            one->goodput,
                                            "p50_ms",
                                            real_or_null(one->p50_ms),
                                            "p99_ms",
                                            real_or_null(one->p99_ms),
                                            "high_water_bytes",
                                            (json_int_t)one->high_water_bytes));
        }
    }
    const struct trial_result *shared = &proof->shared;
    return json_pack("{si sf so s{sI sI so} so so}",
                     "format",
                     1,
                     "theoretical_goodput_bps",
                     theoretical_goodput(&proof->incast),
                     "trials",
                     trials,
                     "shared_link",
                     "sent",
                     (json_int_t)shared->sent,
                     "lost",
                     (json_int_t)shared->lost,
                     "share_ratio",
                     real_or_null(shared->share_ratio),
                     "half_load",
                     cost_json(proof, proof->half_load),
                     "flat_out",
                     cost_json(proof, proof->flat_out));
}

static double top_goodput(const struct proof *proof) {
    return proof->loads[proof->count - 1].paths[RELAYED].goodput;
}

static double wanted_goodput(const struct proof *proof) {
    return MIN_GOODPUT * (double)MIN(proof->loads[proof->count - 1].percent, 100) / 100;
}

static void print_costs(const char *load, const struct cost costs[PATHS]) {
    for (int path = 0; path < PATHS; path++) {
        char cpu[32] = "not known";
        if (!isnan(costs[path].cpu_ns)) {
            snprintf(cpu, sizeof cpu, "%.0f", costs[path].cpu_ns);
        }
        printf("| %s | %s | %.0f | %.2g%% | %s |\n",
               load,
               path_names[path],
               costs[path].packets_per_second,
               100 * costs[path].lost_fraction,
               cpu);
    }
}

static void print_figures(const struct proof *proof) {
    printf("\nAt the highest load the goodput is %.1f%% (target %.0f%%).\n",
           100 * top_goodput(proof),
           100 * wanted_goodput(proof));
    printf("Behind one overloaded link, with one collector sent twice as much, the shares differ "
           "by %.2f%% (target 5%%), and %" PRIu64 " of %" PRIu64 " packets are lost.\n",
           100 * (proof->shared.share_ratio - 1),
           proof->shared.lost,
           proof->shared.sent);
    puts("\n| With no limits | Path | Packets a second | Lost | CPU a packet, from source to "
         "collector, ns |\n|---|---|---|---|---|");
    print_costs("Half load", proof->half_load);
    print_costs("Flat out", proof->flat_out);
}

static uint64_t faults_of(const struct trial_result *result) {
    return result->lost + result->events - result->complete;
}

static int judge(const struct proof *proof, daq_error *error) {
    uint64_t direct_loss = 0, relay_faults = faults_of(&proof->shared);
    for (const struct load_result *load = proof->loads; load < proof->loads + proof->count;
         load++) {
        direct_loss += load->paths[DIRECT].lost;
        relay_faults += faults_of(&load->paths[RELAYED]);
    }
    if (direct_loss == 0) {
        return fail_run(error,
                        "Nothing was lost without the relay, so this shows no incast.\nLower "
                        "--buffer or --link, or raise --sources or --fragment.");
    }
    if (relay_faults > 0) {
        return fail_run(error,
                        "Packets were lost with the relay too.\nRun it with nothing else running, "
                        "or lower --link.");
    }
    if (!proof->counts_only && !(top_goodput(proof) >= wanted_goodput(proof) &&
                                 proof->shared.share_ratio <= MAX_SHARE_RATIO)) {
        return fail_run(error,
                        "The goodput or the shares missed their target.\nRun it with nothing else "
                        "running, lower --link, or raise --duration.");
    }
    return 0;
}

/* Before the trials, which take a minute. */
static int check_plot_path(const char *path, daq_error *error) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    if (access(path, F_OK) == 0) {
        return fail_usage(
            error, "%s exists.\nName a new file with --plot; none is ever overwritten.", path);
    }
    if (strcasecmp(path + saturating_sub(strlen(path), 4), ".svg") != 0) {
        return fail_usage(error, "--plot cannot write '%s'.\nName a file that ends in .svg.", path);
    }
    if (access(dirname(folder), W_OK | X_OK) < 0) {
        return fail_usage(
            error, "%s cannot be made: %s.\nName another file with --plot.", path, strerror(errno));
    }
    return 0;
}

static int write_plot(const struct proof *proof, daq_error *error) {
    FILE *plot = fopen(proof->plot_path, "wxe");
    if (plot) {
        plot_write(plot, &proof->incast, proof->loads, proof->count);
        bool has_failed = ferror(plot);
        if (fclose(plot) == 0 && !has_failed) {
            return 0;
        }
    }
    return fail_run(error,
                    "%s cannot be written: %s.\nName another file with --plot.",
                    proof->plot_path,
                    strerror(errno));
}

static int prove(struct proof *proof, daq_error *error) {
    if ((proof->plot_path && check_plot_path(proof->plot_path, error) < 0) ||
        network_open(&proof->incast, error) < 0) {
        return -1;
    }
    log_silence();
    int result = measure(proof, error);
    network_close(&proof->incast);
    if (result < 0) {
        return -1;
    }
    if (proof->as_json && !print_result(result_json(proof))) {
        return fail_run(error, "The result is lost.\nRun it again.");
    }
    if (!proof->as_json && !proof->counts_only) {
        print_figures(proof);
    }
    return proof->plot_path && write_plot(proof, error) < 0 ? -1 : judge(proof, error);
}

int incast_command(int argc, char **argv) {
    struct proof proof = {.incast = {.readout = {.sources = 12,
                                                 .collectors = 2,
                                                 .fragment_bytes = 128 * KIB,
                                                 .size = INCAST_MTU - IP_BYTES - UDP_BYTES,
                                                 .skew_ns = MILLISECOND,
                                                 .seed = 1,
                                                 .stop = -1},
                                     .link_bps = 200000000,
                                     .buffer_bytes = 128 * KIB,
                                     .trial_ns = 2 * SECOND},
                          .loads_text = "20,40,60,80,95,110"};
    int exit_code;
    daq_error error;
    if (!read_request(&proof, argc, argv, &exit_code)) {
        return exit_code;
    }
    return complete(&proof, &error) < 0 || prove(&proof, &error) < 0 ? error_print(&error) : 0;
}
