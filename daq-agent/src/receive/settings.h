/* What a run is asked to do. */
#pragma once

#include "account/sequence.h"
#include "net/xsk.h"

enum { BACKEND_XDP, BACKEND_SOCKET };
enum { XDP_MODE_AUTO, XDP_MODE_ZERO_COPY, XDP_MODE_COPY, XDP_MODE_GENERIC };
enum { SWITCH_AUTO, SWITCH_ON, SWITCH_OFF };
enum { TIMESTAMPS_AUTO, TIMESTAMPS_HARDWARE, TIMESTAMPS_SOFTWARE };
enum { MAX_BATCH = 2048, DEFAULT_RING = 8192 };

/* Stands for "not given". */
#define NO_QUEUES ((struct range){1, 0})

struct relay_settings {
    const char *out;    /* the interface */
    const char *routes; /* a file */
};

struct receive_settings {
    struct interface interface;
    struct range ports, source_ports, queues;
    struct subnet source;
    struct sequence_spec sequence;
    int backend, xdp_mode, multi_buffer, need_wakeup, timestamps, wait;
    uint64_t batch, ring, max_streams, instance;
    const char *cpus;
    const char *directory;
    const struct scits_daq_function *function;
    const char *function_options;
    const struct relay_settings *relay; /* NULL unless the function is the relay */
};

struct receive_settings receive_defaults(void);
