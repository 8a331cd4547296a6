#include "receive/totals.h"

#include <stdio.h>
#include <stdlib.h>

/* About what the kernel charges a socket for a datagram, beyond its payload. */
enum { DATAGRAM_OVERHEAD = 832 };

enum { MANY_STREAMS = 32 };

static size_t totals_bytes(unsigned queues, size_t streams) {
    return sizeof(struct totals) + queues * sizeof(struct queue_totals) +
           streams * sizeof(struct stream_totals);
}

/* The table may be a user's, and one bad line would have the store refuse the whole report. */
static void mend_table(struct scits_daq_table *table) {
    table->name = table->name && *table->name && table->columns[0] ? table->name : NULL;
    table->tag = table->tag && *table->tag ? table->tag : "row";
    table->row_count = table->name ? MIN(table->row_count, SCITS_DAQ_MAX_ROWS) : 0;
    for (uint32_t row = 0; row < table->row_count; row++) {
        char *name = table->rows[row].name;
        name[sizeof table->rows[row].name - 1] = '\0';
        if (!*name) {
            snprintf(name, sizeof table->rows[row].name, "%u", row);
        }
    }
}

static struct totals *create(const struct receiver *receiver, size_t streams) {
    const struct backend *backend = receiver->shared.backend;
    struct totals *totals = calloc(1, totals_bytes(backend->queues, streams));
    if (totals) {
        totals->queue_count = backend->queues;
        totals->streams = (struct stream_totals *)(totals->queues + backend->queues);
        for (unsigned i = 0; i < backend->queues; i++) {
            totals->queues[i].id = backend->first_queue + i;
        }
        if (receiver->shared.function->report) {
            receiver->shared.function->report(receiver->shared.function_state, &totals->function);
            mend_table(&totals->function.table);
        }
    }
    return totals;
}

struct totals *totals_at_start(struct receiver *receiver) {
    struct totals *totals = create(receiver, 0);
    if (totals) {
        totals->utc_ns = receiver->started_ns + receiver->shared.utc_offset_ns;
        totals->function.events = totals->function.lost_on_disk = totals->function.table.row_count =
            0;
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
    return stream_id_compare(((const struct stream_totals *)left)->id,
                             ((const struct stream_totals *)right)->id);
}

const struct stream_totals *totals_find_stream(const struct totals *totals, struct stream_id id) {
    return bsearch(&(struct stream_totals){.id = id},
                   totals->streams,
                   totals->stream_count,
                   sizeof *totals->streams,
                   compare_streams);
}

static void add_worker(struct totals *totals,
                       struct worker *worker,
                       struct backend_counts *counts) {
    struct queue_totals *queue = &totals->queues[worker->index];
    uint64_t malformed = counter_get(&worker->malformed),
             peak_fill = atomic_exchange(&worker->peak_fill, 0);
    totals->processed += counter_get(&worker->processed);
    counts->drops.own.at[LOSS_FUNCTION] += counter_get(&worker->rejected);
    totals->packets += queue->packets = counter_get(&worker->packets);
    totals->bytes += queue->bytes = counter_get(&worker->bytes);
    counts->drops.own.at[LOSS_CHECKSUM] += queue->bad =
        counter_get(&worker->bad_checksum) + malformed;
    totals->malformed += malformed;
    totals->unchecked += counter_get(&worker->unchecked);
    totals->hardware_timed += counter_get(&worker->hardware_timed);
    totals->unsequenced += counter_get(&worker->streams->unsequenced);
    totals->untracked += counter_get(&worker->streams->untracked);
    queue->busy_ns = counter_get(&worker->busy_ns);
    queue->stuck_ns = worker_stuck_ns(worker);
    queue->waiting = counts->queue_waiting[worker->index] +
                     counts->queue_waiting_bytes[worker->index] /
                         (queue->bytes / MAX(queue->packets, 1) + DATAGRAM_OVERHEAD);
    queue->dropped = counts->queue_drops[worker->index];
    queue->peak_fill = (uint32_t)MAX(peak_fill, counts->queue_fill[worker->index]);
    latency_add_to(&worker->dispatch, &queue->dispatch);
    latency_add_to(&worker->dispatch, &totals->dispatch);
    latency_add_to(&worker->processing, &queue->processing);
    latency_add_to(&worker->processing, &totals->processing);
}

struct totals *totals_read(struct receiver *receiver) {
    struct backend *backend = receiver->shared.backend;
    size_t stream_counts[MAX_QUEUES] = {0}, streams = 0;
    for (unsigned i = 0; i < backend->queues; i++) {
        streams += stream_counts[i] = counter_get(&receiver->workers[i]->streams->count);
    }
    struct totals *totals = create(receiver, streams);
    if (!totals) {
        return NULL;
    }

