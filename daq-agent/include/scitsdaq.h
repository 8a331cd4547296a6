/* libscitsdaq: run a function of your own on a detector's UDP stream. docs/daq-functions.md is the
 * manual.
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

enum {
    SCITS_DAQ_SEQUENCED = 1, /* `sequence` holds the packet's counter */
    SCITS_DAQ_LATE = 2,      /* it arrived after a later one */
    SCITS_DAQ_REPEAT = 4,    /* its counter was seen before: a repeat, or one of the first packets
                                after a sender's restart */
    SCITS_DAQ_TIMED =
        8, /* `time_ns` is its arrival, and not just the time at which the worker took it */
    SCITS_DAQ_HARDWARE_TIME = 16 /* the NIC took that time */
};

#define SCITS_DAQ_NO_STREAM UINT16_MAX

/* One datagram, whole and with its checksums checked. Numbers are in host order. This struct never
 * changes its size. */
struct scits_daq_packet {
    const uint8_t *payload; /* valid until process() returns, and not aligned */
    int64_t time_ns;        /* UTC */
    uint64_t sequence;
    uint32_t length;
    uint32_t source_address;
    uint16_t source_port;
    uint16_t destination_port;
    uint16_t stream; /* 0, 1, ... in each worker, in order of appearance; SCITS_DAQ_NO_STREAM past
                        the limit */
    uint16_t flags;
};

struct scits_daq_error {
    int exit_code;   /* 1 for a failed run, 2 for bad input */
    char text[1024]; /* the problem, a line break, the remedy */
};

/* Valid until close() has returned. */
struct scits_daq_setup {
    unsigned workers;
    unsigned instance;
    const char *directory; /* --output; it may not exist yet */
    /* The value of `--set KEY=VALUE`, or NULL. A key that open() never asks for is reported as the
     * user's mistake. */
    const char *(*option)(const struct scits_daq_setup *setup, const char *key);
    /* Zeroed, resident memory on the NIC's node, in huge pages if possible, and freed after
     * close(). For open() only. */
    void *(*allocate)(const struct scits_daq_setup *setup,
                      size_t bytes,
                      struct scits_daq_error *error);
};

#define SCITS_DAQ_MAX_COUNTERS 16
#define SCITS_DAQ_MAX_ROWS 256

/* Figures for each of several things, such as sources. A row keeps its place for the whole run. */
struct scits_daq_table {
    const char *name; /* the measurement is daq.NAME; NULL for no table */
    const char *tag;  /* what a row is; by default "row" */
    const char *columns[SCITS_DAQ_MAX_COUNTERS]; /* NULL ends the list */
    uint32_t row_count;
    struct {
        char name[32]; /* by default its number */
        uint64_t values[SCITS_DAQ_MAX_COUNTERS];
    } rows[SCITS_DAQ_MAX_ROWS];
};

/* Figures since the start of the run. They go to the telemetry and the closing JSON. */
struct scits_daq_report {
    uint64_t events;
    uint64_t lost_on_disk; /* packets that process() took, but that could not be stored; any makes
                              the exit code 1 */
    struct {
        const char *name; /* letters, digits and _; NULL ends the list */
        uint64_t value;
    } counters[SCITS_DAQ_MAX_COUNTERS];
    uint64_t
        lost_later; /* packets that process() took, and that were then lost other than on a disk */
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

/* What a shared object defines. */
extern const struct scits_daq_function scits_daq_exported_function;

/* Does what `scits-daq receive` does with argv[1...], with this function as the default if it is
 * not NULL. Returns the exit code. Call it before starting threads: it takes SIGINT, SIGTERM and
 * SIGHUP while it runs. */
int scits_daq_receive(int argc, char **argv, const struct scits_daq_function *function);

#ifdef __cplusplus
}
#endif

#endif
