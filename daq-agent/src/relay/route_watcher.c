/* The relay's route watcher applies changes of the routes file, resolves the next hops' MAC
 * addresses, and logs the warnings that the workers must not print themselves. */
#include <stdio.h>

#include "relay/state.h"

#define ROUTES_TICK (100 * MILLISECOND)

enum {
    /* An unresolved next hop is probed this often, and a resolved one is read again from the
     *        kernel.
     */
    TICKS_BETWEEN_PROBES = 10,
    /* A resolved next hop is probed this often, in case its MAC address has changed. */
    TICKS_BETWEEN_CHECKS = 300,
};

/* Returns the index of the new collector, or -1. */
static int add_collector(struct relay *self,
                         const struct collector_route *route,
                         daq_error *error) {
    int index = (int)counter_get(&self->count);
    if (index == MAX_COLLECTORS) {
        return fail_run(error,
                        "A run takes %d collectors, counting those that were removed.\n"
                        "Restart the relay.",
                        MAX_COLLECTORS);
    }
    /* An earlier attempt that failed may have left its memory here. */
    if (!self->collectors[index]) {
        const struct scits_daq_setup *setup = &self->receiver->host.setup;
        self->collectors[index] = setup->allocate(setup, sizeof(struct collector), error);
        if (!self->collectors[index]) {
            return -1;
        }
    }

    struct collector *collector = self->collectors[index];
    collector->node = self->arena.node;
    pthread_mutex_init(&collector->lock, NULL);
    if (collector_reserve(collector, route, error) < 0) {
        return -1;
    }
    collector_set_route(collector, route);
    self->destinations[index] = route->to;
    counter_add(&self->count, 1);
    return index;
}

/* Finds or adds the route's collector, reserves its queue, and returns its index or -1. This does
 * not yet change where any packet goes. */
static int prepare_collector(struct relay *self,
                             const struct collector_route *route,
                             daq_error *error) {
    int count = (int)counter_get(&self->count);
    for (int i = 0; i < count; i++) {
        if (same_endpoint(self->destinations[i], route->to)) {
            if (collector_reserve(self->collectors[i], route, error) < 0) {
                return -1;
            }
            return i;
        }
    }
    return add_collector(self, route, error);
}

/* Returns the number of routes, or -1. Everything that can fail is done first, so that a refused
 * file changes nothing. */
static int apply_routes(struct relay *self, const char *text, daq_error *error) {
    struct routes routes;
    if (routes_parse(self->receiver->settings.relay->routes, text, &routes, error) < 0) {
        return -1;
    }
    int indexes[MAX_COLLECTORS] = {0};
    for (size_t i = 0; i < routes.count; i++) {
        indexes[i] = prepare_collector(self, &routes.all[i], error);
        if (indexes[i] < 0) {
            return -1;
        }
    }

    /* New routes are enabled before old ones are disabled, so that no packet finds neither. */
    bool has_route[MAX_COLLECTORS] = {0};
    for (size_t i = 0; i < routes.count; i++) {
        int index = indexes[i];
        collector_set_route(self->collectors[index], &routes.all[i]);
        self->route_states[index].route = routes.all[i];
        self->route_states[index].is_resolved = false;
        self->collectors[index]->is_routed = true;
        has_route[index] = true;
    }
    for (uint64_t i = 0; i < counter_get(&self->count); i++) {
        self->collectors[i]->is_routed = has_route[i];
    }
    counter_set(&self->total_burst_bytes, routes.total.burst_bytes);
    counter_set(&self->total_bits_per_second, routes.total.bits_per_second);
    return (int)routes.count;
}

/* Applies the file if it has changed and then stayed the same for one tick, because an editor may
 * be half-way through saving it. Returns whether the routes have changed. */
