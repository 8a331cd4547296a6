#include "account/tracker.h"
#include "support/test.h"

enum { PACKETS = 4000, MAX_ARRIVALS = 2 * PACKETS };

struct arrival {
    uint64_t index, due;
};

struct counter_kind {
    uint64_t max_value, step;
    uint64_t max_gap, max_delay; /* what a counter of this width can tell apart */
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

static int by_due(const void *left, const void *right) {
    const struct arrival *a = left, *b = right;
    return a->due != b->due ? (a->due > b->due) - (a->due < b->due)
                            : (a->index < b->index) - (a->index > b->index);
}

/* One run of a sender, through a network that drops, delays and repeats. The first packet may be
 * late too. */
static size_t draw_run(const struct counter_kind *kind,
                       uint64_t *random,
                       struct arrival *arrivals) {
    size_t count = 0;
    uint64_t rarity = 8 + random_next(random) % 100;
    for (uint64_t i = 0, index = 0; i < PACKETS; i++, index++) {
        uint64_t fault = random_next(random) % rarity,
                 delay = 1 + random_next(random) % MIN(kind->max_delay, i < 300 ? 20 : UINT64_MAX);
        index += fault == 0 && i > 0 && i % 4 == 0
                     ? 1 + random_next(random) %
                               (i % 8 ? 2 : MIN(kind->max_gap, i > 100 ? UINT64_MAX : 200))
                     : 0;
        arrivals[count++] = (struct arrival){index, index + (fault == 1 ? delay : 0)};
        if (fault == 2) {
            arrivals[count++] = (struct arrival){index, index + delay - 1};
        }
    }
    qsort(arrivals, count, sizeof *arrivals, by_due);
    return count;
}

/* The model knows each packet's true index, which never wraps, and forgets nothing. */
static void add_to_model(const struct arrival *arrivals,
                         size_t count,
                         struct tracker_counts *model) {
    uint64_t highest = 0, distinct = 0, end = 0;
    for (size_t i = 0; i < count; i++) {
        end = MAX(end, arrivals[i].index + 1);
    }
    uint8_t *seen = calloc(end / 8 + 1, 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t index = arrivals[i].index;
        bool is_new = !(seen[index / 8] >> index % 8 & 1);
        seen[index / 8] |= 1 << index % 8;
        distinct += is_new;
        model->duplicated += !is_new;
        model->reordered += is_new && index < highest;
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
    uint64_t random = seed,
             runs = kind->max_value >= UINT32_MAX ? 1 + seed / COUNT_OF(kinds) % 3 : 1;
    struct tracker_counts model = {.restarts = runs - 1};
    for (uint64_t run = 0; run < runs; run++) {
        /* The last run wraps, and each starts far behind the one before it. */
        uint64_t first = kind->max_value - random_next(&random) % MIN(kind->max_value, 2000) +
                         (runs - 1 - run) * 10000000;
        /* Or each starts at 0, mostly within the window of the one before it. */
        first = runs > 1 && seed % 2 ? 0 : first;
        size_t count = draw_run(kind, &random, arrivals);
        add_to_model(arrivals, count, &model);
        for (size_t i = 0; i < count; i++) {
            tracker_add(tracker,
                        (uint64_t)((first + (__uint128_t)arrivals[i].index * kind->step) %
                                   ((__uint128_t)kind->max_value + 1)));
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
    const uint64_t widths[] = {UINT16_MAX, UINT32_MAX, UINT64_MAX},
                   lengths[] = {40, 1000, 20000, 40000, 100000};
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
