/* The relay's sender thread serves the collectors' queues in turn. */
#include "relay/state.h"

#define MAX_SLEEP (50 * MILLISECOND)

/* After a stop, the sender gives up once nothing has left the queues for this long. */
#define DRAIN_TIMEOUT (2 * SECOND)

/* Sends the frames of a turn. While the link is down, it keeps trying and the queues fill. Returns
 * false if the link is still down when the run ends. */
static bool send_turn(struct relay *self, struct collector *collector, struct turn_result turn) {
    uint64_t dropped_before = self->tx.dropped;
    bool has_warned = false;
    daq_error error;
    while (xsk_tx_flush(&self->tx, &error) < 0) {
        if (self->is_closing) {
            self->abandoned += turn.frames;
            collector_count_sent(collector, turn, turn.frames);
            return false;
        }
        if (!has_warned) {
            log_message("warning: %.*s Packets wait in the queues",
                        (int)strcspn(error.text, "\n"),
                        error.text);
            has_warned = true;
        }
        sleep_ns(MAX_SLEEP);
    }
    collector_count_sent(collector, turn, MIN(self->tx.dropped - dropped_before, turn.frames));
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

/* Serves the collectors in order, until one keeps its turn or each has had one. Returns how many
 * frames it sent, or -1 if the sender must give up. */
static int64_t serve_round(struct relay *self, int64_t *next_ns) {
    self->total.limit.bits_per_second = counter_get(&self->total_bits_per_second);
    self->total.limit.burst_bytes = counter_get(&self->total_burst_bytes);

    int64_t frames = 0;
    uint64_t count = counter_get(&self->count);
    for (uint64_t served = 0; served < count; served++) {
        struct collector *collector = self->collectors[self->turn];
        struct turn_result turn =
            collector_serve(collector, &self->tx, &self->total, now_ns(), next_ns);
        if (turn.frames > 0 && !send_turn(self, collector, turn)) {
            return -1;
        }
        frames += turn.frames;
        if (turn.keeps_turn) {
            break;
        }
        self->turn = (self->turn + 1) % count;
    }
    return frames;
}

static void wait_for_work(struct relay *self, int64_t until_ns) {
    if (until_ns > now_ns()) {
        semaphore_wait_until(&self->has_work, until_ns);
    }
    while (sem_trywait(&self->has_work) == 0) {
        /* The next round looks at every queue, so it answers all wake-ups so far. */
    }
}

void *relay_run_sender(void *state) {
    struct relay *self = state;
    int64_t progress_ns = now_ns();
    for (;;) {
        bool is_closing = self->is_closing;
        int64_t next_ns = now_ns() + MAX_SLEEP;
        int64_t frames = serve_round(self, &next_ns);
        if (frames < 0 || self->receiver->abort_drain) {
            return NULL;
        }
        if (frames > 0 || !is_closing) {
            progress_ns = now_ns();
        }
        if (is_closing && (is_drained(self) || now_ns() - progress_ns > DRAIN_TIMEOUT)) {
            return NULL;
        }
        wait_for_work(self, next_ns);
    }
}
