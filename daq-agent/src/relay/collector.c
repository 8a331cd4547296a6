#include "relay/collector.h"

#include <linux/if_ether.h>

#include "relay/forwarding.h"

/* Preamble, CRC and the gap between frames, so that a rate is the link's. */
enum { WIRE_OVERHEAD = 24 };

/* A turn ends with the frame that passes this, and the excess comes off the next. So a busy link is
 * shared by bytes. */
enum { TURN_BYTES = 32 * 1024 };

/* A record never wraps: it runs on into this much room behind the ring. */
#define MAX_RECORD_BYTES (65 * KIB)

struct record {
    int64_t queued_ns;
    uint64_t length;
    uint8_t bytes[];
};

struct queue_ring {
    struct queue_ring *next;
    struct arena arena; /* which the ring itself lies in */
    uint64_t capacity, head, depth;
    uint8_t bytes[];
};

/* `scits plan network` reckons with this size. */
static uint64_t record_bytes(uint64_t length) {
    return roundup(sizeof(struct record) + length, 8);
}

static struct record *record_at(struct queue_ring *ring, uint64_t offset) {
    return (struct record *)(ring->bytes + (ring->head + offset) % ring->capacity);
}

/* What is queued is not copied to the larger ring: the workers would wait for that, and their own
 * rings overflow. */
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
                        "There is no memory for the queue of %s.\nLower its queue, or free some.",
                        collector_name(route->to).text);
    }
    *ring = (struct queue_ring){.arena = arena, .capacity = capacity};
    pthread_mutex_lock(&collector->lock);
    *(collector->newest ? &collector->newest->next : &collector->oldest) = ring;
    collector->newest = ring;
    pthread_mutex_unlock(&collector->lock);
    return 0;
}

static void free_rings(struct queue_ring *ring, const struct queue_ring *until) {
    while (ring != until) {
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
    struct queue_ring *spent = collector->oldest;
    collector->oldest = draining_ring(collector);
    pthread_mutex_unlock(&collector->lock);
    free_rings(spent, collector->oldest);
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

enum admission collector_add(struct collector *collector,
                             const uint8_t *bytes,
                             uint32_t length,
                             int64_t now) {
    enum admission admission = QUEUE_FULL;
    pthread_mutex_lock(&collector->lock);
    if (collector->depth + record_bytes(length) <= collector->queue_bytes) {
        struct record *record = record_at(collector->newest, collector->newest->depth);
        *record = (struct record){now, length};
        memcpy(record->bytes, bytes, length);
        collector->newest->depth += record_bytes(length);
        collector->depth += record_bytes(length);
        collector->peaks[0] = MAX(collector->peaks[0], collector->depth);
        collector->high_water = MAX(collector->high_water, collector->depth);
        admission = collector->waiting++ == 0 ? QUEUED_FIRST : QUEUED;
    } else {
        counter_add(&collector->overflowed, 1);
    }
    pthread_mutex_unlock(&collector->lock);
    return admission;
}

static uint64_t wire_bytes(const struct record *record) {
    return MAX(MAC_BYTES + record->length, ETH_ZLEN) + WIRE_OVERHEAD;
}

/* Returns the frame's length. */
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

    /* An empty ring starts again at the front, which the cache still has. */
    ring->head = ring->depth ? (ring->head + record_bytes(record->length)) % ring->capacity : 0;
    return length;
}

struct turn_result collector_serve(struct collector *collector,
                                   struct xsk_tx *tx,
                                   struct token_bucket *total,
                                   int64_t now,
                                   int64_t *next_ns) {
    struct turn_result service = {0};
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
        }
        if (collector->credit <= 0 || xsk_tx_is_full(tx) || !bucket_allows(total, bytes, next_ns)) {
            service.keeps_turn = collector->credit > 0;
            break;
        }
        bucket_take(&collector->bucket, bytes);
        bucket_take(total, bytes);
        collector->credit -= (int64_t)bytes;
        service.bytes += move_frame(collector, ring, tx, now);
        service.frames++;
    }
    collector->is_in_turn = service.keeps_turn;
    pthread_mutex_unlock(&collector->lock);
    return service;
}

void collector_count_sent(struct collector *collector,
                          struct turn_result service,
                          uint64_t dropped) {
    pthread_mutex_lock(&collector->lock);
    collector->forwarded += service.frames - dropped;
    collector->forwarded_bytes += service.bytes * (service.frames - dropped) / service.frames;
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
    collector->waiting = collector->depth = 0;
    pthread_mutex_unlock(&collector->lock);
    free_rings(collector->oldest, NULL);
    collector->oldest = collector->newest = NULL;
    return lost;
}

uint64_t collector_report(struct collector *collector, uint64_t values[SCITS_DAQ_MAX_COUNTERS]) {
    int64_t window_ns = collector->window.start_ns;
    struct latency_summary wait = latency_read(&collector->wait, &collector->window);
    pthread_mutex_lock(&collector->lock);
    if (collector->window.start_ns != window_ns) {
        collector->peaks[1] = collector->peaks[0];
        collector->peaks[0] = collector->depth;
    }
    uint64_t peak = MAX(collector->peaks[0], collector->peaks[1]), unsent = collector->unsent;
    const uint64_t row[] = {collector->forwarded,
                            collector->forwarded_bytes,
                            counter_get(&collector->overflowed) + unsent,
                            collector->depth,
                            peak,
                            collector->high_water,
                            collector->queue_bytes,
                            (100 * peak + collector->queue_bytes / 2) / collector->queue_bytes,
                            collector->bucket.limit.bits_per_second,
                            collector->has_mac,
                            wait.p50,
                            wait.p99,
                            wait.max,
                            collector->window.recent.p99};
    pthread_mutex_unlock(&collector->lock);
    memcpy(values, row, sizeof row);
    return unsent;
}
