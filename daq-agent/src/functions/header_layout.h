/* Where a packet says which piece of which event it is: in our own header, or in a detector's
 * fields that the user names. */
#pragma once

#include "base/error.h"
#include "functions/fragment.h"

enum { AT_EVENT, AT_SOURCE, AT_INDEX, AT_COUNT, AT_TIME, HEADER_FIELDS };

struct header_layout {
    struct {
        uint64_t offset,
            width; /* a field of no width is 0; without the event's, the header is our own */
    } fields[HEADER_FIELDS];
    uint64_t packets; /* of every fragment; 0 if each packet says it */
    uint64_t header_bytes;
    int big_endian;
};

int header_layout_parse(const struct scits_daq_setup *setup,
                        uint64_t sources,
                        struct header_layout *layout,
                        daq_error *error);

bool header_layout_read(const struct header_layout *layout,
                        const uint8_t *payload,
                        uint32_t length,
                        struct fragment_header *piece);
