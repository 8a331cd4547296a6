#pragma once

#include "base/cpus.h"
#include "receive/settings.h"

/* A processor for each worker, or none if they are better left to the scheduler. */
int choose_worker_cpus(const struct receive_settings *settings,
                       unsigned workers,
                       struct cpu_list *chosen,
                       daq_error *error);
