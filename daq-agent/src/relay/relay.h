/* The function of `scits-daq relay`. It needs the XDP backend, and `relay` in the run's settings.
 */
#pragma once

#include "scitsdaq.h"

extern const struct scits_daq_function relay_function;
