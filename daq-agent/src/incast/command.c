/* This file holds `scits-daq incast`. It runs the trials, and judges them against their targets. */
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
#include "incast/report.h"
#include "tools/bench.h"

#define MAX_TRIAL_DURATION (30 * SECOND)
#define MAX_EVENT_BYTES (64 * MIB)

#define MAX_SHARE_RATIO 1.05
enum {
    ROUNDS = 3,
    MIN_LOAD = 5,
    MAX_LOAD = 200,
    HALF_LOAD = 50,
    FLAT_OUT = 0,
};

static bool read_arguments(struct experiment *experiment, int argc, char **argv, int *exit_code) {
    struct incast *incast = &experiment->incast;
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
         .text = &experiment->loads_text},
        {"--duration",
         "D",
         "Of one trial, at most 30s. Each collector gets at least one event. Default 2s.",
         .duration = &incast->trial_ns},
        {"--plot",
         "FILE",
         "Draw goodput, loss and latency against load, in a new SVG file.",
         .text = &experiment->plot_path},
        {"--counts-only",
         NULL,
         "Judge no speed and measure no CPU, as on a busy machine.",
         .flag = &experiment->counts_only},
        {"--json", NULL, "Print one JSON object, and not a table.", .flag = &experiment->as_json},
        {0},
    };
    struct command_line line = {
        .usage = "incast [OPTION...]",
        .summary = "Sends the same bursts through shallow buffers without and with the relay, in "
                   "namespaces of its own.\n"
                   "Needs root. Exits with 1 if a target is missed.",
        .options = options,
    };
    return command_line_read(&line, argc, argv, exit_code);
}

static int parse_loads(struct experiment *experiment, daq_error *error) {
    char copy[256];
    snprintf(copy, sizeof copy, "%s", experiment->loads_text);
    char *rest = copy;
    uint64_t min_percent = MIN_LOAD;
    while (rest) {
        if (experiment->load_count == MAX_LOADS || min_percent > MAX_LOAD) {
            return fail_usage(
                error, "--loads has too many.\nGive at most %d, rising up to 200.", MAX_LOADS);
        }
        const char *item = strsep(&rest, ",");
        uint64_t percent;
        if (parse_number(
                "The next of the rising --loads", item, min_percent, MAX_LOAD, &percent, error) <
            0) {
            return -1;
        }
        experiment->loads[experiment->load_count++].percent = percent;
        min_percent = percent + 1;
    }
    return 0;
}

static int check_arguments(const struct experiment *experiment, daq_error *error) {
    const struct incast *incast = &experiment->incast;
    const struct readout *readout = &incast->readout;
    uint64_t event_bytes = readout->sources * readout->fragment_bytes;
    if (incast->trial_ns > MAX_TRIAL_DURATION || readout->skew_ns > SECOND ||
        event_bytes > MAX_EVENT_BYTES) {
        return fail_usage(
            error,
            "The trials would be too long or too large.\n"
            "Keep --duration within 30s, --skew within 1s, and an event within 64 MiB.");
    }
    if (event_period_ns(incast, experiment->loads[0].percent) > MAX_TRIAL_DURATION) {
        return fail_usage(error,
                          "At the lowest load one event would take more than 30 s.\n"
                          "Raise --link or --loads, or make the event smaller.");
    }
    struct transmit_config unused = {0};
    return readout_prepare(readout, &unused, error);
}

static struct cost median_cost(const struct trial_result results[ROUNDS]) {
    struct series cpu = {.count = ROUNDS};
    struct series rates = {.count = ROUNDS};
    double sent = 0;
    double lost = 0;
    for (int round = 0; round < ROUNDS; round++) {
        cpu.values[round] = results[round].cpu_ns;
        rates.values[round] = results[round].packets_per_second;
        sent += (double)results[round].sent;
        lost += (double)results[round].lost;
    }
    return (struct cost){
        .cpu_ns = lost > 0 ? NAN : series_spread(&cpu).median,
        .packets_per_second = series_spread(&rates).median,
        .lost_fraction = lost / sent,
    };
}

/* The paths alternate, so that a change in the machine's speed affects both alike. */
static int measure_cost(struct incast *incast,
                        uint64_t percent,
                        struct cost costs[PATHS],
                        daq_error *error) {
    struct trial_result results[PATHS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (enum path path = DIRECT; path < PATHS; path++) {
            if (trial_run(incast, path, percent, false, &results[path][round], error) < 0) {
                return -1;
            }
        }
    }
    for (enum path path = DIRECT; path < PATHS; path++) {
        costs[path] = median_cost(results[path]);
    }
    return 0;
}

static int measure_load(struct experiment *experiment, struct load_result *load, daq_error *error) {
    for (enum path path = DIRECT; path < PATHS; path++) {
        if (isatty(STDERR_FILENO) && experiment->as_json) {
            log_status("%" PRIu64 "%%, %s", load->percent, path_names[path]);
        }
        if (trial_run(&experiment->incast, path, load->percent, true, &load->paths[path], error) <
            0) {
            return -1;
        }
        if (!experiment->as_json) {
            print_trial_row(load, path);
        }
    }
    return 0;
}

