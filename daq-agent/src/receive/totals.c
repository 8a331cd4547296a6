#include "receive/totals.h"

#include <stdlib.h>

static size_t totals_bytes(unsigned queues, size_t streams) {
    return sizeof(struct totals) + queues * sizeof(struct queue_totals) + streams * sizeof(struct stream_totals);
}

static struct totals *create(const struct receiver *receiver, size_t streams) {
    const struct backend *backend = receiver->shift.backend;
    struct totals *totals = calloc(1, totals_bytes(backend->queues, streams));
    if (totals) {
        totals->queue_count = backend->queues;
        totals->streams = (struct stream_totals *)(totals->queues + backend->queues);
        for (unsigned i = 0; i < backend->queues; i++) {
            totals->queues[i].id = backend->first_queue + i;
        }
        if (receiver->shift.function->report) {
            receiver->shift.function->report(receiver->shift.function_state, &totals->function);
        }
    }
    return totals;
}

struct totals *totals_at_start(struct receiver *receiver) {
    struct totals *totals = create(receiver, 0);
    if (totals) {
        totals->utc_ns = receiver->started_ns + receiver->shift.utc_offset_ns;
        totals->function.events = totals->function.lost_on_disk = 0;
        for (size_t i = 0; i < SCITS_DAQ_MAX_COUNTERS; i++) {
            totals->function.counters[i].value = 0;
        }
    }
    return totals;
}

struct totals *totals_copy(const struct totals *totals) {
    size_t bytes = totals_bytes(totals->queue_count, totals->stream_count);
    struct totals *copy = malloc(bytes);
    if (copy) {
        memcpy(copy, totals, bytes);
        copy->streams = (struct stream_totals *)(copy->queues + copy->queue_count);
    }
    return copy;
}

static int compare_streams(const void *left, const void *right) {
    const struct stream_id *a = &((const struct stream_totals *)left)->id, *b = &((const struct stream_totals *)right)->id;
    return a->flow != b->flow ? (a->flow > b->flow) - (a->flow < b->flow) : (a->key > b->key) - (a->key < b->key);
}

const struct stream_totals *totals_find_stream(const struct totals *totals, struct stream_id id) {
    return bsearch(&(struct stream_totals){.id = id}, totals->streams, totals->stream_count, sizeof *totals->streams, compare_streams);
}

static void add_sequence(struct tracker_counts *sum, struct tracker_counts more) {
    sum->lost += more.lost;
    sum->reordered += more.reordered;
    sum->duplicated += more.duplicated;
    sum->restarts += more.restarts;
    sum->stray += more.stray;
}

/* Each worker takes the others' packets of a spread stream for gaps. The real gaps are the whole span less all arrivals. */
static struct stream_totals join_queues(const struct stream_totals *parts, size_t count) {
    struct stream_totals whole = {.id = parts[0].id};
    uint64_t origin = 0, arrived = 0, holes = 0;
    int64_t begin = 0, end = 0;
    for (size_t i = 0; i < count; i++) {
        whole.packets += parts[i].packets;
        whole.bytes += parts[i].bytes;
        add_sequence(&whole.sequence, parts[i].sequence);
        struct tracker_extent extent = tracker_read_extent(parts[i].tracker);
        if (extent.span > 0) {
            origin = arrived == 0 ? extent.first_value : origin;
            int64_t offset = tracker_distance(parts[i].tracker, origin, extent.first_value) % (INT64_C(1) << 60);
            begin = MIN(begin, offset);
            end = MAX(end, offset + (int64_t)extent.span);
            arrived += extent.arrived;
            holes += extent.span - extent.arrived;
        }
    }
    whole.sequence.lost = excess(whole.sequence.lost, holes) + excess((uint64_t)(end - begin), arrived);
    return whole;
}

static void join_streams(struct totals *totals) {
    struct stream_totals *streams = totals->streams;
    qsort(streams, totals->stream_count, sizeof *streams, compare_streams);
    size_t joined = 0;
    for (size_t first = 0, end; first < totals->stream_count; first = end, joined++) {
        for (end = first + 1; end < totals->stream_count && compare_streams(&streams[first], &streams[end]) == 0;) {
            end++;
        }
        totals->spread_streams += end - first > 1;
        streams[joined] = end - first > 1 ? join_queues(streams + first, end - first) : streams[first];
        add_sequence(&totals->sequence, streams[joined].sequence);
    }
    totals->stream_count = joined;
}

