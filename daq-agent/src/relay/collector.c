#include "relay/collector.h"

#include <linux/if_ether.h>

#include "relay/forwarding.h"

/* Each frame also costs the link a preamble, a CRC and a gap. Counting them makes `rate` comparable
 * to the link's speed. */
enum { WIRE_OVERHEAD = 24 };

/* A turn ends with the frame that exceeds this, and the excess is taken off the next turn. A busy
 * link is thus shared by bytes and not by packets. */
enum { TURN_BYTES = 32 * 1024 };

/* A record never wraps round. It runs on past the end of the ring, which has this much extra
 * room. */
#define MAX_RECORD_BYTES (65 * KIB)

struct record {
    int64_t queued_ns;
    uint64_t length;
    uint8_t bytes[];
};

struct queue_ring {
    struct queue_ring *next;
    struct arena arena; /* owns the memory that this struct itself is in */
    uint64_t capacity;
    uint64_t head;
    uint64_t depth;
    uint8_t bytes[];
};

/* `scits plan network` sizes queues by this formula, so the two must change together. */
static uint64_t record_bytes(uint64_t length) {
    return roundup(sizeof(struct record) + length, 8);
}

static struct record *record_at(struct queue_ring *ring, uint64_t offset) {
    return (struct record *)(ring->bytes + (ring->head + offset) % ring->capacity);
}

/* Queued packets are not copied to the larger ring. The workers would have to wait for the copy,
 * and their own rings would overflow. */
int collector_reserve(struct collector *collector,
                      const struct collector_route *route,
                      daq_error *error) {
    uint64_t capacity = roundup(route->queue_bytes, 8);
    if (collector->newest && capacity <= collector->newest->capacity) {
        return 0;
    }
    struct arena arena = {.node = collector->node};
    struct queue_ring *ring =
        arena_allocate(&arena, sizeof *ring + capacity + MAX_RECORD_BYTES, error);
    if (!ring) {
        return fail_run(error,
                        "There is no memory for the queue of %s.\n"
                        "Lower its queue, or free some.",
                        collector_name(route->to).text);
    }
    *ring = (struct queue_ring){.arena = arena, .capacity = capacity};
    pthread_mutex_lock(&collector->lock);
    if (collector->newest) {
        collector->newest->next = ring;
    } else {
        collector->oldest = ring;
    }
    collector->newest = ring;
    pthread_mutex_unlock(&collector->lock);
    return 0;
}

static void free_rings(struct queue_ring *ring, const struct queue_ring *until) {
    while (ring != until) {
        /* The arena is copied first, because freeing it unmaps the ring. */
        struct arena arena = ring->arena;
        ring = ring->next;
        arena_free(&arena);
    }
}

static struct queue_ring *draining_ring(const struct collector *collector) {
    struct queue_ring *ring = collector->oldest;
    while (ring->depth == 0 && ring->next) {
        ring = ring->next;
    }
    return ring;
}

void collector_free_old_rings(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    struct queue_ring *first_old = collector->oldest;
    collector->oldest = draining_ring(collector);
    pthread_mutex_unlock(&collector->lock);
    free_rings(first_old, collector->oldest);
}

void collector_set_route(struct collector *collector, const struct collector_route *route) {
    pthread_mutex_lock(&collector->lock);
    if (route->has_mac || route->next_hop != collector->next_hop) {
        collector->has_mac = route->has_mac;
        memcpy(collector->mac, route->mac, ETH_ALEN);
    }
    collector->next_hop = route->next_hop;
    collector->bucket.limit = route->limit;
    collector->queue_bytes = route->queue_bytes;
    pthread_mutex_unlock(&collector->lock);
}

void collector_set_mac(struct collector *collector, const uint8_t mac[6]) {
    pthread_mutex_lock(&collector->lock);
    memcpy(collector->mac, mac, ETH_ALEN);
    collector->has_mac = true;
    pthread_mutex_unlock(&collector->lock);
}

static void append_record(struct collector *collector,
                          const uint8_t *bytes,
                          uint32_t length,
                          int64_t now) {
    struct record *record = record_at(collector->newest, collector->newest->depth);
    record->queued_ns = now;
    record->length = length;
    memcpy(record->bytes, bytes, length);
    collector->newest->depth += record_bytes(length);
    collector->depth += record_bytes(length);
    collector->waiting++;
    collector->peak_depth = MAX(collector->peak_depth, collector->depth);
    collector->high_water = MAX(collector->high_water, collector->depth);
}

enum admission collector_add(struct collector *collector,
                             const uint8_t *bytes,
                             uint32_t length,
                             int64_t now) {
    enum admission admission = QUEUE_FULL;
    pthread_mutex_lock(&collector->lock);
    if (collector->depth + record_bytes(length) <= collector->queue_bytes) {
        admission = collector->waiting == 0 ? QUEUED_FIRST : QUEUED;
        append_record(collector, bytes, length, now);
    } else {
        counter_add(&collector->overflowed, 1);
    }
    pthread_mutex_unlock(&collector->lock);
    return admission;
}

