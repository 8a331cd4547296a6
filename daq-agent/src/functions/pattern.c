/* pattern: the link test of Dülsen et al. Each stream carries 16-bit words that count up, and each
 * value's occurrences are counted. If no word was lost, repeated or changed, the counts differ by
 * at most one and form at most two areas. Some losses leave just such counts, so the words must
 * also be as many as the range that they cover. */
#include <inttypes.h>

#include "functions/builtin.h"

enum { WORD_VALUES = 65536 };

/* Words are numbered without wrapping, from the first to arrive. */
struct coverage {
    int64_t lowest, highest, next, words;
    uint16_t next_word;
};

struct checker {
    _Alignas(CACHE_LINE) counter words;
    counter broken_words; /* those that do not follow the word before them in their packet */
    uint64_t refused;
    struct coverage *coverage; /* by stream */
    uint32_t (
        *occurrences)[WORD_VALUES]; /* by stream; only their differences matter, so they may wrap */
};

struct pattern {
    uint64_t header, streams;
    int big_endian;
    unsigned workers;
    uint64_t uneven_streams;
    struct checker checkers[];
};

static int open_pattern(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    struct pattern *self = *state =
        setup->allocate(setup, sizeof *self + setup->workers * sizeof self->checkers[0], error);
    if (!self) {
        return -1;
    }
    *self =
        (struct pattern){.header = PATTERN_HEADER_BYTES, .streams = 64, .workers = setup->workers};
    if (option_number(setup, "header", 0, UINT16_MAX, &self->header, error) < 0 ||
        option_number(setup, "streams", 1, 16384, &self->streams, error) < 0 ||
        option_choice(setup, "order", "le|be", &self->big_endian, error) < 0) {
        return -1;
    }
    for (struct checker *checker = self->checkers; checker < self->checkers + self->workers;
         checker++) {
        if (!(checker->occurrences =
                  setup->allocate(setup, self->streams * sizeof checker->occurrences[0], error)) ||
            !(checker->coverage =
                  setup->allocate(setup, self->streams * sizeof checker->coverage[0], error))) {
            return -1;
        }
    }
    return 0;
}

static void cover(struct coverage *coverage, uint16_t first_word, int64_t words) {
    int64_t first =
        coverage->words ? coverage->next + (int16_t)(first_word - coverage->next_word) : 0;
    coverage->next = first + words;
    coverage->next_word = (uint16_t)(first_word + words);
    coverage->lowest = MIN(coverage->lowest, first);
    coverage->highest = MAX(coverage->highest, coverage->next);
    coverage->words += words;
}

static uint32_t process(void *state,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count) {
    struct pattern *self = state;
    struct checker *checker = &self->checkers[worker];
    const bool big_endian = self->big_endian;
    uint32_t refused = 0;
    for (const struct scits_daq_packet *packet = packets; packet < packets + count; packet++) {
        if (packet->stream >= self->streams || packet->length < self->header + 2 ||
            (packet->length - self->header) % 2 != 0) {
            refused++;
            continue;
        }
        uint32_t *occurrences = checker->occurrences[packet->stream];
        const uint8_t *at = packet->payload + self->header, *end = packet->payload + packet->length;
        cover(&checker->coverage[packet->stream],
              (uint16_t)load_number(at, 2, big_endian),
              (end - at) / 2);
        uint64_t broken = 0;
        for (uint16_t expected = (uint16_t)load_number(at, 2, big_endian); at < end;
             at += 2, expected++) {
            uint16_t word = (uint16_t)load_number(at, 2, big_endian);
            occurrences[word]++;
            broken += word != expected;
        }
        counter_add(&checker->words, (packet->length - self->header) / 2);
        counter_add(&checker->broken_words, broken);
    }
    checker->refused += refused;
    return refused;
}

static void report(void *state, struct scits_daq_report *report) {
    const struct pattern *self = state;
    uint64_t words = 0, broken = 0;
    for (const struct checker *checker = self->checkers; checker < self->checkers + self->workers;
         checker++) {
        words += counter_get(&checker->words);
        broken += counter_get(&checker->broken_words);
    }
    report_counter(report, 0, "words", words);
    report_counter(report, 1, "broken_words", broken);
    report_counter(report, 2, "uneven_streams", self->uneven_streams);
}

/* Round the circle of values, an unbroken run of words makes one step up where it began and one
 * down where it ended. */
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
    uint64_t refused = 0, broken = 0, words = 0;
    for (const struct checker *checker = self->checkers; checker < self->checkers + self->workers;
         checker++) {
        refused += checker->refused;
        broken += counter_get(&checker->broken_words);
        for (uint64_t stream = 0; stream < self->streams; stream++) {
            const struct coverage *coverage = &checker->coverage[stream];
            words += (uint64_t)coverage->words;
            self->uneven_streams += !is_even(checker->occurrences[stream]) ||
                                    coverage->highest - coverage->lowest != coverage->words;
        }
    }
    if (self->uneven_streams + broken + refused > 0) {
        return fail_run(error,
                        "The pattern check failed: %" PRIu64
                        " streams have uneven word counts, %" PRIu64
                        " words are wrong, and %" PRIu64
                        " packets could not be checked.\nSee the loss by place. If there is none, "
                        "check header, order and streams in --set.",
                        self->uneven_streams,
                        broken,
                        refused);
    }
    return words > 0 ? 0
                     : fail_run(error,
                                "The pattern check failed: no word arrived.\nCheck the link, "
                                "--interface and --ports.");
}

const struct scits_daq_function pattern_function = {
    SCITS_DAQ_ABI, "pattern", open_pattern, process, report, close_pattern};
