/* The simulator's endpoints, logins and limits. */
#ifndef SCITS_SIMULATOR_CONFIG_H
#define SCITS_SIMULATOR_CONFIG_H

#include "options.h"

#include <open62541/server.h>

/* Takes a zeroed configuration. */
UA_StatusCode configure(UA_ServerConfig *config, const simulator_options *options);

/* For a server that is built: the limits that it must not advertise, or could not be built under.
 */
void set_late_limits(UA_ServerConfig *config, const simulator_options *options);

#endif
