/* This module finds DQDK's commands in a TCP stream. They have no terminator, so a command may
 * begin at the start of any read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct control_parser {
    const char *word; /* the command that is being matched */
    size_t matched;   /* how many of its letters have arrived */
};

struct control_commands {
    unsigned queries; /* only those before a CLOSE */
    bool closes;
    bool has_unknown;
};

/* Parses the bytes of one read. A command may be split between reads, and one read may hold
 * several. Unknown text is skipped to the end of its line or of the read. */
struct control_commands control_parse(struct control_parser *parser,
                                      const char *bytes,
                                      size_t length);
