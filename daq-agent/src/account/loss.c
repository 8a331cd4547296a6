#include "account/loss.h"

const char *const place_names[PLACES] = {"wire", "nic", "filter", "socket", "checksum", "function", "disk"};

struct loss loss_attribute(const struct drops *drops, bool is_sequenced, uint64_t gaps) {
    struct loss loss = drops->own;
    uint64_t unexplained = is_sequenced ? gaps : UINT64_MAX;

    /* A packet that the function or the disk lost was seen by the tracker, and left no gap. */
    for (int place = PLACE_NIC; place <= PLACE_CHECKSUM; place++) {
        unexplained = excess(unexplained, drops->own.at[place]);
    }
    for (int place = PLACE_CHECKSUM; place >= PLACE_NIC; place--) {
        uint64_t share = MIN(drops->shared.at[place], unexplained);
        loss.at[place] += share;
        unexplained -= share;
    }
    loss.at[PLACE_WIRE] = is_sequenced ? unexplained : 0;
    return loss;
}

uint64_t loss_total(const struct loss *loss) {
    uint64_t total = 0;
    for (int place = 0; place < PLACES; place++) {
        total += loss->at[place];
    }
    return total;
}
