/* This module chooses the processors that the workers run on. */
#pragma once

#include "base/cpus.h"
#include "receive/settings.h"

/* Chooses one processor for each worker. The list stays empty if the scheduler should decide. */
int choose_worker_cpus(const struct receive_settings *settings,
                       unsigned workers,
                       struct cpu_list *chosen,
                       daq_error *error);
