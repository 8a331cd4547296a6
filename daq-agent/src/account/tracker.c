#include "account/tracker.h"

#include <stdlib.h>

#include "scitsdaq.h"

enum {
    NARROW =
        256, /* a counter with so few values is always near its start, so restarts cannot be seen */
    NEAR = 64,           /* packets that go on from each other are at most this far apart */
    FAR_RUN = 4,         /* packets that prove a restart where the stream has no reason to be */
    REPEATED_START = 32, /* repeats of the stream's beginning that prove one; elsewhere it takes
                            TRACKER_SUSPECTS */
    FIRST_REORDER = 256, /* how late a packet from before the first one can be */
    FIRST_VALUES =
        4, /* a long jump that lands on one of the counter's first values is hardly a loss */
    LONG_JUMP = 1024,
    LEAP_DENIED = 32, /* packets that go on from before a leap, and so prove it wrong */
};
#define MAX_PLAUSIBLE_LOSS (UINT64_C(1) << 32)
#define FIRST_POSITION (UINT64_C(1) << 32)

enum relation { AHEAD, HOLE, BEFORE_FIRST, SEEN, FAR };

struct place {
    enum relation relation;
    uint64_t position;
};

static bool is_narrow(const struct tracker *tracker) {
    return tracker->max_value / tracker->step < NARROW;
}

void tracker_init(struct tracker *tracker, uint64_t max_value, uint64_t step, uint64_t window) {
    tracker->max_value = max_value;
    tracker->step = step;
    uint64_t steps = max_value / step;
    tracker->window = window               ? window
                      : is_narrow(tracker) ? steps / 4 + 1
                                           : MIN(steps / 2 + 1, TRACKER_WINDOW);
}

static uint64_t ahead_by(const struct tracker *tracker, uint64_t from, uint64_t to) {
    return to >= from ? to - from : tracker->max_value - from + to + 1;
}

int64_t tracker_distance(const struct tracker *tracker, uint64_t from, uint64_t to) {
    uint64_t ahead = ahead_by(tracker, from, to), behind = ahead_by(tracker, to, from);
    return ahead < behind ? (int64_t)(ahead / tracker->step)
                          : -(int64_t)(MIN(behind, INT64_MAX) / tracker->step);
}

static bool has_arrived(const struct tracker *tracker, uint64_t position) {
    return tracker->arrived[position % TRACKER_WINDOW / 64] >> position % 64 & 1;
}

static struct place locate(const struct tracker *tracker, uint64_t value) {
    uint64_t step = tracker->step, ahead = ahead_by(tracker, tracker->value, value),
             behind = ahead_by(tracker, value, tracker->value);
    if (behind % step == 0 && behind / step < tracker->window) {
        uint64_t position = tracker->newest - behind / step;
        if (position < tracker->oldest) {
            return (struct place){behind / step <= FIRST_REORDER ? BEFORE_FIRST : FAR, position};
        }
        return (struct place){has_arrived(tracker, position) ? SEEN : HOLE, position};
    }
    uint64_t jump = ahead / step;
    bool is_unlikely = ahead > behind || jump > MAX_PLAUSIBLE_LOSS ||
                       (jump > LONG_JUMP && value / step < FIRST_VALUES);
    return (struct place){ahead % step != 0 || (is_unlikely && !is_narrow(tracker)) ? FAR : AHEAD,
                          tracker->newest + jump};
}

static void add_holes(struct tracker *tracker, uint64_t holes) {
    counter_add(&tracker->holes, holes);
    counter_add(&tracker->lost, holes);
}

/* Takes time by the word, so that a long gap costs no more than the bitmap's size. */
static void forget(struct tracker *tracker, uint64_t position, uint64_t count) {
    for (count = MIN(count, TRACKER_WINDOW); count > 0;) {
        uint64_t bits = MIN(count, 64 - position % 64);
        tracker->arrived[position % TRACKER_WINDOW / 64] &=
            ~(UINT64_MAX >> (64 - bits) % 64 << position % 64);
        position += bits;
        count -= bits;
    }
}

