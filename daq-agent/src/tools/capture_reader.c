#include "tools/capture_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

/* Blocks that prove false may add up to so many times the file that has been passed. */
enum { VAIN_READS = 16 };

static int read_header(struct capture_reader *reader, daq_error *error) {
    struct capture_header *header = &reader->header;
    if (!reader->file) {
        return fail_usage(error,
                          "%s cannot be read: %s.\nName a capture file (." CAPTURE_EXTENSION ").",
                          reader->path,
                          strerror(errno));
    }
    if (fread(header, sizeof *header, 1, reader->file) != 1 ||
        memcmp(header->magic, CAPTURE_MAGIC, sizeof header->magic) != 0) {
        return fail_usage(error,
                          "%s is not a capture file.\nName a ." CAPTURE_EXTENSION
                          " file that scits-daq receive wrote, unpacked.",
                          reader->path);
    }
    if (header->version != CAPTURE_VERSION) {
        return fail_usage(
            error,
            "%s has format %u, and this program reads format %d.\nUse a newer scits-daq.",
            reader->path,
            header->version,
            CAPTURE_VERSION);
    }
    if (fseeko(reader->file, 0, SEEK_END) < 0) {
        return fail_usage(error, "%s is a pipe or a device.\nName the file itself.", reader->path);
    }
    reader->file_bytes = ftello(reader->file);
    reader->header_is_whole =
        header->hash == XXH3_64bits(header, offsetof(struct capture_header, hash));
    reader->block = malloc(CAPTURE_MAX_BLOCK_BYTES);
    return reader->block ? 0 : fail_memory(error);
}

int capture_open(struct capture_reader *reader, FILE *file, const char *path, daq_error *error) {
    *reader =
        (struct capture_reader){.file = file, .path = path, .next_block = sizeof reader->header};
    if (read_header(reader, error) < 0) {
        capture_close(reader);
        return -1;
    }
    return 0;
}

static bool records_fill(const struct capture_block *block) {
    size_t at = sizeof *block, packets = 0;
    for (; at + sizeof(struct capture_record) <= block->bytes; packets++) {
        at += capture_record_bytes(
            ((const struct capture_record *)((const uint8_t *)block + at))->length);
    }
    return at == block->bytes && packets == block->packets;
}

static size_t read_at(struct capture_reader *reader, off_t offset, uint8_t *bytes, size_t length) {
    return fseeko(reader->file, offset, SEEK_SET) == 0 ? fread(bytes, 1, length, reader->file) : 0;
}

/* Without the allowance, damage that is full of false block headers would cost a block's reading
 * for every few bytes. */
static bool read_block(struct capture_reader *reader) {
    const struct capture_block *block = (const struct capture_block *)reader->block;
    uint64_t allowance =
        (uint64_t)VAIN_READS * (CAPTURE_MAX_BLOCK_BYTES + (uint64_t)reader->next_block);
    if (read_at(reader, reader->next_block, reader->block, sizeof *block) != sizeof *block ||
        block->magic != CAPTURE_BLOCK_MAGIC || block->bytes <= sizeof *block ||
        block->bytes > CAPTURE_MAX_BLOCK_BYTES ||
        block->bytes > reader->file_bytes - reader->next_block ||
        reader->vain_bytes + block->bytes > allowance) {
        return false;
    }
    bool is_whole =
        fread(reader->block + sizeof *block, block->bytes - sizeof *block, 1, reader->file) == 1 &&
        records_fill(block) &&
        block->hash == XXH3_64bits(&block->magic, block->bytes - sizeof block->hash);
    reader->vain_bytes += is_whole ? 0 : block->bytes;
    return is_whole;
}

/* To the next place that may be a block, or some way towards it. */
static void skip_damage(struct capture_reader *reader) {
    uint8_t ahead[4096];
    const uint32_t magic = CAPTURE_BLOCK_MAGIC;
    size_t length = read_at(reader,
                            reader->next_block + (off_t)offsetof(struct capture_block, magic) + 1,
                            ahead,
                            sizeof ahead);
    const uint8_t *found = memmem(ahead, length, &magic, sizeof magic);
    off_t skipped = found ? found - ahead + 1 : (off_t)(sizeof ahead - sizeof magic);
    skipped = MIN(skipped, reader->file_bytes - reader->next_block);
    reader->damaged_bytes += (uint64_t)skipped;
    reader->next_block += skipped;
}

const struct capture_record *capture_next(struct capture_reader *reader) {
    while (reader->next_record == reader->block_bytes) {
        if (reader->next_block >= reader->file_bytes) {
            return NULL;
        }
        if (read_block(reader)) {
            reader->block_bytes = ((const struct capture_block *)reader->block)->bytes;
            reader->next_record = sizeof(struct capture_block);
            reader->next_block += (off_t)reader->block_bytes;
        } else {
            skip_damage(reader);
        }
    }
    const struct capture_record *record =
        (const struct capture_record *)(reader->block + reader->next_record);
    reader->next_record += capture_record_bytes(record->length);
    reader->packets++;
    reader->payload_bytes += record->length;
    return record;
}

int capture_check(const struct capture_reader *reader, daq_error *error) {
    if (reader->header_is_whole && !(reader->header.flags & CAPTURE_CLOSED)) {
        return fail_run(error,
                        "%s was not closed: its run is still going on, or was killed.\nThe %" PRIu64
                        " packets that were read are whole.",
                        reader->path,
                        reader->packets);
    }
    if (!reader->header_is_whole || reader->damaged_bytes > 0 ||
        reader->packets != reader->header.packets) {
        return fail_run(error,
                        "%s is damaged or cut short: it should have %" PRIu64
                        " packets%s, and %" PRIu64 " bytes could not be read.\n"
                        "The %" PRIu64
                        " packets that were read are whole. If it is a copy, copy it again.",
                        reader->path,
                        reader->header.packets,
                        reader->header_is_whole ? "" : " by its damaged header",
                        reader->damaged_bytes,
                        reader->packets);
    }
    return 0;
}

void capture_close(struct capture_reader *reader) {
    if (reader->file) {
        fclose(reader->file);
    }
    free(reader->block);
}
