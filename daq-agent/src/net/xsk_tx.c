#include "net/xsk_tx.h"

#include <errno.h>
#include <sys/socket.h>

/* A full batch, and the longest frame. */
enum { BUFFERS = 2 * XSK_TX_BATCH };
#define MAX_STALL (5 * SECOND)

int xsk_tx_open(struct xsk_tx *tx,
                const struct interface *interface,
                uint32_t queue,
                size_t max_frame_bytes,
                struct arena *arena,
                daq_error *error) {
    struct xsk_options options = {.queue = queue,
                                  .frames = BUFFERS,
                                  .transmits = true,
                                  .multi_buffer = max_frame_bytes > XSK_FRAME_BYTES};
    *tx = (struct xsk_tx){.interface = interface};
    return xsk_open(&tx->xsk, interface, options, arena, error);
}

void xsk_tx_commit(struct xsk_tx *tx, uint32_t length) {
    uint32_t slot = 0, parts = howmany(length, XSK_FRAME_BYTES);
    xsk_ring_prod__reserve(&tx->xsk.transmit, parts, &slot);
    for (uint32_t part = 0; part < parts; part++, length -= XSK_FRAME_BYTES) {
        *xsk_ring_prod__tx_desc(&tx->xsk.transmit, slot + part) =
            (struct xdp_desc){(uint64_t)tx->used++ * XSK_FRAME_BYTES,
                              MIN(length, XSK_FRAME_BYTES),
                              part + 1 < parts ? XSK_CONTINUED : 0};
    }
    xsk_ring_prod__submit(&tx->xsk.transmit, parts);
}

int xsk_tx_flush(struct xsk_tx *tx, daq_error *error) {
    for (int64_t deadline = now_ns() + MAX_STALL; tx->completed < tx->used;) {
        int cause =
            sendto(tx->xsk.descriptor, NULL, 0, MSG_DONTWAIT, NULL, 0) < 0 && errno != EAGAIN
                ? errno
                : 0;
        tx->dropped += cause == EBUSY;
        if ((cause != 0 && cause != EBUSY) || now_ns() > deadline) {
            return fail_run(error,
                            "%s takes no more frames: %s.\nCheck that its link is up.",
                            tx->interface->name,
                            strerror(cause ? cause : ETIMEDOUT));
        }
        uint32_t done = xsk_ring_cons__peek(&tx->xsk.completed, BUFFERS, &(uint32_t){0});
        xsk_ring_cons__release(&tx->xsk.completed, done);
        tx->completed += done;
    }
    tx->used = tx->completed = 0;
    return 0;
}