static void add_worker(struct totals *totals, struct worker *worker, struct backend_counts *counts) {
    struct queue_totals *queue = &totals->queues[worker->index];
    uint64_t malformed = counter_get(&worker->malformed), peak_fill = atomic_exchange(&worker->peak_fill, 0);
    totals->processed += counter_get(&worker->taken);
    counts->drops.own.at[PLACE_FUNCTION] += counter_get(&worker->refused);
    totals->packets += queue->packets = counter_get(&worker->packets);
    totals->bytes += queue->bytes = counter_get(&worker->bytes);
    counts->drops.own.at[PLACE_CHECKSUM] += queue->bad = counter_get(&worker->bad_checksum) + malformed;
    totals->malformed += malformed;
    totals->unchecked += counter_get(&worker->unchecked);
    totals->hardware_timed += counter_get(&worker->hardware_timed);
    totals->unsequenced += counter_get(&worker->streams->unsequenced);
    totals->untracked += counter_get(&worker->streams->untracked);
    queue->busy_ns = counter_get(&worker->busy_ns);
    queue->dropped = counts->queue_drops[worker->index];
    queue->peak_fill = (uint32_t)MAX(peak_fill, counts->queue_fill[worker->index]);
    latency_add_to(&worker->dispatch, &queue->dispatch);
    latency_add_to(&worker->dispatch, &totals->dispatch);
    latency_add_to(&worker->processing, &queue->processing);
    latency_add_to(&worker->processing, &totals->processing);
}

struct totals *totals_take(struct receiver *receiver) {
    struct backend *backend = receiver->shift.backend;
    size_t stream_counts[MAX_QUEUES] = {0}, streams = 0;
    for (unsigned i = 0; i < backend->queues; i++) {
        streams += stream_counts[i] = counter_get(&receiver->workers[i]->streams->count);
    }
    struct totals *totals = create(receiver, streams);
    if (!totals) {
        return NULL;
    }

    /* Gaps first, drops second: a gap's drop is then already counted, and is not taken for loss on the wire. */
    int64_t followed_ns = INT64_MAX;
    for (unsigned i = 0; i < backend->queues; i++) {
        const struct stream *stream = receiver->workers[i]->streams->streams;
        for (const struct stream *end = stream + stream_counts[i]; stream < end; stream++) {
            int64_t latest_ns = (int64_t)counter_get(&stream->followed_ns);
            followed_ns = latest_ns != 0 ? MIN(followed_ns, latest_ns) : followed_ns;
            totals->streams[totals->stream_count++] = (struct stream_totals){
                stream->id, counter_get(&stream->packets), counter_get(&stream->bytes), tracker_read(&stream->tracker), &stream->tracker};
        }
    }
    join_streams(totals);

    struct backend_counts counts = {0};
    backend->read(backend, &counts);
    receiver_refresh(receiver);
    for (unsigned i = 0; i < backend->queues; i++) {
        add_worker(totals, receiver->workers[i], &counts);
    }
    counts.drops.shared.at[PLACE_NIC] = receiver->nic_drops;
    counts.drops.own.at[PLACE_DISK] = totals->function.lost_on_disk;

    /* A NIC keeps a flow on one queue, so no tracker misses the packets of a queue that has no worker. */
    counts.drops.gapless = receiver->settings.sequence.identity == BY_FLOW ? counts.unserved : 0;
    totals->utc_ns = clock_ns(CLOCK_REALTIME);
    drop_ledger_update(&receiver->ledger, &counts.drops, totals->sequence.lost, followed_ns == INT64_MAX ? 0 : followed_ns, totals->utc_ns);
    totals->loss = loss_attribute(&counts.drops, receiver->settings.sequence.is_set, totals->sequence.lost);
    totals->processed = excess(totals->processed, totals->function.lost_on_disk);
    totals->bad_checksum = totals->loss.at[PLACE_CHECKSUM] - totals->malformed;
    totals->passed = counts.passed;
    totals->fragments = counts.fragments;
    totals->unserved = counts.unserved;
    totals->elapsed_ns = (receiver->stopped_ns ? receiver->stopped_ns : now_ns()) - receiver->started_ns;
    return totals;
}

double queue_load(const struct queue_totals *now, const struct queue_totals *before, int64_t elapsed_ns) {
    uint64_t served = now->packets + now->bad - before->packets - before->bad, dropped = excess(now->dropped, before->dropped);
    if (served == 0 || elapsed_ns <= 0) {
        /* A worker that is stuck has no service rate to divide by. */
        return dropped > 0 ? 1 : 0;
    }
    return (double)(served + dropped) / (double)served * (double)(now->busy_ns - before->busy_ns) / (double)elapsed_ns;
}
