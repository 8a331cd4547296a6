/* Lists of processors, and threads on them. */
#pragma once

#include <pthread.h>

#include "base/values.h"

enum { MAX_CPUS = 8192 };

struct cpu_list {
    unsigned count;
    uint16_t cpus[MAX_CPUS];
};

/* Those of the node that this process may use; for ANY_NODE, of all nodes. */
void cpus_of_node(int node, struct cpu_list *list);
/* 0-3,8, in that order. */
int cpus_parse(const char *text, struct cpu_list *list, daq_error *error);
bool cpus_contain(const struct cpu_list *list, unsigned cpu);

/* Starts a thread on one processor, or on any if `cpu` is negative. */
int thread_start(pthread_t *thread,
                 const char *name,
                 int cpu,
                 void *(*run)(void *),
                 void *argument,
                 daq_error *error);