static uint16_t count_packet(struct tracker *tracker, uint64_t value, struct place place) {
    switch (place.relation) {
    case AHEAD:
        forget(tracker, tracker->newest + 1, place.position - tracker->newest - 1);
        add_holes(tracker, place.position - tracker->newest - 1);
        tracker_set_newest(tracker, value, place.position);
        return 0;
    case BEFORE_FIRST:
        add_holes(tracker, tracker->oldest - place.position);
        counter_add(&tracker->span, tracker->oldest - place.position);
        counter_set(&tracker->first_value, value);
        tracker->oldest = place.position;
        __attribute__((fallthrough));
    case HOLE:
        tracker->arrived[place.position % TRACKER_WINDOW / 64] |= UINT64_C(1)
                                                                  << place.position % 64;
        add_holes(tracker, (uint64_t)-1);
        counter_add(&tracker->reordered, 1);
        return SCITS_DAQ_LATE;
    case SEEN:
        counter_add(&tracker->duplicated, 1);
        return SCITS_DAQ_REPEAT;
    default:
        counter_add(&tracker->stray, 1);
        return 0;
    }
}

static void start(struct tracker *tracker, uint64_t value) {
    if (tracker->is_started) {
        memset(tracker->arrived, 0, sizeof tracker->arrived);
    }
    tracker->is_started = true;
    tracker->oldest = FIRST_POSITION;
    counter_set(&tracker->holes, 0);
    counter_set(&tracker->first_value, value);
    tracker_set_newest(tracker, value, FIRST_POSITION);
}

static void settle_leap(struct tracker *tracker, bool is_true) {
    if (tracker->has_leap && is_true) {
        count_packet(tracker, tracker->leap, locate(tracker, tracker->leap));
        counter_add(&tracker->reordered, tracker->behind_leap);
    } else if (tracker->has_leap) {
        counter_add(&tracker->stray, 1);
    }
    tracker->has_leap = false;
}

static void test_leap(struct tracker *tracker, uint64_t value) {
    struct place place = locate(tracker, value);
    int64_t past_leap = tracker_distance(tracker, tracker->leap, value),
            advance = (int64_t)(place.position - tracker->newest);
    bool is_near =
        llabs(past_leap) <= LONG_JUMP && (place.relation != AHEAD || llabs(past_leap) < advance);
    if (is_near ||
        (tracker->behind_leap == 0 && past_leap > 0 && (uint64_t)past_leap <= MAX_PLAUSIBLE_LOSS)) {
        settle_leap(tracker, true);
    } else if (place.relation == AHEAD &&
               (advance > LONG_JUMP || ++tracker->behind_leap == LEAP_DENIED)) {
        settle_leap(tracker, false);
    }
}

static void keep_run(struct tracker *tracker) {
    struct tracker_extent ended = tracker_read_extent(tracker);
    uint64_t run = counter_get(&tracker->restarts), slot = MIN(run, TRACKER_PAST_RUNS - 1);
    if (slot == run) {
        counter_set(&tracker->past_runs[slot].first_value, ended.first_value);
    }
    counter_add(&tracker->past_runs[slot].span, ended.span);
    counter_add(&tracker->past_runs[slot].arrived, ended.arrived);
}

static void settle_suspects(struct tracker *tracker, bool is_restart) {
    if (is_restart) {
        settle_leap(tracker, tracker->behind_leap == 0);
        keep_run(tracker);
        counter_add(&tracker->restarts, 1);
        start(tracker, tracker->suspects[0]);
    }
    for (uint32_t i = is_restart; i < tracker->suspect_count; i++) {
        count_packet(tracker, tracker->suspects[i], locate(tracker, tracker->suspects[i]));
    }
    tracker->suspect_count = 0;
}

/* A restarted sender counts up. Repeats of one packet do not. */
static bool suspects_count_up(const struct tracker *tracker) {
    int64_t count = tracker->suspect_count,
            advance = tracker_distance(tracker, tracker->suspects[0], tracker->suspects[count - 1]);
    return tracker->suspects_are_far ? advance > 0 : advance >= count / 2;
}

