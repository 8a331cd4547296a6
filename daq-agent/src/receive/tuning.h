/* --tune: changes to the host's settings that last as long as the run.
 * A process of its own remembers the old values and writes them back when the agent is gone, so
 * also after kill -9. */
#pragma once

#include <sys/types.h>

#include "receive/receiver.h"

struct tuning {
    pid_t keeper; /* 0 if there is none */
    int channel;
};

/* Before any thread or socket exists, because the keeper is a fork. */
int tuning_open(struct tuning *tuning, daq_error *error);

/* Says what it changes. A setting that cannot be changed is a warning. */
void tuning_apply(struct tuning *tuning, const struct receiver *receiver);

/* Returns once the settings are back. Also takes a zeroed one. */
void tuning_close(struct tuning *tuning);
