/* Workers put frames in their collector's queue, one thread serves the queues in turn, and another
 * follows the routes. */
#include "relay/relay.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>

#include "commands.h"
#include "functions/builtin.h"
#include "receive/command.h"
#include "receive/receiver.h"
#include "relay/collector.h"
#include "relay/forwarding.h"

#define MAX_SLEEP (50 * MILLISECOND)
#define ROUTES_TICK (100 * MILLISECOND)
enum { TICKS_TO_ASK = 10, TICKS_TO_CHECK = 300 };

/* A stop gives up on queues from which nothing has left for this long. */
#define DRAIN_TIMEOUT (2 * SECOND)

struct relay {
    const struct receiver *receiver;
    struct interface out;
    struct xsk_tx tx;
    struct arena arena;
    pthread_t sender, keeper;
    sem_t has_work, is_over;
    atomic_bool is_closing;
    _Atomic uint64_t unrouted, expired, too_long;
    counter total_bits_per_second, total_burst_bytes;

    /* The sender's. */
    struct token_bucket total;
    uint64_t turn, abandoned;

    /* The keeper's. */
    counter reloads, refused_reloads;
    struct kept_route {
        struct collector_route route;
        bool is_resolved, was_full;
    } kept[MAX_COLLECTORS]; /* by collector */
    char applied_text[ROUTES_BYTES], seen_text[ROUTES_BYTES];

    counter count; /* collectors are only ever added */
    struct endpoint destinations[MAX_COLLECTORS];
    struct collector *collectors[MAX_COLLECTORS];
};

/* A route with the port goes before one without. */
static struct collector *find_route(const struct relay *self, struct endpoint to) {
    struct collector *found = NULL;
    for (uint64_t i = 0, count = counter_get(&self->count); i < count; i++) {
        const struct endpoint *one = &self->destinations[i];
        if (one->address == to.address && (one->port == to.port || (one->port == 0 && !found)) &&
            self->collectors[i]->is_routed) {
            found = self->collectors[i];
        }
    }
    return found;
}

static uint32_t process(void *state,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count) {
    struct relay *self = state;
    const uint8_t *const *frames = self->receiver->workers[worker]->batch.frames;
    struct collector *collector = NULL;
    struct endpoint latest = {0};
    uint32_t refused = 0;
    bool must_wake = false;
    int64_t now = now_ns();
    for (uint32_t i = 0; i < count; i++) {
        struct forwarded_packet transit = forwarding_read(frames[i]);
        if (transit.destination != latest.address || packets[i].destination_port != latest.port) {
            latest = (struct endpoint){transit.destination, packets[i].destination_port};
            collector = find_route(self, latest);
        }
        if (!collector || transit.time_to_live <= 1 || transit.ip_length > self->out.mtu) {
            ++*(!collector                  ? &self->unrouted
                : transit.time_to_live <= 1 ? &self->expired
                                            : &self->too_long);
            refused++;
            continue;
        }
        enum admission admission = collector_add(collector, transit.bytes, transit.length, now);
        refused += admission == QUEUE_FULL;
        must_wake |= admission == QUEUED_FIRST;
    }
    if (must_wake) {
        sem_post(&self->has_work);
    }
    return refused;
}

static bool wait_for(sem_t *signal, int64_t until_ns) {
    struct timespec until = timespec_from_ns(until_ns);
    return sem_clockwait(signal, CLOCK_MONOTONIC, &until) == 0;
}

/* While the link is down, the batch waits and the queues fill. Returns false if it is still down
 * when the run ends. */
static bool push(struct relay *self, struct collector *collector, struct turn_result service) {
    daq_error error;
    uint64_t dropped = self->tx.dropped;
    for (bool has_warned = false; xsk_tx_flush(&self->tx, &error) < 0; has_warned = true) {
        if (self->is_closing) {
            self->abandoned += service.frames;
            collector_count_sent(collector, service, service.frames);
            return false;
        }
        if (!has_warned) {
            log_message("warning: %.*s Packets wait in the queues",
                        (int)strcspn(error.text, "\n"),
                        error.text);
        }
        sleep_ns(MAX_SLEEP);
    }
    collector_count_sent(collector, service, MIN(self->tx.dropped - dropped, service.frames));
    return true;
}

static bool is_drained(struct relay *self) {
    for (uint64_t i = 0; i < counter_get(&self->count); i++) {
        if (!collector_is_empty(self->collectors[i])) {
            return false;
        }
    }
    return true;
}

/* From the collector whose turn it is, until one keeps its turn or all have had one. Returns the
 * frames sent, or -1 to give up. */
static int64_t serve_round(struct relay *self, int64_t *next_ns) {
    int64_t frames = 0;
    self->total.limit = (struct rate_limit){counter_get(&self->total_bits_per_second),
                                            counter_get(&self->total_burst_bytes)};
    for (uint64_t count = counter_get(&self->count), served = 0; served < count; served++) {
        struct collector *collector = self->collectors[self->turn];
        struct turn_result service =
            collector_serve(collector, &self->tx, &self->total, now_ns(), next_ns);
        if (service.frames > 0 && !push(self, collector, service)) {
            return -1;
        }
        frames += service.frames;
        if (service.keeps_turn) {
            break;
        }
        self->turn = (self->turn + 1) % count;
    }
    return frames;
}

