#include "account/tracker.h"

#include <stdlib.h>

#include "scitsdaq.h"

enum {
    /* A counter with fewer values than this is always near its start, so no restart can be seen. */
    NARROW_COUNTER = 256,
    /* One packet continues from another if they are at most this far apart. */
    NEAR = 64,
    /* This many suspects prove a restart if they are far from the stream. */
    SUSPECTS_IF_FAR = 4,
    /* This many prove it if they repeat the start of the run. If they repeat any other part, it
     * takes TRACKER_SUSPECTS. */
    SUSPECTS_AT_START = 32,
    /* A packet from before the run's first one can be late by at most this many positions. */
    MAX_LATE_BEFORE_FIRST = 256,
    /* A jump of more positions than this is pending until later packets confirm it. */
    LONG_JUMP = 1024,
    /* A long jump to one of this many first values of the counter is more likely a restart. */
    FIRST_VALUES = 4,
    /* A jump was false if this many packets continue from before it. */
    PACKETS_TO_REJECT_JUMP = 32,
};

#define MAX_PLAUSIBLE_LOSS (UINT64_C(1) << 32)
/* Positions start well above 0, to leave room for late packets from before the first one. */
#define FIRST_POSITION (UINT64_C(1) << 32)

/* This is how a value relates to the packets that have arrived. */
enum relation {
    AHEAD,        /* newer than the newest */
    HOLE,         /* in the window, and missing so far */
    BEFORE_FIRST, /* shortly before the run's first packet */
    SEEN,         /* in the window, and already there */
    FAR,          /* none of these */
};

struct location {
    enum relation relation;
    uint64_t position;
};

static bool is_narrow(const struct tracker *tracker) {
    return tracker->max_value / tracker->step < NARROW_COUNTER;
}

static uint64_t default_window(const struct tracker *tracker) {
    uint64_t steps = tracker->max_value / tracker->step;
    if (is_narrow(tracker)) {
        return steps / 4 + 1;
    }
    return MIN(steps / 2 + 1, TRACKER_WINDOW);
}

void tracker_init(struct tracker *tracker, uint64_t max_value, uint64_t step, uint64_t window) {
    tracker->max_value = max_value;
    tracker->step = step;
    tracker->window = window != 0 ? window : default_window(tracker);
}

/* Returns how far the counter has to count up, wrapping if necessary, to get to `to`. */
static uint64_t ahead_by(const struct tracker *tracker, uint64_t from, uint64_t to) {
    if (to >= from) {
        return to - from;
    }
    return tracker->max_value - from + to + 1;
}

int64_t tracker_distance(const struct tracker *tracker, uint64_t from, uint64_t to) {
    uint64_t ahead = ahead_by(tracker, from, to);
    uint64_t behind = ahead_by(tracker, to, from);
    if (ahead < behind) {
        return (int64_t)(ahead / tracker->step);
    }
    return -(int64_t)(MIN(behind, INT64_MAX) / tracker->step);
}

static bool has_arrived(const struct tracker *tracker, uint64_t position) {
    return (tracker->arrived[(position % TRACKER_WINDOW) / 64] >> (position % 64)) & 1;
}

/* Clears the bitmap a word at a time, so that a long gap costs no more than the bitmap's size. */
static void clear_arrived(struct tracker *tracker, uint64_t position, uint64_t count) {
    count = MIN(count, TRACKER_WINDOW);
    while (count > 0) {
        uint64_t first_bit = position % 64;
        uint64_t bits = MIN(count, 64 - first_bit);
        uint64_t mask = (UINT64_MAX >> ((64 - bits) % 64)) << first_bit;
        tracker->arrived[(position % TRACKER_WINDOW) / 64] &= ~mask;
        position += bits;
        count -= bits;
    }
}

