/* The real worker on one core, fed with frames that lie in memory as a NIC would have left them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "simulate/payload.h"
#include "tools/bench.h"

/* 256 MiB, which is more than the caches hold. A 16-bit counter wraps just where the frames begin again. */
enum { FRAMES = 65536, HEADROOM = XSK_FRAME_BYTES - XSK_FRAME_ROOM, HEADERS = ETHERNET_BYTES + IP_BYTES + UDP_BYTES };

struct replay {
    struct backend base;
    const uint8_t *frames;
    size_t length;
    uint64_t taken;
    int64_t end_ns;
};

static const uint8_t *frame_at(const struct replay *replay, uint64_t number) {
    return replay->frames + number % FRAMES * XSK_FRAME_BYTES + HEADROOM;
}

static bool take(struct backend *backend, unsigned queue, struct batch *batch) {
    (void)queue;
    struct replay *replay = (struct replay *)backend;
    int64_t now = now_ns();
    for (uint32_t i = 0; i < batch->capacity && now < replay->end_ns; i++, replay->taken++) {
        prefetch_frame(frame_at(replay, replay->taken + PREFETCH_FRAMES));
        struct scits_daq_packet *packet = batch_add_frame(batch, frame_at(replay, replay->taken), replay->length, false);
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

static void write_frames(uint8_t *frames, const struct detector *detector) {
    for (uint64_t i = 0; i < FRAMES; i++) {
        uint8_t *frame = frames + i * XSK_FRAME_BYTES + HEADROOM;
        frame_write_ethernet(frame, (uint8_t[6]){2}, (uint8_t[6]){2});
        detector_write(detector, 0, i, frame + HEADERS);
        frame_write_ip(frame + ETHERNET_BYTES, (struct endpoint){0x0a000001, 5000}, (struct endpoint){0x0a000002, 5000}, detector->size);
    }
}

static int measure(const struct bench *bench, uint32_t size, struct arena *arena, struct spread *rate, daq_error *error) {
    struct receive_settings settings = receive_defaults();
    struct replay replay = {.base = {.take = take, .release = release}, .length = HEADERS + size};
    struct shift shift = {.backend = &replay.base, .function = settings.function, .is_ending = true};
    uint8_t *frames = arena_allocate(arena, (size_t)FRAMES * XSK_FRAME_BYTES, error);
    struct worker *worker = NULL;
    if (!frames || sequence_parse("offset=0,width=2", &settings.sequence, error) < 0 ||
        !(worker = worker_create(&shift, 0, &settings, arena, error))) {
        return -1;
    }
    write_frames(frames, &(struct detector){.size = size, .sequence = settings.sequence});
    replay.frames = frames;

    struct series rates = {.count = bench->rounds};
    for (size_t round = 0; round < bench->rounds; round++) {
        uint64_t before = replay.taken;
        int64_t began_ns = now_ns();
        replay.end_ns = began_ns + bench->trial_ns;
        worker_run(worker);
        rates.values[round] = (double)(replay.taken - before) * SECOND / (double)(now_ns() - began_ns);
    }
    *rate = series_spread(&rates);

    struct tracker_extent followed = tracker_read_extent(&worker->streams->streams[0].tracker);
    if (counter_get(&worker->taken) != replay.taken || followed.arrived != replay.taken || followed.span != replay.taken ||
        counter_get(&worker->unchecked) > 0) {
        return fail_run(error, "The worker's counts do not fit the %" PRIu64 " frames that it was given.\nThis is a fault in scits-daq.",
                        replay.taken);
    }
    return 0;
}

static int measure_size(const struct bench *bench, uint32_t size, struct spread *rate, daq_error *error) {
    struct arena arena = {.node = ANY_NODE};
    int result = measure(bench, size, &arena, rate, error);
    arena_free(&arena);
    return result;
}

int bench_memory(struct bench *bench, daq_error *error) {
    struct spread large, small;
    if (measure_size(bench, 3392, &large, error) < 0 || measure_size(bench, 64, &small, error) < 0) {
        return -1;
    }
    const double gigabits = 3392 * 8 / 1e9;
    bench_row(bench, "From memory, one core, 3392 B", "over 100 Gbit/s", large.median * gigabits > 100, "%.0f Gbit/s (rounds %.0f to %.0f)",
              large.median * gigabits, large.least * gigabits, large.most * gigabits);
    bench_row(bench, "From memory, one core, 64 B", "over 16 M packets/s", small.median > 16e6, "%.1f M packets/s (rounds %.1f to %.1f)",
              small.median / 1e6, small.least / 1e6, small.most / 1e6);
    return 0;
}
