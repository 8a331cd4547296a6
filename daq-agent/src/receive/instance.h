/* This module keeps two agents on one interface from reporting under the same sensor names. */
#pragma once

#include "receive/settings.h"

struct instance_claim {
    int socket;      /* holds the claim; -1 if there is none */
    uint64_t number; /* the telemetry's instance tag; 0 leaves the tag out */
};

/* Claims the instance number of the settings. If that is the default and another agent has it, this
 * agent's first port becomes its number. */
int instance_claim(struct instance_claim *claim,
                   const struct receive_settings *settings,
                   const char *host,
                   unsigned store_port,
                   daq_error *error);
void instance_release(struct instance_claim *claim);
