/* The function `pattern` is the link test of Dülsen et al. Each stream carries 16-bit words that
 * count up, and the function counts how often each value occurs. If no word was lost, repeated or
 * changed, the counts differ by at most one and form at most two areas. Some losses leave just such
 * counts, so the number of words must also equal the range that they cover. */
#include <inttypes.h>

#include "functions/builtin.h"

enum { WORD_VALUES = 65536 };

/* This is the range that a stream's words cover. Words are numbered without wrapping, and the first
 * to arrive is number 0. */
struct coverage {
    int64_t lowest;
    int64_t highest;
    int64_t next;
    int64_t words;
    uint16_t next_word;
};

/* Each worker has its own checker. Both arrays have one element for each stream. */
struct checker {
    _Alignas(CACHE_LINE) counter words;
    counter broken_words; /* words that do not count up from the first of their packet */
    uint64_t rejected;
    struct coverage *coverage;
    uint32_t (*occurrences)[WORD_VALUES]; /* only their differences matter, so they may wrap */
};

struct pattern {
    uint64_t header;
    uint64_t streams;
    int big_endian;
    unsigned workers;
    uint64_t uneven_streams;
    struct checker checkers[];
};

static int open_pattern(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    size_t bytes = sizeof(struct pattern) + setup->workers * sizeof(struct checker);
    struct pattern *self = setup->allocate(setup, bytes, error);
    if (!self) {
        return -1;
    }
    *state = self;
    self->header = PATTERN_HEADER_BYTES;
    self->streams = 64;
    self->workers = setup->workers;
    if (option_number(setup, "header", 0, UINT16_MAX, &self->header, error) < 0 ||
        option_number(setup, "streams", 1, 16384, &self->streams, error) < 0 ||
        option_choice(setup, "order", "le|be", &self->big_endian, error) < 0) {
        return -1;
    }
    for (unsigned i = 0; i < self->workers; i++) {
        struct checker *checker = &self->checkers[i];
        checker->occurrences =
            setup->allocate(setup, self->streams * sizeof checker->occurrences[0], error);
        if (!checker->occurrences) {
            return -1;
        }
        checker->coverage = setup->allocate(setup, self->streams * sizeof(struct coverage), error);
        if (!checker->coverage) {
            return -1;
        }
    }
    return 0;
}

static void extend_coverage(struct coverage *coverage, uint16_t first_word, int64_t words) {
    int64_t first = 0;
    if (coverage->words > 0) {
        /* The signed difference places a late packet before the expected word, not a cycle on. */
        first = coverage->next + (int16_t)(first_word - coverage->next_word);
    }
    coverage->next = first + words;
    coverage->next_word = (uint16_t)(first_word + words);
    coverage->lowest = MIN(coverage->lowest, first);
    coverage->highest = MAX(coverage->highest, coverage->next);
    coverage->words += words;
}

static bool can_check(const struct pattern *self, const struct scits_daq_packet *packet) {
    return packet->stream < self->streams && packet->length >= self->header + 2 &&
           (packet->length - self->header) % 2 == 0;
}

static void check_packet(const struct pattern *self,
                         struct checker *checker,
                         const struct scits_daq_packet *packet) {
    const bool big_endian = self->big_endian;
    const uint8_t *words = packet->payload + self->header;
    size_t count = (packet->length - self->header) / 2;
    uint16_t expected = (uint16_t)load_number(words, 2, big_endian);
    extend_coverage(&checker->coverage[packet->stream], expected, (int64_t)count);

    uint32_t *occurrences = checker->occurrences[packet->stream];
    uint64_t broken = 0;
    for (size_t i = 0; i < count; i++) {
        uint16_t word = (uint16_t)load_number(words + 2 * i, 2, big_endian);
        occurrences[word]++;
        /* This runs for every word on the link, so it adds the comparison and does not branch. */
        broken += word != expected;
        expected++;
    }
    counter_add(&checker->words, count);
    counter_add(&checker->broken_words, broken);
}

static uint32_t process(void *state,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count) {
    struct pattern *self = state;
    struct checker *checker = &self->checkers[worker];
    uint32_t rejected = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (can_check(self, &packets[i])) {
            check_packet(self, checker, &packets[i]);
        } else {
            rejected++;
        }
    }
    checker->rejected += rejected;
    return rejected;
}

static void report(void *state, struct scits_daq_report *report) {
    const struct pattern *self = state;
    uint64_t words = 0;
    uint64_t broken = 0;
    for (unsigned i = 0; i < self->workers; i++) {
        const struct checker *checker = &self->checkers[i];
        words += counter_get(&checker->words);
        broken += counter_get(&checker->broken_words);
    }
    report_counter(report, "words", words);
    report_counter(report, "broken_words", broken);
    report_counter(report, "uneven_streams", self->uneven_streams);
}

/* Going once round all values, the counts of an unbroken run of words step up once, where it began,
 * and down once, where it ended. */
static bool is_even(const uint32_t occurrences[WORD_VALUES]) {
    uint64_t steps = 0;
    for (uint32_t value = 0; value < WORD_VALUES; value++) {
        uint32_t step = occurrences[value] - occurrences[(value + 1) % WORD_VALUES];
        steps += MIN(step, -step);
    }
    return steps <= 2;
}

static int close_pattern(void *state, daq_error *error) {
    struct pattern *self = state;
    uint64_t rejected = 0;
    uint64_t broken = 0;
    uint64_t words = 0;
    for (unsigned i = 0; i < self->workers; i++) {
        const struct checker *checker = &self->checkers[i];
        rejected += checker->rejected;
        broken += counter_get(&checker->broken_words);
        for (uint64_t stream = 0; stream < self->streams; stream++) {
            const struct coverage *coverage = &checker->coverage[stream];
            words += (uint64_t)coverage->words;
            bool fills_range = coverage->highest - coverage->lowest == coverage->words;
            if (!fills_range || !is_even(checker->occurrences[stream])) {
                self->uneven_streams++;
            }
        }
    }
    if (self->uneven_streams + broken + rejected > 0) {
        return fail_run(
            error,
            "The pattern check failed: %" PRIu64 " streams have uneven word counts, %" PRIu64
            " words are wrong, and %" PRIu64 " packets could not be checked.\n"
            "See the loss by place. If there is none, check header, order and streams in --set.",
            self->uneven_streams,
            broken,
            rejected);
    }
    if (words == 0) {
        return fail_run(error,
                        "The pattern check failed: no word arrived.\n"
                        "Check the link, --interface and --ports.");
    }
    return 0;
}

const struct scits_daq_function pattern_function = {
    .abi = SCITS_DAQ_ABI,
    .name = "pattern",
    .open = open_pattern,
    .process = process,
    .report = report,
    .close = close_pattern,
};
