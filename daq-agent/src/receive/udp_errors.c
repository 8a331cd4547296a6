#include "receive/udp_errors.h"

#include <stdlib.h>

#include "base/files.h"

#define UDP_LINE "\nUdp: "

struct udp_errors udp_errors_read(void) {
    struct udp_errors errors = {0};
    char text[8192];
    if (!file_read_text(text, sizeof text, "/proc/thread-self/net/snmp")) {
        return errors;
    }

    /* One line has the names of the counters, and the next has their values. */
    char *names = strstr(text, UDP_LINE);
    if (!names) {
        return errors;
    }
    char *values = strstr(names + 1, UDP_LINE);
    if (!values) {
        return errors;
    }
    *values = '\0';
    values++;

    while (names && values) {
        const char *name = strsep(&names, " ");
        uint64_t value = strtoull(strsep(&values, " "), NULL, 10);
        if (strcmp(name, "InCsumErrors") == 0) {
            errors.checksum += value;
        } else if (strcmp(name, "RcvbufErrors") == 0 || strcmp(name, "MemErrors") == 0) {
            errors.overflow += value;
        }
    }
    return errors;
}
