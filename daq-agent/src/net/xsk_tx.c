#include "net/xsk_tx.h"

#include <errno.h>
#include <sys/socket.h>

/* There must be room for a full batch and then for the longest frame. */
enum { BUFFERS = 2 * XSK_TX_BATCH };
#define MAX_STALL (5 * SECOND)

int xsk_tx_open(struct xsk_tx *tx,
                const struct interface *interface,
                uint32_t queue,
                size_t max_frame_bytes,
                struct arena *arena,
                daq_error *error) {
    struct xsk_options options = {
        .queue = queue,
        .frames = BUFFERS,
        .transmits = true,
        .multi_buffer = max_frame_bytes > XSK_FRAME_BYTES,
    };
    *tx = (struct xsk_tx){.interface = interface};
    return xsk_open(&tx->xsk, interface, options, arena, error);
}

void xsk_tx_commit(struct xsk_tx *tx, uint32_t length) {
    uint32_t slot = 0;
    uint32_t parts = howmany(length, XSK_FRAME_BYTES);
    xsk_ring_prod__reserve(&tx->xsk.transmit, parts, &slot);
    for (uint32_t part = 0; part < parts; part++) {
        bool is_last = part + 1 == parts;
        struct xdp_desc *descriptor = xsk_ring_prod__tx_desc(&tx->xsk.transmit, slot + part);
        descriptor->addr = (uint64_t)tx->used * XSK_FRAME_BYTES;
        descriptor->len = MIN(length - part * XSK_FRAME_BYTES, XSK_FRAME_BYTES);
        descriptor->options = is_last ? 0 : XSK_CONTINUED;
        tx->used++;
    }
    xsk_ring_prod__submit(&tx->xsk.transmit, parts);
}

/* Tells the kernel that the transmit ring has frames. Returns 0 or an errno. */
static int wake_kernel(struct xsk_tx *tx) {
    if (sendto(tx->xsk.descriptor, NULL, 0, MSG_DONTWAIT, NULL, 0) < 0 && errno != EAGAIN) {
        return errno;
    }
    return 0;
}

static void collect_completions(struct xsk_tx *tx) {
    uint32_t first = 0;
    uint32_t count = xsk_ring_cons__peek(&tx->xsk.completed, BUFFERS, &first);
    xsk_ring_cons__release(&tx->xsk.completed, count);
    tx->completed += count;
}

int xsk_tx_flush(struct xsk_tx *tx, daq_error *error) {
    int64_t deadline_ns = now_ns() + MAX_STALL;
    while (tx->completed < tx->used) {
        int cause = wake_kernel(tx);
        if (cause == EBUSY) {
            /* This is how the kernel reports that the driver dropped a frame. */
            tx->dropped++;
        }
        bool has_failed = cause != 0 && cause != EBUSY;
        if (has_failed || now_ns() > deadline_ns) {
            const char *reason = strerror(cause != 0 ? cause : ETIMEDOUT);
            return fail_run(error,
                            "%s takes no more frames: %s.\nCheck that its link is up.",
                            tx->interface->name,
                            reason);
        }
        collect_completions(tx);
    }
    tx->used = 0;
    tx->completed = 0;
    return 0;
}
