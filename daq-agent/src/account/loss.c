#include "account/loss.h"

const char *const place_names[PLACES] = {"wire", "nic", "filter", "socket", "checksum", "function", "disk"};

/* So many gaps may be late packets that are still on their way. */
enum { OPEN_GAPS = 256 };
#define CLOCK_MARGIN MILLISECOND

/* A packet that the function or the disk lost was seen by the tracker, and left no gap. */
static uint64_t explaining(const struct drops *drops) {
    return excess(drops->own.at[PLACE_NIC] + drops->own.at[PLACE_FILTER] + drops->own.at[PLACE_SOCKET] + drops->own.at[PLACE_CHECKSUM],
                  drops->gapless);
}

void drop_ledger_update(struct drop_ledger *ledger, struct drops *drops, uint64_t gaps, int64_t followed_ns, int64_t utc_ns) {
    if (explaining(drops) != ledger->drops) {
        ledger->drops = explaining(drops);
        ledger->last_drop_ns = utc_ns;
    } else if (followed_ns > ledger->last_drop_ns + CLOCK_MARGIN) {
        uint64_t expected = excess(ledger->drops, ledger->gapless), missing = excess(expected + ledger->settled_wire, gaps);
        ledger->gapless += MIN(missing > OPEN_GAPS ? missing : excess(expected, gaps), excess(ledger->drops, ledger->settled_drops));
        ledger->settled_drops = ledger->drops;
        ledger->settled_wire = excess(gaps + ledger->gapless, ledger->drops);
    }
    drops->gapless += ledger->gapless;
}

struct loss loss_attribute(const struct drops *drops, bool is_sequenced, uint64_t gaps) {
    struct loss loss = drops->own;
    uint64_t unexplained = is_sequenced ? excess(gaps, explaining(drops)) : UINT64_MAX;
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
