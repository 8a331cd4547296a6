/* These tests cover the sequence tracker, with chosen cases and against a simple model. */
#include "account/tracker.h"
#include "test.h"

enum {
    PACKETS = 4000,
    MAX_ARRIVALS = 2 * PACKETS,
};

struct arrival {
    uint64_t index;
    uint64_t due;
};

struct counter_kind {
    uint64_t max_value;
    uint64_t step;
    /* These are the most that a counter of this width can tell apart. */
    uint64_t max_gap;
    uint64_t max_delay;
};

static const struct counter_kind kinds[] = {
    {15, 1, 2, 2},
    {255, 1, 30, 20},
    {UINT16_MAX, 1, 900, 200},
    {UINT16_MAX, 16, 100, 50},
    {UINT32_MAX, 1, 300, 20},
    {49999, 1, 900, 200},
    {UINT32_MAX, 3, 900, 200},
    {UINT64_MAX, 1, 200000, 2000},
    {UINT64_MAX, 6144, 200000, 200},
};

static struct tracker *new_tracker(uint64_t max_value, uint64_t step) {
    static struct tracker tracker;
    memset(&tracker, 0, sizeof tracker);
    tracker_init(&tracker, max_value, step, 0);
    return &tracker;
}

/* Of two packets that are due together, the delayed one arrives last. */
static int by_due(const void *left, const void *right) {
    const struct arrival *a = left;
    const struct arrival *b = right;
    if (a->due != b->due) {
        return compare_u64(a->due, b->due);
    }
    return compare_u64(b->index, a->index);
}

enum fault { GAP, DELAY, DUPLICATE };

/* Every other gap is short, and long ones are limited near the start of a run. */
static uint64_t max_gap_at(const struct counter_kind *kind, uint64_t packet) {
    if (packet % 8 != 0) {
        return 2;
    }
    return packet > 100 ? kind->max_gap : MIN(kind->max_gap, 200);
}

/* Draws one run of a sender, through a network that drops, delays and repeats. The first packet may
 * be late too. */
static size_t draw_run(const struct counter_kind *kind,
                       uint64_t *random,
                       struct arrival *arrivals) {
    size_t count = 0;
    uint64_t rarity = 8 + random_next(random) % 100;
    uint64_t index = 0;
    for (uint64_t i = 0; i < PACKETS; i++) {
        uint64_t fault = random_next(random) % rarity;
        uint64_t max_delay = i < 300 ? MIN(kind->max_delay, 20) : kind->max_delay;
        uint64_t delay = 1 + random_next(random) % max_delay;
        if (fault == GAP && i > 0 && i % 4 == 0) {
            index += 1 + random_next(random) % max_gap_at(kind, i);
        }
        uint64_t due = fault == DELAY ? index + delay : index;
        arrivals[count++] = (struct arrival){.index = index, .due = due};
        if (fault == DUPLICATE) {
            arrivals[count++] = (struct arrival){.index = index, .due = index + delay - 1};
        }
        index++;
    }
    qsort(arrivals, count, sizeof *arrivals, by_due);
    return count;
}

/* The model knows each packet's true index, which never wraps, and forgets nothing. */
static void add_to_model(const struct arrival *arrivals,
                         size_t count,
                         struct tracker_counts *model) {
    uint64_t highest = 0;
    uint64_t distinct = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        end = MAX(end, arrivals[i].index + 1);
    }
    uint8_t *seen = calloc(end / 8 + 1, 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t index = arrivals[i].index;
        bool is_new = !(seen[index / 8] >> index % 8 & 1);
        seen[index / 8] |= 1 << index % 8;
        if (is_new) {
            distinct++;
        } else {
            model->duplicated++;
        }
        if (is_new && index < highest) {
            model->reordered++;
        }
        highest = MAX(highest, index);
    }
    model->lost += end - distinct;
    free(seen);
}

/* A wild value just before a long gap could as well be its first part. */
static bool goes_on_calmly(const struct arrival *arrivals) {
    return arrivals[1].index == arrivals[0].index + 1 && arrivals[2].index == arrivals[0].index + 2;
}

