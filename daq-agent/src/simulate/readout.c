#include "simulate/readout.h"

#include <inttypes.h>
#include <poll.h>

#include "functions/fragment.h"

struct node {
    uint64_t event; /* counted from the first */
    uint32_t piece;
    int64_t due_ns;
};

struct player {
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
                          "--size %u is too small for a piece of an event.\nGive at least %d.",
                          readout->size,
                          FRAGMENT_HEADER_BYTES + MIN_FRAGMENT_PACKET_DATA);
    }
    if (readout->sources * readout->collectors > MAX_SIMULATED_STREAMS ||
        readout->first_source + readout->sources > MAX_SOURCES) {
        return fail_usage(error,
                          "There are too many sources or collectors.\nKeep their product within "
                          "%d, and the sources' numbers below %d.",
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

/* A draw of its own for each node and event, so that timing changes no delay and no fault. */
static double draw(const struct readout *readout, uint64_t source, uint64_t event, uint64_t what) {
    uint64_t random = readout->seed;
    random = random_next(&random) ^ (readout->first_source + source);
    random = random_next(&random) ^ event;
    random = random_next(&random) ^ what;
    return random_fraction(&random);
}

static void await_event(struct player *player, uint32_t source, uint64_t event) {
    const struct readout *readout = player->readout;
    int64_t delay_ns =
        (int64_t)(draw(readout, source, event, UINT64_MAX) * (double)readout->skew_ns);
    player->nodes[source] =
        (struct node){.event = event, .due_ns = (int64_t)event * readout->period_ns + delay_ns};
}

static int send_piece(struct player *player, uint32_t source, daq_error *error) {
    const struct readout *readout = player->readout;
    struct node *node = &player->nodes[source];
    struct fragment_header piece = {readout->first_event + node->event,
                                    player->start_utc_ns +
                                        (int64_t)node->event * readout->period_ns,
                                    (uint16_t)(readout->first_source + source),
                                    (uint16_t)node->piece,
                                    (uint16_t)readout_packets_per_fragment(readout)};
    uint32_t stream = (uint32_t)(piece.event % readout->collectors * readout->sources) + source,
             room = readout->size - FRAGMENT_HEADER_BYTES;
    uint32_t bytes = (uint32_t)MIN(room, readout->fragment_bytes - (uint64_t)piece.index * room);
    uint64_t number = player->counters[stream]++;
    bool is_dropped =
        readout->drop > 0 && draw(readout, source, node->event, piece.index) < readout->drop;
    player->counts->events = MAX(player->counts->events, node->event + 1);
    if (++node->piece == piece.count) {
        await_event(player, source, node->event + 1);
    }
    if (is_dropped) {
        player->counts->dropped++;
        return 0;
    }
    uint8_t *payload = player->transmitter->reserve(player->transmitter, stream, error);
    if (!payload) {
        return -1;
    }
    fragment_header_write(payload, number, piece);
    memset(payload + FRAGMENT_HEADER_BYTES,
           (uint8_t)(piece.event + piece.source + piece.index),
           bytes);
    player->counts->sent++;
    player->counts->bytes += FRAGMENT_HEADER_BYTES + bytes;
    return player->transmitter->commit(
        player->transmitter, stream, FRAGMENT_HEADER_BYTES + bytes, -1, error);
}

/* One piece from each node that is due, as their packets would interleave in a switch. Sets when
 * the next is due, or INT64_MAX. */
static int send_round(struct player *player,
                      int64_t elapsed_ns,
                      int64_t *next_ns,
                      daq_error *error) {
    *next_ns = INT64_MAX;
    for (uint32_t source = 0; source < player->readout->sources; source++) {
        const struct node *node = &player->nodes[source];
        if (node->event < player->events && node->due_ns <= elapsed_ns &&
            send_piece(player, source, error) < 0) {
            return -1;
        }
        *next_ns = node->event < player->events ? MIN(*next_ns, node->due_ns) : *next_ns;
    }
    return *next_ns > elapsed_ns ? player->transmitter->flush(player->transmitter, error) : 0;
}

int readout_run(const struct readout *readout,
                struct transmitter *transmitter,
                struct readout_counts *counts,
                daq_error *error) {
    struct player player = {readout,
                            transmitter,
                            counts,
                            .events = readout->events ? readout->events : UINT64_MAX,
                            .start_utc_ns = clock_ns(CLOCK_REALTIME)};
    struct pollfd stop = {.fd = readout->stop, .events = POLLIN};
    *counts = (struct readout_counts){0};
    for (uint32_t source = 0; source < readout->sources; source++) {
        await_event(&player, source, 0);
    }
    int64_t start_ns = now_ns(), next_ns = 0, looked_ns = 0, shown_ns = 0;
    while (next_ns != INT64_MAX) {
        int64_t elapsed_ns = now_ns() - start_ns;
        if (next_ns > elapsed_ns || elapsed_ns - looked_ns > 10 * MILLISECOND) {
            struct timespec pause = timespec_from_ns(MAX(next_ns - elapsed_ns, 0));
            if (ppoll(&stop, 1, &pause, NULL) > 0) {
                player.events = counts->events;
                stop.fd = -1;
            }
            looked_ns = elapsed_ns = now_ns() - start_ns;
        }
        if (send_round(&player, elapsed_ns, &next_ns, error) < 0) {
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
