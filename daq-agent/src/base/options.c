#include "base/options.h"

#include <stdio.h>

static void print_help(const struct command_line *line) {
    printf("Usage: scits-daq %s\n\n%s\n\n", line->usage, line->summary);
    for (const struct command_option *option = line->options; option->name; option++) {
        enum { HELP_COLUMN = 32 };
        int width = printf("  %s %s", option->name, option->placeholder ? option->placeholder : "");
        if (width >= HELP_COLUMN) {
            putchar('\n');
            width = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
}

static int store(const struct command_option *option, const char *value, daq_error *error) {
    const char *name = option->name;
    if (option->text) {
        *option->text = value;
        return *value
                   ? 0
                   : fail_usage(
                         error, "%s is empty.\nGive it as %s %s.", name, name, option->placeholder);
    }
    return option->choice ? parse_choice(name, value, option->placeholder, option->choice, error)
           : option->number
               ? parse_number(name, value, option->min, option->max, option->number, error)
           : option->range
               ? parse_range(name, value, option->min, option->max, option->range, error)
           : option->duration    ? parse_duration(name, value, option->duration, error)
           : option->probability ? parse_probability(name, value, option->probability, error)
           : option->endpoint    ? parse_endpoint(name, value, option->endpoint, error)
                                 : parse_subnet(name, value, option->subnet, error);
}

static int refuse_unknown(const struct command_line *line, const char *word, daq_error *error) {
    const char *bare = word + strspn(word, "-"), *nearest = NULL;
    size_t best = 2;
    for (const struct command_option *option = line->options; option->name; option++) {
        size_t shared = 0;
        while (bare[shared] && bare[shared] == option->name[2 + shared]) {
            shared++;
        }
        if (shared > best) {
            best = shared;
            nearest = option->name;
        }
    }
    /* What follows an = or a :// may be a secret. */
    return fail_usage(
        error,
        "'%.*s' is not understood here.\n%s%s%s'scits-daq %.*s --help' shows what it takes.",
        (int)strcspn(word, "=:"),
        word,
        nearest ? "Did you mean " : "",
        nearest ? nearest : "",
        nearest ? "? " : "",
        (int)strcspn(line->usage, " "),
        line->usage);
}

static const struct command_option *find(const struct command_line *line, const char *word) {
    size_t length = strcspn(word, "=");
    for (const struct command_option *option = line->options; option->name; option++) {
        if (strlen(option->name) == length && strncmp(option->name, word, length) == 0) {
            return option;
        }
    }
    return NULL;
}

static int read_all(const struct command_line *line, int argc, char **argv, daq_error *error) {
    uint64_t given = 0;
    int words = 0;
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] != '-' && words < line->max_positionals) {
            line->words[words++] = argv[i];
            continue;
        }
        const struct command_option *option = find(line, argv[i]);
        if (!option) {
            return refuse_unknown(line, argv[i], error);
        }
        uint64_t bit = UINT64_C(1) << (option - line->options);
        if (given & bit) {
            return fail_usage(
                error, "%s is given twice.\nGive it once: %s", option->name, option->help);
        }
        given |= bit;

        const char *equals = strchr(argv[i], '=');
        if (option->flag) {
            if (equals) {
                return fail_usage(
                    error, "%s takes no value.\nGive it alone, or leave it out.", option->name);
            }
            *option->flag = true;
        } else if (!equals && (i + 1 == argc || strncmp(argv[i + 1], "--", 2) == 0)) {
            return fail_usage(error,
                              "%s has no value.\nGive it as %s %s.",
                              option->name,
                              option->name,
                              option->placeholder);
        } else if (store(option, equals ? equals + 1 : argv[++i], error) < 0) {
            return -1;
        }
    }
    for (const struct command_option *option = line->options; option->name; option++) {
        if (option->required && !(given >> (option - line->options) & 1)) {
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
                          const struct command_option *some,
                          const struct command_option *more) {
    all = copy_options(copy_options(all, more, true), some, true);
    *copy_options(copy_options(all, some, false), more, false) = (struct command_option){0};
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
    if (read_all(line, argc, argv, &error) < 0) {
        *exit_code = error_print(&error);
        return false;
    }
    return true;
}