static int measure(struct experiment *experiment, daq_error *error) {
    struct incast *incast = &experiment->incast;
    if (!experiment->as_json) {
        print_trial_heading();
    }
    for (size_t i = 0; i < experiment->load_count; i++) {
        if (measure_load(experiment, &experiment->loads[i], error) < 0) {
            return -1;
        }
    }
    if (trial_run_shared(incast, &experiment->shared, error) < 0) {
        return -1;
    }
    if (experiment->counts_only) {
        return 0;
    }

    if (network_unshape(incast, error) < 0) {
        return -1;
    }
    if (measure_cost(incast, HALF_LOAD, experiment->half_load, error) < 0) {
        return -1;
    }
    return measure_cost(incast, FLAT_OUT, experiment->flat_out, error);
}

/* Returns the lost packets plus the incomplete events. */
static uint64_t faults_of(const struct trial_result *result) {
    return result->lost + result->events - result->complete;
}

static int check_targets(const struct experiment *experiment, daq_error *error) {
    uint64_t direct_loss = 0;
    uint64_t relay_faults = faults_of(&experiment->shared);
    for (size_t i = 0; i < experiment->load_count; i++) {
        direct_loss += experiment->loads[i].paths[DIRECT].lost;
        relay_faults += faults_of(&experiment->loads[i].paths[RELAYED]);
    }
    if (direct_loss == 0) {
        return fail_run(error,
                        "Nothing was lost without the relay, so this shows no incast.\n"
                        "Lower --buffer or --link, or raise --sources or --fragment.");
    }
    if (relay_faults > 0) {
        return fail_run(error,
                        "Packets were lost with the relay too.\n"
                        "Run it with nothing else running, or lower --link.");
    }
    if (experiment->counts_only) {
        return 0;
    }
    bool is_fast = top_goodput(experiment) >= target_goodput(experiment);
    bool is_fair = experiment->shared.share_ratio <= MAX_SHARE_RATIO;
    if (!is_fast || !is_fair) {
        return fail_run(error,
                        "The goodput or the shares missed their target.\n"
                        "Run it with nothing else running, lower --link, or raise --duration.");
    }
    return 0;
}

static int check_plot_path(const char *path, daq_error *error) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    if (access(path, F_OK) == 0) {
        return fail_usage(error,
                          "%s exists.\n"
                          "Name a new file with --plot; none is ever overwritten.",
                          path);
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

static int write_plot(const struct experiment *experiment, daq_error *error) {
    FILE *plot = fopen(experiment->plot_path, "wxe");
    if (!plot) {
        goto fail;
    }
    plot_write(plot, &experiment->incast, experiment->loads, experiment->load_count);
    bool has_failed = ferror(plot);
    if (fclose(plot) != 0 || has_failed) {
        goto fail;
    }
    return 0;

fail:
    return fail_run(error,
                    "%s cannot be written: %s.\nName another file with --plot.",
                    experiment->plot_path,
                    strerror(errno));
}

static int run_experiment(struct experiment *experiment, daq_error *error) {
    if (parse_loads(experiment, error) < 0 || check_arguments(experiment, error) < 0) {
        return -1;
    }
    /* The path is checked now, because the trials take a minute. */
    if (experiment->plot_path && check_plot_path(experiment->plot_path, error) < 0) {
        return -1;
    }

    if (network_open(&experiment->incast, error) < 0) {
        return -1;
    }
    log_silence();
    int result = measure(experiment, error);
    network_close(&experiment->incast);
    if (result < 0) {
        return -1;
    }

    if (experiment->as_json) {
        if (!print_result(experiment_json(experiment))) {
            return fail_run(error, "The result is lost.\nRun it again.");
        }
    } else if (!experiment->counts_only) {
        print_figures(experiment);
    }
    if (experiment->plot_path && write_plot(experiment, error) < 0) {
        return -1;
    }
    return check_targets(experiment, error);
}

int incast_command(int argc, char **argv) {
    const struct readout readout = {
        .sources = 12,
        .collectors = 2,
        .fragment_bytes = 128 * KIB,
        .size = INCAST_MTU - IP_BYTES - UDP_BYTES,
        .skew_ns = MILLISECOND,
        .seed = 1,
        .stop = -1,
    };
    struct experiment experiment = {
        .incast.readout = readout,
        .incast.link_bps = 200000000,
        .incast.buffer_bytes = 128 * KIB,
        .incast.trial_ns = 2 * SECOND,
        .loads_text = "20,40,60,80,95,110",
    };
    int exit_code;
    if (!read_arguments(&experiment, argc, argv, &exit_code)) {
        return exit_code;
    }
    daq_error error;
    if (run_experiment(&experiment, &error) < 0) {
        return error_print(&error);
    }
    return 0;
}
