#include "receive/control_parser.h"

static const char query_word[] = "QUERY";
static const char close_word[] = "CLOSE";

struct control_commands control_parse(struct control_parser *parser,
                                      const char *bytes,
                                      size_t length) {
    struct control_commands commands = {0};
    /* If this read does not continue the last one's partial command, it may start a new one. */
    if (length > 0 && parser->matched > 0 && bytes[0] != parser->word[parser->matched]) {
        parser->matched = 0;
    }
    bool is_skipping = false;
    for (size_t i = 0; i < length && !commands.closes; i++) {
        char letter = bytes[i];
        if (letter == '\n' || letter == '\r' || letter == '\0') {
            is_skipping = false;
            parser->matched = 0;
            continue;
        }
        if (is_skipping || (letter == ' ' && parser->matched == 0)) {
            continue;
        }
        if (parser->matched == 0) {
            parser->word = letter == query_word[0] ? query_word : close_word;
        }
        if (letter != parser->word[parser->matched]) {
            is_skipping = true;
            commands.has_unknown = true;
            parser->matched = 0;
            continue;
        }

        parser->matched++;
        if (parser->word[parser->matched] == '\0') {
            parser->matched = 0;
            if (parser->word == query_word) {
                commands.queries++;
            } else {
                commands.closes = true;
            }
        }
    }
    return commands;
}