static void open_suspicion(struct tracker *tracker, uint64_t value, struct place place) {
    bool is_at_start = place.position - tracker->oldest < NEAR || value / tracker->step < NEAR;
    tracker->suspects_are_far = place.relation == FAR;
    tracker->suspects_needed = tracker->suspects_are_far ? FAR_RUN
                               : is_at_start             ? REPEATED_START
                                                         : TRACKER_SUSPECTS;
    tracker->suspects[tracker->suspect_count++] = value;
}

/* A restarted sender may lose a burst too. */
static bool follows_suspects(const struct tracker *tracker, uint64_t value, struct place place) {
    int64_t distance =
        tracker_distance(tracker, tracker->suspects[tracker->suspect_count - 1], value);
    bool is_alike = tracker->suspects_are_far ? place.relation == FAR
                                              : place.relation == SEEN || place.relation == HOLE;
    return llabs(distance) <= NEAR || (is_alike && distance > 0 && distance <= TRACKER_WINDOW);
}

uint16_t tracker_add_unexpected(struct tracker *tracker, uint64_t value) {
    if (!tracker->is_started) {
        start(tracker, value);
        return 0;
    }
    if (tracker->has_leap) {
        test_leap(tracker, value);
    }
    struct place place = locate(tracker, value);
    uint16_t flags = place.relation == SEEN   ? SCITS_DAQ_REPEAT
                     : place.relation == HOLE ? SCITS_DAQ_LATE
                                              : 0;
    if (tracker->suspect_count > 0) {
        bool resumes = place.relation == AHEAD &&
                       (!tracker->suspects_are_far || place.position - tracker->newest <= NEAR);
        if (follows_suspects(tracker, value, place) && !resumes) {
            tracker->suspects[tracker->suspect_count++] = value;
            if (tracker->suspect_count == tracker->suspects_needed) {
                settle_suspects(tracker, suspects_count_up(tracker));
            }
            return flags;
        }
        settle_suspects(tracker, false);
        place = locate(tracker, value);
    }
    if (place.relation == FAR ||
        (place.relation == SEEN && place.position != tracker->newest && !is_narrow(tracker))) {
        open_suspicion(tracker, value, place);
        return flags;
    }
    if (place.relation == AHEAD && place.position - tracker->newest > LONG_JUMP) {
        tracker->has_leap = true;
        tracker->leap = value;
        tracker->behind_leap = 0;
        return 0;
    }
    return count_packet(tracker, value, place);
}

void tracker_finish(struct tracker *tracker) {
    settle_suspects(tracker,
                    tracker->suspect_count > 1 && tracker->suspects_are_far &&
                        suspects_count_up(tracker));
    settle_leap(tracker, tracker->behind_leap == 0);
}

struct tracker_counts tracker_read(const struct tracker *tracker) {
    return (struct tracker_counts){counter_get(&tracker->lost),
                                   counter_get(&tracker->reordered),
                                   counter_get(&tracker->duplicated),
                                   counter_get(&tracker->restarts),
                                   counter_get(&tracker->stray)};
}

struct tracker_extent tracker_read_extent(const struct tracker *tracker) {
    uint64_t span = counter_get(&tracker->span);
    return (struct tracker_extent){counter_get(&tracker->first_value),
                                   span,
                                   saturating_sub(span, counter_get(&tracker->holes))};
}

struct tracker_extent tracker_read_run(const struct tracker *tracker, uint64_t run) {
    uint64_t current = MIN(counter_get(&tracker->restarts), TRACKER_PAST_RUNS);
    if (run >= current) {
        return run == current ? tracker_read_extent(tracker) : (struct tracker_extent){0};
    }
    return (struct tracker_extent){counter_get(&tracker->past_runs[run].first_value),
                                   counter_get(&tracker->past_runs[run].span),
                                   counter_get(&tracker->past_runs[run].arrived)};
}
