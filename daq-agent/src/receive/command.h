#pragma once

#include "scitsdaq.h"

/* `scits-daq relay` is a run like any other, with a fixed function and other options. Returns the
 * exit code. */
int receive_as_relay(int argc, char **argv, const struct scits_daq_function *relay);
