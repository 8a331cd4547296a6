#include "options.h"

#include <stdlib.h>
#include <string.h>

/* Returns the value if the argument is KEY=VALUE with this key, and otherwise NULL. */
static const char *value_of(const char *argument, const char *key) {
    size_t length = strlen(key);
    if (strncmp(argument, key, length) != 0 || argument[length] != '=') {
        return NULL;
    }
    return argument + length + 1;
}

static bool read_text(const char *argument, simulator_options *options) {
    const struct {
        const char *key;
        const char **target;
    } texts[] = {
        {"url", &options->url},
        {"certificate", &options->certificate},
        {"key", &options->key},
        {"application-uri", &options->application_uri},
        {"user", &options->user},
        {"password-file", &options->password_file},
        {"user-certificate", &options->user_certificate},
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        const char *value = value_of(argument, texts[i].key);
        if (value) {
            *texts[i].target = value;
            return true;
        }
    }
    return false;
}

static bool read_flag(const char *argument, simulator_options *options) {
    const struct {
        const char *name;
        bool *target;
    } flags[] = {
        {"secure-only", &options->secure_only},
        {"small-plc", &options->small_plc},
        {"hidden-limits", &options->hidden_limits},
        {"no-republish", &options->no_republish},
        {"no-transfer", &options->no_transfer},
        {"short-queues", &options->short_queues},
        {"no-queues", &options->no_queues},
    };
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        if (strcmp(argument, flags[i].name) == 0) {
            *flags[i].target = true;
            return true;
        }
    }
    return false;
}

static bool read_number(const char *argument, simulator_options *options) {
    const char *equals = strchr(argument, '=');
    if (!equals) {
        return false;
    }
    long long number = strtoll(equals + 1, NULL, 10);
    if (number < 0) {
        return false;
    }
    if (value_of(argument, "counters")) {
        options->counters = (size_t)number;
    } else if (value_of(argument, "period-ms") && number > 0) {
        options->period = number * UA_DATETIME_MSEC;
    } else if (value_of(argument, "history-ms")) {
        options->history = number * UA_DATETIME_MSEC;
    } else if (value_of(argument, "extra-namespaces")) {
        options->extra_namespaces = (size_t)number;
    } else if (value_of(argument, "warm-spell") &&
               options->incidents.warm_spell_count < MAX_WARM_SPELLS) {
        options->incidents.warm_spells[options->incidents.warm_spell_count++] = (double)number;
    } else {
        return false;
    }
    return true;
}

const char *read_options(int count, char **arguments, simulator_options *options) {
    *options = (simulator_options){.url = "opc.tcp://127.0.0.1:4840", .period = UA_DATETIME_SEC};
    for (int i = 1; i < count; i++) {
        const char *argument = arguments[i];
        bool is_understood = read_text(argument, options) || read_flag(argument, options) ||
                             read_number(argument, options);
        if (!is_understood) {
            return argument;
        }
    }
    return NULL;
}
