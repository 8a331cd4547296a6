#include "simulate/simulation.h"

#include <inttypes.h>
#include <poll.h>

struct source {
    uint64_t next;
    bool holds_one; /* next - 1 waits to be sent after next */
    bool is_unseen; /* the last packet was dropped or corrupted */
};

struct sender {
    const struct simulation *simulation;
    struct transmitter *transmitter;
    struct simulation_counts *counts;
    daq_error *error;
    uint64_t random;
    struct source sources[MAX_SIMULATED_STREAMS];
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

/* A packet has at most one fault, so that each fault shows in just one of the receiver's counters.
 */
static int generate(struct sender *sender, uint32_t stream, bool is_last, bool is_cut_off) {
    const struct simulation *simulation = sender->simulation;
    struct simulation_counts *counts = sender->counts;
    struct source *source = &sender->sources[stream];
    uint64_t number = source->next++;
    double draw = random_fraction(&sender->random);
    counts->generated++;
    source->is_unseen = false;
    if (source->holds_one) {
        source->holds_one = false;
        counts->swapped++;
        return transmit(sender, stream, number, -1) < 0 ? -1
                                                        : transmit(sender, stream, number - 1, -1);
    }
    if (number == 0 || is_last) {
        return transmit(sender, stream, number, -1);
    }
    if (is_cut_off || draw < simulation->drop) {
        source->is_unseen = true;
        counts->dropped++;
        return 0;
    }
    if (draw < simulation->drop + simulation->corrupt) {
        source->is_unseen = true;
        counts->corrupted++;
        return transmit(sender,
                        stream,
                        number,
                        (int64_t)(random_next(&sender->random) % (8 * simulation->detector.size)));
    }
    if (draw < simulation->drop + simulation->corrupt + simulation->swap) {
        source->holds_one = true;
        return 0;
    }
    if (draw < simulation->drop + simulation->corrupt + simulation->swap + simulation->repeat) {
        counts->repeated++;
        if (transmit(sender, stream, number, -1) < 0) {
            return -1;
        }
    }
    return transmit(sender, stream, number, -1);
}

static bool is_in_outage(struct outage outage, int64_t at_ns) {
    int64_t since_ns = at_ns - outage.at_ns;
    return since_ns >= 0 &&
           (outage.every_ns ? since_ns % outage.every_ns : since_ns) < outage.length_ns;
}

static int64_t due_at(const struct simulation *simulation, uint64_t packet) {
    return (int64_t)((__int128)packet * SECOND / simulation->rate);
}

/* Sends what is due. Faults follow the schedule and not the clock, so that a busy machine makes the
 * same ones. */
static int send_batch(struct sender *sender, int64_t elapsed_ns) {
    const struct simulation *simulation = sender->simulation;
    for (int i = 0; i < TRANSMIT_BATCH; i++) {
        uint64_t packet = sender->counts->generated;
        int64_t due_ns = simulation->rate ? due_at(simulation, packet) : elapsed_ns;
        if (due_ns > elapsed_ns || (simulation->count && packet == simulation->count)) {
            break;
        }
        bool is_last = simulation->count && simulation->count - packet <= simulation->streams;
        if (generate(sender,
                     (uint32_t)(packet % simulation->streams),
                     is_last,
                     is_in_outage(simulation->outage, due_ns)) < 0) {
            return -1;
        }
    }
    return sender->transmitter->flush(sender->transmitter, sender->error);
}

static bool is_stopped_within(const struct simulation *simulation, int64_t pause_ns) {
    struct timespec pause = timespec_from_ns(MAX(pause_ns, 0));
    return ppoll(&(struct pollfd){.fd = simulation->stop, .events = POLLIN}, 1, &pause, NULL) > 0;
}

static int close_streams(struct sender *sender) {
    for (uint32_t stream = 0; stream < sender->simulation->streams; stream++) {
        if ((sender->sources[stream].holds_one || sender->sources[stream].is_unseen) &&
            generate(sender, stream, true, false) < 0) {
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
        .simulation = simulation, .transmitter = transmitter, .counts = counts, .error = error};
    sender.random = ~simulation->detector.seed;
    *counts = (struct simulation_counts){0};
    int64_t start_ns = now_ns(),
            end_ns = simulation->duration_ns ? simulation->duration_ns : INT64_MAX, looked_ns = 0,
            shown_ns = 0;
    for (int64_t elapsed_ns = 0;
         elapsed_ns < end_ns && (!simulation->count || counts->generated < simulation->count);) {
        if (send_batch(&sender, elapsed_ns) < 0) {
            return -1;
        }
        elapsed_ns = now_ns() - start_ns;
        int64_t pause_ns =
            simulation->rate ? MIN(due_at(simulation, counts->generated), end_ns) - elapsed_ns : 0;
        if (pause_ns > 0 || elapsed_ns - looked_ns > 10 * MILLISECOND) {
            if (is_stopped_within(simulation, pause_ns)) {
                break;
            }
            looked_ns = elapsed_ns = now_ns() - start_ns;
        }
        if (simulation->shows_progress && elapsed_ns - shown_ns >= SECOND) {
            shown_ns = elapsed_ns;
            log_status("%" PRId64 "s, %" PRIu64 " packets sent", elapsed_ns / SECOND, counts->sent);
        }
    }
    counts->elapsed_ns = now_ns() - start_ns;
    return close_streams(&sender);
}
