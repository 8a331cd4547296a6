#include "receive/warnings.h"

#include <inttypes.h>

#define SILENT_AFTER (3 * SECOND)
#define PAUSE (60 * SECOND)

static void warn_once(struct warnings *said,
                      const struct sequence_spec *spec,
                      const struct totals *totals) {
    const struct {
        bool applies;
        const char *text;
    } warnings[] = {
        {totals->unserved > 0,
         "packets arrive on a queue that has no worker, and are lost. Widen --queues, or steer "
         "them with ethtool -N"},
        {totals->loss.at[LOSS_FILTER] > totals->unserved,
         "packets arrive in IP fragments, and are lost. Raise the MTU along the whole path"},
        {spec->is_set && !totals_show_gaps(totals, spec),
         "--sequence does not fit: the packets have no counter there, or each opens a stream of "
         "its own. Loss on the wire cannot be seen"},
        {totals->unsequenced > 0 && totals->unsequenced < totals->packets,
         "some packets have no valid counter where --sequence expects one, so their loss cannot be "
         "seen"},
        {totals->untracked > 0,
         "there are more streams than --max-streams, and the loss of the further ones cannot be "
         "seen"},
        {spec->is_set && totals->spread_streams > 0,
         "a stream arrives on several queues. Its loss is counted, but not its order or its "
         "repeats across queues"},
        {totals->sequence.stray > 100 && totals->sequence.stray > totals->packets / 10,
         "the counter jumps about, so the loss figures mean little. Check --sequence: its offset, "
         "width, order and step"},
        {totals->sequence.duplicated > 100 && totals->sequence.duplicated > totals->packets * 3 / 4,
         "most packets repeat a counter value. Check --sequence, and that it has the key that "
         "tells streams apart"},
    };
    for (unsigned i = 0; i < COUNT_OF(warnings); i++) {
        if (warnings[i].applies && !(said->once >> i & 1)) {
            said->once |= 1u << i;
            log_message("warning: %s", warnings[i].text);
        }
    }
}

static void warn_of_restarts(struct warnings *said, const struct totals *totals, bool is_last) {
    if (totals->sequence.restarts > said->restarts &&
        (is_last || now_ns() >= said->next_restart_line_ns)) {
        said->restarts = totals->sequence.restarts;
        said->next_restart_line_ns = now_ns() + PAUSE;
        log_message("warning: restarts of a counter so far: %" PRIu64
                    ". Loss on the wire across a restart cannot be seen, and a gap of more "
                    "than half the counter's range looks like one",
                    said->restarts);
    }
}

/* A sender that has died leaves no gap. */
static void warn_of_silence(struct warnings *said,
                            const struct sequence_spec *spec,
                            const struct totals *totals) {
    const struct stream_totals *latest = NULL;
    size_t silent = 0;
    for (const struct stream_totals *stream = totals->streams;
         stream < totals->streams + totals->stream_count;
         stream++) {
        if (stream->last_in_order_ns > said->silence_said_ns &&
            stream->last_in_order_ns < totals->utc_ns - SILENT_AFTER) {
            silent++;
            latest =
                !latest || stream->last_in_order_ns > latest->last_in_order_ns ? stream : latest;
        }
    }
    if (latest && now_ns() >= said->next_silence_line_ns) {
        said->silence_said_ns = latest->last_in_order_ns;
        said->next_silence_line_ns = now_ns() + PAUSE;
        log_message("warning: streams that have fallen silent: %zu, the latest %s, %" PRId64
                    " s ago",
                    silent,
                    stream_name(latest->id, spec).text,
                    (totals->utc_ns - latest->last_in_order_ns) / SECOND);
    }
}

static void warn_of_unused_ports(const struct receive_settings *settings,
                                 const struct totals *totals) {
    bool is_used[UINT16_MAX + 1] = {0};
    for (size_t i = 0; i < totals->stream_count; i++) {
        is_used[(uint16_t)totals->streams[i].id.flow] = true;
    }
    unsigned unused = 0, first = 0;
    for (unsigned port = settings->ports.last; port >= settings->ports.first && port > 0; port--) {
        unused += !is_used[port];
        first = is_used[port] ? first : port;
    }
    bool are_known =
        (settings->sequence.identity == BY_FLOW || settings->sequence.identity == BY_PORT) &&
        totals->untracked == 0;
    if (unused > 0 && (are_known || totals->packets == 0)) {
        log_message("warning: ports with no packet so far: %u, the first %u", unused, first);
    }
}

static void warn_of_stuck_function(struct warnings *said, const struct totals *totals) {
    const struct queue_totals *stuck = NULL;
    for (const struct queue_totals *queue = totals->queues;
         queue < totals->queues + totals->queue_count;
         queue++) {
        stuck = queue->stuck_ns > STUCK_AFTER ? queue : stuck;
    }
    if (stuck && !said->is_stuck) {
        log_message("warning: the worker of queue %u has not returned from the function. A second "
                    "stop signal ends the run without it",
                    stuck->id);
    }
    said->is_stuck = stuck;
}

void warnings_log(struct warnings *said,
                  const struct receiver *receiver,
                  const struct totals *totals,
                  bool is_last) {
    const struct receive_settings *settings = &receiver->settings;
    warn_once(said, &settings->sequence, totals);
    warn_of_restarts(said, totals, is_last);
    warn_of_silence(said, &settings->sequence, totals);
    warn_of_stuck_function(said, totals);
    if (!said->has_checked_ports &&
        (is_last ? totals->packets > 0 : totals->elapsed_ns > SILENT_AFTER)) {
        said->has_checked_ports = true;
        warn_of_unused_ports(settings, totals);
    }
    if (said->is_link_down == interface_has_carrier(&settings->interface)) {
        said->is_link_down = !said->is_link_down;
        log_message(said->is_link_down ? "warning: %s has no link" : "%s has its link again",
                    settings->interface.name);
    }
}
