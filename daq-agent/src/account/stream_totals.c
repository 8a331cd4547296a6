#include "account/stream_totals.h"

#include <stdlib.h>

/* A stream that moves to another queue and skips more values than this has restarted. */
#define MAX_GAP_BETWEEN_QUEUES (INT64_C(1) << 32)
/* Offsets are kept below this, so that adding a span to one cannot overflow. */
#define OFFSET_LIMIT (INT64_C(1) << 60)

struct stream_totals stream_read(const struct stream *stream) {
    struct stream_totals totals = {.id = stream->id, .tracker = &stream->tracker};
    /* The time is read first, so that the counts include every gap up to that time. */
    totals.last_in_order_ns = (int64_t)counter_get(&stream->last_in_order_ns);
    totals.packets = counter_get(&stream->packets);
    totals.bytes = counter_get(&stream->bytes);
    totals.start_ns = (int64_t)counter_get(&stream->start_ns);
    totals.sequence = tracker_read(&stream->tracker);
    return totals;
}

int stream_id_compare(struct stream_id a, struct stream_id b) {
    if (a.flow != b.flow) {
        return compare_u64(a.flow, b.flow);
    }
    return compare_u64(a.key, b.key);
}

static int compare_by_id_and_start(const void *left, const void *right) {
    const struct stream_totals *a = left;
    const struct stream_totals *b = right;
    int order = stream_id_compare(a->id, b->id);
    if (order != 0 || a->start_ns == b->start_ns) {
        return order;
    }
    return a->start_ns < b->start_ns ? -1 : 1;
}

void tracker_counts_add(struct tracker_counts *sum, struct tracker_counts more) {
    sum->lost += more.lost;
    sum->reordered += more.reordered;
    sum->duplicated += more.duplicated;
    sum->restarts += more.restarts;
    sum->stray += more.stray;
}

/* Joins one run of the sender across the parts, and adds its loss to `lost`. Each worker mistakes
 * the packets on other queues for gaps, so the real loss is the whole span minus all arrivals. */
static struct tracker_extent join_run(const struct stream_totals *parts,
                                      size_t count,
                                      uint64_t run,
                                      uint64_t *lost) {
    struct tracker_extent whole = {0};
    uint64_t origin = 0;
    uint64_t gaps_of_parts = 0;
    int64_t begin = 0;
    int64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        struct tracker_extent extent = tracker_read_run(parts[i].tracker, run);
        if (extent.span == 0) {
            continue;
        }
        if (whole.arrived == 0) {
            origin = extent.first_value;
        }
        int64_t offset =
            tracker_distance(parts[i].tracker, origin, extent.first_value) % OFFSET_LIMIT;
        if (offset <= begin) {
            begin = offset;
            whole.first_value = extent.first_value;
        }
        end = MAX(end, offset + (int64_t)extent.span);
        whole.arrived += extent.arrived;
        gaps_of_parts += saturating_sub(extent.span, extent.arrived);
    }
    whole.span = (uint64_t)(end - begin);

    /* Far more packets than counter values mean that each queue has a sender of its own. */
    bool has_separate_senders = whole.arrived > whole.span + whole.span / 8;
    if (has_separate_senders) {
        *lost += gaps_of_parts;
    } else {
        *lost += saturating_sub(whole.span, whole.arrived);
    }
    return whole;
}

/* Counts what lies between the end of a run on some queues and the next run on others: either lost
 * packets or a restart. */
static void add_move_between_queues(struct tracker_counts *sum,
                                    const struct tracker *tracker,
                                    struct tracker_extent previous,
                                    struct tracker_extent next) {
    __uint128_t unwrapped = previous.first_value + (__uint128_t)previous.span * tracker->step;
    uint64_t expected = (uint64_t)(unwrapped % ((__uint128_t)tracker->max_value + 1));
    int64_t gap = tracker_distance(tracker, expected, next.first_value);
    if (gap == 0) {
        return;
    }
    if (gap > 0 && gap <= MAX_GAP_BETWEEN_QUEUES && next.first_value != 0) {
        sum->lost += (uint64_t)gap;
    } else {
        sum->restarts++;
    }
}

/* Adds parts that overlap in time. `previous` holds the last run of the parts before them, and is
 * replaced by their own last run. */
static void add_overlapping_parts(struct tracker_counts *sum,
                                  const struct stream_totals *parts,
                                  size_t count,
                                  struct tracker_extent *previous) {
    uint64_t restarts = 0;
    const struct tracker *tracker = NULL;
    for (size_t i = 0; i < count; i++) {
        restarts = MAX(restarts, parts[i].sequence.restarts);
        if (tracker_read_run(parts[i].tracker, 0).span > 0) {
            tracker = parts[i].tracker;
        }
        sum->reordered += parts[i].sequence.reordered;
        sum->duplicated += parts[i].sequence.duplicated;
        sum->stray += parts[i].sequence.stray;
    }
    sum->restarts += restarts;
    if (!tracker) {
        return;
    }

    for (uint64_t run = 0; run <= MIN(restarts, TRACKER_PAST_RUNS); run++) {
        struct tracker_extent extent = join_run(parts, count, run, &sum->lost);
        if (run == 0 && previous->span > 0) {
            add_move_between_queues(sum, tracker, *previous, extent);
        }
        *previous = extent;
    }
}

/* A stream may alternate between queues, so that its parts overlap in time. It may also move to
 * another queue, for example when its sender restarts on a new port. */
static struct stream_totals join_parts(const struct stream_totals *parts, size_t count) {
    struct stream_totals whole = {.id = parts[0].id, .start_ns = parts[0].start_ns};
    struct tracker_extent previous = {0};
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        whole.packets += parts[i].packets;
        whole.bytes += parts[i].bytes;
        whole.last_in_order_ns = MAX(whole.last_in_order_ns, parts[i].last_in_order_ns);
        bool next_overlaps =
            i + 1 < count && parts[i + 1].start_ns <= whole.last_in_order_ns + MILLISECOND;
        if (!next_overlaps) {
            add_overlapping_parts(&whole.sequence, parts + first, i + 1 - first, &previous);
            first = i + 1;
        }
    }
    return whole;
}

size_t streams_join(struct stream_totals *parts, size_t count, uint64_t *spread) {
    qsort(parts, count, sizeof *parts, compare_by_id_and_start);
    size_t stream_count = 0;
    size_t first = 0;
    while (first < count) {
        size_t end = first + 1;
        while (end < count && stream_id_compare(parts[first].id, parts[end].id) == 0) {
            end++;
        }
        if (end - first > 1) {
            parts[stream_count] = join_parts(parts + first, end - first);
            *spread += 1;
        } else {
            parts[stream_count] = parts[first];
        }
        stream_count++;
        first = end;
    }
    return stream_count;
}
