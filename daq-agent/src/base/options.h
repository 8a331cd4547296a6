/* A command's options as a table, which also gives its help. */
#pragma once

#include "base/values.h"

/* One of the destinations is set, and says how the value is read. */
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
    uint64_t min, max; /* of a number or range */
};

struct command_line {
    const char *usage; /* what follows "scits-daq " */
    const char *summary;
    const struct command_option *options; /* ends with an empty entry */
    const char **words;                   /* gets the arguments that are no options */
    int max_positionals;
};

/* Makes one table of two. The required options come first. */
void command_options_join(struct command_option *all,
                          const struct command_option *some,
                          const struct command_option *more);

/* Returns false if the command is over, with its exit code: help was asked for, or an error has
 * been printed. */
bool command_line_read(const struct command_line *line, int argc, char **argv, int *exit_code);
