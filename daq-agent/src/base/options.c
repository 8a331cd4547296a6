#include "base/options.h"

#include <stdio.h>

enum {
    HELP_COLUMN = 32,
    MIN_SUGGESTION_PREFIX = 3,
};

static void print_help(const struct command_line *line) {
    printf("Usage: scits-daq %s\n\n%s\n\n", line->usage, line->summary);
    for (const struct command_option *option = line->options; option->name; option++) {
        const char *placeholder = option->placeholder ? option->placeholder : "";
        int width = printf("  %s %s", option->name, placeholder);
        if (width >= HELP_COLUMN) {
            putchar('\n');
            width = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
}

static int store_value(const struct command_option *option, const char *value, daq_error *error) {
    const char *name = option->name;
    if (option->text) {
        if (*value == '\0') {
            return fail_usage(
                error, "%s is empty.\nGive it as %s %s.", name, name, option->placeholder);
        }
        *option->text = value;
        return 0;
    }
    if (option->choice) {
        return parse_choice(name, value, option->placeholder, option->choice, error);
    }
    if (option->number) {
        return parse_number(name, value, option->min, option->max, option->number, error);
    }
    if (option->range) {
        return parse_range(name, value, option->min, option->max, option->range, error);
    }
    if (option->duration) {
        return parse_duration(name, value, option->duration, error);
    }
    if (option->probability) {
        return parse_probability(name, value, option->probability, error);
    }
    if (option->endpoint) {
        return parse_endpoint(name, value, option->endpoint, error);
    }
    return parse_subnet(name, value, option->subnet, error);
}

/* Returns the name of the option that shares the longest prefix with the argument, or NULL. */
static const char *nearest_option(const struct command_line *line, const char *argument) {
    const char *typed = argument + strspn(argument, "-");
    const char *nearest = NULL;
    size_t needed = MIN_SUGGESTION_PREFIX;
    for (const struct command_option *option = line->options; option->name; option++) {
        const char *name = option->name + strlen("--");
        size_t prefix = 0;
        while (typed[prefix] && typed[prefix] == name[prefix]) {
            prefix++;
        }
        if (prefix >= needed) {
            needed = prefix + 1;
            nearest = option->name;
        }
    }
    return nearest;
}

static int fail_unknown_argument(const struct command_line *line,
                                 const char *argument,
                                 daq_error *error) {
    char suggestion[64] = "";
    const char *nearest = nearest_option(line, argument);
    if (nearest) {
        snprintf(suggestion, sizeof suggestion, "Did you mean %s? ", nearest);
    }
    /* The message leaves out what follows an = or a ://, because that may be a secret. */
    int shown_length = (int)strcspn(argument, "=:");
    int command_length = (int)strcspn(line->usage, " ");
    return fail_usage(error,
                      "'%.*s' is not understood here.\n"
                      "%s'scits-daq %.*s --help' shows what it takes.",
                      shown_length,
                      argument,
                      suggestion,
                      command_length,
                      line->usage);
}

static const struct command_option *find_option(const struct command_line *line,
                                                const char *argument) {
    size_t length = strcspn(argument, "=");
    for (const struct command_option *option = line->options; option->name; option++) {
        if (strlen(option->name) == length && strncmp(option->name, argument, length) == 0) {
            return option;
        }
    }
    return NULL;
}

/* Parses "--flag", "--name=value" or "--name value". `next` is the following argument, or NULL.
 * Returns how many arguments it has used, or -1. */
static int parse_option(const struct command_option *option,
                        const char *argument,
                        const char *next,
                        daq_error *error) {
    const char *equals = strchr(argument, '=');
    if (option->flag) {
        if (equals) {
            return fail_usage(
                error, "%s takes no value.\nGive it alone, or leave it out.", option->name);
        }
        *option->flag = true;
        return 1;
    }

    const char *value = next;
    int used = 2;
    if (equals) {
        value = equals + 1;
        used = 1;
    } else if (!next || strncmp(next, "--", 2) == 0) {
        return fail_usage(error,
                          "%s has no value.\nGive it as %s %s.",
                          option->name,
                          option->name,
                          option->placeholder);
    }
    if (store_value(option, value, error) < 0) {
        return -1;
    }
    return used;
}

/* The options that were given are kept as a set of bits, so a table has at most 64 entries. */
static uint64_t option_bit(const struct command_line *line, const struct command_option *option) {
    return UINT64_C(1) << (option - line->options);
}

static int check_required(const struct command_line *line, uint64_t given, daq_error *error) {
    for (const struct command_option *option = line->options; option->name; option++) {
        if (option->required && !(given & option_bit(line, option))) {
            return fail_usage(error,
                              "%s is missing.\nAdd %s %s: %s",
                              option->name,
                              option->name,
                              option->placeholder,
                              option->help);
        }
    }
    return 0;
}

static int parse_arguments(const struct command_line *line,
                           int argc,
                           char **argv,
                           daq_error *error) {
    uint64_t given = 0;
    int positional_count = 0;
    int index = 1;
    while (index < argc) {
        const char *argument = argv[index];
        if (argument[0] != '-' && positional_count < line->max_positionals) {
            line->positionals[positional_count++] = argument;
            index++;
            continue;
        }

        const struct command_option *option = find_option(line, argument);
        if (!option) {
            return fail_unknown_argument(line, argument, error);
        }
        if (given & option_bit(line, option)) {
            return fail_usage(
                error, "%s is given twice.\nGive it once: %s", option->name, option->help);
        }
        given |= option_bit(line, option);

        const char *next = index + 1 < argc ? argv[index + 1] : NULL;
        int used = parse_option(option, argument, next, error);
        if (used < 0) {
            return -1;
        }
        index += used;
    }
    return check_required(line, given, error);
}

/* Copies either the required or the optional entries, and returns the end of the copy. */
static struct command_option *copy_options(struct command_option *to,
                                           const struct command_option *from,
                                           bool required) {
    for (; from->name; from++) {
        if (from->required == required) {
            *to++ = *from;
        }
    }
    return to;
}

void command_options_join(struct command_option *all,
                          const struct command_option *specific,
                          const struct command_option *common) {
    struct command_option *end = copy_options(all, common, true);
    end = copy_options(end, specific, true);
    end = copy_options(end, specific, false);
    end = copy_options(end, common, false);
    *end = (struct command_option){0};
}

bool command_line_read(const struct command_line *line, int argc, char **argv, int *exit_code) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            print_help(line);
            *exit_code = 0;
            return false;
        }
    }
    daq_error error;
    if (parse_arguments(line, argc, argv, &error) < 0) {
        *exit_code = error_print(&error);
        return false;
    }
    return true;
}