static struct location locate_in_window(const struct tracker *tracker, uint64_t steps_behind) {
    uint64_t position = tracker->newest - steps_behind;
    enum relation relation;
    if (position >= tracker->oldest) {
        relation = has_arrived(tracker, position) ? SEEN : HOLE;
    } else if (steps_behind <= MAX_LATE_BEFORE_FIRST) {
        relation = BEFORE_FIRST;
    } else {
        relation = FAR;
    }
    return (struct location){.relation = relation, .position = position};
}

static struct location locate(const struct tracker *tracker, uint64_t value) {
    uint64_t step = tracker->step;
    uint64_t ahead = ahead_by(tracker, tracker->value, value);
    uint64_t behind = ahead_by(tracker, value, tracker->value);
    if (behind % step == 0 && behind / step < tracker->window) {
        return locate_in_window(tracker, behind / step);
    }

    uint64_t jump = ahead / step;
    bool looks_like_restart = jump > LONG_JUMP && value / step < FIRST_VALUES;
    bool is_implausible = ahead > behind || jump > MAX_PLAUSIBLE_LOSS || looks_like_restart;
    struct location location = {.relation = AHEAD, .position = tracker->newest + jump};
    if (ahead % step != 0 || (is_implausible && !is_narrow(tracker))) {
        location.relation = FAR;
    }
    return location;
}

static void add_holes(struct tracker *tracker, uint64_t holes) {
    counter_add(&tracker->holes, holes);
    counter_add(&tracker->lost, holes);
}

static void advance_to(struct tracker *tracker, uint64_t value, uint64_t position) {
    uint64_t skipped = position - tracker->newest - 1;
    clear_arrived(tracker, tracker->newest + 1, skipped);
    add_holes(tracker, skipped);
    tracker_set_newest(tracker, value, position);
}

/* Moves the start of the run back to this position. All the new positions are holes. */
static void extend_back_to(struct tracker *tracker, uint64_t value, uint64_t position) {
    add_holes(tracker, tracker->oldest - position);
    counter_add(&tracker->span, tracker->oldest - position);
    counter_set(&tracker->first_value, value);
    tracker->oldest = position;
}

static void fill_hole(struct tracker *tracker, uint64_t position) {
    tracker_set_arrived(tracker, position);
    counter_subtract(&tracker->holes, 1);
    counter_subtract(&tracker->lost, 1);
    counter_add(&tracker->reordered, 1);
}

/* Counts a packet for good, and returns its flags. */
static uint16_t count_packet(struct tracker *tracker, uint64_t value, struct location location) {
    switch (location.relation) {
    case AHEAD:
        advance_to(tracker, value, location.position);
        return 0;
    case BEFORE_FIRST:
        extend_back_to(tracker, value, location.position);
        fill_hole(tracker, location.position);
        return SCITS_DAQ_LATE;
    case HOLE:
        fill_hole(tracker, location.position);
        return SCITS_DAQ_LATE;
    case SEEN:
        counter_add(&tracker->duplicated, 1);
        return SCITS_DAQ_REPEAT;
    case FAR:
    default:
        counter_add(&tracker->stray, 1);
        return 0;
    }
}

static void start_run(struct tracker *tracker, uint64_t value) {
    if (tracker->is_started) {
        memset(tracker->arrived, 0, sizeof tracker->arrived);
    }
    tracker->is_started = true;
    tracker->oldest = FIRST_POSITION;
    counter_set(&tracker->holes, 0);
    counter_set(&tracker->first_value, value);
    tracker_set_newest(tracker, value, FIRST_POSITION);
}

static void save_run(struct tracker *tracker) {
    struct tracker_extent ended = tracker_read_extent(tracker);
    uint64_t run = counter_get(&tracker->restarts);
    uint64_t slot = MIN(run, TRACKER_PAST_RUNS - 1);
    if (slot == run) {
        counter_set(&tracker->past_runs[slot].first_value, ended.first_value);
    }
    counter_add(&tracker->past_runs[slot].span, ended.span);
    counter_add(&tracker->past_runs[slot].arrived, ended.arrived);
}

