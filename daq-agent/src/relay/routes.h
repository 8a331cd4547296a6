/* This module reads the relay's routes file, which has one line for each collector.
 * docs/reference/daq-agent.md#the-relay gives the syntax. */
#pragma once

#include "base/values.h"
#include "relay/token_bucket.h"

enum {
    MAX_COLLECTORS = SCITS_DAQ_MAX_ROWS,
    ROUTES_BYTES = 64 * 1024,
};

struct collector_route {
    struct endpoint to; /* port 0 for any */
    uint32_t next_hop;
    uint8_t mac[6];
    bool has_mac;
    struct rate_limit limit;
    uint64_t queue_bytes;
};

struct routes {
    struct rate_limit total; /* of all collectors together */
    size_t count;
    struct collector_route all[MAX_COLLECTORS];
};

static inline bool same_endpoint(struct endpoint a, struct endpoint b) {
    return a.address == b.address && a.port == b.port;
}

int routes_read_text(const char *path, char text[ROUTES_BYTES], daq_error *error);
int routes_parse(const char *path, const char *text, struct routes *routes, daq_error *error);

/* Returns a name such as "10.0.1.2", or "10.0.1.2:5000" for a route with a port. */
struct short_text collector_name(struct endpoint to);
