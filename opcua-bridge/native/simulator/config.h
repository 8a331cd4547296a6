/* This module configures the simulator's endpoints, logins and limits. */
#ifndef SCITS_SIMULATOR_CONFIG_H
#define SCITS_SIMULATOR_CONFIG_H

#include "options.h"

#include <open62541/server.h>

/* The configuration must start zeroed. */
UA_StatusCode configure(UA_ServerConfig *config, const simulator_options *options);

/* Call this once the address space is built. It sets the limits that the server must not advertise,
 * and those under which it could not have been built. */
void set_late_limits(UA_ServerConfig *config, const simulator_options *options);

#endif
