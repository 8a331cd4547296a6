/* This is the function that `scits-daq relay` runs. It needs the XDP backend, and `relay` in the
 * run's settings. */
#pragma once

#include "scitsdaq.h"

extern const struct scits_daq_function relay_function;
