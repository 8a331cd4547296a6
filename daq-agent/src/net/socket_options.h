/* This module sets the socket options that ordinary sockets and AF_XDP sockets have in common. */
#pragma once

#include "base/error.h"

/* Sets an option whose value is an int. Returns what setsockopt() returns. */
int socket_set_int(int socket, int level, int option, int value);

/* Makes reads of the socket poll the driver, for up to `budget` packets at a time. */
int socket_set_busy_poll(int socket, uint32_t budget, daq_error *error);
