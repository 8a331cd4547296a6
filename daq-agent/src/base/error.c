#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static atomic_bool status_shown;
static atomic_bool quiet;

static const char *erase_status(void) {
    return atomic_exchange(&status_shown, false) ? "\r\033[K" : "";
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

void log_status(const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    /* A line that wraps cannot be replaced. */
    struct winsize window = {0};
    int width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
    fprintf(stderr, "\r\033[K%.*s", width - 1, line);
    status_shown = true;
}

void log_silence(void) {
    quiet = true;
}
