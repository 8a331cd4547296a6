/* The frames that a NIC has dropped before any program could see them. */
#pragma once

#include "net/interface.h"

/* Of any kind of frame, modulo 2^32. Returns false if they cannot be read just now. */
bool nic_drops_read(const struct interface *interface, uint32_t *drops);
