/* Reads a capture file from start to end, and goes on after damage at the next whole block. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "functions/capture_format.h"

struct capture_reader {
    FILE *file;
    const char *path;
    struct capture_header header;
    bool header_is_whole;
    uint64_t packets, payload_bytes, damaged_bytes;

    uint64_t vain_bytes;
    off_t next_block, file_bytes;
    size_t next_record, block_bytes;
    uint8_t *block;
};

/* Takes the file over, also on failure. `path` is for messages. */
int capture_open(struct capture_reader *reader, FILE *file, const char *path, daq_error *error);

/* The payload follows the record. NULL at the end. */
const struct capture_record *capture_next(struct capture_reader *reader);

/* At the end: fails unless the file was closed in order, and all that it should hold has been read.
 */
int capture_check(const struct capture_reader *reader, daq_error *error);

void capture_close(struct capture_reader *reader);
