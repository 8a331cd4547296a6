/* Sends reports to the store from a thread of its own. While the store is away they wait, in
 * bounded memory. */
#pragma once

#include "base/basics.h"
#include "base/error.h"

#define TELEMETRY_BUFFER (32 * MIB)

struct telemetry;

struct telemetry_counts {
    uint64_t sent, dropped, waiting;
};

/* A URL without a path gets /write. The token comes from the file, or else from SCITS_TOKEN. */
struct telemetry *telemetry_open(const char *url,
                                 const char *token_file,
                                 size_t buffer_bytes,
                                 daq_error *error);

unsigned telemetry_port(const struct telemetry *self);

/* Takes the body over, and never waits for the store. A full buffer drops its oldest report that is
 * not vital. NULL counts as dropped. */
void telemetry_send(struct telemetry *self, char *body, bool is_vital);

struct telemetry_counts telemetry_read(struct telemetry *self);

/* Goes on sending for at most that long; what is left then is dropped. Also takes NULL. */
struct telemetry_counts telemetry_close(struct telemetry *self, int64_t timeout_ns);
