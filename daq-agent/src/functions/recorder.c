/* waveform, listwave and listmode. Each worker fills blocks in a ring of its own, and one thread
 * writes them to the file. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/cpus.h"
#include "base/files.h"
#include "functions/builtin.h"
#include "functions/capture_format.h"

#define MIN_BLOCK_BYTES (128 * KIB)
#define MAX_BLOCK_AGE (200 * MILLISECOND)
#define SYNC_EVERY SECOND

/* Blocks from `written` up to `filled` are the writer's. The next one is the worker's, unless the
 * ring is full. */
struct lane {
    _Alignas(CACHE_LINE) counter filled;
    counter events, overflowed;
    uint8_t *blocks;
    uint32_t used, packets; /* of the block that is being filled */
    int64_t opened_ns;
    bool has_run;
    _Alignas(CACHE_LINE) counter written;
};

struct recorder {
    struct capture_header header;
    char path[PATH_MAX];
    int file;
    unsigned workers;
    uint64_t block_bytes, block_count;
    pthread_t writer;
    atomic_bool is_closing;

    _Alignas(CACHE_LINE) counter file_bytes;
    counter unwritten;
    uint64_t unsynced;
    int64_t synced_ns;
    int first_failure; /* an errno */
    struct lane lanes[];
};

static struct capture_block *block_at(const struct recorder *self,
                                      const struct lane *lane,
                                      uint64_t number) {
    return (struct capture_block *)(lane->blocks + number % self->block_count * self->block_bytes);
}

static void hand_over(struct recorder *self, struct lane *lane) {
    *block_at(self, lane, counter_get(&lane->filled)) =
        (struct capture_block){.magic = CAPTURE_BLOCK_MAGIC,
                               .bytes = lane->used,
                               .packets = lane->packets,
                               .worker = (uint32_t)(lane - self->lanes)};
    counter_add(&lane->filled, 1);
    lane->used = lane->packets = 0;
}

static bool append(struct recorder *self,
                   struct lane *lane,
                   const struct scits_daq_packet *packet,
                   uint32_t length) {
    size_t bytes = capture_record_bytes(length);
    if (lane->used + bytes > self->block_bytes) {
        hand_over(self, lane);
    }
    if (lane->used == 0) {
        if (counter_get(&lane->filled) - counter_get(&lane->written) == self->block_count) {
            return false;
        }
        lane->used = sizeof(struct capture_block);
        lane->opened_ns = now_ns();
    }
    uint8_t *record = (uint8_t *)block_at(self, lane, counter_get(&lane->filled)) + lane->used;
    memset(record + bytes - CAPTURE_ALIGNMENT, 0, CAPTURE_ALIGNMENT);
    *(struct capture_record *)record = (struct capture_record){packet->time_ns,
                                                               packet->sequence,
                                                               length,
                                                               packet->source_address,
                                                               packet->source_port,
                                                               packet->destination_port,
                                                               packet->flags};
    memcpy(record + sizeof(struct capture_record), packet->payload, length);
    lane->used += (uint32_t)bytes;
    lane->packets++;
    return true;
}

static uint32_t process(void *state,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count) {
    struct recorder *self = state;
    struct lane *lane = &self->lanes[worker];
    uint64_t events = 0, overflowed = 0;
    uint32_t refused = 0;
    for (const struct scits_daq_packet *packet = packets; packet < packets + count; packet++) {
        /* The raw layout has no lengths, so a part of an event would shift all that follow. */
        if (self->header.mode == MODE_LISTMODE
                ? packet->length % EVENT_BYTES != 0
                : self->header.flags & CAPTURE_EVENTS_ONLY && packet->length < EVENT_BYTES) {
            refused++;
            continue;
        }
        uint32_t length = self->header.flags & CAPTURE_EVENTS_ONLY ? EVENT_BYTES : packet->length;
        if (append(self, lane, packet, length)) {
            events += self->header.mode == MODE_LISTMODE
                          ? length / EVENT_BYTES
                          : self->header.mode == MODE_WAVEFORM || length >= EVENT_BYTES;
        } else {
            overflowed++;
        }
    }
    counter_add(&lane->events, events);
    counter_add(&lane->overflowed, overflowed);
    lane->has_run = true;

    /* A trickle must reach the disk too. But while the writer is behind, a half-empty block would
     * waste the buffer. */
    if (lane->used > 0 && now_ns() - lane->opened_ns > MAX_BLOCK_AGE &&
        counter_get(&lane->written) == counter_get(&lane->filled)) {
        hand_over(self, lane);
    }
    return refused;
}

