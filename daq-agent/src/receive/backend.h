/* Where packets come from. Queues are numbered from 0 here; each is used by one worker. */
#pragma once

#include "account/loss.h"
#include "net/filter_maps.h"
#include "net/frame.h"
#include "receive/settings.h"

enum { FULL_RING = 1000000 };

struct batch {
    struct scits_daq_packet *packets;
    const uint8_t *
        *frames; /* with XDP, the frame of each packet; NULL unless the function forwards them */
    uint32_t capacity;
    int64_t utc_offset_ns; /* UTC less the monotonic clock */

    /* take() gets these zeroed. */
    uint32_t count, bad_checksum, malformed, unchecked;
    uint32_t fill; /* of the ring before this batch, in parts of FULL_RING; may stay 0 for a batch
                      that emptied it */
};

struct backend_counts {
    struct drops drops;
    uint64_t passed, fragments, unserved;
    uint64_t queue_drops[MAX_QUEUES];
    uint64_t queue_waiting[MAX_QUEUES],
        queue_waiting_bytes[MAX_QUEUES]; /* a backend knows one or the other */
    uint32_t queue_fill[MAX_QUEUES];
};

struct backend {
    const char *name, *mode;
    unsigned first_queue, queues;
    bool multi_buffer, hardware_time;

    /* On the queue's worker. take() returns false if nothing was waiting; otherwise release()
     * follows. */
    bool (*receive)(struct backend *backend, unsigned queue, struct batch *batch);
    void (*release)(struct backend *backend, unsigned queue);
    void (*wait)(struct backend *backend, unsigned queue);

    /* On the controlling thread. After shut(), take() gives what had arrived, and then returns
     * false. */
    int (*start)(struct backend *backend, daq_error *error);
    void (*stop_receiving)(struct backend *backend);
    void (*read)(struct backend *backend, struct backend_counts *counts);
    void (*close)(struct backend *backend);
};

struct backend *xdp_backend_open(const struct receive_settings *settings,
                                 struct arena *arena,
                                 daq_error *error);
struct backend *socket_backend_open(const struct receive_settings *settings,
                                    struct arena *arena,
                                    daq_error *error);

/* Returns the batch's new packet, or NULL if the frame was bad and has been counted. */
static inline struct scits_daq_packet *batch_add_frame(struct batch *batch,
                                                       const uint8_t *frame,
                                                       size_t length,
                                                       bool virtual_link) {
    struct scits_daq_packet *packet = &batch->packets[batch->count];
    enum frame_status verdict = frame_parse(frame, length, virtual_link, packet);
    if (verdict > FRAME_UNCHECKED) {
        batch->bad_checksum += verdict == FRAME_BAD_CHECKSUM;
        batch->malformed += verdict == FRAME_MALFORMED;
        return NULL;
    }
    batch->unchecked += verdict == FRAME_UNCHECKED;
    batch->count++;
    packet->flags = 0;
    return packet;
}

enum { PREFETCH_FRAMES = 8, PREFETCH_SLICE = 7 * CACHE_LINE };

/* Of a short frame, its headers and counter. Long ones come in slices, one from each of the next
 * frames, because memory serves several pages at once faster than one. `ahead` gives the frame at a
 * distance, and `length` is the current one's. */
static inline __attribute__((always_inline)) void prefetch_frames(
    const uint8_t *(*ahead)(const void *source, uint32_t distance),
    const void *source,
    size_t length) {
    if (length < PREFETCH_SLICE) {
        __builtin_prefetch(ahead(source, PREFETCH_FRAMES));
        __builtin_prefetch(ahead(source, PREFETCH_FRAMES) + CACHE_LINE);
        return;
    }
    for (uint32_t slice = 0; slice < PREFETCH_FRAMES && slice * PREFETCH_SLICE < length; slice++) {
        const uint8_t *start = ahead(source, PREFETCH_FRAMES - slice) + slice * PREFETCH_SLICE;
#pragma GCC unroll 7
        for (size_t at = 0; at < PREFETCH_SLICE; at += CACHE_LINE) {
            __builtin_prefetch(start + at);
        }
    }
}
