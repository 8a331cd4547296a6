#include "functions/header_layout.h"

#include <stdio.h>

#include "functions/builtin.h"

enum { MAX_HEADER_BYTES = 1024 };

/* An event number of fewer than 4 bytes would wrap while the builder still remembers it. */
static const struct {
    const char *key;
    uint64_t min_width;
} field_options[HEADER_FIELDS] = {
    [AT_EVENT] = {"event-at", 4},
    [AT_SOURCE] = {"source-at", 1},
    [AT_INDEX] = {"index-at", 1},
    [AT_COUNT] = {"count-at", 1},
    [AT_TIME] = {"time-at", 8},
};

static int parse_field(const char *text,
                       int index,
                       struct header_layout *layout,
                       daq_error *error) {
    struct header_field *field = &layout->fields[index];
    uint64_t min_width = field_options[index].min_width;
    char copy[64];
    snprintf(copy, sizeof copy, "%s", text);
    char *width = copy;
    const char *offset = strsep(&width, ":");
    if (!width || parse_number("", offset, 0, MAX_HEADER_BYTES - 8, &field->offset, error) < 0 ||
        parse_number("", width, min_width, 8, &field->width, error) < 0) {
        return fail_usage(
            error,
            "%s cannot be '%s'.\n"
            "Give OFFSET:BYTES, such as 0:8, with an offset up to %d and from %d to 8 bytes.",
            field_options[index].key,
            text,
            MAX_HEADER_BYTES - 8,
            (int)min_width);
    }
    layout->header_bytes = MAX(layout->header_bytes, field->offset + field->width);
    return 0;
}

static bool is_packet_count_known(const struct header_layout *layout) {
    bool has_count_field = layout->fields[AT_COUNT].width > 0;
    if (layout->fields[AT_INDEX].width == 0) {
        /* Without an index, a fragment can only be a single packet. */
        return !has_count_field && layout->packets <= 1;
    }
    /* The count must come from exactly one of the two. */
    bool has_fixed_count = layout->packets > 0;
    return has_count_field != has_fixed_count;
}

static int check_fields(struct header_layout *layout, uint64_t sources, daq_error *error) {
    if (sources > 1 && layout->fields[AT_SOURCE].width == 0) {
        return fail_usage(error,
                          "events cannot tell the sources apart.\n"
                          "Say where their number lies, such as source-at=32:2.");
    }
    if (!is_packet_count_known(layout)) {
        return fail_usage(error,
                          "events cannot tell when a fragment is whole.\n"
                          "Give index-at with either packets or count-at, or none of them if a "
                          "fragment is one packet.");
    }
    if (layout->fields[AT_INDEX].width == 0) {
        layout->packets = 1;
    }
    return 0;
}

int header_layout_parse(const struct scits_daq_setup *setup,
                        uint64_t sources,
                        struct header_layout *layout,
                        daq_error *error) {
    *layout = (struct header_layout){0};
    for (int field = 0; field < HEADER_FIELDS; field++) {
        const char *text = setup->option(setup, field_options[field].key);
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
                          "A detector's own header needs event-at.\n"
                          "Say where the event's number lies, such as event-at=0:8.");
    }
    layout->header_bytes = FRAGMENT_HEADER_BYTES;
    return 0;
}

bool header_layout_read(const struct header_layout *layout,
                        const uint8_t *payload,
                        uint32_t length,
                        struct fragment_header *header) {
    if (layout->fields[AT_EVENT].width == 0) {
        return fragment_header_read(payload, length, header);
    }
    if (length < layout->header_bytes) {
        return false;
    }
    uint64_t values[HEADER_FIELDS];
    for (int i = 0; i < HEADER_FIELDS; i++) {
        const struct header_field *field = &layout->fields[i];
        values[i] =
            load_number(payload + field->offset, (unsigned)field->width, layout->big_endian);
    }
    uint64_t count = layout->packets != 0 ? layout->packets : values[AT_COUNT];
    header->event = values[AT_EVENT];
    header->trigger_ns = (int64_t)(values[AT_TIME] & INT64_MAX);
    header->source = (uint16_t)values[AT_SOURCE];
    header->index = (uint16_t)values[AT_INDEX];
    header->count = (uint16_t)count;
    return values[AT_SOURCE] < MAX_SOURCES && values[AT_INDEX] < count && count <= UINT16_MAX;
}
