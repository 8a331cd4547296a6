#include "account/loss.h"

#include <stdlib.h>

const char *const loss_place_names[LOSS_PLACES] = {
    "wire",
    "nic",
    "filter",
    "socket",
    "checksum",
    "function",
    "disk",
};

/* A packet's arrival time and the time of a reading are comparable only to within this margin. */
#define CLOCK_MARGIN MILLISECOND

/* Many drivers read their NIC's counters only every second or two. */
#define NIC_DELAY (2 * SECOND)

struct stream_gaps {
    struct stream_id id;
    uint64_t lost;            /* the stream's gaps at the last update */
    uint64_t unmatched_gaps;  /* how many of those no drop explained */
    uint64_t candidate_drops; /* drops that may explain its next gaps */
};

/* Packets that the function or the disk lost had already been seen by the tracker, so they are not
 * among these. */
static uint64_t drops_that_leave_gaps(const struct drops *drops) {
    const uint64_t *at = drops->own.at;
    uint64_t before_tracker = at[LOSS_NIC] + at[LOSS_FILTER] + at[LOSS_SOCKET] + at[LOSS_CHECKSUM];
    return saturating_sub(before_tracker, drops->gapless);
}

static uint64_t wire_loss(const struct gap_matcher *matcher) {
    return saturating_sub(matcher->unmatched_gaps, matcher->late_nic_matches);
}

/* A NIC may report a drop after its gap has been counted as wire loss. This matches the NIC's new
 * drops with such recent gaps, and returns how many it matched. */
static uint64_t match_late_nic_drops(struct gap_matcher *matcher,
                                     uint64_t nic_drops,
                                     int64_t utc_ns) {
    if (utc_ns - matcher->checkpoint_ns > NIC_DELAY) {
        matcher->wire_at_older_checkpoint = matcher->wire_at_checkpoint;
        matcher->wire_at_checkpoint = wire_loss(matcher);
        matcher->checkpoint_ns = utc_ns;
    }
    uint64_t new_drops = saturating_sub(nic_drops, matcher->seen_nic_drops);
    uint64_t recent_gaps = saturating_sub(wire_loss(matcher), matcher->wire_at_older_checkpoint);
    uint64_t matched = MIN(new_drops, recent_gaps);

    matcher->seen_nic_drops = nic_drops;
    matcher->late_nic_matches += matched;
    matcher->wire_at_checkpoint = MIN(matcher->wire_at_checkpoint, wire_loss(matcher));
    return matched;
}

static void add_gaps(struct gap_matcher *matcher, struct stream_gaps *stream, uint64_t gaps) {
    uint64_t matched = MIN(gaps, MIN(stream->candidate_drops, matcher->unmatched_drops));
    stream->candidate_drops -= matched;
    matcher->unmatched_drops -= matched;
    stream->unmatched_gaps += gaps - matched;
    matcher->unmatched_gaps += gaps - matched;
}

/* Late packets have filled some gaps. They come off the wire loss first, and any further ones free
 * the drops that they had been matched with. */
static void remove_gaps(struct gap_matcher *matcher, struct stream_gaps *stream, uint64_t gaps) {
    uint64_t unmatched = MIN(gaps, stream->unmatched_gaps);
    stream->unmatched_gaps -= unmatched;
    matcher->unmatched_gaps -= unmatched;
    stream->candidate_drops += gaps - unmatched;
    matcher->unmatched_drops += gaps - unmatched;
}

/* Says whether a packet that arrived at this time came after all drops of the earlier updates. */
static bool is_after_old_drops(const struct gap_matcher *matcher, int64_t arrival_ns) {
    return arrival_ns > matcher->last_drop_ns + CLOCK_MARGIN;
}

/* Returns an entry for each stream, or NULL if there is no memory. Known streams keep theirs. Both
 * lists are sorted by id and streams never disappear, so one pass joins them. */
static struct stream_gaps *merge_streams(const struct gap_matcher *matcher,
                                         const struct stream_totals *streams,
                                         size_t count) {
    struct stream_gaps *merged = calloc(count + 1, sizeof *merged);
    if (!merged) {
        return NULL;
    }
    size_t next_known = 0;
    for (size_t i = 0; i < count; i++) {
        if (next_known < matcher->stream_count &&
            stream_id_compare(matcher->streams[next_known].id, streams[i].id) == 0) {
            merged[i] = matcher->streams[next_known++];
            continue;
        }
        merged[i].id = streams[i].id;
        if (!is_after_old_drops(matcher, streams[i].start_ns)) {
            merged[i].candidate_drops = matcher->unmatched_drops;
        }
    }
    return merged;
}

static void match_stream(struct gap_matcher *matcher,
                         struct stream_gaps *stream,
                         const struct stream_totals *totals,
                         uint64_t fresh_drops) {
    uint64_t lost = totals->sequence.lost;
    stream->candidate_drops += fresh_drops;
    if (lost >= stream->lost) {
        add_gaps(matcher, stream, lost - stream->lost);
    } else {
        remove_gaps(matcher, stream, stream->lost - lost);
    }
    stream->lost = lost;

    /* Once the stream has moved past the old drops, they cannot explain its future gaps. */
    if (is_after_old_drops(matcher, totals->last_in_order_ns)) {
        stream->candidate_drops = MIN(stream->candidate_drops, fresh_drops);
    }
}

bool gap_matcher_update(struct gap_matcher *matcher,
                        const struct drops *drops,
                        const struct stream_totals *streams,
                        size_t count,
                        int64_t utc_ns) {
    struct stream_gaps *merged = merge_streams(matcher, streams, count);
    if (!merged) {
        return false;
    }
    free(matcher->streams);
    matcher->streams = merged;
    matcher->stream_count = count;

    uint64_t new_drops = saturating_sub(drops_that_leave_gaps(drops), matcher->seen_drops);
    uint64_t late_matches = match_late_nic_drops(matcher, drops->own.at[LOSS_NIC], utc_ns);
    uint64_t fresh_drops = saturating_sub(new_drops, late_matches);
    matcher->unmatched_drops += fresh_drops;

    uint64_t candidate_drops = 0;
    for (size_t i = 0; i < count; i++) {
        match_stream(matcher, &merged[i], &streams[i], fresh_drops);
        candidate_drops += merged[i].candidate_drops;
    }
    /* Drops that no stream can use expire. That waits while there are fresh ones, which may belong
     * to a stream whose first packets are still in a ring. */
    if (count > 0 && fresh_drops == 0) {
        matcher->unmatched_drops = MIN(matcher->unmatched_drops, candidate_drops);
    }

    if (new_drops > 0) {
        matcher->seen_drops += new_drops;
        matcher->last_drop_ns = utc_ns;
    }
    return true;
}

void gap_matcher_free(struct gap_matcher *matcher) {
    free(matcher->streams);
}

struct loss loss_attribute(const struct gap_matcher *matcher,
                           const struct drops *drops,
                           bool is_sequenced) {
    struct loss loss = drops->own;
    if (!is_sequenced) {
        loss.at[LOSS_CHECKSUM] += drops->shared_checksum;
        loss.at[LOSS_WIRE] = 0;
        return loss;
    }
    uint64_t bad_checksums = MIN(drops->shared_checksum, wire_loss(matcher));
    loss.at[LOSS_CHECKSUM] += bad_checksums;
    loss.at[LOSS_WIRE] = wire_loss(matcher) - bad_checksums;
    return loss;
}

uint64_t loss_total(const struct loss *loss) {
    uint64_t total = 0;
    for (int place = 0; place < LOSS_PLACES; place++) {
        total += loss->at[place];
    }
    return total;
}
