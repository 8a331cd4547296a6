#include "incast/report.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"

#define MIN_GOODPUT 0.95

enum { RESULT_FORMAT = 1 };

const char *const path_names[PATHS] = {"direct", "relay"};

double top_goodput(const struct experiment *experiment) {
    return experiment->loads[experiment->load_count - 1].paths[RELAYED].goodput;
}

double target_goodput(const struct experiment *experiment) {
    uint64_t top_percent = experiment->loads[experiment->load_count - 1].percent;
    return MIN_GOODPUT * (double)MIN(top_percent, 100) / 100;
}

void print_trial_heading(void) {
    puts("| Load | Path | Goodput | Packets lost | Events complete | Latency p50, p99, ms | High "
         "water, KiB |");
    puts("|---|---|---|---|---|---|---|");
}

void print_trial_row(const struct load_result *load, enum path path) {
    const struct trial_result *result = &load->paths[path];
    char latency[48] = "-";
    char queue[24] = "-";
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

void print_figures(const struct experiment *experiment) {
    printf("\n"
           "At the highest load the goodput is %.1f%% (target %.0f%%).\n",
           100 * top_goodput(experiment),
           100 * target_goodput(experiment));
    printf("Behind one overloaded link, with one collector sent twice as much, the shares differ "
           "by %.2f%% (target 5%%), and %" PRIu64 " of %" PRIu64 " packets are lost.\n",
           100 * (experiment->shared.share_ratio - 1),
           experiment->shared.lost,
           experiment->shared.sent);
    puts("\n"
         "| With no limits | Path | Packets a second | Lost | CPU a packet, from source to "
         "collector, ns |\n"
         "|---|---|---|---|---|");
    print_costs("Half load", experiment->half_load);
    print_costs("Flat out", experiment->flat_out);
}

static json_t *cost_json(const struct experiment *experiment, const struct cost costs[PATHS]) {
    if (experiment->counts_only) {
        return json_null();
    }
    json_t *by_path = json_object();
    for (int path = 0; path < PATHS; path++) {
        json_t *object = json_object();
        json_put_real(object, "cpu_ns_a_packet", costs[path].cpu_ns);
        json_put_real(object, "packets_a_second", costs[path].packets_per_second);
        json_put_real(object, "lost_share", costs[path].lost_fraction);
        json_put(by_path, path_names[path], object);
    }
    return by_path;
}

static json_t *trial_json(const struct load_result *load, enum path path) {
    const struct trial_result *result = &load->paths[path];
    json_t *object = json_object();
    json_put_integer(object, "load_percent", load->percent);
    json_put_text(object, "path", path_names[path]);
    json_put_integer(object, "sent", result->sent);
    json_put_integer(object, "lost", result->lost);
    json_put_integer(object, "events", result->events);
    json_put_integer(object, "complete", result->complete);
    json_put_real(object, "goodput", result->goodput);
    json_put_real(object, "p50_ms", result->p50_ms);
    json_put_real(object, "p99_ms", result->p99_ms);
    json_put_integer(object, "high_water_bytes", result->high_water_bytes);
    return object;
}

static json_t *shared_link_json(const struct trial_result *result) {
    json_t *object = json_object();
    json_put_integer(object, "sent", result->sent);
    json_put_integer(object, "lost", result->lost);
    json_put_real(object, "share_ratio", result->share_ratio);
    return object;
}

json_t *experiment_json(const struct experiment *experiment) {
    json_t *trials = json_array();
    for (size_t i = 0; i < experiment->load_count; i++) {
        for (enum path path = DIRECT; path < PATHS; path++) {
            json_array_append_new(trials, trial_json(&experiment->loads[i], path));
        }
    }
    json_t *object = json_object();
    json_put_integer(object, "format", RESULT_FORMAT);
    json_put_real(object, "theoretical_goodput_bps", theoretical_goodput(&experiment->incast));
    json_put(object, "trials", trials);
    json_put(object, "shared_link", shared_link_json(&experiment->shared));
    json_put(object, "half_load", cost_json(experiment, experiment->half_load));
    json_put(object, "flat_out", cost_json(experiment, experiment->flat_out));
    return object;
}
