#include "receive/instance.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <xxhash.h>

/* Claims a number by binding an abstract Unix socket. Its name belongs to the network namespace, as
 * the interface does, and is freed even after kill -9. The store is identified only by its port,
 * because its host has many spellings. Returns false if another agent has the number. */
static bool try_claim(const struct instance_claim *claim,
                      const char *interface,
                      const char *host,
                      unsigned store_port) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    uint64_t host_hash = XXH3_64bits(host, strlen(host));
    snprintf(name.sun_path + 1,
             sizeof name.sun_path - 1,
             "scits-daq/%u/%" PRIx64 "/%s/%" PRIu64,
             store_port,
             host_hash,
             interface,
             claim->number);
    if (bind(claim->socket, (struct sockaddr *)&name, sizeof name) == 0) {
        return true;
    }
    return errno != EADDRINUSE;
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
                        "A Unix socket cannot be opened: %s.\n"
                        "Allow AF_UNIX to the agent.",
                        strerror(errno));
    }
    if (try_claim(claim, interface, host, store_port)) {
        return 0;
    }
    if (settings->instance != 0) {
        return fail_usage(error,
                          "Another agent on %s reports with --instance %" PRIu64 ".\n"
                          "Give this one another.",
                          interface,
                          settings->instance);
    }
    claim->number = settings->ports.first;
    while (!try_claim(claim, interface, host, store_port)) {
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
