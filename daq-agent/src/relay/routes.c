#include "relay/routes.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/ether.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SEPARATORS " \t\r,"
#define DEFAULT_BURST_BYTES (64 * KIB)
#define DEFAULT_QUEUE_BYTES (64 * MIB)
#define MIN_RATE UINT64_C(100000)
#define MAX_RATE UINT64_C(1000000000000)

#define ROUTE_KEYS "rate|burst|queue|via|mac"
#define TOTAL_KEYS "rate|burst"

/* These are indexes into ROUTE_KEYS and TOTAL_KEYS. */
enum { KEY_RATE, KEY_BURST, KEY_QUEUE, KEY_VIA, KEY_MAC };

static int fail_unreadable(const char *path, int cause, daq_error *error) {
    return fail_usage(error,
                      "%s cannot be read: %s.\n"
                      "Name the routes file with --routes.",
                      path,
                      strerror(cause));
}

int routes_read_text(const char *path, char text[ROUTES_BYTES], daq_error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return fail_unreadable(path, errno, error);
    }
    size_t length = fread(text, 1, ROUTES_BYTES, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause != 0) {
        return fail_unreadable(path, cause, error);
    }
    if (length == ROUTES_BYTES || memchr(text, '\0', length)) {
        return fail_usage(error,
                          "%s is not UTF-8 text of less than 64 KiB.\n"
                          "Save it as UTF-8, with a line for each collector.",
                          path);
    }
    text[length] = '\0';
    return 0;
}

static int parse_address(const char *text, uint32_t *address, daq_error *error) {
    struct in_addr found;
    if (inet_pton(AF_INET, text, &found) != 1) {
        return fail_usage(error,
                          "'%s' is not an IPv4 address.\n"
                          "A line is like: 10.0.1.2:5000 rate=1G burst=64KiB queue=64MiB",
                          text);
    }
    *address = ntohl(found.s_addr);
    return 0;
}

/* Parses one KEY=VALUE. `given` has a bit for each key that the line has had so far. */
static int parse_setting(char *word,
                         const char *keys,
                         struct collector_route *route,
                         unsigned *given,
                         daq_error *error) {
    char *value = word;
    const char *key = strsep(&value, "=");
    int index;
    if (parse_choice("A setting", key, keys, &index, error) < 0) {
        return -1;
    }
    if (!value || (*given & (1u << index))) {
        return fail_usage(error,
                          "%s has no value, or is given twice.\n"
                          "Give it once, with no spaces: %s=VALUE.",
                          key,
                          key);
    }
    *given |= 1u << index;

    switch (index) {
    case KEY_RATE:
        if (strchr(value, 'B')) {
            return fail_usage(error,
                              "rate is in bit/s, and '%s' is in bytes.\n"
                              "Give eight times as much, ending in k, M or G: rate=990M.",
                              value);
        }
        return parse_number(
            "rate, in bit/s,", value, MIN_RATE, MAX_RATE, &route->limit.bits_per_second, error);
    case KEY_BURST:
        return parse_number(key, value, KIB, GIB, &route->limit.burst_bytes, error);
    case KEY_QUEUE:
        return parse_number(key, value, 64 * KIB, 4096 * GIB, &route->queue_bytes, error);
    case KEY_VIA:
        return parse_address(value, &route->next_hop, error);
    case KEY_MAC:
    default:
        if (!ether_aton_r(value, (struct ether_addr *)route->mac)) {
            return fail_usage(error,
                              "mac cannot be '%s'.\n"
                              "Give it in the form 02:00:00:00:00:01.",
                              value);
        }
        route->has_mac = true;
        return 0;
    }
}

/* `rest` is the state of the strtok_r() that took the line's first word. */
static int parse_settings(char **rest,
                          const char *keys,
                          struct collector_route *route,
                          daq_error *error) {
    unsigned given = 0;
    char *word;
    while ((word = strtok_r(NULL, SEPARATORS, rest))) {
        if (parse_setting(word, keys, route, &given, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int parse_total(char **rest, struct routes *routes, daq_error *error) {
    struct collector_route total = {.limit.burst_bytes = DEFAULT_BURST_BYTES};
    if (parse_settings(rest, TOTAL_KEYS, &total, error) < 0) {
        return -1;
    }
    if (total.limit.bits_per_second == 0 || routes->total.bits_per_second != 0) {
        return fail_usage(error,
                          "total has no rate, or is given twice.\n"
                          "Give one line like: total rate=9.9G burst=2MiB");
    }
    routes->total = total.limit;
    return 0;
}

/* Parses ADDRESS or ADDRESS:PORT. */
static int parse_destination(char *word, struct endpoint *to, daq_error *error) {
    char *port_text = word;
    const char *address_part = strsep(&port_text, ":");
    if (parse_address(address_part, &to->address, error) < 0) {
        return -1;
    }
    uint64_t port = 0;
    if (port_text && parse_number("The port", port_text, 1, UINT16_MAX, &port, error) < 0) {
        return -1;
    }
    to->port = (uint16_t)port;
    return 0;
}

static int add_route(struct routes *routes, const struct collector_route *route, daq_error *error) {
    for (size_t i = 0; i < routes->count; i++) {
        if (same_endpoint(routes->all[i].to, route->to)) {
            return fail_usage(error,
                              "%s has a route already.\nGive each collector one line.",
                              collector_name(route->to).text);
        }
    }
    if (routes->count == MAX_COLLECTORS) {
        return fail_usage(error, "There are too many routes.\nGive at most %d.", MAX_COLLECTORS);
    }
    routes->all[routes->count++] = *route;
    return 0;
}

static int parse_line(char *line, struct routes *routes, daq_error *error) {
    line[strcspn(line, "#")] = '\0';
    char *rest;
    char *first_word = strtok_r(line, SEPARATORS, &rest);
    if (!first_word) {
        return 0;
    }
    if (strcasecmp(first_word, "total") == 0) {
        return parse_total(&rest, routes, error);
    }

    struct collector_route route = {
        .limit.burst_bytes = DEFAULT_BURST_BYTES,
        .queue_bytes = DEFAULT_QUEUE_BYTES,
    };
    if (parse_destination(first_word, &route.to, error) < 0) {
        return -1;
    }
    route.next_hop = route.to.address;
    if (parse_settings(&rest, ROUTE_KEYS, &route, error) < 0) {
        return -1;
    }
    return add_route(routes, &route, error);
}

int routes_parse(const char *path, const char *text, struct routes *routes, daq_error *error) {
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        text += strlen(BYTE_ORDER_MARK);
    }
    char copy[ROUTES_BYTES];
    snprintf(copy, sizeof copy, "%s", text);
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";

    routes->count = 0;
    routes->total = (struct rate_limit){0};
    char *rest = copy;
    for (unsigned line_number = 1; rest; line_number++) {
        char *line = strsep(&rest, line_end);
        daq_error cause;
        if (parse_line(line, routes, &cause) < 0) {
            return fail_usage(error, "%s, line %u: %s", path, line_number, cause.text);
        }
    }
    if (routes->count == 0) {
        return fail_usage(error,
                          "%s has no route.\n"
                          "Give a line for each collector: 10.0.1.2 rate=1G",
                          path);
    }
    return 0;
}

struct short_text collector_name(struct endpoint to) {
    struct short_text address = address_text(to.address);
    if (to.port == 0) {
        return address;
    }
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%.15s:%u", address.text, to.port);
    return name;
}
