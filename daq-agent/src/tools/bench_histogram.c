/* The histogram function beside a loop that only prefetches and increments ready-made indices, on
 * the same events. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "functions/builtin.h"
#include "functions/histogram.h"
#include "tools/bench.h"

#define GEOMETRY "tiles=9,channels=166,classes=4,bins=32768,snapshot=off"
enum { CHANNELS = 9 * 166, CLASSES = 4, BIN_BITS = 15, BINS = CHANNELS * CLASSES << BIN_BITS };
enum {
    EVENTS_PER_PACKET = 212,
    BATCH = 64,
    PACKETS = 512 * BATCH,
    EVENTS = PACKETS * EVENTS_PER_PACKET,
    MAX_PREFETCH_DISTANCE = 128
};
#define EXPERIMENT_NEEDS 149.4e6

struct workload {
    struct scits_daq_packet *packets;
    uint32_t *indices, *bins;
    uint64_t bare_passes, function_passes;
    size_t distance; /* of the bare loop's prefetch */
    void *state;
};

static int make_events(struct workload *load, struct arena *arena, daq_error *error) {
    uint8_t *events = arena_allocate(arena, (size_t)EVENTS * EVENT_BYTES, error);
    if (!events ||
        !(load->packets = arena_allocate(arena, PACKETS * sizeof *load->packets, error)) ||
        !(load->indices =
              arena_allocate(arena, (EVENTS + MAX_PREFETCH_DISTANCE) * sizeof(uint32_t), error)) ||
        !(load->bins = arena_allocate(arena, BINS * sizeof(uint32_t), error))) {
        return -1;
    }
    uint64_t random = 1;
    for (size_t i = 0; i < EVENTS; i++) {
        uint64_t channel = random_next(&random) % CHANNELS, class = random_next(&random) % CLASSES,
                 energy = random_next(&random) >> 40;
        store_le(events + i * EVENT_BYTES + EVENT_CHANNEL, 2, channel);
        store_le(events + i * EVENT_BYTES + EVENT_ENERGY, 3, energy);
        events[i * EVENT_BYTES + EVENT_CLASS] = (uint8_t) class;
        load->indices[i] = (uint32_t)((channel * CLASSES + class) << BIN_BITS |
                                      energy >> (ENERGY_BITS - BIN_BITS));
    }
    for (size_t i = 0; i < PACKETS; i++) {
        load->packets[i] =
            (struct scits_daq_packet){.payload = events + i * EVENTS_PER_PACKET * EVENT_BYTES,
                                      .length = EVENTS_PER_PACKET * EVENT_BYTES};
    }
    return 0;
}

static void bare_pass(struct workload *load) {
    uint32_t *bins = load->bins;
    const uint32_t *indices = load->indices, *coming = indices + load->distance;
    for (size_t i = 0; i < EVENTS; i++) {
        __builtin_prefetch(&bins[coming[i]], 1);
        bins[indices[i]]++;
    }
    load->bare_passes++;
}

static void function_pass(struct workload *load) {
    for (size_t first = 0; first < PACKETS; first += BATCH) {
        histogram_function.process(load->state, 0, load->packets + first, BATCH);
    }
    load->function_passes++;
}

static double events_per_second(struct workload *load,
                                void (*pass)(struct workload *),
                                int64_t trial_ns) {
    int64_t start_ns = now_ns(), passes = 0;
    do {
        pass(load);
        passes++;
    } while (now_ns() - start_ns < trial_ns);
    return (double)(passes * EVENTS) * SECOND / (double)(now_ns() - start_ns);
}

/* The yardstick gets the distance that suits it best. */
static void tune_bare_loop(struct workload *load, int64_t trial_ns) {
    size_t best = 0;
    double best_rate = 0;
    for (load->distance = 16; load->distance <= MAX_PREFETCH_DISTANCE; load->distance *= 2) {
        double rate = events_per_second(load, bare_pass, trial_ns / 2);
        best = rate > best_rate ? load->distance : best;
        best_rate = MAX(best_rate, rate);
    }
    load->distance = best;
}

/* The function's state begins with its histograms. */
static bool counts_agree(const struct workload *load) {
    const struct histograms *set = load->state;
    for (size_t i = 0; i < BINS; i++) {
        if (atomic_load_explicit(&set->bins[i], memory_order_relaxed) * load->bare_passes !=
            load->bins[i] * load->function_passes) {
            return false;
        }
    }
    return true;
}

static int compare(struct bench *bench, struct workload *load, unsigned workers, daq_error *error) {
    struct series ratios = {.count = bench->rounds}, ours = ratios, bare = ratios;
    for (size_t round = 0; round < bench->rounds; round++) {
        for (size_t turn = round; turn < round + 2; turn++) {
            (turn % 2 ? &ours : &bare)->values[round] =
                events_per_second(load, turn % 2 ? function_pass : bare_pass, bench->trial_ns);
        }
        ratios.values[round] = ours.values[round] / bare.values[round];
    }
    if (!counts_agree(load)) {
        return fail_run(error,
                        "The histogram function and the bare loop counted differently.\nThis is a "
                        "fault in scits-daq.");
    }
    struct spread ratio = series_spread(&ratios);
    double rate = series_spread(&ours).median;
    bench_row(bench,
              workers == 1
                  ? "histogram over a bare loop, one worker"
                  : "histogram over a bare loop, one worker with atomic increments, uncontended",
              "at least 0.75",
              ratio.median >= 0.75,
              "%.2f (rounds %.2f to %.2f; %.0f against %.0f M events/s; TRISTAN needs %.1f cores)",
              ratio.median,
              ratio.min,
              ratio.max,
              rate / 1e6,
              series_spread(&bare).median / 1e6,
              EXPERIMENT_NEEDS / rate);
    return 0;
}

static int measure(struct bench *bench, struct workload *load, unsigned workers, daq_error *error) {
    char folder[PATH_MAX];
    snprintf(
        folder, sizeof folder, "%s/scits-daq-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(folder)) {
        return fail_run(error,
                        "No temporary folder can be made.\nSet TMPDIR to one that you can write.");
    }
    struct arena arena = {.node = ANY_NODE};
    struct function_host host = {.setup = {.workers = workers, .directory = folder},
                                 .arena = &arena};
    int result = function_open(&host, &histogram_function, GEOMETRY, &load->state, error);
    if (result == 0) {
        /* Closed before its first batch, it leaves no file and no thread. Its memory stays until
         * the arena is freed. */
        function_close(&histogram_function, load->state, error);
    }
    rmdir(folder);
    load->function_passes = 0;
    result = result < 0 ? -1 : compare(bench, load, workers, error);
    arena_free(&arena);
    return result;
}

int bench_histogram(struct bench *bench, daq_error *error) {
    struct arena arena = {.node = ANY_NODE};
    struct workload load = {0};
    int result = make_events(&load, &arena, error);
    if (result == 0) {
        tune_bare_loop(&load, bench->trial_ns);
        result = measure(bench, &load, 1, error) < 0 ? -1 : measure(bench, &load, 2, error);
    }
    arena_free(&arena);
    return result;
}
