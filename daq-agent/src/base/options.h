/* This module parses a command's options from a table, and prints the help from the same table. */
#pragma once

#include "base/values.h"

/* An option sets exactly one of the destination pointers, whose type decides how the value is
 * parsed. */
struct command_option {
    const char *name;
    const char *placeholder; /* for a choice, "one|two" */
    const char *help;
    bool required;

    bool *flag;
    const char **text;
    int *choice;
    uint64_t *number;
    struct range *range;
    int64_t *duration;
    double *probability;
    struct endpoint *endpoint;
    struct subnet *subnet;
    /* These are the limits of a number or a range. */
    uint64_t min;
    uint64_t max;
};

struct command_line {
    const char *usage; /* what follows "scits-daq " */
    const char *summary;
    const struct command_option *options; /* ends with an empty entry */
    const char **positionals;             /* receives the arguments that are not options */
    int max_positionals;
};

/* Copies two tables into `all`. The required options come first, those of `common` before those of
 * `specific`. The optional ones follow in the opposite order. */
void command_options_join(struct command_option *all,
                          const struct command_option *specific,
                          const struct command_option *common);

/* Returns false and sets the exit code if the command must not run, because the help or an error
 * has been printed. */
bool command_line_read(const struct command_line *line, int argc, char **argv, int *exit_code);
