#include "receive/control_parser.h"

static const char query[] = "QUERY", close_run[] = "CLOSE";

struct control_commands control_parse(struct control_parser *parser,
                                      const char *bytes,
                                      size_t length) {
    struct control_commands commands = {0};
    if (length > 0 && parser->matched > 0 && bytes[0] != parser->word[parser->matched]) {
        parser->matched = 0;
    }
    bool is_unknown = false;
    for (size_t i = 0; i < length && !commands.closes; i++) {
        char letter = bytes[i];
        if (letter == '\n' || letter == '\r' || letter == '\0') {
            is_unknown = false;
            parser->matched = 0;
            continue;
        }
        if (is_unknown || (letter == ' ' && parser->matched == 0)) {
            continue;
        }
        if (parser->matched == 0) {
            parser->word = letter == query[0] ? query : close_run;
        }
        is_unknown = letter != parser->word[parser->matched];
        commands.has_unknown |= is_unknown;
        parser->matched = is_unknown ? 0 : parser->matched + 1;
        if (parser->word[parser->matched] == '\0') {
            commands.queries += parser->word == query;
            commands.closes = parser->word == close_run;
            parser->matched = 0;
        }
    }
    return commands;
}