static uint64_t wire_bytes(const struct record *record) {
    return MAX(MAC_BYTES + record->length, ETH_ZLEN) + WIRE_OVERHEAD;
}

/* Moves the ring's oldest record into the batch, and returns the length of its frame. */
static uint32_t move_frame(struct collector *collector,
                           struct queue_ring *ring,
                           struct xsk_tx *tx,
                           int64_t now) {
    const struct record *record = record_at(ring, 0);
    uint32_t length = forwarding_write(xsk_tx_buffer(tx),
                                       record->bytes,
                                       (uint32_t)record->length,
                                       tx->interface->mac,
                                       collector->mac);
    xsk_tx_commit(tx, length);
    latency_record(&collector->wait, now - record->queued_ns, 1);
    collector->waiting--;
    collector->depth -= record_bytes(record->length);
    ring->depth -= record_bytes(record->length);

    if (ring->depth == 0) {
        /* An empty ring starts again at the front, which is still in the cache. */
        ring->head = 0;
    } else {
        ring->head = (ring->head + record_bytes(record->length)) % ring->capacity;
    }
    return length;
}

struct turn_result collector_serve(struct collector *collector,
                                   struct xsk_tx *tx,
                                   struct token_bucket *total,
                                   int64_t now,
                                   int64_t *next_ns) {
    struct turn_result turn = {0};
    pthread_mutex_lock(&collector->lock);
    bucket_refill(&collector->bucket, now);
    bucket_refill(total, now);
    if (!collector->is_in_turn) {
        collector->credit = MIN(collector->credit, 0) + TURN_BYTES;
    }
    while (collector->waiting > 0 && collector->has_mac) {
        struct queue_ring *ring = draining_ring(collector);
        uint64_t bytes = wire_bytes(record_at(ring, 0));
        if (!bucket_allows(&collector->bucket, bytes, next_ns)) {
            break;
        }
        if (collector->credit <= 0 || xsk_tx_is_full(tx)) {
            *next_ns = now;
            turn.keeps_turn = collector->credit > 0;
            break;
        }
        if (!bucket_allows(total, bytes, next_ns)) {
            turn.keeps_turn = true;
            break;
        }
        bucket_take(&collector->bucket, bytes);
        bucket_take(total, bytes);
        collector->credit -= (int64_t)bytes;
        turn.bytes += move_frame(collector, ring, tx, now);
        turn.frames++;
    }
    collector->is_in_turn = turn.keeps_turn;
    pthread_mutex_unlock(&collector->lock);
    return turn;
}

void collector_count_sent(struct collector *collector, struct turn_result turn, uint64_t dropped) {
    pthread_mutex_lock(&collector->lock);
    collector->forwarded += turn.frames - dropped;
    collector->forwarded_bytes += turn.bytes * (turn.frames - dropped) / turn.frames;
    collector->unsent += dropped;
    pthread_mutex_unlock(&collector->lock);
}

bool collector_is_empty(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    bool is_empty = collector->waiting == 0;
    pthread_mutex_unlock(&collector->lock);
    return is_empty;
}

uint64_t collector_close(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    uint64_t lost = collector->waiting;
    collector->unsent += lost;
    collector->waiting = 0;
    collector->depth = 0;
    pthread_mutex_unlock(&collector->lock);
    free_rings(collector->oldest, NULL);
    collector->oldest = NULL;
    collector->newest = NULL;
    return lost;
}

uint64_t collector_report(struct collector *collector, uint64_t values[SCITS_DAQ_MAX_COUNTERS]) {
    int64_t window_ns = collector->window.start_ns;
    struct latency_summary wait = latency_read(&collector->wait, &collector->window);
    pthread_mutex_lock(&collector->lock);
    if (collector->window.start_ns != window_ns) {
        collector->previous_peak_depth = collector->peak_depth;
        collector->peak_depth = collector->depth;
    }
    uint64_t peak = MAX(collector->peak_depth, collector->previous_peak_depth);
    uint64_t unsent = collector->unsent;
    uint64_t fill_percent = (100 * peak + collector->queue_bytes / 2) / collector->queue_bytes;
    /* The order is that of COLLECTOR_COLUMNS. */
    const uint64_t row[] = {
        collector->forwarded,
        collector->forwarded_bytes,
        counter_get(&collector->overflowed) + unsent,
        collector->depth,
        peak,
        collector->high_water,
        collector->queue_bytes,
        fill_percent,
        collector->bucket.limit.bits_per_second,
        collector->has_mac,
        wait.p50,
        wait.p99,
        wait.max,
        collector->window.recent.p99,
    };
    pthread_mutex_unlock(&collector->lock);
    memcpy(values, row, sizeof row);
    return unsent;
}
