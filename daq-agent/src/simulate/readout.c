#include "simulate/readout.h"

#include <inttypes.h>

#include "functions/fragment.h"

struct node {
    uint64_t event; /* counted from the first */
    uint32_t next_packet;
    int64_t due_ns;
};

struct readout_state {
    const struct readout *readout;
    struct transmitter *transmitter;
    struct readout_counts *counts;
    uint64_t events;
    int64_t start_utc_ns;
    struct node nodes[MAX_SOURCES];
    uint64_t counters[MAX_SIMULATED_STREAMS];
};

int readout_prepare(const struct readout *readout,
                    struct transmit_config *config,
                    daq_error *error) {
    if (readout->size < FRAGMENT_HEADER_BYTES + MIN_FRAGMENT_PACKET_DATA) {
        return fail_usage(error,
                          "--size %u is too small for a piece of an event.\n"
                          "Give at least %d.",
                          readout->size,
                          FRAGMENT_HEADER_BYTES + MIN_FRAGMENT_PACKET_DATA);
    }
    if (readout->sources * readout->collectors > MAX_SIMULATED_STREAMS ||
        readout->first_source + readout->sources > MAX_SOURCES) {
        return fail_usage(error,
                          "There are too many sources or collectors.\n"
                          "Keep their product within %d, and the sources' numbers below %d.",
                          MAX_SIMULATED_STREAMS,
                          MAX_SOURCES);
    }
    config->streams = (uint32_t)(readout->sources * readout->collectors);
    config->fan_in = (uint32_t)readout->sources;
    config->size = readout->size;
    return 0;
}

uint32_t readout_packets_per_fragment(const struct readout *readout) {
    return (uint32_t)howmany(readout->fragment_bytes, readout->size - FRAGMENT_HEADER_BYTES);
}

/* Each node, event and purpose has a random number of its own, so that timing changes no delay and
 * no fault. `what` is a packet's index, or UINT64_MAX for the node's delay. */
static double draw_fraction(const struct readout *readout,
                            uint64_t source,
                            uint64_t event,
                            uint64_t what) {
    uint64_t random = readout->seed;
    random = random_next(&random) ^ (readout->first_source + source);
    random = random_next(&random) ^ event;
    random = random_next(&random) ^ what;
    return random_fraction(&random);
}

static void schedule_event(struct readout_state *state, uint32_t source, uint64_t event) {
    const struct readout *readout = state->readout;
    int64_t delay_ns =
        (int64_t)(draw_fraction(readout, source, event, UINT64_MAX) * (double)readout->skew_ns);
    state->nodes[source] =
        (struct node){.event = event, .due_ns = (int64_t)event * readout->period_ns + delay_ns};
}

static int transmit_packet(struct readout_state *state,
                           uint32_t stream,
                           uint64_t number,
                           struct fragment_header header,
                           daq_error *error) {
    const struct readout *readout = state->readout;
    struct transmitter *transmitter = state->transmitter;
    uint8_t *payload = transmitter->reserve(transmitter, stream, error);
    if (!payload) {
        return -1;
    }
    uint32_t max_data_bytes = readout->size - FRAGMENT_HEADER_BYTES;
    uint64_t remaining = readout->fragment_bytes - (uint64_t)header.index * max_data_bytes;
    uint32_t data_bytes = (uint32_t)MIN(max_data_bytes, remaining);
    uint8_t filler = (uint8_t)(header.event + header.source + header.index);
    fragment_header_write(payload, number, header);
    memset(payload + FRAGMENT_HEADER_BYTES, filler, data_bytes);

    uint32_t size = FRAGMENT_HEADER_BYTES + data_bytes;
    state->counts->sent++;
    state->counts->bytes += size;
    return transmitter->commit(transmitter, stream, size, NO_FLIPPED_BIT, error);
}

static int send_next_packet(struct readout_state *state, uint32_t source, daq_error *error) {
    const struct readout *readout = state->readout;
    struct node *node = &state->nodes[source];
    struct fragment_header header = {
        .event = readout->first_event + node->event,
        .trigger_ns = state->start_utc_ns + (int64_t)node->event * readout->period_ns,
        .source = (uint16_t)(readout->first_source + source),
        .index = (uint16_t)node->next_packet,
        .count = (uint16_t)readout_packets_per_fragment(readout),
    };
    uint64_t collector = header.event % readout->collectors;
    uint32_t stream = (uint32_t)(collector * readout->sources) + source;
    uint64_t number = state->counters[stream]++;
    bool is_dropped = readout->drop > 0 &&
                      draw_fraction(readout, source, node->event, header.index) < readout->drop;

    state->counts->events = MAX(state->counts->events, node->event + 1);
    node->next_packet++;
    if (node->next_packet == header.count) {
        schedule_event(state, source, node->event + 1);
    }
    if (is_dropped) {
        state->counts->dropped++;
        return 0;
    }
    return transmit_packet(state, stream, number, header, error);
}

/* Sends one packet from each node that is due, which interleaves them as a switch would. Sets
 * `next_ns` to when the next packet is due, or to INT64_MAX if all have been sent. */
static int send_round(struct readout_state *state,
                      int64_t elapsed_ns,
                      int64_t *next_ns,
                      daq_error *error) {
    *next_ns = INT64_MAX;
    for (uint32_t source = 0; source < state->readout->sources; source++) {
        const struct node *node = &state->nodes[source];
        bool is_due = node->event < state->events && node->due_ns <= elapsed_ns;
        if (is_due && send_next_packet(state, source, error) < 0) {
            return -1;
        }
        if (node->event < state->events) {
            *next_ns = MIN(*next_ns, node->due_ns);
        }
    }
    if (*next_ns > elapsed_ns) {
        return state->transmitter->flush(state->transmitter, error);
    }
    return 0;
}

int readout_run(const struct readout *readout,
                struct transmitter *transmitter,
                struct readout_counts *counts,
                daq_error *error) {
    struct readout_state state = {
        .readout = readout,
        .transmitter = transmitter,
        .counts = counts,
        .events = readout->events != 0 ? readout->events : UINT64_MAX,
        .start_utc_ns = clock_ns(CLOCK_REALTIME),
    };
    *counts = (struct readout_counts){0};
    for (uint32_t source = 0; source < readout->sources; source++) {
        schedule_event(&state, source, 0);
    }

    int stop = readout->stop;
    int64_t start_ns = now_ns();
    int64_t next_ns = 0;
    int64_t polled_ns = 0;
    int64_t shown_ns = 0;
    while (next_ns != INT64_MAX) {
        int64_t elapsed_ns = now_ns() - start_ns;
        if (next_ns > elapsed_ns || elapsed_ns - polled_ns > STOP_POLL_PERIOD) {
            if (wait_for_stop(stop, next_ns - elapsed_ns)) {
                /* Only the events that have begun are still sent. */
                state.events = counts->events;
                stop = -1;
            }
            elapsed_ns = now_ns() - start_ns;
            polled_ns = elapsed_ns;
        }
        if (send_round(&state, elapsed_ns, &next_ns, error) < 0) {
            return -1;
        }
        if (readout->shows_progress && elapsed_ns - shown_ns >= SECOND) {
            shown_ns = elapsed_ns;
            log_status(
                "%" PRId64 "s, %" PRIu64 " events sent", elapsed_ns / SECOND, counts->events);
        }
    }
    counts->elapsed_ns = now_ns() - start_ns;
    return 0;
}
