/* An AF_XDP socket on one queue, with its frames and rings. One thread uses it. */
#pragma once

#include <xdp/xsk.h>

#include "base/memory.h"
#include "net/interface.h"

enum {
    XSK_FRAME_BYTES = 4096,
    XSK_FRAME_ROOM = XSK_FRAME_BYTES - 256, /* on receive, the kernel keeps some headroom */
    XSK_MAX_PARTS = 18,                     /* of a multi-buffer frame */
    XSK_CONTINUED = 1,                      /* XDP_PKT_CONTD, which headers before Linux 6.6 lack */
};

enum wait_mode { WAIT_SLEEP, WAIT_SPIN, WAIT_BUSY_POLL };
#define WAIT_MODES "sleep|spin|busy-poll"

enum xsk_copying { XSK_ZERO_COPY_IF_POSSIBLE, XSK_ZERO_COPY, XSK_COPY };

struct xsk_options {
    uint32_t queue;
    uint32_t frames; /* a power of two, and the size of every ring */
    enum xsk_copying copying;
    bool receives, transmits;
    bool need_wakeup, multi_buffer;
};

struct xsk {
    struct xsk_ring_cons received, completed;
    struct xsk_ring_prod fill, transmit;
    uint8_t *memory;
    struct xsk_umem *umem;
    struct xsk_socket *socket;
    int descriptor;
    bool is_zero_copy;
};

/* A socket that receives starts with all its frames in the fill ring. On failure, errno has the
 * kernel's cause. */
int xsk_open(struct xsk *xsk,
             const struct interface *interface,
             struct xsk_options options,
             struct arena *arena,
             daq_error *error);
/* Also takes a zeroed one. */
void xsk_close(struct xsk *xsk);

/* Gives these received descriptors' frames back to the kernel. */
void xsk_recycle(struct xsk *xsk, uint32_t first, uint32_t count);
/* For when the ring is empty. Returns within about 50 ms. */
void xsk_wait(struct xsk *xsk, enum wait_mode mode);

/* These two may be called from any thread. */
uint64_t xsk_read_drops(const struct xsk *xsk);
uint32_t xsk_waiting(const struct xsk *xsk);

/* For any kind of socket. */
int socket_set_busy_poll(int socket, uint32_t budget, daq_error *error);
