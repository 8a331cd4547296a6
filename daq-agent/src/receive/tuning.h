/* This module implements --tune, which changes the host's settings for as long as the run lasts. A
 * child process remembers the old values, and restores them when the agent is gone, even after kill
 * -9. */
#pragma once

#include <sys/types.h>

#include "receive/receiver.h"

struct tuning {
    pid_t restorer; /* 0 if there is none */
    int channel;
};

/* This forks, so call it before any thread or socket exists. */
int tuning_open(struct tuning *tuning, daq_error *error);

/* Logs each change. A setting that cannot be changed causes only a warning. */
void tuning_apply(struct tuning *tuning, const struct receiver *receiver);

/* Returns once the settings are restored. It is safe to call this on a zeroed struct. */
void tuning_close(struct tuning *tuning);
