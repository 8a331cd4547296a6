#include "account/loss.h"

#include <stdlib.h>

const char *const loss_place_names[LOSS_PLACES] = {
    "wire", "nic", "filter", "socket", "checksum", "function", "disk"};

#define CLOCK_MARGIN MILLISECOND

/* Many drivers read their NIC's counters only every second or two. */
#define NIC_DELAY (2 * SECOND)

struct stream_gaps {
    struct stream_id id;
    uint64_t lost, wire;
    uint64_t claimable; /* drops that its next gaps may be */
};

/* A packet that the function or the disk lost was seen by the tracker, and left no gap. */
static uint64_t explaining(const struct drops *drops) {
    return saturating_sub(drops->own.at[LOSS_NIC] + drops->own.at[LOSS_FILTER] +
                              drops->own.at[LOSS_SOCKET] + drops->own.at[LOSS_CHECKSUM],
                          drops->gapless);
}

static uint64_t unexplained(const struct gap_matcher *matcher) {
    return saturating_sub(matcher->wire, matcher->nic_explained);
}

/* Returns how many of the NIC's new drops are gaps that had already been put down to the wire. */
static uint64_t explain_recent_gaps(struct gap_matcher *matcher,
                                    uint64_t nic_drops,
                                    int64_t utc_ns) {
    if (utc_ns - matcher->aged_ns > NIC_DELAY) {
        matcher->older_wire[1] = matcher->older_wire[0];
        matcher->older_wire[0] = unexplained(matcher);
        matcher->aged_ns = utc_ns;
    }
    uint64_t explained = MIN(saturating_sub(nic_drops, matcher->nic_drops),
                             saturating_sub(unexplained(matcher), matcher->older_wire[1]));
    matcher->nic_drops = nic_drops;
    matcher->nic_explained += explained;
    matcher->older_wire[0] = MIN(matcher->older_wire[0], unexplained(matcher));
    return explained;
}

static void book_gaps(struct gap_matcher *matcher, struct stream_gaps *entry, uint64_t lost) {
    uint64_t opened = saturating_sub(lost, entry->lost),
             matched = MIN(opened, MIN(entry->claimable, matcher->open));
    uint64_t filled = saturating_sub(entry->lost, lost), off_wire = MIN(filled, entry->wire);
    entry->lost = lost;
    entry->wire += opened - matched - off_wire;
    matcher->wire += opened - matched - off_wire;
    entry->claimable += filled - off_wire - matched;
    matcher->open += filled - off_wire - matched;
}

bool gap_matcher_update(struct gap_matcher *matcher,
                        const struct drops *drops,
                        const struct stream_totals *streams,
                        size_t count,
                        int64_t utc_ns) {
    struct stream_gaps *entries = calloc(count + 1, sizeof *entries);
    if (!entries) {
        return false;
    }
    uint64_t more = saturating_sub(explaining(drops), matcher->drops), claimable = 0;
    uint64_t fresh =
        saturating_sub(more, explain_recent_gaps(matcher, drops->own.at[LOSS_NIC], utc_ns));
    int64_t passed_ns = matcher->last_drop_ns + CLOCK_MARGIN;
    uint64_t older = matcher->open;
    matcher->open += fresh;
    for (size_t i = 0, known = 0; i < count; i++) {
        bool is_known = known < matcher->count &&
                        stream_id_compare(matcher->entries[known].id, streams[i].id) == 0;
        entries[i] =
            is_known
                ? matcher->entries[known++]
                : (struct stream_gaps){.id = streams[i].id,
                                       .claimable = streams[i].start_ns > passed_ns ? 0 : older};
        entries[i].claimable += fresh;
        book_gaps(matcher, &entries[i], streams[i].sequence.lost);
        entries[i].claimable = streams[i].last_in_order_ns > passed_ns
                                   ? MIN(entries[i].claimable, fresh)
                                   : entries[i].claimable;
        claimable += entries[i].claimable;
    }

    /* Drops that are still fresh may also be those of a stream whose first packets wait in a ring.
     */
    matcher->open = count > 0 && fresh == 0 ? MIN(matcher->open, claimable) : matcher->open;
    matcher->drops += more;
    matcher->last_drop_ns = more > 0 ? utc_ns : matcher->last_drop_ns;
    free(matcher->entries);
    matcher->entries = entries;
    matcher->count = count;
    return true;
}

void gap_matcher_free(struct gap_matcher *matcher) {
    free(matcher->entries);
}

struct loss loss_attribute(const struct gap_matcher *matcher,
                           const struct drops *drops,
                           bool is_sequenced) {
    struct loss loss = drops->own;
    uint64_t share =
        is_sequenced ? MIN(drops->shared_checksum, unexplained(matcher)) : drops->shared_checksum;
    loss.at[LOSS_CHECKSUM] += share;
    loss.at[LOSS_WIRE] = is_sequenced ? unexplained(matcher) - share : 0;
    return loss;
}

uint64_t loss_total(const struct loss *loss) {
    uint64_t total = 0;
    for (int place = 0; place < LOSS_PLACES; place++) {
        total += loss->at[place];
    }
    return total;
}
