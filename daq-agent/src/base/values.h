/* Values as users type them. `name` is the option, for the error. */
#pragma once

#include "base/basics.h"
#include "base/error.h"

struct range {
    uint16_t first, last;
};

/* Host order. */
struct endpoint {
    uint32_t address;
    uint16_t port;
};

struct subnet {
    uint32_t address, mask;
};

/* Decimal, 0x hexadecimal, or with k, M, G, KiB, MiB or GiB behind it. */
int parse_number(const char *name,
                 const char *text,
                 uint64_t min,
                 uint64_t max,
                 uint64_t *number,
                 daq_error *error);
/* 500ms, 10s, 1h30m. */
int parse_duration(const char *name, const char *text, int64_t *ns, daq_error *error);
/* 0.001 or 0.1%. */
int parse_probability(const char *name, const char *text, double *probability, daq_error *error);
/* A or A-B. */
int parse_range(const char *name,
                const char *text,
                unsigned min,
                unsigned max,
                struct range *range,
                daq_error *error);
/* HOST:PORT. */
int parse_endpoint(const char *name, const char *text, struct endpoint *endpoint, daq_error *error);
/* 10.0.0.1 or 10.0.0.0/24. */
int parse_subnet(const char *name, const char *text, struct subnet *subnet, daq_error *error);
/* The position of the text in "one|two|three". */
int parse_choice(
    const char *name, const char *text, const char *choices, int *choice, daq_error *error);

/* Takes the next item off "key=value,word,key=value", in place. A word has no value. */
bool next_pair(char **list, char **key, char **value);

struct short_text {
    char text[48];
};

struct short_text address_text(uint32_t address);
struct short_text range_text(struct range range);
/* 1.23 M. */
struct short_text scaled_text(double value);
