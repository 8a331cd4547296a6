#include "functions/host.h"

#include <dlfcn.h>
#include <stdio.h>

#include "base/values.h"
#include "functions/builtin.h"

static uint32_t take_all(void *state,
                         unsigned worker,
                         const struct scits_daq_packet *packets,
                         uint32_t count) {
    (void)state, (void)worker, (void)packets, (void)count;
    return 0;
}

/* The workers do the counting. */
const struct scits_daq_function count_function = {
    .abi = SCITS_DAQ_ABI, .name = "count", .process = take_all};

static const struct scits_daq_function *const builtin[] = {&count_function,
                                                           &waveform_function,
                                                           &listwave_function,
                                                           &listmode_function,
                                                           &histogram_function,
                                                           &pattern_function,
                                                           &events_function};

bool function_is_builtin(const struct scits_daq_function *function) {
    for (size_t i = 0; i < COUNT_OF(builtin); i++) {
        if (function == builtin[i]) {
            return true;
        }
    }
    return false;
}

bool function_writes_files(const struct scits_daq_function *function) {
    return function == &waveform_function || function == &listwave_function ||
           function == &listmode_function || function == &histogram_function;
}

static const struct scits_daq_function *load(const char *name, daq_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", strchr(name, '/') ? "" : "./", name);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_set(error,
                  EXIT_USAGE,
                  "--function cannot be loaded: %s.\nGive the path of a shared object, built with "
                  "-shared -fPIC.",
                  dlerror());
        return NULL;
    }
    const struct scits_daq_function *function = dlsym(library, "scits_daq_exported_function");
    if (!function) {
        error_set(
            error,
            EXIT_USAGE,
            "%s does not define scits_daq_exported_function.\nDefine it as scitsdaq.h declares it.",
            name);
        dlclose(library);
    }
    return function;
}

const struct scits_daq_function *function_find(const char *name, daq_error *error) {
    if (strchr(name, '/') || strstr(name, ".so")) {
        return load(name, error);
    }
    int choice;
    if (parse_choice("--function", name, MODE_NAMES, &choice, error) < 0) {
        error_set(error,
                  EXIT_USAGE,
                  "There is no function '%s'.\nGive one of " MODE_NAMES
                  ", or the path of a shared object.",
                  name);
        return NULL;
    }
    return builtin[choice];
}

int function_check(const struct scits_daq_function *function, daq_error *error) {
    if (function->abi != SCITS_DAQ_ABI) {
        return fail_usage(error,
                          "The function was built for ABI %u, and this agent has ABI %d.\n"
                          "Set .abi = SCITS_DAQ_ABI, and build it with this agent's scitsdaq.h.",
                          function->abi,
                          SCITS_DAQ_ABI);
    }
    if (!function->name || !*function->name || !function->process) {
        return fail_usage(
            error, "The function lacks a name or process().\nSet both in its scits_daq_function.");
    }
    return 0;
}

static const char *find_option(const struct scits_daq_setup *setup, const char *key) {
    struct function_host *host = (struct function_host *)setup;
    size_t length = strlen(host->known_keys);
    snprintf(host->known_keys + length,
             sizeof host->known_keys - length,
             "%s%s",
             length ? ", " : "",
             key);
    const char *value = NULL;
    for (struct function_option *option = host->options;
         option < host->options + host->option_count;
         option++) {
        if (strcmp(option->key, key) == 0) {
            option->is_asked_for = true;
            value = option->value;
        }
    }
    return value;
}

static void *allocate(const struct scits_daq_setup *setup, size_t bytes, daq_error *error) {
    return arena_allocate(((const struct function_host *)setup)->arena, bytes, error);
}

static int split_options(struct function_host *host, const char *options, daq_error *error) {
    char *rest = host->text, *key, *value;
    bool is_too_long = snprintf(host->text, sizeof host->text, "%s", options ? options : "") >=
                       (int)sizeof host->text;
    while (next_pair(&rest, &key, &value)) {
        if (is_too_long || host->option_count == MAX_FUNCTION_OPTIONS) {
            return fail_usage(error,
                              "--set is too long.\nGive at most %d settings in %zu bytes.",
                              MAX_FUNCTION_OPTIONS,
                              sizeof host->text - 1);
        }
        if (!value) {
            return fail_usage(
                error,
                "'%s' in --set has no value.\nGive KEY=VALUE, with commas between several.",
                key);
        }
        host->options[host->option_count++] = (struct function_option){.key = key, .value = value};
    }
    return 0;
}

/* A user's function may fail without saying why. */
static void preset_error(const struct scits_daq_function *function,
                         const char *step,
                         daq_error *error) {
    error_set(error,
              EXIT_RUN,
              "The function %s failed in %s().\nHave it say why in its error argument.",
              function->name,
              step);
}

int function_open(struct function_host *host,
                  const struct scits_daq_function *function,
                  const char *options,
                  void **state,
                  daq_error *error) {
    host->setup.option = find_option;
    host->setup.allocate = allocate;
    preset_error(function, "open", error);
    if (split_options(host, options, error) < 0 ||
        (function->open && function->open(&host->setup, state, error) != 0)) {
        return -1;
    }
    for (const struct function_option *option = host->options;
         option < host->options + host->option_count;
         option++) {
        if (!option->is_asked_for) {
            function_close(function, *state, error);
            return fail_usage(error,
                              "The function %s has no setting '%s'.\nIts settings: %s.",
                              function->name,
                              option->key,
                              host->known_keys[0] ? host->known_keys : "none");
        }
    }
    return 0;
}

int function_close(const struct scits_daq_function *function, void *state, daq_error *error) {
    preset_error(function, "close", error);
    return function->close && function->close(state, error) != 0 ? -1 : 0;
}

int option_number(const struct scits_daq_setup *setup,
                  const char *key,
                  uint64_t min,
                  uint64_t max,
                  uint64_t *number,
                  daq_error *error) {
    const char *value = setup->option(setup, key);
    return value ? parse_number(key, value, min, max, number, error) : 0;
}

int option_choice(const struct scits_daq_setup *setup,
                  const char *key,
                  const char *choices,
                  int *choice,
                  daq_error *error) {
    const char *value = setup->option(setup, key);
    return value ? parse_choice(key, value, choices, choice, error) : 0;
}
