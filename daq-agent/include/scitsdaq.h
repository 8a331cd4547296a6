/* libscitsdaq runs a function of your own on a detector's UDP stream. The manual is
 * docs/reference/daq-agent.md#your-own-function.
 *
 * Either build a shared object that defines `scits_daq_exported_function` and name it in `scits-daq
 * receive --function`, or link the library and call scits_daq_receive(). Within one ABI version,
 * the structs that the agent owns only grow at their end. */
#ifndef SCITSDAQ_H
#define SCITSDAQ_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SCITS_DAQ_ABI 1

/* These are the bits of a packet's `flags`. */
enum {
    /* `sequence` holds the packet's counter. */
    SCITS_DAQ_SEQUENCED = 1,
    /* The packet arrived after one with a higher counter. */
    SCITS_DAQ_LATE = 2,
    /* The counter was seen before. The packet is a duplicate, or one of the first after the sender
     * restarted. */
    SCITS_DAQ_REPEAT = 4,
    /* `time_ns` is the time of arrival, and not just the time at which the worker read it. */
    SCITS_DAQ_TIMED = 8,
    /* `time_ns` comes from the NIC's clock. */
    SCITS_DAQ_HARDWARE_TIME = 16
};

#define SCITS_DAQ_NO_STREAM UINT16_MAX

/* A packet is one complete datagram whose checksums have been verified. Numbers are in host byte
 * order. This struct never changes its size. */
struct scits_daq_packet {
    const uint8_t *payload; /* valid until process() returns, and not aligned */
    int64_t time_ns;        /* UTC */
    uint64_t sequence;
    uint32_t length;
    uint32_t source_address;
    uint16_t source_port;
    uint16_t destination_port;
    /* Each worker numbers its streams from 0, in order of appearance. Streams beyond the limit get
     * SCITS_DAQ_NO_STREAM. */
    uint16_t stream;
    uint16_t flags;
};

struct scits_daq_error {
    int exit_code;   /* 1 for a failed run, 2 for bad input */
    char text[1024]; /* the problem, a line break, the remedy */
};

/* The agent passes this to open(). It stays valid until close() has returned. */
struct scits_daq_setup {
    unsigned workers;
    unsigned instance;
    const char *directory; /* --output, which may not exist yet */
    /* Returns the value of `--set KEY=VALUE`, or NULL. A key that open() never asks for is reported
     * as the user's mistake. */
    const char *(*option)(const struct scits_daq_setup *setup, const char *key);
    /* Returns zeroed, resident memory on the NIC's NUMA node, in huge pages if possible. The agent
     * frees it after close(). Call this only from open(). */
    void *(*allocate)(const struct scits_daq_setup *setup,
                      size_t bytes,
                      struct scits_daq_error *error);
};

#define SCITS_DAQ_MAX_COUNTERS 16
#define SCITS_DAQ_MAX_ROWS 256

/* A table holds the same figures for each of several things, such as sources. A row must keep its
 * index for the whole run. */
struct scits_daq_table {
    /* The telemetry's measurement is daq.NAME. NULL means that there is no table. */
    const char *name;
    /* This tag says what a row stands for. The default is "row". */
    const char *tag;
    const char *columns[SCITS_DAQ_MAX_COUNTERS]; /* NULL ends the list */
    uint32_t row_count;
    struct {
        char name[32]; /* by default its number */
        uint64_t values[SCITS_DAQ_MAX_COUNTERS];
    } rows[SCITS_DAQ_MAX_ROWS];
};

/* A report holds totals since the start of the run, for the telemetry and the closing JSON. */
struct scits_daq_report {
    uint64_t events;
    /* This counts packets that process() accepted but that could not be stored. If it is not 0, the
     * exit code is 1. */
    uint64_t lost_on_disk;
    struct {
        const char *name; /* letters, digits and _; NULL ends the list */
        uint64_t value;
    } counters[SCITS_DAQ_MAX_COUNTERS];
    /* This counts packets that process() accepted and that were lost later, but not on a disk. */
    uint64_t lost_later;
    struct scits_daq_table table;
};

/* Only process() is required. open() and close() return 0, or fill in the error and return -1. */
struct scits_daq_function {
    unsigned abi; /* SCITS_DAQ_ABI */
    const char *name;
    int (*open)(const struct scits_daq_setup *setup, void **state, struct scits_daq_error *error);
    /* Runs on all workers at once, so it must not block, allocate or print. A count of 0 means that
     * the worker is idle. Returns how many of the packets it could not use, which are counted as
     * loss. */
    uint32_t (*process)(void *state,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count);
    /* Runs on another thread beside process(), ten times a second, and a last time after close().
     * The report starts zeroed. */
    void (*report)(void *state, struct scits_daq_report *report);
    /* Runs once the workers have ended, if open() succeeded. */
    int (*close)(void *state, struct scits_daq_error *error);
};

/* A shared object defines this symbol, and the agent looks it up. */
extern const struct scits_daq_function scits_daq_exported_function;

/* Does what `scits-daq receive` does with argv[1...], with this function as the default if it is
 * not NULL. Returns the exit code. Call it before starting threads: it takes SIGINT, SIGTERM and
 * SIGHUP while it runs. */
int scits_daq_receive(int argc, char **argv, const struct scits_daq_function *function);

#ifdef __cplusplus
}
#endif

#endif
