#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { DEFAULT_TERMINAL_WIDTH = 80 };

static atomic_bool status_shown;
static atomic_bool quiet;

/* Returns the text that erases the status line, if one is shown. */
static const char *erase_status(void) {
    bool was_shown = atomic_exchange(&status_shown, false);
    return was_shown ? ERASE_LINE : "";
}

void error_set(daq_error *error, int exit_code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    error->exit_code = exit_code;
}

int error_print(const daq_error *error) {
    fprintf(stderr, "%serror: %s\n", erase_status(), error->text);
    return error->exit_code;
}

void log_message(const char *format, ...) {
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!quiet) {
        fprintf(stderr, "%sscits-daq: %s\n", erase_status(), line);
    }
}

static int terminal_width(void) {
    struct winsize window = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0) {
        return DEFAULT_TERMINAL_WIDTH;
    }
    return window.ws_col;
}

void log_status(const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    /* The line is cut to the terminal's width, because one that wraps cannot be erased. */
    fprintf(stderr, ERASE_LINE "%.*s", terminal_width() - 1, line);
    status_shown = true;
}

void log_silence(void) {
    quiet = true;
}