static void note_failure(struct recorder *self, int cause, uint64_t packets) {
    counter_add(&self->unwritten, packets);
    if (self->first_failure == 0) {
        self->first_failure = cause;
        log_message("warning: %s cannot be written: %s. Packets are lost until it can",
                    self->path,
                    strerror(cause));
    }
}

static void write_block(struct recorder *self, struct capture_block *block) {
    block->hash = XXH3_64bits(&block->magic, block->bytes - sizeof block->hash);
    off_t end = (off_t)counter_get(&self->file_bytes);
    int cause = file_write_at(self->file, block, block->bytes, end);
    if (cause == 0) {
        /* The disk starts on it now, so that the sync has little left to wait for. That also
         * reports any failure. */
        sync_file_range(self->file, end, block->bytes, SYNC_FILE_RANGE_WRITE);
        counter_add(&self->file_bytes, block->bytes);
        self->header.packets += block->packets;
        self->unsynced += block->packets;
        return;
    }
    note_failure(self, cause, block->packets);
    if (ftruncate(self->file, end) < 0) {
        note_failure(self, errno, 0);
    }
}

/* After a failed sync nobody knows which of those packets are on the disk, so none counts as
 * stored. */
static void sync_file(struct recorder *self) {
    if (fdatasync(self->file) < 0) {
        note_failure(self, errno, self->unsynced);
    }
    self->unsynced = 0;
    self->synced_ns = now_ns();
}

static void *write_blocks(void *state) {
    struct recorder *self = state;
    for (;;) {
        bool is_closing = self->is_closing, is_idle = true;
        for (struct lane *lane = self->lanes; lane < self->lanes + self->workers; lane++) {
            if (counter_get(&lane->written) < counter_get(&lane->filled)) {
                write_block(self, block_at(self, lane, counter_get(&lane->written)));
                counter_add(&lane->written, 1);
                is_idle = false;
            }
        }
        if (self->unsynced > 0 && now_ns() - self->synced_ns > SYNC_EVERY) {
            sync_file(self);
        } else if (is_idle && is_closing) {
            return NULL;
        } else if (is_idle) {
            /* Polling, so that no worker has to make a system call to wake this thread. */
            sleep_ns(MILLISECOND);
        }
    }
}

static void report(void *state, struct scits_daq_report *report) {
    struct recorder *self = state;
    uint64_t fullest = 0;
    report->lost_on_disk = counter_get(&self->unwritten);
    for (const struct lane *lane = self->lanes; lane < self->lanes + self->workers; lane++) {
        report->events += counter_get(&lane->events);
        report->lost_on_disk += counter_get(&lane->overflowed);
        uint64_t written = counter_get(&lane->written),
                 waiting = counter_get(&lane->filled) - written;
        fullest = MAX(fullest, waiting);
    }
    report_counter(report, 0, "written_bytes", counter_get(&self->file_bytes));
    report_counter(report, 1, "buffer_percent", MIN(100 * fullest / self->block_count, 100));
}

static int write_header(struct recorder *self) {
    self->header.hash = XXH3_64bits(&self->header, offsetof(struct capture_header, hash));
    return file_write_at(self->file, &self->header, sizeof self->header, 0);
}

static int start_file(struct recorder *self,
                      const struct scits_daq_setup *setup,
                      const char *name,
                      daq_error *error) {
    if ((self->file = file_create(setup, name, CAPTURE_EXTENSION, self->path, error)) < 0) {
        return -1;
    }
    counter_set(&self->file_bytes, sizeof self->header);
    int cause = write_header(self);
    if (cause != 0) {
        error_set(error,
                  EXIT_RUN,
                  "%s cannot be written: %s.\nFree some space, or name another --output.",
                  self->path,
                  strerror(cause));
    }
    if (cause != 0 ||
        thread_start(&self->writer, "daq-writer", -1, write_blocks, self, error) < 0) {
        close(self->file);
        unlink(self->path);
        return -1;
    }
    return 0;
}

