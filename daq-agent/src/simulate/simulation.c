#include "simulate/simulation.h"

#include <inttypes.h>
#include <poll.h>

struct stream_state {
    uint64_t next;           /* the number of its next packet */
    bool has_delayed_packet; /* packet next - 1 is held back, to be sent after packet next */
    bool ends_in_gap;        /* its last packet was dropped or corrupted */
};

struct sender {
    const struct simulation *simulation;
    struct transmitter *transmitter;
    struct simulation_counts *counts;
    daq_error *error;
    uint64_t random;
    struct stream_state streams[MAX_SIMULATED_STREAMS];
};

static int transmit(struct sender *sender, uint32_t stream, uint64_t number, int64_t flipped_bit) {
    uint8_t *payload = sender->transmitter->reserve(sender->transmitter, stream, sender->error);
    if (!payload) {
        return -1;
    }
    detector_write(
        &sender->simulation->detector, stream, sender->simulation->first + number, payload);
    sender->counts->sent++;
    return sender->transmitter->commit(
        sender->transmitter, stream, sender->simulation->detector.size, flipped_bit, sender->error);
}

enum fault {
    NO_FAULT,
    FAULT_DROP,
    FAULT_CORRUPT,
    FAULT_SWAP,
    FAULT_REPEAT,
};

/* A packet has at most one fault, so that each fault shows in just one of the receiver's
 * counters. */
static enum fault choose_fault(const struct simulation *simulation, double draw) {
    double threshold = simulation->drop;
    if (draw < threshold) {
        return FAULT_DROP;
    }
    threshold += simulation->corrupt;
    if (draw < threshold) {
        return FAULT_CORRUPT;
    }
    threshold += simulation->swap;
    if (draw < threshold) {
        return FAULT_SWAP;
    }
    threshold += simulation->repeat;
    if (draw < threshold) {
        return FAULT_REPEAT;
    }
    return NO_FAULT;
}

static int transmit_two(struct sender *sender, uint32_t stream, uint64_t first, uint64_t second) {
    if (transmit(sender, stream, first, NO_FLIPPED_BIT) < 0) {
        return -1;
    }
    return transmit(sender, stream, second, NO_FLIPPED_BIT);
}

static int transmit_corrupted(struct sender *sender, uint32_t stream, uint64_t number) {
    uint64_t bit = random_next(&sender->random) % (8 * sender->simulation->detector.size);
    return transmit(sender, stream, number, (int64_t)bit);
}

/* Makes the stream's next packet, and sends it as its fault says. */
static int generate(struct sender *sender, uint32_t stream, bool is_last, bool in_outage) {
    struct simulation_counts *counts = sender->counts;
    struct stream_state *state = &sender->streams[stream];
    uint64_t number = state->next++;
    enum fault fault = choose_fault(sender->simulation, random_fraction(&sender->random));
    counts->generated++;
    state->ends_in_gap = false;

    if (state->has_delayed_packet) {
        state->has_delayed_packet = false;
        counts->swapped++;
        return transmit_two(sender, stream, number, number - 1);
    }
    if (number == 0 || is_last) {
        fault = NO_FAULT;
    } else if (in_outage) {
        fault = FAULT_DROP;
    }

    switch (fault) {
    case FAULT_DROP:
        state->ends_in_gap = true;
        counts->dropped++;
        return 0;
    case FAULT_CORRUPT:
        state->ends_in_gap = true;
        counts->corrupted++;
        return transmit_corrupted(sender, stream, number);
    case FAULT_SWAP:
        state->has_delayed_packet = true;
        return 0;
    case FAULT_REPEAT:
        counts->repeated++;
        return transmit_two(sender, stream, number, number);
    case NO_FAULT:
    default:
        return transmit(sender, stream, number, NO_FLIPPED_BIT);
    }
}

