/* This module holds the results of all incast trials, and presents them as tables or as JSON. */
#pragma once

#include <jansson.h>

#include "incast/incast.h"

/* This is what a path costs from source to collector when no link is limited. */
struct cost {
    double cpu_ns; /* for each packet; NAN if packets were lost */
    double packets_per_second;
    double lost_fraction;
};

struct experiment {
    struct incast incast;
    const char *loads_text;
    const char *plot_path;
    bool as_json;
    bool counts_only;
    size_t load_count;
    struct load_result loads[MAX_LOADS];
    struct trial_result shared;
    struct cost half_load[PATHS];
    struct cost flat_out[PATHS];
};

extern const char *const path_names[PATHS];

/* These return the relay's goodput at the highest load, and the target for it. */
double top_goodput(const struct experiment *experiment);
double target_goodput(const struct experiment *experiment);

/* The table of trials is printed a row at a time, while they run. */
void print_trial_heading(void);
void print_trial_row(const struct load_result *load, enum path path);

/* Prints what follows the table of trials: the figures that have targets, and the costs. */
void print_figures(const struct experiment *experiment);

json_t *experiment_json(const struct experiment *experiment);
