/* This module reads lists of processors, and starts threads that are pinned to one. */
#pragma once

#include <pthread.h>

#include "base/values.h"

enum {
    MAX_CPUS = 8192,
    ANY_CPU = -1,
};

struct cpu_list {
    unsigned count;
    uint16_t cpus[MAX_CPUS];
};

/* Lists the processors of a NUMA node that this process may use. ANY_NODE stands for all nodes. */
void cpus_of_node(int node, struct cpu_list *list);
/* Parses a list such as "0-3,8", and keeps its order. */
int cpus_parse(const char *text, struct cpu_list *list, daq_error *error);
bool cpus_contain(const struct cpu_list *list, unsigned cpu);

/* Starts a thread that is pinned to `cpu`. With ANY_CPU, the scheduler places it. */
int thread_start(pthread_t *thread,
                 const char *name,
                 int cpu,
                 void *(*run)(void *),
                 void *argument,
                 daq_error *error);
