/* This benchmark runs the real worker on one core. Its backend replays frames that lie in memory as
 * a NIC would have left them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "net/checksum.h"
#include "simulate/payload.h"
#include "tools/bench.h"

enum {
    COLD_FRAMES = 65536,  /* 256 MiB, which is more than the caches hold */
    CACHED_FRAMES = 2048, /* 8 MiB, which is the size of a small ring */
    LARGE_PAYLOAD = 3392,
    SMALL_PAYLOAD = 64,
};
enum {
    HEADROOM = XSK_FRAME_BYTES - XSK_FRAME_ROOM,
    HEADER_BYTES = ETHERNET_BYTES + IP_BYTES + UDP_BYTES
};

struct replay {
    struct backend base;
    uint8_t *frames;
    size_t count;
    size_t length;
    uint64_t taken;
    int64_t end_ns;
};

struct rates {
    struct spread packets;
    double read_bytes; /* bytes a second of a loop that only sums the same memory */
};

static inline const uint8_t *frame_ahead(const void *source, uint32_t distance) {
    const struct replay *replay = source;
    size_t index = (replay->taken + distance) & (replay->count - 1);
    return replay->frames + index * XSK_FRAME_BYTES + HEADROOM;
}

static bool receive(struct backend *backend, unsigned queue, struct batch *batch) {
    (void)queue;
    struct replay *replay = (struct replay *)backend;
    int64_t now = now_ns();
    if (now >= replay->end_ns) {
        return false;
    }
    for (uint32_t i = 0; i < batch->capacity; i++) {
        prefetch_frames(frame_ahead, replay, replay->length);
        struct scits_daq_packet *packet =
            batch_add_frame(batch, frame_ahead(replay, 0), replay->length, false);
        if (packet) {
            packet->time_ns = now;
            packet->flags = SCITS_DAQ_TIMED;
        }
        replay->taken++;
    }
    return true;
}

static void release(struct backend *backend, unsigned queue) {
    (void)backend;
    (void)queue;
}

static void write_frames(const struct replay *replay, const struct sequence_spec *sequence) {
    const uint8_t mac[6] = {2};
    const struct endpoint from = {.address = 0x0a000001, .port = 5000};
    const struct endpoint to = {.address = 0x0a000002, .port = 5000};
    const struct detector detector = {
        .size = (uint32_t)(replay->length - HEADER_BYTES),
        .sequence = *sequence,
    };
    for (uint64_t i = 0; i < replay->count; i++) {
        uint8_t *frame = replay->frames + i * XSK_FRAME_BYTES + HEADROOM;
        frame_write_ethernet(frame, mac, mac);
        detector_write(&detector, 0, i, frame + HEADER_BYTES);
        frame_write_ip(frame + ETHERNET_BYTES, from, to, detector.size);
    }
}

static double read_rate(const struct replay *replay) {
    int64_t start_ns = now_ns();
    for (size_t at = 0; at < replay->count * XSK_FRAME_BYTES; at += 32 * KIB) {
        checksum_add(replay->frames + at, 32 * KIB);
    }
    return (double)(replay->count * XSK_FRAME_BYTES) * SECOND / (double)(now_ns() - start_ns);
}

static int check_counts(const struct worker *worker, uint64_t frames, daq_error *error) {
    struct tracker_extent tracked = tracker_read_extent(&worker->streams->streams[0].tracker);
    if (counter_get(&worker->processed) != frames || tracked.arrived != frames ||
        tracked.span != frames || counter_get(&worker->unchecked) > 0) {
        return fail_run(error,
                        "The worker's counts do not fit the %" PRIu64 " frames that it was given.\n"
                        "This is a fault in scits-daq.",
                        frames);
    }
    return 0;
}

static int measure(const struct bench *bench,
                   struct replay *replay,
                   struct arena *arena,
                   struct rates *result,
                   daq_error *error) {
    struct receive_settings settings = receive_defaults();
    struct worker_shared shared = {
        .backend = &replay->base,
        .function = settings.function,
        .is_stopping = true,
    };
    /* The counter wraps exactly where the frames start again, so the stream has no gap. */
    char counter_spec[64];
    snprintf(counter_spec, sizeof counter_spec, "width=2,mask=%zu", replay->count - 1);
    if (sequence_parse(counter_spec, &settings.sequence, error) < 0) {
        return -1;
    }
    replay->frames = arena_allocate(arena, replay->count * XSK_FRAME_BYTES, error);
    if (!replay->frames) {
        return -1;
    }
    struct worker *worker = worker_create(&shared, 0, &settings, arena, error);
    if (!worker) {
        return -1;
    }
    write_frames(replay, &settings.sequence);

    struct series rates = {.count = bench->rounds};
    struct series reads = rates;
    for (size_t round = 0; round < bench->rounds; round++) {
        uint64_t before = replay->taken;
        int64_t start_ns = now_ns();
        replay->end_ns = start_ns + bench->trial_ns;
        worker_run(worker);
        rates.values[round] =
            (double)(replay->taken - before) * SECOND / (double)(now_ns() - start_ns);
        reads.values[round] = read_rate(replay);
    }
    result->packets = series_spread(&rates);
    result->read_bytes = series_spread(&reads).median;
    return check_counts(worker, replay->taken, error);
}

static int measure_row(struct bench *bench, uint32_t size, size_t frames, daq_error *error) {
    struct replay replay = {
        .base = {.receive = receive, .release = release},
        .count = frames,
        .length = HEADER_BYTES + size,
    };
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
    if (size == LARGE_PAYLOAD) {
        const double gigabits = LARGE_PAYLOAD * 8 / 1e9;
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
    static const uint32_t sizes[] = {LARGE_PAYLOAD, SMALL_PAYLOAD};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (measure_row(bench, sizes[i], COLD_FRAMES, error) < 0 ||
            measure_row(bench, sizes[i], CACHED_FRAMES, error) < 0) {
            return -1;
        }
    }
    return 0;
}
