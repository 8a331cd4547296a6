/* This module counts the frames that a NIC dropped before any program could see them. */
#pragma once

#include "net/interface.h"

/* Reads the count, which covers all kinds of traffic and wraps at 2^32. Returns false if it cannot
 * be read at the moment. */
bool nic_drops_read(const struct interface *interface, uint32_t *drops);
