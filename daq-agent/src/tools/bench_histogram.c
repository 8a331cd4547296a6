/* This benchmark compares the histogram function with a bare loop on the same events. The bare loop
 * only prefetches and increments bins whose indexes were computed beforehand. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "functions/builtin.h"
#include "functions/histogram.h"
#include "tools/bench.h"

#define GEOMETRY "tiles=9,channels=166,classes=4,bins=32768,snapshot=off"
enum {
    CHANNELS = 9 * 166,
    CLASSES = 4,
    BIN_BITS = 15,
    BINS = (CHANNELS * CLASSES) << BIN_BITS,
};
enum {
    EVENTS_PER_PACKET = 212,
    BATCH = 64,
    PACKETS = 512 * BATCH,
    EVENTS = PACKETS * EVENTS_PER_PACKET,
    MAX_PREFETCH_DISTANCE = 128
};
#define TRISTAN_EVENTS_PER_SECOND 149.4e6
#define TARGET_RATIO 0.75

struct workload {
    struct scits_daq_packet *packets;
    uint32_t *indices;
    uint32_t *bins;
    uint64_t bare_passes;
    uint64_t function_passes;
    size_t distance; /* of the bare loop's prefetch */
    void *state;
};

static int allocate_workload(struct workload *workload, struct arena *arena, daq_error *error) {
    workload->packets = arena_allocate(arena, PACKETS * sizeof *workload->packets, error);
    if (!workload->packets) {
        return -1;
    }
    size_t indices = EVENTS + MAX_PREFETCH_DISTANCE;
    workload->indices = arena_allocate(arena, indices * sizeof(uint32_t), error);
    if (!workload->indices) {
        return -1;
    }
    workload->bins = arena_allocate(arena, BINS * sizeof(uint32_t), error);
    return workload->bins ? 0 : -1;
}

static int make_events(struct workload *workload, struct arena *arena, daq_error *error) {
    uint8_t *events = arena_allocate(arena, (size_t)EVENTS * EVENT_BYTES, error);
    if (!events || allocate_workload(workload, arena, error) < 0) {
        return -1;
    }
    uint64_t random = 1;
    for (size_t i = 0; i < EVENTS; i++) {
        uint64_t channel = random_next(&random) % CHANNELS;
        uint64_t event_class = random_next(&random) % CLASSES;
        uint64_t energy = random_next(&random) >> 40;
        store_le(events + i * EVENT_BYTES + EVENT_CHANNEL, 2, channel);
        store_le(events + i * EVENT_BYTES + EVENT_ENERGY, 3, energy);
        events[i * EVENT_BYTES + EVENT_CLASS] = (uint8_t)event_class;
        uint64_t histogram = channel * CLASSES + event_class;
        uint64_t bin = energy >> (ENERGY_BITS - BIN_BITS);
        workload->indices[i] = (uint32_t)((histogram << BIN_BITS) | bin);
    }
    for (size_t i = 0; i < PACKETS; i++) {
        workload->packets[i] = (struct scits_daq_packet){
            .payload = events + i * EVENTS_PER_PACKET * EVENT_BYTES,
            .length = EVENTS_PER_PACKET * EVENT_BYTES,
        };
    }
    return 0;
}

static void bare_pass(struct workload *workload) {
    uint32_t *bins = workload->bins;
    const uint32_t *indices = workload->indices;
    const uint32_t *coming = indices + workload->distance;
    for (size_t i = 0; i < EVENTS; i++) {
        __builtin_prefetch(&bins[coming[i]], 1);
        bins[indices[i]]++;
    }
    workload->bare_passes++;
}

static void function_pass(struct workload *workload) {
    for (size_t first = 0; first < PACKETS; first += BATCH) {
        histogram_function.process(workload->state, 0, workload->packets + first, BATCH);
    }
    workload->function_passes++;
}

static double events_per_second(struct workload *workload,
                                void (*pass)(struct workload *),
                                int64_t trial_ns) {
    int64_t start_ns = now_ns();
    int64_t passes = 0;
    do {
        pass(workload);
        passes++;
    } while (now_ns() - start_ns < trial_ns);
    return (double)(passes * EVENTS) * SECOND / (double)(now_ns() - start_ns);
}