static void *serve_queues(void *state) {
    struct relay *self = state;
    for (int64_t progress_ns = now_ns();;) {
        bool is_closing = self->is_closing;
        int64_t next_ns = now_ns() + MAX_SLEEP, frames = serve_round(self, &next_ns);
        progress_ns = frames > 0 || !is_closing ? now_ns() : progress_ns;
        if (frames < 0 || self->receiver->abort_drain ||
            (is_closing && (is_drained(self) || now_ns() - progress_ns > DRAIN_TIMEOUT))) {
            return NULL;
        }
        if (next_ns > now_ns()) {
            wait_for(&self->has_work, next_ns);
        }
        while (sem_trywait(&self->has_work) == 0) {
        }
    }
}

/* Finds or adds the route's collector, with room for its queue, and returns its number. No packet
 * goes another way for that. */
static int prepare(struct relay *self, const struct collector_route *route, daq_error *error) {
    int count = (int)counter_get(&self->count);
    for (int i = 0; i < count; i++) {
        if (self->destinations[i].address == route->to.address &&
            self->destinations[i].port == route->to.port) {
            return collector_reserve(self->collectors[i], route, error) < 0 ? -1 : i;
        }
    }
    if (count == MAX_COLLECTORS) {
        return fail_run(
            error,
            "A run takes %d collectors, counting those that were removed.\nRestart the relay.",
            MAX_COLLECTORS);
    }
    const struct scits_daq_setup *setup = &self->receiver->host.setup;
    if (!self->collectors[count] &&
        !(self->collectors[count] = setup->allocate(setup, sizeof(struct collector), error))) {
        return -1;
    }
    struct collector *collector = self->collectors[count];
    collector->node = self->arena.node;
    pthread_mutex_init(&collector->lock, NULL);
    if (collector_reserve(collector, route, error) < 0) {
        return -1;
    }
    collector_set_route(collector, route);
    self->destinations[count] = route->to;
    counter_add(&self->count, 1);
    return count;
}

/* All that can fail comes first. Then new routes come before old ones go, so that no packet finds
 * neither. Returns their number. */
static int apply_routes(struct relay *self, const char *text, daq_error *error) {
    struct routes routes;
    int numbers[MAX_COLLECTORS] = {0};
    bool stays[MAX_COLLECTORS] = {0};
    snprintf(self->applied_text, sizeof self->applied_text, "%s", text);
    if (routes_parse(self->receiver->settings.relay->routes, text, &routes, error) < 0) {
        return -1;
    }
    for (size_t i = 0; i < routes.count; i++) {
        if ((numbers[i] = prepare(self, &routes.all[i], error)) < 0) {
            return -1;
        }
    }
    for (size_t i = 0; i < routes.count; i++) {
        collector_set_route(self->collectors[numbers[i]], &routes.all[i]);
        self->kept[numbers[i]].route = routes.all[i];
        self->kept[numbers[i]].is_resolved = false;
        self->collectors[numbers[i]]->is_routed = stays[numbers[i]] = true;
    }
    for (uint64_t i = 0; i < counter_get(&self->count); i++) {
        self->collectors[i]->is_routed = stays[i];
    }
    counter_set(&self->total_burst_bytes, routes.total.burst_bytes);
    counter_set(&self->total_bits_per_second, routes.total.bits_per_second);
    return (int)routes.count;
}

/* Only a text that has stood for a tick, because an editor may be half-way through saving it. */
static bool reload_routes(struct relay *self) {
    char text[ROUTES_BYTES];
    daq_error error;
    bool is_read = routes_read_text(self->receiver->settings.relay->routes, text, &error) == 0;
    const char *seen = is_read ? text : error.text;
    bool has_stood = strcmp(seen, self->seen_text) == 0;
    snprintf(self->seen_text, sizeof self->seen_text, "%s", seen);
    if (!has_stood || strcmp(seen, self->applied_text) == 0) {
        return false;
    }
    snprintf(self->applied_text, sizeof self->applied_text, "%s", seen);
    int count = is_read ? apply_routes(self, text, &error) : -1;
    if (count < 0) {
        counter_add(&self->refused_reloads, 1);
        log_message("warning: the old routes stay. %s", error.text);
        return false;
    }
    counter_add(&self->reloads, 1);
    log_message("routes reloaded: %d collector%s", count, count == 1 ? "" : "s");
    return true;
}

/* `tick` counts from the last change of the routes. A route that has gone needs its neighbour until
 * it has drained. */
