/* histogram: TRISTAN's events by channel, class and energy. */
#include "functions/histogram.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cpus.h"
#include "functions/event_bins.h"

/* Nearly every increment misses the cache. So a bin is prefetched, and incremented this many events
 * later. */
enum { DELAY = 64 };

/* Behind the histograms, each worker has a cache line to count events that are out of range in,
 * which saves a branch. */
enum { SPARE_BINS = CACHE_LINE / sizeof(uint32_t) };

struct filler {
    _Alignas(CACHE_LINE) counter packets;
    counter events, out_of_range;
    bool has_run;
};

struct histogram {
    struct histograms set; /* first, for the benchmark and the tests to look at */
    int big_endian;
    unsigned workers;
    int64_t snapshot_every_ns; /* 0 for none */
    const struct scits_daq_setup *setup;
    int file;
    char path[PATH_MAX], snapshot_path[PATH_MAX + 16], draft_path[PATH_MAX + 16];
    pthread_t snapshot_thread;
    atomic_bool is_closing;
    counter snapshots, lost_on_disk;
    uint64_t packets_in_snapshot;
    struct filler fillers[];
};

static __attribute__((noinline)) void carry(struct histograms *set, uint32_t index) {
    uint32_t slot = index < histograms_size(set) ? set->carry_count++ : MAX_CARRIES;
    if (slot < MAX_CARRIES) {
        set->carries[slot] = index + 1;
    }
}

static inline void increment(struct histograms *set,
                             _Atomic uint32_t *bins,
                             uint32_t index,
                             bool is_shared) {
    uint32_t before;
    if (is_shared) {
        before = atomic_fetch_add_explicit(&bins[index], 1, memory_order_relaxed);
    } else {
        before = atomic_load_explicit(&bins[index], memory_order_relaxed);
        atomic_store_explicit(&bins[index], before + 1, memory_order_relaxed);
    }
    if (__builtin_expect(before == UINT32_MAX, 0)) {
        carry(set, index);
    }
}

/* The last two arguments are constants, so that each of the four forms is compiled without their
 * branches. */
static inline __attribute__((always_inline)) uint32_t fill(struct histogram *self,
                                                           struct filler *filler,
                                                           const struct scits_daq_packet *packets,
                                                           uint32_t count,
                                                           bool big_endian,
                                                           bool is_shared) {
    _Atomic uint32_t *bins = self->set.bins;
    const struct bin_layout layout = {
        (int32_t)self->set.channels,
        (int32_t)self->set.classes,
        self->set.bin_bits,
        (uint32_t)(histograms_size(&self->set) + (size_t)(filler - self->fillers) * SPARE_BINS)};
    uint32_t delayed[DELAY], refused = 0;
    uint64_t events = 0, queued = 0;
    four_words in_range = {0};
    uint8_t padded[GROUP_BYTES];
    for (const struct scits_daq_packet *packet = packets; packet < packets + count; packet++) {
        /* Another length means another mode or layout, whose bytes must not end up in a spectrum.
         */
        if (packet->length % EVENT_BYTES != 0) {
            refused++;
            continue;
        }
        events += packet->length / EVENT_BYTES;
        const uint8_t *payload = packet->payload;
        for (size_t at = 0, length = packet->length; at < length;
             at += GROUP_BYTES, queued += EVENT_GROUP) {
            /* A last group is filled up with events that are out of range. */
            const uint8_t *group = payload + at;
            if (__builtin_expect(length - at < GROUP_BYTES, 0)) {
                group = memcpy(memset(padded, 0xff, GROUP_BYTES), group, length - at);
            }
            four_words found = event_bins(group, layout, big_endian, &in_range);
            uint32_t *slot = &delayed[queued % DELAY];
            if (__builtin_expect(queued >= DELAY, 1)) {
#pragma GCC unroll 4
                for (int i = 0; i < EVENT_GROUP; i++) {
                    increment(&self->set, bins, slot[i], is_shared);
                }
            }
            memcpy(slot, &found, sizeof found);
#pragma GCC unroll 4
            for (int i = 0; i < EVENT_GROUP; i++) {
                __builtin_prefetch((const void *)&bins[slot[i]], 1);
            }
        }
    }
    for (uint64_t i = saturating_sub(queued, DELAY); i < queued; i++) {
        increment(&self->set, bins, delayed[i % DELAY], is_shared);
    }
    counter_add(&filler->packets, count - refused);
    counter_add(&filler->events, events);
    counter_add(&filler->out_of_range,
                events - in_range[0] - in_range[1] - in_range[2] - in_range[3]);
    return refused;
}