    /* Gaps first, drops second: a gap's drop is then already counted, and is not taken for loss on
     * the wire. */
    for (unsigned i = 0; i < backend->queues; i++) {
        for (size_t stream = 0; stream < stream_counts[i]; stream++) {
            totals->streams[totals->stream_count++] =
                stream_read(&receiver->workers[i]->streams->streams[stream]);
        }
    }
    totals->stream_count =
        streams_join(totals->streams, totals->stream_count, &totals->spread_streams);
    for (size_t i = 0; i < totals->stream_count; i++) {
        tracker_counts_add(&totals->sequence, totals->streams[i].sequence);
    }

    struct backend_counts counts = {0};
    backend->read(backend, &counts);
    receiver_refresh(receiver);
    for (unsigned i = 0; i < backend->queues; i++) {
        add_worker(totals, receiver->workers[i], &counts);
    }
    counts.drops.own.at[LOSS_NIC] = receiver->nic_drops;
    counts.drops.own.at[LOSS_FUNCTION] += totals->function.lost_later;
    counts.drops.own.at[LOSS_DISK] = totals->function.lost_on_disk;

    /* A NIC keeps a flow on one queue, so no tracker misses the packets of a queue that has no
     * worker. */
    counts.drops.gapless = receiver->settings.sequence.identity == BY_FLOW ? counts.unserved : 0;
    totals->utc_ns = clock_ns(CLOCK_REALTIME);
    if (!gap_matcher_update(&receiver->matcher,
                            &counts.drops,
                            totals->streams,
                            totals->stream_count,
                            totals->utc_ns)) {
        free(totals);
        return NULL;
    }
    totals->loss =
        loss_attribute(&receiver->matcher, &counts.drops, receiver->settings.sequence.is_set);
    totals->processed = saturating_sub(totals->processed,
                                       totals->function.lost_on_disk + totals->function.lost_later);
    totals->bad_checksum = totals->loss.at[LOSS_CHECKSUM] - totals->malformed;
    totals->passed = counts.passed;
    totals->fragments = counts.fragments;
    totals->unserved = counts.unserved;
    totals->elapsed_ns =
        (receiver->stopped_ns ? receiver->stopped_ns : now_ns()) - receiver->started_ns;
    return totals;
}

bool totals_show_gaps(const struct totals *totals, const struct sequence_spec *spec) {
    bool has_no_counter = totals->packets > 0 && totals->unsequenced == totals->packets;
    bool has_no_key = totals->stream_count > MANY_STREAMS &&
                      totals->packets - totals->untracked < totals->stream_count * 3 / 2;
    return spec->is_set && !has_no_counter && !has_no_key;
}

double queue_load(const struct queue_totals *now,
                  const struct queue_totals *before,
                  int64_t elapsed_ns) {
    uint64_t served = now->packets + now->bad - before->packets - before->bad,
             dropped = saturating_sub(now->dropped, before->dropped);
    if (served == 0 || elapsed_ns <= 0) {
        /* A worker that is stuck has no service rate to divide by. */
        return dropped > 0 || (now->waiting > 0 && now->stuck_ns > MILLISECOND) ? 1 : 0;
    }
    uint64_t arrived = saturating_sub(served + dropped + now->waiting, before->waiting);
    return (double)arrived / (double)served * (double)(now->busy_ns - before->busy_ns) /
           (double)elapsed_ns;
}