/* The jump was real, so the packets that arrived behind it in the meantime were late. */
static void accept_jump(struct tracker *tracker) {
    count_packet(tracker, tracker->jump_value, locate(tracker, tracker->jump_value));
    counter_add(&tracker->reordered, tracker->packets_behind_jump);
    tracker->has_jump = false;
}

static void reject_jump(struct tracker *tracker) {
    counter_add(&tracker->stray, 1);
    tracker->has_jump = false;
}

/* When a run ends, a pending jump is believed unless some packet has contradicted it. */
static void resolve_jump_at_end(struct tracker *tracker) {
    if (!tracker->has_jump) {
        return;
    }
    if (tracker->packets_behind_jump == 0) {
        accept_jump(tracker);
    } else {
        reject_jump(tracker);
    }
}

/* Takes the next packet as evidence for or against the pending jump. */
static void test_jump(struct tracker *tracker, uint64_t value) {
    struct location location = locate(tracker, value);
    int64_t past_jump = tracker_distance(tracker, tracker->jump_value, value);
    int64_t past_newest = (int64_t)(location.position - tracker->newest);

    bool is_closer_to_jump = location.relation != AHEAD || llabs(past_jump) < past_newest;
    bool is_near_jump = llabs(past_jump) <= LONG_JUMP && is_closer_to_jump;
    bool jumps_further = tracker->packets_behind_jump == 0 && past_jump > 0 &&
                         (uint64_t)past_jump <= MAX_PLAUSIBLE_LOSS;
    if (is_near_jump || jumps_further) {
        accept_jump(tracker);
        return;
    }
    if (location.relation != AHEAD) {
        return;
    }
    if (past_newest > LONG_JUMP) {
        reject_jump(tracker);
        return;
    }
    tracker->packets_behind_jump++;
    if (tracker->packets_behind_jump == PACKETS_TO_REJECT_JUMP) {
        reject_jump(tracker);
    }
}

/* Counts all suspects. After a restart, the first of them begins the new run. */
static void resolve_suspects(struct tracker *tracker, bool is_restart) {
    uint32_t first = 0;
    if (is_restart) {
        resolve_jump_at_end(tracker);
        save_run(tracker);
        counter_add(&tracker->restarts, 1);
        start_run(tracker, tracker->suspects[0]);
        first = 1;
    }
    for (uint32_t i = first; i < tracker->suspect_count; i++) {
        count_packet(tracker, tracker->suspects[i], locate(tracker, tracker->suspects[i]));
    }
    tracker->suspect_count = 0;
}

/* A restarted sender counts up, whereas copies of one packet all have the same value. */
static bool suspects_count_up(const struct tracker *tracker) {
    int64_t count = tracker->suspect_count;
    int64_t advance = tracker_distance(tracker, tracker->suspects[0], tracker->suspects[count - 1]);
    if (tracker->suspects_are_far) {
        return advance > 0;
    }
    return advance >= count / 2;
}

static bool may_be_restart(const struct tracker *tracker, struct location location) {
    if (location.relation == FAR) {
        return true;
    }
    return location.relation == SEEN && location.position != tracker->newest && !is_narrow(tracker);
}

static void add_first_suspect(struct tracker *tracker, uint64_t value, struct location location) {
    bool is_at_start = location.position - tracker->oldest < NEAR || value / tracker->step < NEAR;
    tracker->suspects_are_far = location.relation == FAR;
    if (tracker->suspects_are_far) {
        tracker->suspects_needed = SUSPECTS_IF_FAR;
    } else if (is_at_start) {
        tracker->suspects_needed = SUSPECTS_AT_START;
    } else {
        tracker->suspects_needed = TRACKER_SUSPECTS;
    }
    tracker->suspects[tracker->suspect_count++] = value;
}

static void add_further_suspect(struct tracker *tracker, uint64_t value) {
    tracker->suspects[tracker->suspect_count++] = value;
    if (tracker->suspect_count == tracker->suspects_needed) {
        resolve_suspects(tracker, suspects_count_up(tracker));
    }
}