static uint32_t process(void *state,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count) {
    struct histogram *self = state;
    struct filler *filler = &self->fillers[worker];
    filler->has_run = true;
    if (self->workers > 1) {
        return self->big_endian ? fill(self, filler, packets, count, true, true)
                                : fill(self, filler, packets, count, false, true);
    }
    return self->big_endian ? fill(self, filler, packets, count, true, false)
                            : fill(self, filler, packets, count, false, false);
}

static uint64_t packets_filled(const struct histogram *self) {
    uint64_t packets = 0;
    for (unsigned i = 0; i < self->workers; i++) {
        packets += counter_get(&self->fillers[i].packets);
    }
    return packets;
}

static void report(void *state, struct scits_daq_report *report) {
    const struct histogram *self = state;
    uint64_t out_of_range = 0;
    for (unsigned i = 0; i < self->workers; i++) {
        report->events += counter_get(&self->fillers[i].events);
        out_of_range += counter_get(&self->fillers[i].out_of_range);
    }
    report->lost_on_disk = counter_get(&self->lost_on_disk);
    report_counter(report, 0, "out_of_range", out_of_range);
    report_counter(report, 1, "snapshots", counter_get(&self->snapshots));
}

static bool warn_of_range(struct histogram *self) {
    struct scits_daq_report totals = {0};
    report(self, &totals);
    if (totals.counters[0].value > 0) {
        log_message("warning: %" PRIu64 " of %" PRIu64
                    " events were out of range. Check tiles, channels, classes and order in --set",
                    totals.counters[0].value,
                    totals.events);
    }
    return totals.counters[0].value > 0;
}

/* A reader never sees half a snapshot: it replaces the last one by a rename. */
static int write_snapshot(struct histogram *self) {
    int file = open(self->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        return errno;
    }
    int failure = histograms_write_csv(&self->set, file, &self->is_closing);
    if (failure == 0 && counter_get(&self->snapshots) == 0 &&
        access(self->snapshot_path, F_OK) == 0) {
        failure = EEXIST;
    }
    if (failure == 0 && rename(self->draft_path, self->snapshot_path) < 0) {
        failure = errno;
    }
    if (failure != 0) {
        unlink(self->draft_path);
    }
    return failure;
}

static void *write_snapshots(void *state) {
    struct histogram *self = state;
    int last_failure = 0;
    bool has_warned = false;
    for (int64_t due_ns = now_ns() + self->snapshot_every_ns; !self->is_closing;
         sleep_ns(10 * MILLISECOND)) {
        has_warned = has_warned || warn_of_range(self);
        if (self->snapshot_every_ns == 0 || now_ns() < due_ns) {
            continue;
        }
        uint64_t packets = packets_filled(self);
        int failure = packets == self->packets_in_snapshot ? ECANCELED : write_snapshot(self);
        if (failure == 0) {
            self->packets_in_snapshot = packets;
            counter_add(&self->snapshots, 1);
        } else if (failure != ECANCELED && failure != last_failure) {
            log_message("warning: the snapshot %s cannot be written: %s",
                        self->snapshot_path,
                        strerror(failure));
        }
        last_failure = failure;
        due_ns = now_ns() + self->snapshot_every_ns;
    }
    return NULL;
}

static int read_options(struct histogram *self,
                        const struct scits_daq_setup *setup,
                        daq_error *error) {
    uint64_t tiles = 9, channels = 168, classes = 6, bins = 65536;
    if (option_number(setup, "tiles", 1, MAX_TILES, &tiles, error) < 0 ||
        option_number(setup, "channels", 1, 256, &channels, error) < 0 ||
        option_number(setup, "classes", 1, EVENT_CLASS_MASK + 1, &classes, error) < 0 ||
        option_number(setup, "bins", 16, 65536, &bins, error) < 0 ||
        option_choice(setup, "order", "le|be", &self->big_endian, error) < 0) {
        return -1;
    }
    if (bins & (bins - 1)) {
        return fail_usage(error,
                          "bins cannot be %" PRIu64
                          ".\nGive a power of two: a bin is the energy's upper bits.",
                          bins);
    }
    self->set.channels = (uint32_t)(tiles * channels);
    self->set.classes = (uint32_t)classes;
    self->set.bin_bits = (uint32_t)__builtin_ctzll(bins);
    const char *every = setup->option(setup, "snapshot");
    return every && strcmp(every, "off") == 0
               ? 0
               : parse_duration("snapshot", every ? every : "10s", &self->snapshot_every_ns, error);
}

