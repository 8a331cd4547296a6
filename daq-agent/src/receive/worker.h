/* The packet path: one thread for one queue. It allocates nothing, takes no lock and prints
 * nothing. */
#pragma once

#include <pthread.h>

#include "account/latency.h"
#include "account/streams.h"
#include "receive/backend.h"

/* What all workers read, and the controlling thread writes. */
struct worker_shared {
    struct backend *backend;
    const struct scits_daq_function *function;
    void *function_state;
    _Atomic int64_t utc_offset_ns;
    atomic_bool is_stopping;
};

struct worker {
    struct worker_shared *shared;
    unsigned index;
    pthread_t thread;
    struct batch batch;
    struct stream_table *streams;

    counter packets, bytes, bad_checksum, malformed, unchecked, hardware_timed;
    counter processed, rejected; /* by the function */
    counter busy_ns;
    counter entered_ns; /* when it called the function; 0 while it is outside */
    counter peak_fill;  /* the reader sets it back to 0 */
    struct latency dispatch, processing;
};

struct worker *worker_create(struct worker_shared *shared,
                             unsigned index,
                             const struct receive_settings *settings,
                             struct arena *arena,
                             daq_error *error);

/* The thread, whose argument is its worker. It ends when the shift is ending and its queue is
 * empty. */
void *worker_run(void *argument);

/* From any thread: how long its current call of the function has lasted, or 0. */
int64_t worker_stuck_ns(const struct worker *worker);