static bool reload_routes(struct relay *self) {
    char text[ROUTES_BYTES];
    daq_error error;
    bool is_read = routes_read_text(self->receiver->settings.relay->routes, text, &error) == 0;
    /* The error stands in for an unreadable file's text, so that it too is logged only once. */
    const char *seen = is_read ? text : error.text;
    bool is_stable = strcmp(seen, self->seen_text) == 0;
    snprintf(self->seen_text, sizeof self->seen_text, "%s", seen);
    if (!is_stable || strcmp(seen, self->applied_text) == 0) {
        return false;
    }
    snprintf(self->applied_text, sizeof self->applied_text, "%s", seen);

    int count = -1;
    if (is_read) {
        count = apply_routes(self, text, &error);
    }
    if (count < 0) {
        counter_add(&self->refused_reloads, 1);
        log_message("warning: the old routes stay. %s", error.text);
        return false;
    }
    counter_add(&self->reloads, 1);
    log_message("routes reloaded: %d collector%s", count, count == 1 ? "" : "s");
    return true;
}

static void resolve_next_hop(struct relay *self, uint64_t index, uint64_t tick) {
    struct route_state *state = &self->route_states[index];
    struct collector *collector = self->collectors[index];
    if (state->route.has_mac) {
        return;
    }
    if (state->is_resolved && tick % TICKS_BETWEEN_PROBES != 0) {
        return;
    }
    /* A collector whose route is gone still needs its next hop until its queue is empty. */
    if (!collector->is_routed && collector_is_empty(collector)) {
        return;
    }

    uint64_t probe_period = state->is_resolved ? TICKS_BETWEEN_CHECKS : TICKS_BETWEEN_PROBES;
    bool probe = tick % probe_period == 0;
    uint8_t mac[6];
    if (interface_find_neighbour(&self->out, state->route.next_hop, probe, mac)) {
        state->is_resolved = true;
        collector_set_mac(collector, mac);
    } else if (!state->is_resolved && tick == TICKS_BETWEEN_PROBES) {
        log_message("warning: %s does not answer ARP on %s, so the queue of %s waits. Check it, or "
                    "give via or mac in its route",
                    address_text(state->route.next_hop).text,
                    self->out.name,
                    collector_name(state->route.to).text);
    }
}

/* `tick` counts from the last change of the routes. */
static void resolve_next_hops(struct relay *self, uint64_t tick) {
    for (uint64_t i = 0; i < counter_get(&self->count); i++) {
        resolve_next_hop(self, i, tick);
    }
}

static void warn_once(bool *has_warned, uint64_t packets, const char *cause) {
    if (packets > 0 && !*has_warned) {
        *has_warned = true;
        log_message("warning: packets %s, and are lost", cause);
    }
}

static void warn_of_lost_packets(struct relay *self) {
    warn_once(&self->warned_of_unrouted, self->unrouted, "have no route");
    warn_once(&self->warned_of_expired, self->expired, "have no time to live left");
    warn_once(&self->warned_of_too_long, self->too_long, "are longer than the MTU of --out");
    for (uint64_t i = 0; i < counter_get(&self->count); i++) {
        struct route_state *state = &self->route_states[i];
        if (counter_get(&self->collectors[i]->overflowed) > 0 && !state->warned_of_overflow) {
            state->warned_of_overflow = true;
            log_message("warning: the queue of %s has overflowed. Raise its rate or its queue",
                        collector_name(self->destinations[i]).text);
        }
    }
}

int relay_load_routes(struct relay *self, daq_error *error) {
    if (routes_read_text(self->receiver->settings.relay->routes, self->seen_text, error) < 0) {
        return -1;
    }
    memcpy(self->applied_text, self->seen_text, sizeof self->applied_text);
    if (apply_routes(self, self->applied_text, error) < 0) {
        return -1;
    }
    resolve_next_hops(self, 0);
    return 0;
}

void *relay_run_route_watcher(void *state) {
    struct relay *self = state;
    uint64_t tick = 0;
    while (!semaphore_wait_until(&self->stop_watching, now_ns() + ROUTES_TICK)) {
        tick++;
        if (reload_routes(self)) {
            tick = 0;
        }
        resolve_next_hops(self, tick);
        warn_of_lost_packets(self);
        for (uint64_t i = 0; i < counter_get(&self->count); i++) {
            collector_free_old_rings(self->collectors[i]);
        }
    }
    warn_of_lost_packets(self);
    return NULL;
}
