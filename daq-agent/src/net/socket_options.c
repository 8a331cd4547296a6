#include "net/socket_options.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

enum { BUSY_POLL_MICROSECONDS = 20 };

int socket_set_int(int socket, int level, int option, int value) {
    return setsockopt(socket, level, option, &value, sizeof value);
}

int socket_set_busy_poll(int socket, uint32_t budget, daq_error *error) {
    if (socket_set_int(socket, SOL_SOCKET, SO_PREFER_BUSY_POLL, 1) < 0 ||
        socket_set_int(socket, SOL_SOCKET, SO_BUSY_POLL, BUSY_POLL_MICROSECONDS) < 0 ||
        socket_set_int(socket, SOL_SOCKET, SO_BUSY_POLL_BUDGET, (int)budget) < 0) {
        return fail_run(error,
                        "Busy polling cannot be turned on: %s.\n"
                        "It needs CAP_NET_ADMIN and Linux 5.11. --wait spin needs neither.",
                        strerror(errno));
    }
    return 0;
}