/* The bare loop gets the prefetch distance at which it is fastest, to make the comparison fair. */
static void tune_bare_loop(struct workload *workload, int64_t trial_ns) {
    size_t best = 0;
    double best_rate = 0;
    for (workload->distance = 16; workload->distance <= MAX_PREFETCH_DISTANCE;
         workload->distance *= 2) {
        double rate = events_per_second(workload, bare_pass, trial_ns / 2);
        if (rate > best_rate) {
            best_rate = rate;
            best = workload->distance;
        }
    }
    workload->distance = best;
}

/* The two have made different numbers of passes, so each count is scaled by the other's number. */
static bool counts_agree(const struct workload *workload) {
    const struct histograms *set = workload->state;
    for (size_t i = 0; i < BINS; i++) {
        uint32_t function_count = atomic_load_explicit(&set->bins[i], memory_order_relaxed);
        if (function_count * workload->bare_passes !=
            workload->bins[i] * workload->function_passes) {
            return false;
        }
    }
    return true;
}

static int compare(struct bench *bench,
                   struct workload *workload,
                   unsigned workers,
                   daq_error *error) {
    struct series ratios = {.count = bench->rounds};
    struct series function = {.count = bench->rounds};
    struct series bare = {.count = bench->rounds};
    for (size_t round = 0; round < bench->rounds; round++) {
        /* The order alternates, so that neither always runs second. */
        if (round % 2 == 0) {
            bare.values[round] = events_per_second(workload, bare_pass, bench->trial_ns);
            function.values[round] = events_per_second(workload, function_pass, bench->trial_ns);
        } else {
            function.values[round] = events_per_second(workload, function_pass, bench->trial_ns);
            bare.values[round] = events_per_second(workload, bare_pass, bench->trial_ns);
        }
        ratios.values[round] = function.values[round] / bare.values[round];
    }
    if (!counts_agree(workload)) {
        return fail_run(error,
                        "The histogram function and the bare loop counted differently.\n"
                        "This is a fault in scits-daq.");
    }

    const char *what = "histogram over a bare loop, one worker";
    if (workers > 1) {
        what = "histogram over a bare loop, one worker with atomic increments, uncontended";
    }
    struct spread ratio = series_spread(&ratios);
    double rate = series_spread(&function).median;
    bench_row(bench,
              what,
              "at least 0.75",
              ratio.median >= TARGET_RATIO,
              "%.2f (rounds %.2f to %.2f; %.0f against %.0f M events/s; TRISTAN needs %.1f cores)",
              ratio.median,
              ratio.min,
              ratio.max,
              rate / 1e6,
              series_spread(&bare).median / 1e6,
              TRISTAN_EVENTS_PER_SECOND / rate);
    return 0;
}

static int measure(struct bench *bench,
                   struct workload *workload,
                   unsigned workers,
                   daq_error *error) {
    char folder[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/scits-daq-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(folder)) {
        return fail_run(error,
                        "No temporary folder can be made.\n"
                        "Set TMPDIR to one that you can write.");
    }
    struct arena arena = {.node = ANY_NODE};
    struct function_host host = {.setup = {.workers = workers, .directory = folder},
                                 .arena = &arena};
    int result = function_open(&host, &histogram_function, GEOMETRY, &workload->state, error);
    if (result == 0) {
        /* When it is closed before its first batch, the function leaves no file and no thread. It
         * can still be called, because its memory stays until the arena is freed. */
        function_close(&histogram_function, workload->state, error);
    }
    rmdir(folder);
    if (result == 0) {
        workload->function_passes = 0;
        result = compare(bench, workload, workers, error);
    }
    arena_free(&arena);
    return result;
}

int bench_histogram(struct bench *bench, daq_error *error) {
    struct arena arena = {.node = ANY_NODE};
    struct workload workload = {0};
    int result = make_events(&workload, &arena, error);
    if (result == 0) {
        tune_bare_loop(&workload, bench->trial_ns);
        result = measure(bench, &workload, 1, error);
    }
    if (result == 0) {
        result = measure(bench, &workload, 2, error);
    }
    arena_free(&arena);
    return result;
}
