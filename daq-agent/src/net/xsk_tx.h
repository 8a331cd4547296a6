/* Sends frames through AF_XDP on one queue, a batch at a time. One thread uses it. */
#pragma once

#include "net/xsk.h"

enum { XSK_TX_BATCH = 64 };

struct xsk_tx {
    struct xsk xsk;
    const struct interface *interface;
    uint32_t used, completed; /* buffers of this batch */
    uint64_t dropped;         /* frames that the link did not take */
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

/* Where the next frame is to be written, unless it is full. A long frame takes neighbouring
 * buffers. */
static inline uint8_t *xsk_tx_buffer(const struct xsk_tx *tx) {
    return tx->xsk.memory + (size_t)tx->used * XSK_FRAME_BYTES;
}

void xsk_tx_commit(struct xsk_tx *tx, uint32_t length);

/* Has the kernel send the batch. After a failure it may be called again. */
int xsk_tx_flush(struct xsk_tx *tx, daq_error *error);