static int open_histogram(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    struct histogram *self = *state =
        setup->allocate(setup, sizeof *self + setup->workers * sizeof self->fillers[0], error);
    if (!self || read_options(self, setup, error) < 0 ||
        !(self->set.bins = setup->allocate(
              setup,
              (histograms_size(&self->set) + setup->workers * SPARE_BINS) * sizeof(uint32_t),
              error)) ||
        (self->file = file_create(setup, "histo", "csv", self->path, error)) < 0) {
        return -1;
    }
    self->setup = setup;
    self->workers = setup->workers;
    int stem = (int)(strlen(self->path) - strlen(".csv"));
    snprintf(self->snapshot_path, sizeof self->snapshot_path, "%.*s.snapshot", stem, self->path);
    snprintf(self->draft_path, sizeof self->draft_path, "%.*s.draft", stem, self->path);
    if (thread_start(&self->snapshot_thread, "daq-snapshots", -1, write_snapshots, self, error) <
        0) {
        close(self->file);
        unlink(self->path);
        return -1;
    }
    return 0;
}

/* The spectra are still in memory, and worth more than a tidy disk. Returns whether another folder
 * took them. */
static bool rescue(struct histogram *self, char path[PATH_MAX]) {
    struct scits_daq_setup elsewhere = *self->setup;
    elsewhere.directory = getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp";
    int file = file_create(&elsewhere, "histo", "csv", path, &(daq_error){0});
    if (file >= 0 && histograms_write_csv(&self->set, file, NULL) != 0) {
        unlink(path);
        return false;
    }
    return file >= 0;
}

static int write_result(struct histogram *self, daq_error *error) {
    bool has_snapshot = counter_get(&self->snapshots) > 0;
    if (has_snapshot && self->packets_in_snapshot == packets_filled(self) &&
        rename(self->snapshot_path, self->path) == 0) {
        close(self->file);
        return 0;
    }
    int failure = histograms_write_csv(&self->set, self->file, NULL);
    if (failure == 0) {
        if (has_snapshot) {
            unlink(self->snapshot_path);
        }
        return 0;
    }

    /* A file that breaks off would pass for a detector with dead channels. */
    unlink(self->path);
    char rescued[PATH_MAX];
    if (rescue(self, rescued)) {
        return fail_run(error,
                        "%s could not be written: %s.\nNothing is lost: move %s to a safe place.",
                        self->path,
                        strerror(failure),
                        rescued);
    }
    counter_set(&self->lost_on_disk, packets_filled(self) - self->packets_in_snapshot);
    return fail_run(error,
                    "%s could not be written: %s.%s%s\nFree some space, or name another --output.",
                    self->path,
                    strerror(failure),
                    has_snapshot ? " What is left is " : "",
                    has_snapshot ? self->snapshot_path : "");
}

static int close_histogram(void *state, daq_error *error) {
    struct histogram *self = state;
    self->is_closing = true;
    pthread_join(self->snapshot_thread, NULL);
    if (!self->fillers[0].has_run) {
        close(self->file);
        unlink(self->path);
        return 0;
    }

    log_message("writing the histograms to %s", self->path);
    warn_of_range(self);
    if (write_result(self, error) < 0) {
        return -1;
    }
    if (self->set.carry_count > MAX_CARRIES) {
        return fail_run(
            error,
            "Bins passed 2^32 more than %d times, so some counts are too low.\nTake shorter runs.",
            MAX_CARRIES);
    }
    return 0;
}

const struct scits_daq_function histogram_function = {
    SCITS_DAQ_ABI, "histogram", open_histogram, process, report, close_histogram};