static void find_neighbours(struct relay *self, uint64_t tick) {
    for (uint64_t i = 0; i < counter_get(&self->count); i++) {
        struct kept_route *kept = &self->kept[i];
        struct collector *collector = self->collectors[i];
        uint8_t mac[6];
        if (kept->route.has_mac || (kept->is_resolved && tick % TICKS_TO_ASK != 0) ||
            (!collector->is_routed && collector_is_empty(collector))) {
            continue;
        }
        if (interface_find_neighbour(&self->out,
                                     kept->route.next_hop,
                                     tick % (kept->is_resolved ? TICKS_TO_CHECK : TICKS_TO_ASK) ==
                                         0,
                                     mac)) {
            kept->is_resolved = true;
            collector_set_mac(collector, mac);
        } else if (!kept->is_resolved && tick == TICKS_TO_ASK) {
            log_message("warning: %s does not answer ARP on %s, so the queue of %s waits. Check "
                        "it, or give via or mac in its route",
                        address_text(kept->route.next_hop).text,
                        self->out.name,
                        collector_name(kept->route.to).text);
        }
    }
}

static void warn_of_refusals(struct relay *self, bool said[3]) {
    const uint64_t counts[] = {self->unrouted, self->expired, self->too_long};
    const char *const causes[] = {
        "have no route", "have no time to live left", "are longer than the MTU of --out"};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (counts[i] > 0 && !said[i]) {
            said[i] = true;
            log_message("warning: packets %s, and are lost", causes[i]);
        }
    }
    for (uint64_t i = 0; i < counter_get(&self->count); i++) {
        if (counter_get(&self->collectors[i]->overflowed) > 0 && !self->kept[i].was_full) {
            self->kept[i].was_full = true;
            log_message("warning: the queue of %s has overflowed. Raise its rate or its queue",
                        collector_name(self->destinations[i]).text);
        }
    }
}

static void *keep_routes(void *state) {
    struct relay *self = state;
    bool said[3] = {0};
    for (uint64_t tick = 1; !wait_for(&self->is_over, now_ns() + ROUTES_TICK); tick++) {
        tick = reload_routes(self) ? 0 : tick;
        find_neighbours(self, tick);
        warn_of_refusals(self, said);
        for (uint64_t i = 0; i < counter_get(&self->count); i++) {
            collector_free_old_rings(self->collectors[i]);
        }
    }
    warn_of_refusals(self, said);
    return NULL;
}

static void report(void *state, struct scits_daq_report *report) {
    struct relay *self = state;
    struct scits_daq_table *table = &report->table;
    *table = (struct scits_daq_table){.name = "relay",
                                      .tag = "collector",
                                      .columns = {COLLECTOR_COLUMNS},
                                      .row_count = (uint32_t)counter_get(&self->count)};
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

/* The collectors' counters stay, in the run's memory, for the last report. */
static void release(struct relay *self) {
    xsk_close(&self->tx.xsk);
    for (uint64_t i = 0; i < counter_get(&self->count); i++) {
        self->abandoned += collector_close(self->collectors[i]);
    }
    arena_free(&self->arena);
}

static int open_parts(struct relay *self, daq_error *error) {
    const struct receive_settings *settings = &self->receiver->settings;
    if (interface_find(settings->relay->out, &self->out, error) < 0) {
        return -1;
    }
    if (self->out.index == settings->interface.index || !self->out.is_ethernet ||
        !self->out.is_up) {
        return fail_usage(
            error,
            "%s cannot be --out.\nName an Ethernet interface that is up, and is not --interface.",
            self->out.name);
    }
    if (routes_read_text(settings->relay->routes, self->seen_text, error) < 0 ||
        apply_routes(self, self->seen_text, error) < 0) {
        return -1;
    }
    find_neighbours(self, 0);
    return xsk_tx_open(
        &self->tx, &self->out, 0, ETHERNET_BYTES + self->out.mtu, &self->arena, error);
}

static void end_sender(struct relay *self) {
    self->is_closing = true;
    sem_post(&self->has_work);
    pthread_join(self->sender, NULL);
}

static int open_relay(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    struct relay *self = *state = setup->allocate(setup, sizeof *self, error);
    if (!self) {
        return -1;
    }
    self->receiver = receiver_of(setup);
    self->arena.node = self->receiver->arena.node;
    sem_init(&self->has_work, 0, 0);
    sem_init(&self->is_over, 0, 0);
    if (open_parts(self, error) == 0 &&
        thread_start(&self->sender, "daq-relay", -1, serve_queues, self, error) == 0) {
        if (thread_start(&self->keeper, "daq-routes", -1, keep_routes, self, error) == 0) {
            return 0;
        }
        end_sender(self);
    }
    release(self);
    return -1;
}

static int close_relay(void *state, daq_error *error) {
    struct relay *self = state;
    end_sender(self);
    sem_post(&self->is_over);
    pthread_join(self->keeper, NULL);
    release(self);
    if (self->abandoned > 0) {
        return fail_run(error,
                        "%" PRIu64 " queued packets could not be sent at the stop, and are "
                        "lost.\nCheck the link of %s and the collectors, "
                        "and let a stop take its time.",
                        self->abandoned,
                        self->out.name);
    }
    return 0;
}

const struct scits_daq_function relay_function = {
    SCITS_DAQ_ABI, "relay", open_relay, process, report, close_relay};

int relay_command(int argc, char **argv) {
    return receive_as_relay(argc, argv, &relay_function);
}
