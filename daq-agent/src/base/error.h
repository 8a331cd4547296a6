/* Errors and log lines. A function that can fail returns -1 or NULL, and says why in its last
 * argument. */
#pragma once

#include "scitsdaq.h"

enum { EXIT_RUN = 1, EXIT_USAGE = 2 };

typedef struct scits_daq_error daq_error;

/* The text is the problem, a line break, and the remedy. */
__attribute__((format(printf, 3, 4))) void error_set(daq_error *error,
                                                     int exit_code,
                                                     const char *format,
                                                     ...);

#define fail_run(error, ...) (error_set(error, EXIT_RUN, __VA_ARGS__), -1)
#define fail_usage(error, ...) (error_set(error, EXIT_USAGE, __VA_ARGS__), -1)
#define fail_memory(error) \
    fail_run(error, "Out of memory.\nFree some, or raise this process's limit.")

/* Returns the exit code. */
int error_print(const daq_error *error);

__attribute__((format(printf, 1, 2))) void log_message(const char *format, ...);

/* A line on a terminal that the next line replaces. */
__attribute__((format(printf, 1, 2))) void log_status(const char *format, ...);

void log_silence(void);