static bool continues_stream(const struct tracker *tracker, struct location location) {
    if (location.relation != AHEAD) {
        return false;
    }
    return !tracker->suspects_are_far || location.position - tracker->newest <= NEAR;
}

static bool continues_suspects(const struct tracker *tracker,
                               uint64_t value,
                               struct location location) {
    uint64_t last_suspect = tracker->suspects[tracker->suspect_count - 1];
    int64_t distance = tracker_distance(tracker, last_suspect, value);
    if (llabs(distance) <= NEAR) {
        return true;
    }
    /* A restarted sender may lose a burst too, so a packet further on also counts if it lies in the
     * same kind of place as the suspects. */
    if (distance < 0 || distance > TRACKER_WINDOW) {
        return false;
    }
    if (tracker->suspects_are_far) {
        return location.relation == FAR;
    }
    return location.relation == SEEN || location.relation == HOLE;
}

/* A suspect goes to the function before it is resolved, with the flags that it seems to have. */
static uint16_t suspect_flags(struct location location) {
    if (location.relation == SEEN) {
        return SCITS_DAQ_REPEAT;
    }
    if (location.relation == HOLE) {
        return SCITS_DAQ_LATE;
    }
    return 0;
}

uint16_t tracker_add_unexpected(struct tracker *tracker, uint64_t value) {
    if (!tracker->is_started) {
        start_run(tracker, value);
        return 0;
    }
    if (tracker->has_jump) {
        test_jump(tracker, value);
    }

    struct location location = locate(tracker, value);
    uint16_t flags_if_suspect = suspect_flags(location);
    if (tracker->suspect_count > 0) {
        if (continues_suspects(tracker, value, location) && !continues_stream(tracker, location)) {
            add_further_suspect(tracker, value);
            return flags_if_suspect;
        }
        resolve_suspects(tracker, false);
        location = locate(tracker, value);
    }

    if (may_be_restart(tracker, location)) {
        add_first_suspect(tracker, value, location);
        return flags_if_suspect;
    }
    if (location.relation == AHEAD && location.position - tracker->newest > LONG_JUMP) {
        tracker->has_jump = true;
        tracker->jump_value = value;
        tracker->packets_behind_jump = 0;
        return 0;
    }
    return count_packet(tracker, value, location);
}

void tracker_finish(struct tracker *tracker) {
    bool is_restart =
        tracker->suspect_count > 1 && tracker->suspects_are_far && suspects_count_up(tracker);
    resolve_suspects(tracker, is_restart);
    resolve_jump_at_end(tracker);
}

struct tracker_counts tracker_read(const struct tracker *tracker) {
    return (struct tracker_counts){
        .lost = counter_get(&tracker->lost),
        .reordered = counter_get(&tracker->reordered),
        .duplicated = counter_get(&tracker->duplicated),
        .restarts = counter_get(&tracker->restarts),
        .stray = counter_get(&tracker->stray),
    };
}

struct tracker_extent tracker_read_extent(const struct tracker *tracker) {
    uint64_t span = counter_get(&tracker->span);
    return (struct tracker_extent){
        .first_value = counter_get(&tracker->first_value),
        .span = span,
        .arrived = saturating_sub(span, counter_get(&tracker->holes)),
    };
}

struct tracker_extent tracker_read_run(const struct tracker *tracker, uint64_t run) {
    uint64_t current = MIN(counter_get(&tracker->restarts), TRACKER_PAST_RUNS);
    if (run > current) {
        return (struct tracker_extent){0};
    }
    if (run == current) {
        return tracker_read_extent(tracker);
    }
    return (struct tracker_extent){
        .first_value = counter_get(&tracker->past_runs[run].first_value),
        .span = counter_get(&tracker->past_runs[run].span),
        .arrived = counter_get(&tracker->past_runs[run].arrived),
    };
}
