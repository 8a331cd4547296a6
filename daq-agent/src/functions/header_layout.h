/* This module finds out which event and source a packet belongs to. It reads either the default
 * header of fragment.h, or the fields of a detector's own header that the user names in --set. */
#pragma once

#include "base/error.h"
#include "functions/fragment.h"

enum {
    AT_EVENT,
    AT_SOURCE,
    AT_INDEX,
    AT_COUNT,
    AT_TIME,
    HEADER_FIELDS,
};

/* A field of width 0 is absent, and reads as 0. */
struct header_field {
    uint64_t offset;
    uint64_t width;
};

struct header_layout {
    struct header_field fields[HEADER_FIELDS]; /* without AT_EVENT, the default header is used */
    uint64_t packets; /* in every fragment; 0 if each packet states the count */
    uint64_t header_bytes;
    int big_endian;
};

int header_layout_parse(const struct scits_daq_setup *setup,
                        uint64_t sources,
                        struct header_layout *layout,
                        daq_error *error);

/* Returns false if the payload has no valid header. */
bool header_layout_read(const struct header_layout *layout,
                        const uint8_t *payload,
                        uint32_t length,
                        struct fragment_header *header);
