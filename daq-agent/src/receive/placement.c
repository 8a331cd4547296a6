#include "receive/placement.h"

static int check_given(const struct cpu_list *given, unsigned workers, daq_error *error) {
    struct cpu_list allowed;
    cpus_of_node(ANY_NODE, &allowed);
    for (unsigned i = 0; i < given->count; i++) {
        if (!cpus_contain(&allowed, given->cpus[i])) {
            return fail_usage(error,
                              "--cpus names processor %u, which this process may not use.\ntaskset "
                              "-cp $$ lists those that it may.",
                              given->cpus[i]);
        }
    }
    if (given->count < workers) {
        return fail_usage(error,
                          "--cpus names %u processors for %u workers.\nName one for each queue; "
                          "one may be named twice.",
                          given->count,
                          workers);
    }
    return 0;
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
        /* From the last one down: the system's own work gathers on the first. */
        struct cpu_list local;
        cpus_of_node(settings->interface.node, &local);
        if (local.count == 0) {
            log_message("no processor of the NIC's NUMA node %d may be used, so the workers run on "
                        "another node",
                        settings->interface.node);
        }
        for (; local.count > 0 && chosen->count < workers; chosen->count++) {
            chosen->cpus[chosen->count] = local.cpus[local.count - 1 - chosen->count % local.count];
        }
    }
    return 0;
}
