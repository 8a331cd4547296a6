#include "net/outlet.h"

#include <errno.h>
#include <sys/socket.h>

/* A full batch, and the longest frame. */
enum { BUFFERS = 2 * OUTLET_BATCH };
#define LONGEST_STALL (5 * SECOND)

int outlet_open(struct outlet *outlet,
                const struct interface *interface,
                uint32_t queue,
                size_t largest_frame,
                struct arena *arena,
                daq_error *error) {
    struct xsk_options options = {.queue = queue,
                                  .frames = BUFFERS,
                                  .transmits = true,
                                  .multi_buffer = largest_frame > XSK_FRAME_BYTES};
    *outlet = (struct outlet){.interface = interface};
    return xsk_open(&outlet->xsk, interface, options, arena, error);
}

void outlet_commit(struct outlet *outlet, uint32_t length) {
    uint32_t slot = 0, parts = howmany(length, XSK_FRAME_BYTES);
    xsk_ring_prod__reserve(&outlet->xsk.transmit, parts, &slot);
    for (uint32_t part = 0; part < parts; part++, length -= XSK_FRAME_BYTES) {
        *xsk_ring_prod__tx_desc(&outlet->xsk.transmit, slot + part) =
            (struct xdp_desc){(uint64_t)outlet->used++ * XSK_FRAME_BYTES,
                              MIN(length, XSK_FRAME_BYTES),
                              part + 1 < parts ? XSK_CONTINUED : 0};
    }
    xsk_ring_prod__submit(&outlet->xsk.transmit, parts);
}

int outlet_push(struct outlet *outlet, daq_error *error) {
    for (int64_t deadline = now_ns() + LONGEST_STALL; outlet->completed < outlet->used;) {
        int cause =
            sendto(outlet->xsk.descriptor, NULL, 0, MSG_DONTWAIT, NULL, 0) < 0 && errno != EAGAIN
                ? errno
                : 0;
        outlet->dropped += cause == EBUSY;
        if ((cause != 0 && cause != EBUSY) || now_ns() > deadline) {
            return fail_run(error,
                            "%s takes no more frames: %s.\nCheck that its link is up.",
                            outlet->interface->name,
                            strerror(cause ? cause : ETIMEDOUT));
        }
        uint32_t done = xsk_ring_cons__peek(&outlet->xsk.completed, BUFFERS, &(uint32_t){0});
        xsk_ring_cons__release(&outlet->xsk.completed, done);
        outlet->completed += done;
    }
    outlet->used = outlet->completed = 0;
    return 0;
}
