#include "account/loss.h"

#include <stdlib.h>

const char *const place_names[PLACES] = {
    "wire", "nic", "filter", "socket", "checksum", "function", "disk"};

#define CLOCK_MARGIN MILLISECOND

/* Many drivers read their NIC's counters only every second or two. */
#define NIC_DELAY (2 * SECOND)

struct ledger_entry {
    struct stream_id id;
    uint64_t lost, wire;
    uint64_t claimable; /* drops that its next gaps may be */
};

/* A packet that the function or the disk lost was seen by the tracker, and left no gap. */
static uint64_t explaining(const struct drops *drops) {
    return excess(drops->own.at[PLACE_NIC] + drops->own.at[PLACE_FILTER] +
                      drops->own.at[PLACE_SOCKET] + drops->own.at[PLACE_CHECKSUM],
                  drops->gapless);
}

static uint64_t unexplained(const struct drop_ledger *ledger) {
    return excess(ledger->wire, ledger->nic_explained);
}

/* Returns how many of the NIC's new drops are gaps that had already been put down to the wire. */
static uint64_t explain_recent_gaps(struct drop_ledger *ledger,
                                    uint64_t nic_drops,
                                    int64_t utc_ns) {
    if (utc_ns - ledger->aged_ns > NIC_DELAY) {
        ledger->older_wire[1] = ledger->older_wire[0];
        ledger->older_wire[0] = unexplained(ledger);
        ledger->aged_ns = utc_ns;
    }
    uint64_t explained = MIN(excess(nic_drops, ledger->nic_drops),
                             excess(unexplained(ledger), ledger->older_wire[1]));
    ledger->nic_drops = nic_drops;
    ledger->nic_explained += explained;
    ledger->older_wire[0] = MIN(ledger->older_wire[0], unexplained(ledger));
    return explained;
}

static void book_gaps(struct drop_ledger *ledger, struct ledger_entry *entry, uint64_t lost) {
    uint64_t opened = excess(lost, entry->lost),
             matched = MIN(opened, MIN(entry->claimable, ledger->open));
    uint64_t filled = excess(entry->lost, lost), off_wire = MIN(filled, entry->wire);
    entry->lost = lost;
    entry->wire += opened - matched - off_wire;
    ledger->wire += opened - matched - off_wire;
    entry->claimable += filled - off_wire - matched;
    ledger->open += filled - off_wire - matched;
}

bool drop_ledger_update(struct drop_ledger *ledger,
                        const struct drops *drops,
                        const struct stream_totals *streams,
                        size_t count,
                        int64_t utc_ns) {
    struct ledger_entry *entries = calloc(count + 1, sizeof *entries);
    if (!entries) {
        return false;
    }
    uint64_t more = excess(explaining(drops), ledger->drops), claimable = 0;
    uint64_t fresh = excess(more, explain_recent_gaps(ledger, drops->own.at[PLACE_NIC], utc_ns));
    int64_t passed_ns = ledger->last_drop_ns + CLOCK_MARGIN;
    uint64_t older = ledger->open;
    ledger->open += fresh;
    for (size_t i = 0, known = 0; i < count; i++) {
        bool is_known = known < ledger->count &&
                        stream_id_compare(ledger->entries[known].id, streams[i].id) == 0;
        entries[i] =
            is_known
                ? ledger->entries[known++]
                : (struct ledger_entry){.id = streams[i].id,
                                        .claimable = streams[i].began_ns > passed_ns ? 0 : older};
        entries[i].claimable += fresh;
        book_gaps(ledger, &entries[i], streams[i].sequence.lost);
        entries[i].claimable = streams[i].followed_ns > passed_ns ? MIN(entries[i].claimable, fresh)
                                                                  : entries[i].claimable;
        claimable += entries[i].claimable;
    }

    /* Drops that are still fresh may also be those of a stream whose first packets wait in a ring.
     */
    ledger->open = count > 0 && fresh == 0 ? MIN(ledger->open, claimable) : ledger->open;
    ledger->drops += more;
    ledger->last_drop_ns = more > 0 ? utc_ns : ledger->last_drop_ns;
    free(ledger->entries);
    ledger->entries = entries;
    ledger->count = count;
    return true;
}

void drop_ledger_free(struct drop_ledger *ledger) {
    free(ledger->entries);
}

struct loss loss_attribute(const struct drop_ledger *ledger,
                           const struct drops *drops,
                           bool is_sequenced) {
    struct loss loss = drops->own;
    uint64_t share =
        is_sequenced ? MIN(drops->shared_checksum, unexplained(ledger)) : drops->shared_checksum;
    loss.at[PLACE_CHECKSUM] += share;
    loss.at[PLACE_WIRE] = is_sequenced ? unexplained(ledger) - share : 0;
    return loss;
}

uint64_t loss_total(const struct loss *loss) {
    uint64_t total = 0;
    for (int place = 0; place < PLACES; place++) {
        total += loss->at[place];
    }
    return total;
}
