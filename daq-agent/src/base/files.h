#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/basics.h"
#include "base/error.h"

/* Makes DIRECTORY/tristan-be<instance>-<kind>-<UTC time>.<extension>, and the directory if need be.
 * A name that is taken gets a number. */
int file_create(const struct scits_daq_setup *setup,
                const char *kind,
                const char *extension,
                char path[PATH_MAX],
                daq_error *error);

/* Goes on after a short write. Returns 0 or an errno. */
int file_write_at(int file, const void *bytes, size_t length, off_t offset);

/* A small file of /proc or /sys, without its last line break. */
__attribute__((format(printf, 3, 4))) bool file_read_text(char *text,
                                                          size_t size,
                                                          const char *path_format,
                                                          ...);

/* The number that follows the label in such a file; an empty label is the file's start. */
__attribute__((format(printf, 3, 4))) int64_t file_read_number(int64_t otherwise,
                                                               const char *label,
                                                               const char *path_format,
                                                               ...);
