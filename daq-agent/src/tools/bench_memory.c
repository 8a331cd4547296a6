/* The real worker on one core, fed with frames that lie in memory as a NIC would have left them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "net/checksum.h"
#include "simulate/payload.h"
#include "tools/bench.h"

/* 256 MiB, which is more than the caches hold, and 8 MiB, which is a small ring's. */
enum { COLD_FRAMES = 65536, CACHED_FRAMES = 2048, LARGE = 3392, SMALL = 64 };
enum {
    HEADROOM = XSK_FRAME_BYTES - XSK_FRAME_ROOM,
    HEADERS = ETHERNET_BYTES + IP_BYTES + UDP_BYTES
};

struct replay {
    struct backend base;
    uint8_t *frames;
    size_t count, length;
    uint64_t taken;
    int64_t end_ns;
};

struct rates {
    struct spread packets;
    double read_bytes; /* a second, of a loop that only sums the same memory from end to end */
};

static inline const uint8_t *frame_ahead(const void *source, uint32_t distance) {
    const struct replay *replay = source;
    return replay->frames + ((replay->taken + distance) & (replay->count - 1)) * XSK_FRAME_BYTES +
           HEADROOM;
}

static bool receive(struct backend *backend, unsigned queue, struct batch *batch) {
    (void)queue;
    struct replay *replay = (struct replay *)backend;
    int64_t now = now_ns();
    for (uint32_t i = 0; i < batch->capacity && now < replay->end_ns; i++, replay->taken++) {
        prefetch_frames(frame_ahead, replay, replay->length);
        struct scits_daq_packet *packet =
            batch_add_frame(batch, frame_ahead(replay, 0), replay->length, false);
        if (packet) {
            packet->time_ns = now;
            packet->flags = SCITS_DAQ_TIMED;
        }
    }
    return now < replay->end_ns;
}

static void release(struct backend *backend, unsigned queue) {
    (void)backend, (void)queue;
}

static void write_frames(const struct replay *replay, const struct detector *detector) {
    for (uint64_t i = 0; i < replay->count; i++) {
        uint8_t *frame = replay->frames + i * XSK_FRAME_BYTES + HEADROOM;
        frame_write_ethernet(frame, (uint8_t[6]){2}, (uint8_t[6]){2});
        detector_write(detector, 0, i, frame + HEADERS);
        frame_write_ip(frame + ETHERNET_BYTES,
                       (struct endpoint){0x0a000001, 5000},
                       (struct endpoint){0x0a000002, 5000},
                       detector->size);
    }
}

static double read_rate(const struct replay *replay) {
    int64_t start_ns = now_ns();
    for (size_t at = 0; at < replay->count * XSK_FRAME_BYTES; at += 32 * KIB) {
        checksum_add(replay->frames + at, 32 * KIB);
    }
    return (double)(replay->count * XSK_FRAME_BYTES) * SECOND / (double)(now_ns() - start_ns);
}

static int measure(const struct bench *bench,
                   struct replay *replay,
                   struct arena *arena,
                   struct rates *result,
                   daq_error *error) {
    struct receive_settings settings = receive_defaults();
    struct worker_shared shared = {
        .backend = &replay->base, .function = settings.function, .is_stopping = true};
    struct worker *worker = NULL;

    /* The counter wraps just where the frames begin again. */
    char counter_spec[64];
    snprintf(counter_spec, sizeof counter_spec, "width=2,mask=%zu", replay->count - 1);
    if (!(replay->frames = arena_allocate(arena, replay->count * XSK_FRAME_BYTES, error)) ||
        sequence_parse(counter_spec, &settings.sequence, error) < 0 ||
        !(worker = worker_create(&shared, 0, &settings, arena, error))) {
        return -1;
    }
    write_frames(replay,
                 &(struct detector){.size = (uint32_t)(replay->length - HEADERS),
                                    .sequence = settings.sequence});

    struct series rates = {.count = bench->rounds}, reads = rates;
    for (size_t round = 0; round < bench->rounds; round++) {
        uint64_t before = replay->taken;
        int64_t start_ns = now_ns();
        replay->end_ns = start_ns + bench->trial_ns;
        worker_run(worker);
        rates.values[round] =
            (double)(replay->taken - before) * SECOND / (double)(now_ns() - start_ns);
        reads.values[round] = read_rate(replay);
    }
    *result = (struct rates){series_spread(&rates), series_spread(&reads).median};

    struct tracker_extent followed = tracker_read_extent(&worker->streams->streams[0].tracker);
    if (counter_get(&worker->processed) != replay->taken || followed.arrived != replay->taken ||
        followed.span != replay->taken || counter_get(&worker->unchecked) > 0) {
        return fail_run(error,
                        "The worker's counts do not fit the %" PRIu64
                        " frames that it was given.\nThis is a fault in scits-daq.",
                        replay->taken);
    }
    return 0;
}

static int measure_row(struct bench *bench, uint32_t size, size_t frames, daq_error *error) {
    struct replay replay = {.base = {.receive = receive, .release = release},
                            .count = frames,
                            .length = HEADERS + size};
    struct arena arena = {.node = ANY_NODE};
    struct rates rates;
    int result = measure(bench, &replay, &arena, &rates, error);
    arena_free(&arena);
    if (result < 0) {
        return -1;
    }
    char what[64];
    snprintf(what,
             sizeof what,
             "From %" PRIu64 " MiB of memory, one core, %u B",
             frames * XSK_FRAME_BYTES / MIB,
             size);
    struct spread rate = rates.packets;
    if (size == LARGE) {
        const double gigabits = LARGE * 8 / 1e9;
        bench_row(bench,
                  what,
                  "over 100 Gbit/s",
                  rate.median * gigabits > 100,
                  "%.0f Gbit/s (rounds %.0f to %.0f; reading alone %.0f)",
                  rate.median * gigabits,
                  rate.min * gigabits,
                  rate.max * gigabits,
                  rates.read_bytes * 8 / 1e9);
    } else {
        bench_row(bench,
                  what,
                  "over 16 M packets/s",
                  rate.median > 16e6,
                  "%.1f M packets/s (rounds %.1f to %.1f)",
                  rate.median / 1e6,
                  rate.min / 1e6,
                  rate.max / 1e6);
    }
    return 0;
}

int bench_memory(struct bench *bench, daq_error *error) {
    for (int row = 0; row < 4; row++) {
        if (measure_row(
                bench, row < 2 ? LARGE : SMALL, row % 2 ? CACHED_FRAMES : COLD_FRAMES, error) < 0) {
            return -1;
        }
    }
    return 0;
}
