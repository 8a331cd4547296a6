/* This module runs `scits-daq receive` and `scits-daq relay`. The entry point of the former is
 * scits_daq_receive(), in the public header. */
#pragma once

#include "scitsdaq.h"

/* The relay is a run like any other, with a fixed function and some other options. Returns the exit
 * code. */
int receive_as_relay(int argc, char **argv, const struct scits_daq_function *relay);