static void check_seed(uint64_t seed) {
    static struct arrival arrivals[MAX_ARRIVALS];
    const struct counter_kind *kind = &kinds[seed % COUNT_OF(kinds)];
    struct tracker *tracker = new_tracker(kind->max_value, kind->step);
    uint64_t random = seed;
    uint64_t runs = kind->max_value >= UINT32_MAX ? 1 + seed / COUNT_OF(kinds) % 3 : 1;
    struct tracker_counts model = {.restarts = runs - 1};
    for (uint64_t run = 0; run < runs; run++) {
        /* The last run wraps, and each starts far behind the one before it. */
        uint64_t first = kind->max_value - random_next(&random) % MIN(kind->max_value, 2000) +
                         (runs - 1 - run) * 10000000;
        /* Or each starts at 0, mostly within the window of the one before it. */
        if (runs > 1 && seed % 2 == 1) {
            first = 0;
        }
        size_t count = draw_run(kind, &random, arrivals);
        add_to_model(arrivals, count, &model);
        for (size_t i = 0; i < count; i++) {
            __uint128_t unwrapped = first + (__uint128_t)arrivals[i].index * kind->step;
            tracker_add(tracker, (uint64_t)(unwrapped % ((__uint128_t)kind->max_value + 1)));
            if (kind->max_value >= UINT32_MAX && i % 1000 == 500 && !tracker_has_pending(tracker) &&
                goes_on_calmly(arrivals + i)) {
                tracker_add(tracker,
                            (tracker->value + (kind->step << (19 + random_next(&random) % 10))) &
                                kind->max_value);
                model.stray++;
            }
        }
    }
    tracker_finish(tracker);
    struct tracker_counts found = tracker_read(tracker);
    require(memcmp(&found, &model, sizeof model) == 0,
            "seed %lu: lost %lu/%lu, late %lu/%lu, repeated %lu/%lu, restarts %lu/%lu, stray %lu",
            seed,
            found.lost,
            model.lost,
            found.reordered,
            model.reordered,
            found.duplicated,
            model.duplicated,
            found.restarts,
            model.restarts,
            found.stray);
}

TEST(the_tracker_agrees_with_a_model) {
    for (uint64_t seed = 0; seed < 540; seed++) {
        check_seed(seed);
    }
}

static void add_range(struct tracker *tracker, uint64_t first, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        tracker_add(tracker, (first + i) & tracker->max_value);
    }
}

static void expect(struct tracker *tracker, struct tracker_counts expected) {
    tracker_finish(tracker);
    struct tracker_counts found = tracker_read(tracker);
    assert_memory_equal(&found, &expected, sizeof found);
}

TEST(a_restart_from_zero_is_neither_loss_nor_repeats) {
    const uint64_t widths[] = {UINT16_MAX, UINT32_MAX, UINT64_MAX};
    const uint64_t lengths[] = {40, 1000, 20000, 40000, 100000};
    for (size_t i = 0; i < COUNT_OF(widths) * COUNT_OF(lengths); i++) {
        struct tracker *tracker = new_tracker(widths[i % 3], 1);
        add_range(tracker, 0, 3);
        add_range(tracker, 5, lengths[i / 3]);
        add_range(tracker, 0, 10);
        add_range(tracker, 11, 100);
        expect(tracker, (struct tracker_counts){.lost = 3, .restarts = 1});
    }
}

TEST(a_repeated_burst_and_a_wild_value_are_no_restart) {
    struct tracker *tracker = new_tracker(UINT64_MAX, 1);
    add_range(tracker, 0, 5000);
    add_range(tracker, 4500, 500);
    add_range(tracker, 5000, 10);
    tracker_add(tracker, UINT64_C(1) << 50);
    add_range(tracker, 5010, 10);
    expect(tracker, (struct tracker_counts){.duplicated = 500, .stray = 1});
}

TEST(a_late_packet_is_not_lost) {
    struct tracker *tracker = new_tracker(UINT32_MAX, 1);
    add_range(tracker, UINT32_MAX - 9, 10);
    add_range(tracker, 1, 60000);
    assert_int_equal(tracker_read(tracker).lost, 1);
    assert_int_equal(tracker_add(tracker, 0), SCITS_DAQ_LATE);
    assert_int_equal(tracker_add(tracker, 0), SCITS_DAQ_REPEAT);
    expect(tracker, (struct tracker_counts){.reordered = 1, .duplicated = 1});
}

TEST(one_wrong_bit_is_a_stray_packet_and_a_true_leap_is_loss) {
    for (int bit = 11; bit < 64; bit++) {
        struct tracker *tracker = new_tracker(UINT64_MAX, 1);
        add_range(tracker, 0, 100);
        tracker_add(tracker, 100 + (UINT64_C(1) << bit));
        add_range(tracker, 101, bit % 2 ? 199 : 3);
        expect(tracker, (struct tracker_counts){.lost = 1, .stray = 1});
    }
    struct tracker *tracker = new_tracker(UINT32_MAX, 1);
    const uint64_t values[] = {0, 1, 5000, 2, 5001, 10000, 20000};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        tracker_add(tracker, values[i]);
    }
    expect(tracker, (struct tracker_counts){.lost = 20001 - COUNT_OF(values), .reordered = 1});
}

TEST(a_restart_is_found_through_burst_loss) {
    for (uint64_t length = 50000; length <= 500000; length *= 10) {
        struct tracker *tracker = new_tracker(UINT64_MAX, 1);
        add_range(tracker, 0, length);
        add_range(tracker, 0, 2);
        for (uint64_t burst = 0; burst < 80; burst++) {
            add_range(tracker, 102 + 600 * burst, 500);
        }
        expect(tracker, (struct tracker_counts){.lost = 8000, .restarts = 1});
    }
}
