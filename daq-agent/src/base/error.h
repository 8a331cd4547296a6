/* This module reports errors and writes log lines. By convention, a function that can fail returns
 * -1 or NULL, and describes the failure in its last argument. */
#pragma once

#include "scitsdaq.h"

enum {
    EXIT_RUN = 1,
    EXIT_USAGE = 2,
};

typedef struct scits_daq_error daq_error;

/* The text states the problem and, after a line break, the remedy. */
__attribute__((format(printf, 3, 4))) void error_set(daq_error *error,
                                                     int exit_code,
                                                     const char *format,
                                                     ...);

/* These set the error and yield -1, for `return fail_run(error, ...)`. They are macros because the
 * static analyzer does not follow a variadic function, and so would not know the result. */
#define fail_run(error, ...) (error_set(error, EXIT_RUN, __VA_ARGS__), -1)
#define fail_usage(error, ...) (error_set(error, EXIT_USAGE, __VA_ARGS__), -1)
#define fail_memory(error) \
    fail_run(error, "Out of memory.\nFree some, or raise this process's limit.")

/* Prints the error on standard error, and returns its exit code. */
int error_print(const daq_error *error);

/* Writes one line to standard error. */
__attribute__((format(printf, 1, 2))) void log_message(const char *format, ...);

/* Shows a status line on a terminal. The next status, log line or error replaces it. */
__attribute__((format(printf, 1, 2))) void log_status(const char *format, ...);

/* Turns log_message() off for the rest of the process. Errors are still printed. */
void log_silence(void);
