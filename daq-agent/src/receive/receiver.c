#include "receive/receiver.h"

#include <stdio.h>
#include <stdlib.h>

#include "functions/builtin.h"
#include "net/nic_drops.h"

struct receive_settings receive_defaults(void) {
    return (struct receive_settings){.source_ports = {0, UINT16_MAX},
                                     .queues = NO_QUEUES,
                                     .batch = 64,
                                     .ring = DEFAULT_RING,
                                     .max_streams = DEFAULT_STREAMS,
                                     .directory = ".",
                                     .function = &count_function};
}

void receiver_refresh(struct receiver *receiver) {
    /* A reading that was interrupted would shift every latency. */
    int64_t before = now_ns(), utc = clock_ns(CLOCK_REALTIME), took = now_ns() - before;
    if (took < 2000 || receiver->shared.utc_offset_ns == 0) {
        receiver->shared.utc_offset_ns = utc - before - took / 2;
    }
    uint32_t drops;
    if (receiver->stopped_ns == 0 && nic_drops_read(&receiver->settings.interface, &drops)) {
        /* A driver that resets its counters would seem to have wrapped. */
        uint32_t more = drops - receiver->last_nic_drops;
        receiver->nic_drops += receiver->started_ns != 0 && more <= INT32_MAX ? more : 0;
        receiver->last_nic_drops = drops;
    }
}

static int open_parts(struct receiver *receiver, backend_opener *open_backend, daq_error *error) {
    const struct receive_settings *settings = &receiver->settings;
    struct backend *backend = receiver->shared.backend =
        open_backend(settings, &receiver->arena, error);
    if (!backend || choose_worker_cpus(settings, backend->queues, &receiver->cpus, error) < 0) {
        return -1;
    }
    for (unsigned i = 0; i < backend->queues; i++) {
        if (!(receiver->workers[i] =
                  worker_create(&receiver->shared, i, settings, &receiver->arena, error))) {
            return -1;
        }
    }
    receiver->host.setup = (struct scits_daq_setup){.workers = backend->queues,
                                                    .instance = (unsigned)settings->instance,
                                                    .directory = settings->directory};
    receiver->host.arena = &receiver->arena;
    receiver->shared.function = settings->function;
    if (function_open(&receiver->host,
                      settings->function,
                      settings->function_options,
                      &receiver->shared.function_state,
                      error) < 0) {
        return -1;
    }
    receiver->function_is_open = true;
    return 0;
}

static int start_workers(struct receiver *receiver, daq_error *error) {
    struct backend *backend = receiver->shared.backend;
    receiver_refresh(receiver);
    if (backend->start(backend, error) < 0) {
        return -1;
    }
    receiver->started_ns = now_ns();
    for (unsigned i = 0; i < backend->queues; i++, receiver->running++) {
        char name[32];
        snprintf(name, sizeof name, "daq-queue-%u", backend->first_queue + i);
        struct worker *worker = receiver->workers[i];
        if (thread_start(&worker->thread,
                         name,
                         receiver->cpus.count ? receiver->cpus.cpus[i] : -1,
                         worker_run,
                         worker,
                         error) < 0) {
            return -1;
        }
    }
    return 0;
}

struct receiver *receiver_start(const struct receive_settings *settings,
                                backend_opener *open_backend,
                                daq_error *error) {
    struct receiver *receiver = calloc(1, sizeof *receiver);
    if (!receiver) {
        (void)fail_memory(error);
        return NULL;
    }
    receiver->settings = *settings;
    receiver->arena.node = settings->interface.node;
    if (!open_backend) {
        open_backend = settings->backend == BACKEND_XDP ? xdp_backend_open : socket_backend_open;
    }
    if (open_parts(receiver, open_backend, error) < 0 || start_workers(receiver, error) < 0) {
        receiver_free(receiver);
        return NULL;
    }
    return receiver;
}

static void stop_receiving(struct receiver *receiver) {
    if (receiver->started_ns != 0 && receiver->stopped_ns == 0) {
        receiver_refresh(receiver);
        receiver->stopped_ns = now_ns();
        receiver->shared.backend->stop_receiving(receiver->shared.backend);
    }
    receiver->shared.is_stopping = true;
}

bool receiver_drain(struct receiver *receiver, int64_t timeout_ns) {
    stop_receiving(receiver);
    struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_REALTIME) + timeout_ns);
    while (receiver->running > 0 &&
           pthread_timedjoin_np(
               receiver->workers[receiver->running - 1]->thread, NULL, &deadline) == 0) {
        receiver->running--;
    }
    return receiver->running == 0;
}

int receiver_stop(struct receiver *receiver, daq_error *error) {
    struct worker_shared *shared = &receiver->shared;
    stop_receiving(receiver);
    while (receiver->running > 0) {
        pthread_join(receiver->workers[--receiver->running]->thread, NULL);
    }
    bool must_close = receiver->function_is_open;
    receiver->function_is_open = false;
    return must_close ? function_close(shared->function, shared->function_state, error) : 0;
}

void receiver_free(struct receiver *receiver) {
    if (receiver) {
        receiver_stop(receiver, &(daq_error){0});
        if (receiver->shared.backend) {
            receiver->shared.backend->close(receiver->shared.backend);
        }
        gap_matcher_free(&receiver->matcher);
        arena_free(&receiver->arena);
        free(receiver);
    }
}
