#include "relay/collector.h"

#include <linux/if_ether.h>

#include "relay/forwarding.h"

/* Preamble, CRC and the gap between frames, so that a rate is the link's. */
enum { WIRE_OVERHEAD = 24 };

/* A turn ends with the frame that passes this, so that collectors share a busy link by bytes. */
enum { TURN_BYTES = 32 * 1024 };

/* A record never wraps: it runs on into this much room behind the ring. */
#define LARGEST_RECORD (65 * KIB)

struct record {
    int64_t queued_ns;
    uint64_t length;
    uint8_t bytes[];
};

/* `scits plan network` reckons with this size. */
static uint64_t record_bytes(uint64_t length) {
    return roundup(sizeof(struct record) + length, 8);
}

static struct record *record_at(const struct collector *collector, uint64_t offset) {
    return (struct record *)(collector->ring + (collector->head + offset) % collector->capacity);
}

int collector_configure(struct collector *collector, const struct collector_route *route, daq_error *error) {
    struct arena arena = {.node = collector->arena.node};
    uint64_t capacity = roundup(route->queue_bytes, 8);
    uint8_t *ring = NULL;
    if (capacity > collector->capacity && !(ring = arena_allocate(&arena, capacity + LARGEST_RECORD, error))) {
        return fail_run(error, "There is no memory for the queue of %s.\nLower its queue, or free some.", collector_name(route->to).text);
    }
    pthread_mutex_lock(&collector->lock);
    if (ring) {
        for (uint64_t at = 0; at < collector->depth; at += record_bytes(record_at(collector, at)->length)) {
            memcpy(ring + at, record_at(collector, at), record_bytes(record_at(collector, at)->length));
        }
        struct arena old = collector->arena;
        collector->arena = arena;
        arena = old;
        collector->ring = ring;
        collector->capacity = capacity;
        collector->head = 0;
    }
    struct collector_route before = collector->route;
    collector->route = *route;
    if (!route->has_mac && before.next_hop == route->next_hop) {
        collector->route.has_mac = before.has_mac;
        memcpy(collector->route.mac, before.mac, ETH_ALEN);
    }
    pthread_mutex_unlock(&collector->lock);
    arena_free(&arena);
    return 0;
}

void collector_set_mac(struct collector *collector, const uint8_t mac[6]) {
    pthread_mutex_lock(&collector->lock);
    memcpy(collector->route.mac, mac, ETH_ALEN);
    collector->route.has_mac = true;
    pthread_mutex_unlock(&collector->lock);
}

enum admission collector_add(struct collector *collector, const uint8_t *bytes, uint32_t length, int64_t now) {
    enum admission admission = QUEUE_FULL;
    pthread_mutex_lock(&collector->lock);
    if (collector->depth + record_bytes(length) <= collector->route.queue_bytes) {
        struct record *record = record_at(collector, collector->depth);
        *record = (struct record){now, length};
        memcpy(record->bytes, bytes, length);
        collector->depth += record_bytes(length);
        collector->peaks[0] = MAX(collector->peaks[0], collector->depth);
        collector->high_water = MAX(collector->high_water, collector->depth);
        admission = collector->waiting++ == 0 ? QUEUED_FIRST : QUEUED;
    } else {
        collector->overflowed++;
    }
    pthread_mutex_unlock(&collector->lock);
    return admission;
}

static double wire_bytes(const struct record *record) {
    return (double)(MAX(MAC_BYTES + record->length, ETH_ZLEN) + WIRE_OVERHEAD);
}

static void move_frame(struct collector *collector, const struct record *record, struct outlet *outlet, int64_t now) {
    uint32_t length =
        forwarding_write(outlet_next(outlet), record->bytes, (uint32_t)record->length, outlet->interface->mac, collector->route.mac);
    outlet_commit(outlet, length);
    latency_record(&collector->wait, now - record->queued_ns, 1);
    collector->turn_bytes += length;
    collector->waiting--;
    collector->depth -= record_bytes(record->length);

    /* An empty queue starts again at the front, which the cache still has. */
    collector->head = collector->waiting ? (collector->head + record_bytes(record->length)) % collector->capacity : 0;
}

uint32_t collector_serve(struct collector *collector, struct outlet *outlet, int64_t *next_ns) {
    uint32_t frames = 0;
    pthread_mutex_lock(&collector->lock);
    int64_t now = now_ns();
    double a_ns = (double)collector->route.bits_a_second / 8 / SECOND, burst = (double)collector->route.burst_bytes;
    collector->tokens = a_ns > 0 ? MIN(collector->tokens + (double)(now - collector->refilled_ns) * a_ns, burst) : burst;
    collector->refilled_ns = now;
    for (collector->turn_bytes = 0; collector->waiting > 0 && collector->route.has_mac; frames++) {
        const struct record *record = record_at(collector, 0);

        /* A frame that is longer than the burst goes alone, and leaves a debt. */
        double needed = MIN(wire_bytes(record), burst);
        if (collector->tokens < needed) {
            /* Waking for a quarter of the burst saves wake-ups, and leaves room to wake late. */
            *next_ns = MIN(*next_ns, now + (int64_t)((MAX(needed, burst / 4) - collector->tokens) / a_ns));
            break;
        }
        if (outlet_is_full(outlet) || collector->turn_bytes >= TURN_BYTES) {
            *next_ns = now;
            break;
        }
        collector->tokens -= a_ns > 0 ? wire_bytes(record) : 0;
        move_frame(collector, record, outlet, now);
    }
    pthread_mutex_unlock(&collector->lock);
    return frames;
}

void collector_end_turn(struct collector *collector, uint32_t frames, uint64_t dropped) {
    pthread_mutex_lock(&collector->lock);
    collector->forwarded += frames - dropped;
    collector->forwarded_bytes += collector->turn_bytes * (frames - dropped) / frames;
    collector->unsent += dropped;
    pthread_mutex_unlock(&collector->lock);
}

bool collector_is_empty(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    bool is_empty = collector->waiting == 0;
    pthread_mutex_unlock(&collector->lock);
    return is_empty;
}

uint64_t collector_give_up(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    uint64_t lost = collector->waiting;
    collector->unsent += lost;
    collector->waiting = collector->depth = 0;
    pthread_mutex_unlock(&collector->lock);
    return lost;
}

uint64_t collector_report(struct collector *collector, uint64_t values[SCITS_DAQ_MAX_COUNTERS]) {
    int64_t window_ns = collector->window.began_ns;
    struct latency_summary wait = latency_read(&collector->wait, &collector->window);
    pthread_mutex_lock(&collector->lock);
    if (collector->window.began_ns != window_ns) {
        collector->peaks[1] = collector->peaks[0];
        collector->peaks[0] = collector->depth;
    }
    const struct collector_route *route = &collector->route;
    uint64_t peak = MAX(collector->peaks[0], collector->peaks[1]), unsent = collector->unsent;
    const uint64_t row[] = {collector->forwarded,
                            collector->forwarded_bytes,
                            collector->overflowed + unsent,
                            collector->depth,
                            peak,
                            collector->high_water,
                            route->queue_bytes,
                            (100 * peak + route->queue_bytes / 2) / route->queue_bytes,
                            route->bits_a_second,
                            route->has_mac,
                            wait.p50,
                            wait.p99,
                            wait.max,
                            collector->window.recent.p99};
    pthread_mutex_unlock(&collector->lock);
    memcpy(values, row, sizeof row);
    return unsent;
}
