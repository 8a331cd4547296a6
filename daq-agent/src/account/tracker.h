/* Follows one stream's counter, and tells lost from late from repeated from restarted.
 *
 * Counter values are unwrapped into positions. A bitmap remembers which of the last TRACKER_WINDOW
 * positions have arrived, so a packet behind the newest either fills a hole (late) or does not
 * (repeated). A packet that could be the first of a restarted sender is held as a suspect,
 * uncounted: the next packets either go on from it, or from where the stream was. A leap far ahead
 * is held likewise, since one wrong bit looks just the same. */
#pragma once

#include "base/basics.h"

enum { TRACKER_WINDOW = 65536, TRACKER_SUSPECTS = 1024, TRACKER_PAST_RUNS = 16 };

struct tracker_counts {
    uint64_t lost, reordered, duplicated, restarts;
    uint64_t stray; /* so far from the stream that they could be any of those */
};

/* The positions of one run of the sender, as another thread sees them. */
struct tracker_extent {
    uint64_t first_value, span, arrived;
};

struct tracker {
    uint64_t max_value, step, window;
    uint64_t value, expected; /* of the newest packet, and the one after it */
    uint64_t newest, oldest;  /* positions */
    uint32_t suspect_count, suspects_needed;
    bool is_started, suspects_are_far, has_leap;
    uint32_t behind_leap; /* packets that have moved the stream on since, but not to there */
    uint64_t leap;
    counter first_value, span, holes; /* since the last restart */
    counter lost, reordered, duplicated, restarts, stray;
    struct {
        counter first_value, span, arrived;
    } past_runs[TRACKER_PAST_RUNS]; /* the last has all further ones too */
    uint64_t arrived[TRACKER_WINDOW / 64];
    uint64_t suspects[TRACKER_SUSPECTS];
};

/* For zeroed memory. A window of 0 is the default. */
void tracker_init(struct tracker *tracker, uint64_t max_value, uint64_t step, uint64_t window);

uint16_t tracker_add_unexpected(struct tracker *tracker, uint64_t value);

static inline uint64_t tracker_value_after(const struct tracker *tracker, uint64_t value) {
    return tracker->max_value - value >= tracker->step
               ? value + tracker->step
               : tracker->step - (tracker->max_value - value) - 1;
}

static inline void tracker_set_newest(struct tracker *tracker, uint64_t value, uint64_t position) {
    tracker->value = value;
    tracker->expected = tracker_value_after(tracker, value);
    tracker->newest = position;
    tracker->arrived[position % TRACKER_WINDOW / 64] |= UINT64_C(1) << position % 64;
    counter_set(&tracker->span, position - tracker->oldest + 1);
}

static inline bool tracker_has_pending(const struct tracker *tracker) {
    return tracker->suspect_count > 0 || tracker->has_leap;
}

/* Returns SCITS_DAQ_LATE, SCITS_DAQ_REPEAT or 0. */
static inline uint16_t tracker_add(struct tracker *tracker, uint64_t value) {
    if (__builtin_expect(value != tracker->expected || tracker_has_pending(tracker) ||
                             !tracker->is_started,
                         0)) {
        return tracker_add_unexpected(tracker, value);
    }
    tracker_set_newest(tracker, value, tracker->newest + 1);
    return 0;
}

/* At the end of a run: decides about the packets that are still suspects. */
void tracker_finish(struct tracker *tracker);

/* These may be called from any thread. */
struct tracker_counts tracker_read(const struct tracker *tracker);
struct tracker_extent tracker_read_extent(const struct tracker *tracker);
/* Runs count from 0 up to TRACKER_PAST_RUNS. One that has not begun is empty. */
struct tracker_extent tracker_read_run(const struct tracker *tracker, uint64_t run);

/* How many steps `to` is ahead of `from`, or behind it if negative, by the shorter way round. */
int64_t tracker_distance(const struct tracker *tracker, uint64_t from, uint64_t to);
