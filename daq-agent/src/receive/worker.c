#include "receive/worker.h"

struct worker *worker_create(struct worker_shared *shared,
                             unsigned index,
                             const struct receive_settings *settings,
                             struct arena *arena,
                             daq_error *error) {
    struct worker *worker = arena_allocate(arena, sizeof *worker, error);
    if (!worker) {
        return NULL;
    }
    struct batch *batch = &worker->batch;
    batch->packets = arena_allocate(arena, settings->batch * sizeof *batch->packets, error);
    if (!batch->packets) {
        return NULL;
    }
    size_t table_bytes = stream_table_bytes((uint32_t)settings->max_streams);
    worker->streams = arena_allocate(arena, table_bytes, error);
    if (!worker->streams) {
        return NULL;
    }
    if (settings->relay) {
        batch->frames = arena_allocate(arena, settings->batch * sizeof *batch->frames, error);
        if (!batch->frames) {
            return NULL;
        }
    }
    worker->shared = shared;
    worker->index = index;
    worker->batch.capacity = (uint32_t)settings->batch;
    stream_table_init(worker->streams, &settings->sequence, (uint32_t)settings->max_streams);
    return worker;
}

static void count_arrivals(struct worker *worker) {
    struct batch *batch = &worker->batch;
    counter_add(&worker->bad_checksum, batch->bad_checksum);
    counter_add(&worker->malformed, batch->malformed);
    counter_add(&worker->unchecked, batch->unchecked);
    counter_set_max(&worker->peak_fill, batch->fill);
    uint64_t bytes = stream_table_add(worker->streams, batch->packets, batch->count);
    counter_add(&worker->bytes, bytes);
    counter_add(&worker->packets, batch->count);
}

/* Records how long each packet has waited. A packet without a timestamp gets the current time. */
static void record_dispatch(struct worker *worker, int64_t utc_ns) {
    struct batch *batch = &worker->batch;
    uint32_t hardware_timed = 0;
    for (struct scits_daq_packet *packet = batch->packets; packet < batch->packets + batch->count;
         packet++) {
        if (packet->flags & SCITS_DAQ_TIMED) {
            latency_record(&worker->dispatch, utc_ns - packet->time_ns, 1);
            if (packet->flags & SCITS_DAQ_HARDWARE_TIME) {
                hardware_timed++;
            }
        } else {
            packet->time_ns = utc_ns;
        }
    }
    counter_add(&worker->hardware_timed, hardware_timed);
}

static uint32_t call_function(struct worker *worker, uint32_t count, int64_t now) {
    const struct worker_shared *shared = worker->shared;
    counter_set(&worker->entered_ns, (uint64_t)now);
    uint32_t rejected = shared->function->process(
        shared->function_state, worker->index, worker->batch.packets, count);
    counter_set(&worker->entered_ns, 0);
    return rejected;
}

int64_t worker_stuck_ns(const struct worker *worker) {
    int64_t entered_ns = (int64_t)counter_get(&worker->entered_ns);
    return entered_ns ? now_ns() - entered_ns : 0;
}

static void run_function(struct worker *worker) {
    uint32_t count = worker->batch.count;
    int64_t start_ns = now_ns();
    record_dispatch(worker, start_ns + worker->batch.utc_offset_ns);
    uint32_t rejected = call_function(worker, count, start_ns);
    latency_record(&worker->processing, (now_ns() - start_ns) / count, count);
    rejected = MIN(rejected, count);
    counter_add(&worker->rejected, rejected);
    counter_add(&worker->processed, count - rejected);
}

void *worker_run(void *argument) {
    struct worker *worker = argument;
    struct worker_shared *shared = worker->shared;
    struct backend *backend = shared->backend;
    struct batch *batch = &worker->batch;
    int64_t start_ns = now_ns();
    for (;;) {
        /* The flag is read first, so that the last look at the queue comes after its last
         * packet. */
        bool is_stopping = shared->is_stopping;
        *batch = (struct batch){
            .packets = batch->packets,
            .frames = batch->frames,
            .capacity = batch->capacity,
            .utc_offset_ns = shared->utc_offset_ns,
        };
        if (backend->receive(backend, worker->index, batch)) {
            count_arrivals(worker);
            if (batch->count > 0) {
                run_function(worker);
            }
            backend->release(backend, worker->index);
            int64_t ended_ns = now_ns();
            counter_add(&worker->busy_ns, (uint64_t)(ended_ns - start_ns));
            start_ns = ended_ns;
            continue;
        }
        /* An empty batch tells the function that the worker is idle. */
        call_function(worker, 0, start_ns);
        if (is_stopping) {
            stream_table_finish(worker->streams);
            return NULL;
        }
        backend->wait(backend, worker->index);
        start_ns = now_ns();
    }
}
