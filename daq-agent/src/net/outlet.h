/* Sends frames through AF_XDP on one queue, a batch at a time. One thread uses it. */
#pragma once

#include "net/xsk.h"

enum { OUTLET_BATCH = 64 };

struct outlet {
    struct xsk xsk;
    const struct interface *interface;
    uint32_t used, completed; /* buffers of this batch */
    uint64_t dropped;         /* frames that the link did not take */
};

int outlet_open(struct outlet *outlet,
                const struct interface *interface,
                uint32_t queue,
                size_t largest_frame,
                struct arena *arena,
                daq_error *error);

static inline bool outlet_is_full(const struct outlet *outlet) {
    return outlet->used >= OUTLET_BATCH;
}

/* Where the next frame is to be written, unless it is full. A long frame takes neighbouring
 * buffers. */
static inline uint8_t *outlet_next(const struct outlet *outlet) {
    return outlet->xsk.memory + (size_t)outlet->used * XSK_FRAME_BYTES;
}

void outlet_commit(struct outlet *outlet, uint32_t length);

/* Has the kernel send the batch. After a failure it may be called again. */
int outlet_push(struct outlet *outlet, daq_error *error);
