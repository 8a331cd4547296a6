/* Finds DQDK's commands in a TCP stream. They have no terminator, so one may begin at the start of
 * any read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct control_parser {
    const char *word; /* the command of which `matched` letters have come */
    size_t matched;
};

struct control_commands {
    unsigned queries; /* before the CLOSE, if there is one */
    bool closes, has_unknown;
};

/* Takes the bytes of one read. A command may be split between reads, and several may share one.
 * Unknown text ends with its line or read. */
struct control_commands control_parse(struct control_parser *parser,
                                      const char *bytes,
                                      size_t length);
