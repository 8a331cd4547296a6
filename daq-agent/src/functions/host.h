/* Finds a function, and gives it its settings and memory. */
#pragma once

#include "base/memory.h"

enum { MAX_FUNCTION_OPTIONS = 32 };

struct function_host {
    struct scits_daq_setup setup; /* first, so that its callbacks find the rest */
    struct arena *arena;
    char text[4096], known_keys[512];
    size_t option_count;
    struct function_option {
        char *key, *value;
        bool is_asked_for;
    } options[MAX_FUNCTION_OPTIONS];
};

/* A built-in's name, or the path of a shared object, which stays loaded. */
const struct scits_daq_function *function_find(const char *name, daq_error *error);
bool function_is_builtin(const struct scits_daq_function *function);
bool function_writes_files(const struct scits_daq_function *function);
int function_check(const struct scits_daq_function *function, daq_error *error);

/* Once the host has its arena, and the setup its workers, instance and directory. `options` may be
 * NULL. */
int function_open(struct function_host *host,
                  const struct scits_daq_function *function,
                  const char *options,
                  void **state,
                  daq_error *error);
int function_close(const struct scits_daq_function *function, void *state, daq_error *error);
