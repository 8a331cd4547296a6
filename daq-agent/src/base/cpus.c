#include "base/cpus.h"

#include <sched.h>
#include <stdio.h>

#include "base/files.h"

/* One cpu_set_t holds only 1024 processors, so the mask is an array of them. */
typedef cpu_set_t cpu_mask[MAX_CPUS / CPU_SETSIZE];

int cpus_parse(const char *text, struct cpu_list *list, daq_error *error) {
    char copy[4096];
    char *rest = copy;
    snprintf(copy, sizeof copy, "%s", text);
    list->count = 0;
    while (rest) {
        const char *item = strsep(&rest, ",");
        struct range range;
        if (parse_range("--cpus", item, 0, MAX_CPUS - 1, &range, error) < 0) {
            return -1;
        }
        for (unsigned cpu = range.first; cpu <= range.last && list->count < MAX_CPUS; cpu++) {
            list->cpus[list->count++] = (uint16_t)cpu;
        }
    }
    return 0;
}

bool cpus_contain(const struct cpu_list *list, unsigned cpu) {
    for (unsigned i = 0; i < list->count; i++) {
        if (list->cpus[i] == cpu) {
            return true;
        }
    }
    return false;
}

static bool read_node_cpus(int node, struct cpu_list *list) {
    char text[4096];
    if (!file_read_text(text, sizeof text, "/sys/devices/system/node/node%d/cpulist", node)) {
        return false;
    }
    daq_error ignored;
    return cpus_parse(text, list, &ignored) == 0;
}

void cpus_of_node(int node, struct cpu_list *list) {
    struct cpu_list local;
    bool is_node_known = read_node_cpus(node, &local);
    cpu_mask allowed = {0};
    sched_getaffinity(0, sizeof allowed, allowed);

    list->count = 0;
    for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof allowed, allowed)) {
            continue;
        }
        if (!is_node_known || cpus_contain(&local, cpu)) {
            list->cpus[list->count++] = (uint16_t)cpu;
        }
    }
}

int thread_start(pthread_t *thread,
                 const char *name,
                 int cpu,
                 void *(*run)(void *),
                 void *argument,
                 daq_error *error) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (cpu >= 0) {
        cpu_mask only = {0};
        CPU_SET_S((unsigned)cpu, sizeof only, only);
        pthread_attr_setaffinity_np(&attributes, sizeof only, only);
    }
    int cause = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    if (cause != 0) {
        return fail_run(error,
                        "The thread %s cannot be started: %s.\n"
                        "Raise the limit on processes (ulimit -u).",
                        name,
                        strerror(cause));
    }
    pthread_setname_np(*thread, name);
    return 0;
}
