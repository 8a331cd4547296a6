#include "relay/routes.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/ether.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r,"

int routes_read_text(const char *path, char text[ROUTES_BYTES], daq_error *error) {
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, ROUTES_BYTES, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file) {
        fclose(file);
    }
    if (cause != 0) {
        return fail_usage(error,
                          "%s cannot be read: %s.\nName the routes file with --routes.",
                          path,
                          strerror(cause));
    }
    if (length == ROUTES_BYTES || memchr(text, '\0', length)) {
        return fail_usage(error,
                          "%s is not UTF-8 text of less than 64 KiB.\nSave it as UTF-8, with a "
                          "line for each collector.",
                          path);
    }
    text[length] = '\0';
    return 0;
}

static int parse_address(const char *text, uint32_t *address, daq_error *error) {
    struct in_addr found;
    if (inet_pton(AF_INET, text, &found) != 1) {
        return fail_usage(error,
                          "'%s' is not an IPv4 address.\nA line is like: 10.0.1.2:5000 rate=1G "
                          "burst=64KiB queue=64MiB",
                          text);
    }
    *address = ntohl(found.s_addr);
    return 0;
}

static int parse_setting(char *value,
                         const char *keys,
                         struct collector_route *route,
                         unsigned *given,
                         daq_error *error) {
    enum { RATE, BURST, QUEUE, VIA };
    const char *key = strsep(&value, "=");
    int which;
    if (parse_choice("A setting", key, keys, &which, error) < 0) {
        return -1;
    }
    if (!value || *given >> which & 1) {
        return fail_usage(
            error,
            "%s has no value, or is given twice.\nGive it once, with no spaces: %s=VALUE.",
            key,
            key);
    }
    *given |= 1u << which;
    switch (which) {
    case RATE:
        if (strchr(value, 'B')) {
            return fail_usage(error,
                              "rate is in bit/s, and '%s' is in bytes.\nGive eight times as much, "
                              "ending in k, M or G: rate=990M.",
                              value);
        }
        return parse_number("rate, in bit/s,",
                            value,
                            100000,
                            UINT64_C(1000000000000),
                            &route->limit.bits_per_second,
                            error);
    case BURST:
        return parse_number(key, value, KIB, GIB, &route->limit.burst_bytes, error);
    case QUEUE:
        return parse_number(key, value, 64 * KIB, 4096 * GIB, &route->queue_bytes, error);
    case VIA:
        return parse_address(value, &route->next_hop, error);
    default:
        route->has_mac = ether_aton_r(value, (struct ether_addr *)route->mac);
        return route->has_mac
                   ? 0
                   : fail_usage(error,
                                "mac cannot be '%s'.\nGive it in the form 02:00:00:00:00:01.",
                                value);
    }
}

static int parse_settings(char **rest,
                          const char *keys,
                          struct collector_route *route,
                          daq_error *error) {
    unsigned given = 0;
    for (char *word; (word = strtok_r(NULL, SPACES, rest));) {
        if (parse_setting(word, keys, route, &given, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int parse_total(char **rest,
                       struct collector_route route,
                       struct routes *routes,
                       daq_error *error) {
    if (parse_settings(rest, "rate|burst", &route, error) < 0) {
        return -1;
    }
    if (route.limit.bits_per_second == 0 || routes->total.bits_per_second != 0) {
        return fail_usage(error,
                          "total has no rate, or is given twice.\nGive one line like: total "
                          "rate=9.9G burst=2MiB");
    }
    routes->total = route.limit;
    return 0;
}

static int parse_line(char *line, struct routes *routes, daq_error *error) {
    char *rest, *port = strtok_r(strsep(&line, "#"), SPACES, &rest);
    if (!port) {
        return 0;
    }
    struct collector_route route = {.limit.burst_bytes = 64 * KIB, .queue_bytes = 64 * MIB};
    if (strcasecmp(port, "total") == 0) {
        return parse_total(&rest, route, routes, error);
    }
    uint64_t number = 0;
    if (parse_address(strsep(&port, ":"), &route.to.address, error) < 0 ||
        (port && parse_number("The port", port, 1, UINT16_MAX, &number, error) < 0)) {
        return -1;
    }
    route.to.port = (uint16_t)number;
    route.next_hop = route.to.address;
    if (parse_settings(&rest, "rate|burst|queue|via|mac", &route, error) < 0) {
        return -1;
    }
    for (size_t i = 0; i < routes->count; i++) {
        if (routes->all[i].to.address == route.to.address &&
            routes->all[i].to.port == route.to.port) {
            return fail_usage(error,
                              "%s has a route already.\nGive each collector one line.",
                              collector_name(route.to).text);
        }
    }
    if (routes->count == MAX_COLLECTORS) {
        return fail_usage(error, "There are too many routes.\nGive at most %d.", MAX_COLLECTORS);
    }
    routes->all[routes->count++] = route;
    return 0;
}

int routes_parse(const char *path, const char *text, struct routes *routes, daq_error *error) {
    char copy[ROUTES_BYTES], *rest = copy;
    snprintf(copy, sizeof copy, "%s", text + (strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0));
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    routes->count = 0;
    routes->total = (struct rate_limit){0};
    for (unsigned number = 1; rest; number++) {
        daq_error cause;
        if (parse_line(strsep(&rest, line_end), routes, &cause) < 0) {
            return fail_usage(error, "%s, line %u: %s", path, number, cause.text);
        }
    }
    return routes->count > 0
               ? 0
               : fail_usage(error,
                            "%s has no route.\nGive a line for each collector: 10.0.1.2 rate=1G",
                            path);
}

struct short_text collector_name(struct endpoint to) {
    struct short_text name;
    snprintf(name.text,
             sizeof name.text,
             to.port ? "%.15s:%u" : "%.15s",
             address_text(to.address).text,
             to.port);
    return name;
}
