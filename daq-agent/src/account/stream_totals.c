#include "account/stream_totals.h"

#include <stdlib.h>

#define MAX_GAP_BETWEEN_QUEUES (INT64_C(1) << 32)

struct stream_totals stream_read(const struct stream *stream) {
    /* The time first, so that the gaps up to then are all in the counts. */
    int64_t last_in_order_ns = (int64_t)counter_get(&stream->last_in_order_ns);
    return (struct stream_totals){stream->id,
                                  counter_get(&stream->packets),
                                  counter_get(&stream->bytes),
                                  (int64_t)counter_get(&stream->start_ns),
                                  last_in_order_ns,
                                  tracker_read(&stream->tracker),
                                  &stream->tracker};
}

int stream_id_compare(struct stream_id a, struct stream_id b) {
    return a.flow != b.flow ? (a.flow > b.flow) - (a.flow < b.flow)
                            : (a.key > b.key) - (a.key < b.key);
}

static int by_id_and_start(const void *left, const void *right) {
    const struct stream_totals *a = left, *b = right;
    int order = stream_id_compare(a->id, b->id);
    return order ? order : (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

void tracker_counts_add(struct tracker_counts *sum, struct tracker_counts more) {
    sum->lost += more.lost;
    sum->reordered += more.reordered;
    sum->duplicated += more.duplicated;
    sum->restarts += more.restarts;
    sum->stray += more.stray;
}

/* Each worker takes the others' packets for gaps. The real gaps of a run are its whole span less
 * all arrivals. */
static struct tracker_extent join_run(const struct stream_totals *parts,
                                      size_t count,
                                      uint64_t run,
                                      uint64_t *lost) {
    struct tracker_extent whole = {0};
    uint64_t origin = 0, holes = 0;
    int64_t begin = 0, end = 0;
    for (size_t i = 0; i < count; i++) {
        struct tracker_extent extent = tracker_read_run(parts[i].tracker, run);
        if (extent.span > 0) {
            origin = whole.arrived == 0 ? extent.first_value : origin;
            int64_t offset =
                tracker_distance(parts[i].tracker, origin, extent.first_value) % (INT64_C(1) << 60);
            whole.first_value = offset <= begin ? extent.first_value : whole.first_value;
            begin = MIN(begin, offset);
            end = MAX(end, offset + (int64_t)extent.span);
            whole.arrived += extent.arrived;
            holes += saturating_sub(extent.span, extent.arrived);
        }
    }
    whole.span = (uint64_t)(end - begin);

    /* With far more packets than values, each queue has a sender of its own. */
    *lost += whole.arrived > whole.span + whole.span / 8
                 ? holes
                 : saturating_sub(whole.span, whole.arrived);
    return whole;
}

/* For parts that came at the same time. `before` is the last run of those before them, and becomes
 * their own. */
static void add_simultaneous(struct tracker_counts *sum,
                             const struct stream_totals *parts,
                             size_t count,
                             struct tracker_extent *before) {
    uint64_t restarts = 0;
    const struct tracker *tracker = NULL;
    for (const struct stream_totals *part = parts; part < parts + count; part++) {
        restarts = MAX(restarts, part->sequence.restarts);
        tracker = tracker_read_run(part->tracker, 0).span > 0 ? part->tracker : tracker;
        tracker_counts_add(
            sum,
            (struct tracker_counts){
                0, part->sequence.reordered, part->sequence.duplicated, 0, part->sequence.stray});
    }
    sum->restarts += restarts;
    for (uint64_t run = 0; tracker && run <= MIN(restarts, TRACKER_PAST_RUNS); run++) {
        struct tracker_extent extent = join_run(parts, count, run, &sum->lost);
        if (run == 0 && before->span > 0) {
            __uint128_t next = before->first_value + (__uint128_t)before->span * tracker->step;
            int64_t gap = tracker_distance(tracker,
                                           (uint64_t)(next % ((__uint128_t)tracker->max_value + 1)),
                                           extent.first_value);
            bool goes_on =
                gap == 0 || (gap > 0 && gap <= MAX_GAP_BETWEEN_QUEUES && extent.first_value != 0);
            *(goes_on ? &sum->lost : &sum->restarts) += goes_on ? (uint64_t)gap : 1;
        }
        *before = extent;
    }
}

/* A stream may alternate between queues, or move to another, as when its sender restarts on a new
 * port. */
static struct stream_totals join_queues(const struct stream_totals *parts, size_t count) {
    struct stream_totals whole = {.id = parts[0].id, .start_ns = parts[0].start_ns};
    struct tracker_extent before = {0};
    for (size_t first = 0, i = 0; i < count; i++) {
        whole.packets += parts[i].packets;
        whole.bytes += parts[i].bytes;
        whole.last_in_order_ns = MAX(whole.last_in_order_ns, parts[i].last_in_order_ns);
        if (i + 1 == count || parts[i + 1].start_ns > whole.last_in_order_ns + MILLISECOND) {
            add_simultaneous(&whole.sequence, parts + first, i + 1 - first, &before);
            first = i + 1;
        }
    }
    return whole;
}

size_t streams_join(struct stream_totals *parts, size_t count, uint64_t *spread) {
    qsort(parts, count, sizeof *parts, by_id_and_start);
    size_t joined = 0;
    for (size_t first = 0, end; first < count; first = end, joined++) {
        for (end = first + 1;
             end < count && stream_id_compare(parts[first].id, parts[end].id) == 0;) {
            end++;
        }
        *spread += end - first > 1;
        parts[joined] = end - first > 1 ? join_queues(parts + first, end - first) : parts[first];
    }
    return joined;
}
