/* A run: a backend, its workers, and a function. */
#pragma once

#include "functions/host.h"
#include "receive/placement.h"
#include "receive/worker.h"

struct receiver {
    struct receive_settings settings;
    struct arena arena;
    struct worker_shared shared;
    struct function_host host;
    struct cpu_list cpus;
    struct worker *workers[MAX_QUEUES];
    unsigned running;
    bool function_is_open;
    atomic_bool abort_drain;        /* the relay is to give up what it has not sent yet */
    int64_t started_ns, stopped_ns; /* monotonic */
    uint32_t last_nic_drops;
    uint64_t nic_drops;
    struct gap_matcher matcher;
};

typedef struct backend *backend_opener(const struct receive_settings *settings,
                                       struct arena *arena,
                                       daq_error *error);

/* Receives from when it returns. With no opener, the settings choose the backend. */
struct receiver *receiver_start(const struct receive_settings *settings,
                                backend_opener *open_backend,
                                daq_error *error);

/* Takes no more packets, and waits that long for the workers to empty their queues. Returns whether
 * they have. */
bool receiver_drain(struct receiver *receiver, int64_t timeout_ns);

/* Drains the queues, and closes the function. Its counters can be read until it is freed. */
int receiver_stop(struct receiver *receiver, daq_error *error);

/* Also takes NULL. */
void receiver_free(struct receiver *receiver);

/* The run that gave a built-in function its setup. */
static inline const struct receiver *receiver_of(const struct scits_daq_setup *setup) {
    return (const struct receiver *)((const char *)setup - offsetof(struct receiver, host.setup));
}

/* Keeps up with the clocks and with the NIC's counters, which wrap. */
void receiver_refresh(struct receiver *receiver);
