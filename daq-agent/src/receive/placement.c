#include "receive/placement.h"

static int check_given(const struct cpu_list *given, unsigned workers, daq_error *error) {
    struct cpu_list allowed;
    cpus_of_node(ANY_NODE, &allowed);
    for (unsigned i = 0; i < given->count; i++) {
        if (!cpus_contain(&allowed, given->cpus[i])) {
            return fail_usage(error,
                              "--cpus names processor %u, which this process may not use.\n"
                              "taskset -cp $$ lists those that it may.",
                              given->cpus[i]);
        }
    }
    if (given->count < workers) {
        return fail_usage(error,
                          "--cpus names %u processors for %u workers.\n"
                          "Name one for each queue; one may be named twice.",
                          given->count,
                          workers);
    }
    return 0;
}

static void choose_on_node(int node, unsigned workers, struct cpu_list *chosen) {
    struct cpu_list local;
    cpus_of_node(node, &local);
    if (local.count == 0) {
        log_message("no processor of the NIC's NUMA node %d may be used, so the workers run on "
                    "another node",
                    node);
        return;
    }
    /* The last processors are used first, because the system's own work gathers on the first. */
    for (unsigned i = 0; i < workers; i++) {
        chosen->cpus[i] = local.cpus[local.count - 1 - i % local.count];
    }
    chosen->count = workers;
}

int choose_worker_cpus(const struct receive_settings *settings,
                       unsigned workers,
                       struct cpu_list *chosen,
                       daq_error *error) {
    chosen->count = 0;
    if (settings->cpus) {
        if (cpus_parse(settings->cpus, chosen, error) < 0 ||
            check_given(chosen, workers, error) < 0) {
            return -1;
        }
        chosen->count = workers;
    } else if (settings->interface.node != ANY_NODE) {
        choose_on_node(settings->interface.node, workers, chosen);
    }
    return 0;
}
