#include "functions/header_layout.h"

#include <stdio.h>

#include "functions/builtin.h"

enum { MAX_HEADER_BYTES = 1024 };

/* A narrower event number would come round while the builder still remembers it. */
static const struct {
    const char *key;
    uint64_t min_width;
} known[HEADER_FIELDS] = {
    {"event-at", 4}, {"source-at", 1}, {"index-at", 1}, {"count-at", 1}, {"time-at", 8}};

static int parse_field(const char *text,
                       int field,
                       struct header_layout *layout,
                       daq_error *error) {
    char offset[64], *width = offset;
    snprintf(offset, sizeof offset, "%s", text);
    strsep(&width, ":");
    if (!width ||
        parse_number("", offset, 0, MAX_HEADER_BYTES - 8, &layout->fields[field].offset, error) <
            0 ||
        parse_number("", width, known[field].min_width, 8, &layout->fields[field].width, error) <
            0) {
        return fail_usage(error,
                          "%s cannot be '%s'.\nGive OFFSET:BYTES, such as 0:8, with an offset up "
                          "to %d and from %d to 8 bytes.",
                          known[field].key,
                          text,
                          MAX_HEADER_BYTES - 8,
                          (int)known[field].min_width);
    }
    layout->header_bytes =
        MAX(layout->header_bytes, layout->fields[field].offset + layout->fields[field].width);
    return 0;
}

static int check_fields(struct header_layout *layout, uint64_t sources, daq_error *error) {
    bool has_count = layout->fields[AT_COUNT].width > 0,
         has_index = layout->fields[AT_INDEX].width > 0;
    if (sources > 1 && layout->fields[AT_SOURCE].width == 0) {
        return fail_usage(error,
                          "events cannot tell the sources apart.\nSay where their number lies, "
                          "such as source-at=32:2.");
    }
    if (has_index ? has_count == (layout->packets > 0) : has_count || layout->packets > 1) {
        return fail_usage(error,
                          "events cannot tell when a fragment is whole.\n"
                          "Give index-at with either packets or count-at, or none of them if a "
                          "fragment is one packet.");
    }
    layout->packets = has_index ? layout->packets : 1;
    return 0;
}

int header_layout_parse(const struct scits_daq_setup *setup,
                        uint64_t sources,
                        struct header_layout *layout,
                        daq_error *error) {
    *layout = (struct header_layout){0};
    for (int field = 0; field < HEADER_FIELDS; field++) {
        const char *text = setup->option(setup, known[field].key);
        if (text && parse_field(text, field, layout, error) < 0) {
            return -1;
        }
    }
    if (option_number(setup, "packets", 1, UINT16_MAX, &layout->packets, error) < 0 ||
        option_number(setup,
                      "header",
                      MAX(layout->header_bytes, 1),
                      MAX_HEADER_BYTES,
                      &layout->header_bytes,
                      error) < 0 ||
        option_choice(setup, "order", "le|be", &layout->big_endian, error) < 0) {
        return -1;
    }
    if (layout->fields[AT_EVENT].width > 0) {
        return check_fields(layout, sources, error);
    }
    if (layout->header_bytes > 0 || layout->packets > 0 || layout->big_endian) {
        return fail_usage(error,
                          "A detector's own header needs event-at.\nSay where the event's number "
                          "lies, such as event-at=0:8.");
    }
    layout->header_bytes = FRAGMENT_HEADER_BYTES;
    return 0;
}

bool header_layout_read(const struct header_layout *layout,
                        const uint8_t *payload,
                        uint32_t length,
                        struct fragment_header *piece) {
    if (layout->fields[AT_EVENT].width == 0) {
        return fragment_header_read(payload, length, piece);
    }
    if (length < layout->header_bytes) {
        return false;
    }
    uint64_t values[HEADER_FIELDS];
    for (int field = 0; field < HEADER_FIELDS; field++) {
        values[field] = load_number(payload + layout->fields[field].offset,
                                    (unsigned)layout->fields[field].width,
                                    layout->big_endian);
    }
    uint64_t count = layout->packets ? layout->packets : values[AT_COUNT];
    *piece = (struct fragment_header){values[AT_EVENT],
                                      (int64_t)(values[AT_TIME] & INT64_MAX),
                                      (uint16_t)values[AT_SOURCE],
                                      (uint16_t)values[AT_INDEX],
                                      (uint16_t)count};
    return values[AT_SOURCE] < MAX_SOURCES && values[AT_INDEX] < count && count <= UINT16_MAX;
}
