/* This module transmits frames in batches through an AF_XDP socket on one queue. Only one thread
 * may use each socket. */
#pragma once

#include "net/xsk.h"

enum { XSK_TX_BATCH = 64 };

struct xsk_tx {
    struct xsk xsk;
    const struct interface *interface;
    uint32_t used;      /* buffers in the current batch */
    uint32_t completed; /* those of them that the kernel has finished with */
    uint64_t dropped;   /* frames that the link did not accept */
};

int xsk_tx_open(struct xsk_tx *tx,
                const struct interface *interface,
                uint32_t queue,
                size_t max_frame_bytes,
                struct arena *arena,
                daq_error *error);

static inline bool xsk_tx_is_full(const struct xsk_tx *tx) {
    return tx->used >= XSK_TX_BATCH;
}

/* Returns where to write the next frame. The batch must not be full. A frame that is longer than
 * one buffer continues in the following ones. */
static inline uint8_t *xsk_tx_buffer(const struct xsk_tx *tx) {
    return tx->xsk.memory + (size_t)tx->used * XSK_FRAME_BYTES;
}

/* Adds the frame that was written to xsk_tx_buffer() to the batch. */
void xsk_tx_commit(struct xsk_tx *tx, uint32_t length);

/* Sends the batch, and waits until the kernel has finished with it. After a failure the batch is
 * still there, and the call can be repeated. */
int xsk_tx_flush(struct xsk_tx *tx, daq_error *error);
