#include "receive/instance.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <xxhash.h>

/* An abstract socket's name belongs to the network namespace, as the interface does, and is freed
 * even by kill -9. A store is told by its port, since its host has many spellings. */
static bool is_taken(const struct instance_claim *claim,
                     const char *interface,
                     const char *host,
                     unsigned store_port) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1,
             sizeof name.sun_path - 1,
             "scits-daq/%u/%" PRIx64 "/%s/%" PRIu64,
             store_port,
             (uint64_t)XXH3_64bits(host, strlen(host)),
             interface,
             claim->number);
    return bind(claim->socket, (struct sockaddr *)&name, sizeof name) < 0 && errno == EADDRINUSE;
}

int instance_claim(struct instance_claim *claim,
                   const struct receive_settings *settings,
                   const char *host,
                   unsigned store_port,
                   daq_error *error) {
    const char *interface = settings->interface.name;
    claim->number = settings->instance;
    claim->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (claim->socket < 0) {
        return fail_run(error,
                        "A Unix socket cannot be opened: %s.\nAllow AF_UNIX to the agent.",
                        strerror(errno));
    }
    if (!is_taken(claim, interface, host, store_port)) {
        return 0;
    }
    if (settings->instance != 0) {
        return fail_usage(error,
                          "Another agent on %s reports with --instance %" PRIu64
                          ".\nGive this one another.",
                          interface,
                          settings->instance);
    }
    claim->number = settings->ports.first;
    while (is_taken(claim, interface, host, store_port)) {
        claim->number++;
    }
    log_message(
        "another agent reports from %s, so this one's sensors have the tag instance=%" PRIu64
        ". With --instance, the names do not depend on which starts first",
        interface,
        claim->number);
    return 0;
}

void instance_release(struct instance_claim *claim) {
    if (claim->socket >= 0) {
        close(claim->socket);
    }
    claim->socket = -1;
}
