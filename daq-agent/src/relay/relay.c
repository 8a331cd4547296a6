/* This file holds the part of the relay that runs on the workers, and starts and stops its
 * threads. */
#include "relay/relay.h"

#include <inttypes.h>
#include <stdio.h>

#include "commands.h"
#include "functions/builtin.h"
#include "receive/command.h"
#include "relay/forwarding.h"
#include "relay/state.h"

/* A route for the exact port is preferred to one for any port. Returns NULL if there is neither. */
static struct collector *find_route(const struct relay *self, struct endpoint to) {
    struct collector *for_any_port = NULL;
    uint64_t count = counter_get(&self->count);
    for (uint64_t i = 0; i < count; i++) {
        const struct endpoint *destination = &self->destinations[i];
        if (destination->address != to.address || !self->collectors[i]->is_routed) {
            continue;
        }
        if (destination->port == to.port) {
            return self->collectors[i];
        }
        if (destination->port == 0) {
            for_any_port = self->collectors[i];
        }
    }
    return for_any_port;
}

/* Returns false if the packet cannot be forwarded, and counts the reason. */
static bool check_packet(struct relay *self,
                         const struct collector *collector,
                         const struct forwarded_packet *packet) {
    if (!collector) {
        self->unrouted++;
        return false;
    }
    if (packet->time_to_live <= 1) {
        self->expired++;
        return false;
    }
    if (packet->ip_length > self->out.mtu) {
        self->too_long++;
        return false;
    }
    return true;
}

static uint32_t process(void *state,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count) {
    struct relay *self = state;
    const uint8_t *const *frames = self->receiver->workers[worker]->batch.frames;
    struct collector *collector = NULL;
    struct endpoint last_destination = {0};
    uint32_t rejected = 0;
    bool must_wake = false;
    int64_t now = now_ns();
    for (uint32_t i = 0; i < count; i++) {
        struct forwarded_packet packet = forwarding_read(frames[i]);
        struct endpoint destination = {
            .address = packet.destination,
            .port = packets[i].destination_port,
        };
        if (!same_endpoint(destination, last_destination)) {
            last_destination = destination;
            collector = find_route(self, destination);
        }
        if (!check_packet(self, collector, &packet)) {
            rejected++;
            continue;
        }
        enum admission admission = collector_add(collector, packet.bytes, packet.length, now);
        if (admission == QUEUE_FULL) {
            rejected++;
        } else if (admission == QUEUED_FIRST) {
            must_wake = true;
        }
    }
    if (must_wake) {
        sem_post(&self->has_work);
    }
    return rejected;
}

static void report(void *state, struct scits_daq_report *report) {
    struct relay *self = state;
    struct scits_daq_table *table = &report->table;
    *table = (struct scits_daq_table){
        .name = "relay",
        .tag = "collector",
        .columns = {COLLECTOR_COLUMNS},
        .row_count = (uint32_t)counter_get(&self->count),
    };
    for (uint32_t i = 0; i < table->row_count; i++) {
        snprintf(table->rows[i].name,
                 sizeof table->rows[i].name,
                 "%.31s",
                 collector_name(self->destinations[i]).text);
        report->lost_later += collector_report(self->collectors[i], table->rows[i].values);
    }
    report_counter(report, "unrouted", self->unrouted);
    report_counter(report, "expired", self->expired);
    report_counter(report, "too_long", self->too_long);
    report_counter(report, "reloads", counter_get(&self->reloads));
    report_counter(report, "refused_reloads", counter_get(&self->refused_reloads));
}

/* The collectors themselves are in the run's memory, so their counters stay for the last report. */
static void release(struct relay *self) {
    xsk_close(&self->tx.xsk);
    for (uint64_t i = 0; i < counter_get(&self->count); i++) {
        self->abandoned += collector_close(self->collectors[i]);
    }
    arena_free(&self->arena);
}

static int open_output(struct relay *self, daq_error *error) {
    const struct receive_settings *settings = &self->receiver->settings;
    if (interface_find(settings->relay->out, &self->out, error) < 0) {
        return -1;
    }
    if (self->out.index == settings->interface.index || !self->out.is_ethernet ||
        !self->out.is_up) {
        return fail_usage(error,
                          "%s cannot be --out.\n"
                          "Name an Ethernet interface that is up, and is not --interface.",
                          self->out.name);
    }
    if (relay_load_routes(self, error) < 0) {
        return -1;
    }
    size_t max_frame_bytes = ETHERNET_BYTES + self->out.mtu;
    return xsk_tx_open(&self->tx, &self->out, 0, max_frame_bytes, &self->arena, error);
}

/* Returns when the sender has drained the queues, or given up. */
static void stop_sender(struct relay *self) {
    self->is_closing = true;
    sem_post(&self->has_work);
    pthread_join(self->sender, NULL);
}

static int open_relay(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    struct relay *self = setup->allocate(setup, sizeof *self, error);
    if (!self) {
        return -1;
    }
    *state = self;
    self->receiver = receiver_of(setup);
    self->arena.node = self->receiver->arena.node;
    sem_init(&self->has_work, 0, 0);
    sem_init(&self->stop_watching, 0, 0);

    if (open_output(self, error) < 0) {
        goto fail;
    }
    if (thread_start(&self->sender, "daq-relay", ANY_CPU, relay_run_sender, self, error) < 0) {
        goto fail;
    }
    if (thread_start(
            &self->route_watcher, "daq-routes", ANY_CPU, relay_run_route_watcher, self, error) <
        0) {
        goto fail_with_sender;
    }
    return 0;

fail_with_sender:
    stop_sender(self);
fail:
    release(self);
    return -1;
}

static int close_relay(void *state, daq_error *error) {
    struct relay *self = state;
    stop_sender(self);
    sem_post(&self->stop_watching);
    pthread_join(self->route_watcher, NULL);
    release(self);
    if (self->abandoned > 0) {
        return fail_run(error,
                        "%" PRIu64 " queued packets could not be sent at the stop, and are lost.\n"
                        "Check the link of %s and the collectors, and let a stop take its time.",
                        self->abandoned,
                        self->out.name);
    }
    return 0;
}

const struct scits_daq_function relay_function = {
    .abi = SCITS_DAQ_ABI,
    .name = "relay",
    .open = open_relay,
    .process = process,
    .report = report,
    .close = close_relay,
};

int relay_command(int argc, char **argv) {
    return receive_as_relay(argc, argv, &relay_function);
}
