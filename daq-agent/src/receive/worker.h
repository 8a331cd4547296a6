/* A worker is the thread that serves one queue, and is the packet path. It allocates nothing, takes
 * no lock and prints nothing. */
#pragma once

#include <pthread.h>

#include "account/latency.h"
#include "account/streams.h"
#include "receive/backend.h"

/* The controlling thread writes this, and all workers read it. */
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

    counter packets;
    counter bytes;
    counter bad_checksum;
    counter malformed;
    counter unchecked;
    counter hardware_timed;
    counter processed; /* packets that the function accepted */
    counter rejected;  /* packets that it could not use */
    counter busy_ns;
    counter entered_ns;        /* when it called the function; 0 while it is outside */
    counter peak_fill;         /* the reader sets it back to 0 */
    struct latency dispatch;   /* from a packet's arrival until the function is called */
    struct latency processing; /* the function's time for each packet */
};

struct worker *worker_create(struct worker_shared *shared,
                             unsigned index,
                             const struct receive_settings *settings,
                             struct arena *arena,
                             daq_error *error);

/* This is the thread's function, and its argument is the worker. It returns when `is_stopping` is
 * set and the queue is empty. */
void *worker_run(void *argument);

/* Returns how long the current call of the function has lasted, or 0. Any thread may call this. */
int64_t worker_stuck_ns(const struct worker *worker);
