#include "base/values.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

struct unit {
    const char *name;
    uint64_t factor;
};

static uint64_t factor_of(const struct unit *units, const char *name, size_t length) {
    for (; units->name; units++) {
        if (strlen(units->name) == length && strncmp(units->name, name, length) == 0) {
            return units->factor;
        }
    }
    return 0;
}

static bool read_number(const char *text, uint64_t *number) {
    static const struct unit units[] = {{"", 1},
                                        {"k", 1000},
                                        {"M", 1000000},
                                        {"G", 1000000000},
                                        {"KiB", KIB},
                                        {"MiB", MIB},
                                        {"GiB", GIB},
                                        {NULL, 0}};
    if (!isdigit((unsigned char)text[0])) {
        return false;
    }
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (*end == '\0') {
        return errno == 0;
    }
    double scaled = strtod(text, &end);
    uint64_t factor = factor_of(units, end, strlen(end));
    scaled *= (double)factor;
    if (factor == 0 || scaled > 0x1p53 || fabs(scaled - round(scaled)) > 1e-6) {
        return false;
    }
    *number = (uint64_t)round(scaled);
    return true;
}

int parse_number(const char *name,
                 const char *text,
                 uint64_t min,
                 uint64_t max,
                 uint64_t *number,
                 daq_error *error) {
    if (!read_number(text, number) || *number < min || *number > max) {
        return fail_usage(error,
                          "%s cannot be '%s'.\nGive a whole number from %" PRIu64 " to %" PRIu64
                          "%s.",
                          name,
                          text,
                          min,
                          max,
                          max >= MIB ? ". It may end in k, M, G, KiB, MiB or GiB" : "");
    }
    return 0;
}

int parse_duration(const char *name, const char *text, int64_t *ns, daq_error *error) {
    static const struct unit units[] = {{"us", 1000},
                                        {"ms", MILLISECOND},
                                        {"s", SECOND},
                                        {"m", 60 * SECOND},
                                        {"min", 60 * SECOND},
                                        {"h", 3600 * SECOND},
                                        {"d", 86400 * SECOND},
                                        {NULL, 0}};
    double total = 0;
    const char *rest = text;
    while (isdigit((unsigned char)*rest)) {
        char *unit;
        double amount = strtod(rest, &unit);
        unit += strspn(unit, " ");
        size_t length = strspn(unit, "abcdefghijklmnopqrstuvwxyz");
        uint64_t factor = factor_of(units, unit, length);
        if (factor == 0) {
            break;
        }
        total += amount * (double)factor;
        rest = unit + length + strspn(unit + length, " ");
    }
    if (*rest != '\0' || !(total >= 1 && total <= 3650 * 86400e9)) {
        return fail_usage(error,
                          "%s cannot be '%s'.\nGive a time above zero with its unit, such as "
                          "500ms, 10s, 5m, 1h or 2d.",
                          name,
                          text);
    }
    *ns = llround(total);
    return 0;
}

int parse_probability(const char *name, const char *text, double *probability, daq_error *error) {
    char *end;
    *probability = strtod(text, &end);
    if (end != text && *end == '%') {
        *probability /= 100;
        end++;
    }
    if (end == text || *end != '\0' || !(*probability >= 0 && *probability <= 1)) {
        return fail_usage(
            error,
            "%s cannot be '%s'.\nGive a probability from 0 to 1, such as 0.001 or 0.1%%.",
            name,
            text);
    }
    return 0;
}

/* Copies what stands before the last separator, and returns what follows it: NULL if there is none.
 */
static const char *split(const char *text, char separator, char head[NI_MAXHOST]) {
    const char *at = strrchr(text, separator);
    snprintf(head, NI_MAXHOST, "%.*s", (int)(at ? (size_t)(at - text) : strlen(text)), text);
    return at ? at + 1 : NULL;
}

int parse_range(const char *name,
                const char *text,
                unsigned min,
                unsigned max,
                struct range *range,
                daq_error *error) {
    char head[NI_MAXHOST];
    const char *tail = split(text, '-', head);
    uint64_t first, last;
    if (!read_number(head, &first) || !read_number(tail ? tail : head, &last) || first < min ||
        last > max || first > last) {
        return fail_usage(
            error,
            "%s cannot be '%s'.\nGive one number or FIRST-LAST, the lower first, from %u to %u.",
            name,
            text,
            min,
            max);
    }
    *range = (struct range){(uint16_t)first, (uint16_t)last};
    return 0;
}

int parse_endpoint(const char *name,
                   const char *text,
                   struct endpoint *endpoint,
                   daq_error *error) {
    char host[NI_MAXHOST];
    const char *tail = split(text, ':', host);
    uint64_t port;
    if (!tail || host[0] == '\0' || strchr(host, ':') || !read_number(tail, &port) ||
        port > UINT16_MAX) {
        return fail_usage(
            error,
            "%s cannot be '%s'.\nGive an IPv4 address or a host name, and a port: 127.0.0.1:9001.",
            name,
            text);
    }
    struct addrinfo *found;
    int code = getaddrinfo(host, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found);
    if (code != 0) {
        return fail_usage(error,
                          "%s names the host '%s': %s.\nCheck the name, or give an IPv4 address.",
                          name,
                          host,
                          gai_strerror(code));
    }
    *endpoint = (struct endpoint){ntohl(((struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr),
                                  (uint16_t)port};
    freeaddrinfo(found);
    return 0;
}

int parse_subnet(const char *name, const char *text, struct subnet *subnet, daq_error *error) {
    char head[NI_MAXHOST];
    const char *tail = split(text, '/', head);
    struct in_addr address;
    uint64_t bits = 32;
    if (inet_pton(AF_INET, head, &address) != 1 ||
        (tail && (!read_number(tail, &bits) || bits > 32))) {
        return fail_usage(
            error,
            "%s cannot be '%s'.\nGive an IPv4 address or network, such as 10.0.0.7 or 10.0.0.0/24.",
            name,
            text);
    }
    subnet->mask = (uint32_t)(UINT64_C(0xffffffff) << (32 - bits));
    subnet->address = ntohl(address.s_addr) & subnet->mask;
    return 0;
}

int parse_choice(
    const char *name, const char *text, const char *choices, int *choice, daq_error *error) {
    const char *word = choices;
    for (int position = 0; *word; position++) {
        size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncasecmp(word, text, length) == 0) {
            *choice = position;
            return 0;
        }
        word += length + (word[length] == '|');
    }
    return fail_usage(error, "%s cannot be '%s'.\nGive one of %s.", name, text, choices);
}

static char *trimmed(char *text) {
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);) {
        *--end = '\0';
    }
    return text;
}

bool next_pair(char **list, char **key, char **value) {
    for (char *item; (item = strsep(list, ","));) {
        *key = trimmed(strsep(&item, "="));
        *value = item ? trimmed(item) : NULL;
        if (**key || *value) {
            return true;
        }
    }
    return false;
}

struct short_text address_text(uint32_t address) {
    struct short_text result;
    inet_ntop(AF_INET, &(struct in_addr){htonl(address)}, result.text, sizeof result.text);
    return result;
}

struct short_text range_text(struct range range) {
    struct short_text result;
    snprintf(result.text,
             sizeof result.text,
             range.first == range.last ? "%u" : "%u-%u",
             range.first,
             range.last);
    return result;
}

struct short_text scaled_text(double value) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (; value >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++) {
        value /= 1000;
    }
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.3g %s", value, prefixes[prefix]);
    return result;
}