static bool is_in_outage(struct outage outage, int64_t at_ns) {
    int64_t since_ns = at_ns - outage.at_ns;
    if (since_ns < 0) {
        return false;
    }
    if (outage.every_ns != 0) {
        since_ns %= outage.every_ns;
    }
    return since_ns < outage.length_ns;
}

static int64_t due_at(const struct simulation *simulation, uint64_t packet) {
    return (int64_t)((__int128)packet * SECOND / simulation->rate);
}

static bool has_reached_count(const struct sender *sender) {
    uint64_t count = sender->simulation->count;
    return count != 0 && sender->counts->generated >= count;
}

/* Sends up to one batch of the packets that are due. An outage follows the schedule and not the
 * clock, so that a busy machine makes the same faults. */
static int send_batch(struct sender *sender, int64_t elapsed_ns) {
    const struct simulation *simulation = sender->simulation;
    for (int i = 0; i < TRANSMIT_BATCH && !has_reached_count(sender); i++) {
        uint64_t packet = sender->counts->generated;
        int64_t due_ns = simulation->rate != 0 ? due_at(simulation, packet) : elapsed_ns;
        if (due_ns > elapsed_ns) {
            break;
        }
        uint32_t stream = (uint32_t)(packet % simulation->streams);
        bool is_last = simulation->count != 0 && simulation->count - packet <= simulation->streams;
        if (generate(sender, stream, is_last, is_in_outage(simulation->outage, due_ns)) < 0) {
            return -1;
        }
    }
    return sender->transmitter->flush(sender->transmitter, sender->error);
}

bool wait_for_stop(int stop, int64_t timeout_ns) {
    struct pollfd readable = {.fd = stop, .events = POLLIN};
    struct timespec timeout = timespec_from_ns(MAX(timeout_ns, 0));
    return ppoll(&readable, 1, &timeout, NULL) > 0;
}

/* A stream that would end in a fault gets one more good packet, so that the receiver can see it. */
static int close_streams(struct sender *sender) {
    for (uint32_t stream = 0; stream < sender->simulation->streams; stream++) {
        const struct stream_state *state = &sender->streams[stream];
        bool ends_in_fault = state->has_delayed_packet || state->ends_in_gap;
        if (ends_in_fault && generate(sender, stream, true, false) < 0) {
            return -1;
        }
    }
    return sender->transmitter->flush(sender->transmitter, sender->error);
}

int simulation_run(const struct simulation *simulation,
                   struct transmitter *transmitter,
                   struct simulation_counts *counts,
                   daq_error *error) {
    struct sender sender = {
        .simulation = simulation,
        .transmitter = transmitter,
        .counts = counts,
        .error = error,
        .random = ~simulation->detector.seed,
    };
    *counts = (struct simulation_counts){0};

    int64_t start_ns = now_ns();
    int64_t end_ns = simulation->duration_ns != 0 ? simulation->duration_ns : INT64_MAX;
    int64_t elapsed_ns = 0;
    int64_t polled_ns = 0;
    int64_t shown_ns = 0;
    while (elapsed_ns < end_ns && !has_reached_count(&sender)) {
        if (send_batch(&sender, elapsed_ns) < 0) {
            return -1;
        }
        elapsed_ns = now_ns() - start_ns;
        int64_t pause_ns = 0;
        if (simulation->rate != 0) {
            pause_ns = MIN(due_at(simulation, counts->generated), end_ns) - elapsed_ns;
        }
        if (pause_ns > 0 || elapsed_ns - polled_ns > STOP_POLL_PERIOD) {
            if (wait_for_stop(simulation->stop, pause_ns)) {
                break;
            }
            elapsed_ns = now_ns() - start_ns;
            polled_ns = elapsed_ns;
        }
        if (simulation->shows_progress && elapsed_ns - shown_ns >= SECOND) {
            shown_ns = elapsed_ns;
            log_status("%" PRId64 "s, %" PRIu64 " packets sent", elapsed_ns / SECOND, counts->sent);
        }
    }
    counts->elapsed_ns = now_ns() - start_ns;
    return close_streams(&sender);
}