static int open_recorder(enum mode mode,
                         const char *name,
                         const struct scits_daq_setup *setup,
                         void **state,
                         daq_error *error) {
    /* Built events come from one worker at a time, and must stay in one piece. */
    unsigned workers = mode == MODE_EVENTS ? 1 : setup->workers;
    uint64_t min = 2 * MIN_BLOCK_BYTES * workers, buffer = MAX(256 * MIB, min);
    int drops_samples = 0;
    if (option_number(setup, "buffer", min, 4096 * GIB, &buffer, error) < 0 ||
        (mode == MODE_LISTWAVE &&
         option_choice(setup, "samples", "yes|no", &drops_samples, error) < 0)) {
        return -1;
    }
    struct recorder *self = *state =
        setup->allocate(setup, sizeof *self + workers * sizeof self->lanes[0], error);
    uint8_t *blocks = self ? setup->allocate(setup, buffer, error) : NULL;
    if (!blocks) {
        return -1;
    }
    self->workers = workers;
    self->block_bytes = buffer / self->workers >= 16 * CAPTURE_MAX_BLOCK_BYTES
                            ? CAPTURE_MAX_BLOCK_BYTES
                            : MIN_BLOCK_BYTES;
    self->block_count = buffer / self->workers / self->block_bytes;
    for (unsigned i = 0; i < self->workers; i++) {
        self->lanes[i].blocks = blocks + i * self->block_count * self->block_bytes;
    }
    self->header = (struct capture_header){.version = CAPTURE_VERSION,
                                           .mode = (uint16_t)mode,
                                           .flags = drops_samples ? CAPTURE_EVENTS_ONLY : 0,
                                           .started_ns = clock_ns(CLOCK_REALTIME),
                                           .instance = setup->instance};
    memcpy(self->header.magic, CAPTURE_MAGIC, sizeof self->header.magic);
    return start_file(self, setup, name, error);
}

/* The header says "closed" only once all that it counts is on the disk. */
static void finish_file(struct recorder *self, uint64_t *lost) {
    struct scits_daq_report totals = {0};
    sync_file(self);
    report(self, &totals);
    *lost = self->header.lost_on_disk = totals.lost_on_disk;
    self->header.ended_ns = clock_ns(CLOCK_REALTIME);
    self->header.flags |= CAPTURE_CLOSED;
    int cause = write_header(self);
    if (cause != 0) {
        note_failure(self, cause, 0);
    }
    sync_file(self);
    if (close(self->file) < 0) {
        note_failure(self, errno, 0);
    }
}

static int close_recorder(void *state, daq_error *error) {
    struct recorder *self = state;
    for (struct lane *lane = self->lanes; lane < self->lanes + self->workers; lane++) {
        if (lane->used > 0) {
            hand_over(self, lane);
        }
    }
    self->is_closing = true;
    pthread_join(self->writer, NULL);
    uint64_t lost;
    finish_file(self, &lost);
    if (!self->lanes[0].has_run) {
        unlink(self->path);
        return 0;
    }
    log_message("wrote %" PRIu64 " packets to %s", self->header.packets, self->path);
    if (self->first_failure != 0) {
        return fail_run(error,
                        "%s could not be written in full: %s. %" PRIu64
                        " packets are lost.\nFree some space, or name another --output.",
                        self->path,
                        strerror(self->first_failure),
                        lost);
    }
    if (lost > 0) {
        return fail_run(error,
                        "The disk was too slow for %s: %" PRIu64
                        " packets found the buffer full, and are lost.\n"
                        "Use a faster disk, or a larger buffer: --set buffer=4GiB.",
                        self->path,
                        lost);
    }
    return 0;
}

static int open_waveform(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    return open_recorder(MODE_WAVEFORM, waveform_function.name, setup, state, error);
}

static int open_listwave(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    return open_recorder(MODE_LISTWAVE, listwave_function.name, setup, state, error);
}

static int open_listmode(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    return open_recorder(MODE_LISTMODE, listmode_function.name, setup, state, error);
}

static int open_built_events(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    return open_recorder(MODE_EVENTS, built_events_function.name, setup, state, error);
}

const struct scits_daq_function built_events_function = {
    SCITS_DAQ_ABI, "events", open_built_events, process, report, close_recorder};
const struct scits_daq_function waveform_function = {
    SCITS_DAQ_ABI, "waveform", open_waveform, process, report, close_recorder};
const struct scits_daq_function listwave_function = {
    SCITS_DAQ_ABI, "listwave", open_listwave, process, report, close_recorder};
const struct scits_daq_function listmode_function = {
    SCITS_DAQ_ABI, "listmode", open_listmode, process, report, close_recorder};
