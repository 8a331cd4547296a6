/* events: joins the sources' fragments by event number. An event's packets may come on any queue,
 * so workers take turns by batch. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "account/latency.h"
#include "functions/builtin.h"
#include "functions/header_layout.h"

/* A prime, so that every M-th event number spreads evenly. */
enum { BUCKETS = 65521 };

/* A closed event's number is remembered for so many time-outs. After that it may be a new run's. */
enum { REMEMBERED_TIMEOUTS = 10 };

struct fragment {
    uint32_t count, arrived, bytes;
    struct scits_daq_packet *pieces; /* by index; a length of 0 has not come */
    uint8_t *copies;                 /* only if events are written */
};

struct event {
    TAILQ_ENTRY(event) by_age;
    LIST_ENTRY(event) in_bucket;
    uint64_t number, bytes;
    int64_t opened_ns, start_ns, ended_ns, trigger_ns;
    uint32_t whole_fragments;
    struct fragment *fragments;
};

struct bucket {
    LIST_HEAD(, event) open;
    uint64_t closed_number;
    int64_t closed_ns, closed_trigger_ns;
    bool was_complete;
};

struct builder {
    uint64_t sources, fragment_bytes, max_open, max_packets;
    int64_t timeout_ns;
    struct header_layout layout;
    int writes;
    void *recorder;

    pthread_mutex_t turn;
    int64_t now_ns; /* the arrival of the packet at hand */
    TAILQ_HEAD(, event) open, unused;
    counter opened, complete, incomplete, evicted, late, repeated, unusable, goodput_bytes,
        first_ns, last_ns;
    counter missing[MAX_SOURCES];
    struct latency latency;
    struct latency_window window;
    struct bucket buckets[BUCKETS];
    unsigned workers;
    int64_t read_until_ns[]; /* of each worker's queue */
};

static void write_fragment(struct builder *self, struct fragment *fragment) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < fragment->count; i++) {
        if (fragment->pieces[i].length > 0) {
            fragment->pieces[count++] = fragment->pieces[i];
        }
    }
    built_events_function.process(self->recorder, 0, fragment->pieces, count);
}

static void close_event(struct builder *self, struct event *event) {
    bool is_complete = event->whole_fragments == self->sources;
    if (is_complete) {
        latency_record(&self->latency, event->ended_ns - event->start_ns, 1);
        counter_add(&self->goodput_bytes, event->bytes);
        counter_set_max(&self->last_ns, (uint64_t)event->ended_ns);
    }
    counter_add(is_complete ? &self->complete : &self->incomplete, 1);
    for (uint64_t source = 0; source < self->sources; source++) {
        struct fragment *fragment = &event->fragments[source];
        counter_add(&self->missing[source],
                    fragment->count == 0 || fragment->arrived < fragment->count);
        if (self->writes) {
            write_fragment(self, fragment);
        }
        memset(fragment->pieces, 0, fragment->count * sizeof fragment->pieces[0]);
        fragment->count = fragment->arrived = fragment->bytes = 0;
    }
    struct bucket *bucket = &self->buckets[event->number % BUCKETS];
    bucket->closed_number = event->number;
    bucket->closed_ns = self->now_ns;
    bucket->closed_trigger_ns = event->trigger_ns;
    bucket->was_complete = is_complete;
    LIST_REMOVE(event, in_bucket);
    TAILQ_REMOVE(&self->open, event, by_age);
    TAILQ_INSERT_HEAD(&self->unused, event, by_age);
}

/* An event times out only by what every queue has been read up to, so that a backlog costs none. */
static void pass_time(struct builder *self, int64_t utc_ns, int64_t others_ns) {
    self->now_ns = utc_ns;
    for (struct event *oldest; (oldest = TAILQ_FIRST(&self->open)) &&
                               MIN(utc_ns, others_ns) - oldest->opened_ns > self->timeout_ns;) {
        close_event(self, oldest);
    }
}

static int64_t slowest_other(const struct builder *self, unsigned worker) {
    int64_t slowest_ns = INT64_MAX;
    for (unsigned other = 0; other < self->workers; other++) {
        slowest_ns = other == worker ? slowest_ns : MIN(slowest_ns, self->read_until_ns[other]);
    }
    return slowest_ns;
}

/* A later trigger than any of a complete event's shows that the sources have begun their numbers
 * again. */
static bool has_closed(const struct builder *self,
                       const struct bucket *bucket,
                       const struct fragment_header *piece) {
    return bucket->closed_ns != 0 && bucket->closed_number == piece->event &&
           (self->now_ns - bucket->closed_ns) / REMEMBERED_TIMEOUTS < self->timeout_ns &&
           !(bucket->was_complete && piece->trigger_ns > bucket->closed_trigger_ns);
}

/* NULL if it has been closed. */
static struct event *find_or_open(struct builder *self, const struct fragment_header *piece) {
    uint64_t number = piece->event;
    struct bucket *bucket = &self->buckets[number % BUCKETS];
    struct event *event;
    LIST_FOREACH (event, &bucket->open, in_bucket) {
        if (event->number == number) {
            return event;
        }
    }
    if (has_closed(self, bucket, piece)) {
        return NULL;
    }
    if (TAILQ_EMPTY(&self->unused)) {
        counter_add(&self->evicted, 1);
        close_event(self, TAILQ_FIRST(&self->open));
    }
    event = TAILQ_FIRST(&self->unused);
    TAILQ_REMOVE(&self->unused, event, by_age);
    *event = (struct event){.number = number,
                            .opened_ns = self->now_ns,
                            .start_ns = self->now_ns,
                            .fragments = event->fragments};
    TAILQ_INSERT_TAIL(&self->open, event, by_age);
    LIST_INSERT_HEAD(&bucket->open, event, in_bucket);
    if (counter_get(&self->opened) == 0) {
        counter_set(&self->first_ns, (uint64_t)self->now_ns);
    }
    counter_add(&self->opened, 1);
    return event;
}

/* A packet that is new by its counter is other data: two sources have one number, or an event's
 * number is used again. */
static counter *reason_if_taken(struct builder *self, const struct scits_daq_packet *packet) {
    return (packet->flags & (SCITS_DAQ_SEQUENCED | SCITS_DAQ_REPEAT)) == SCITS_DAQ_SEQUENCED
               ? &self->unusable
               : &self->repeated;
}

/* Returns the counter of the reason why it was not added, or NULL. */
static counter *add_piece(struct builder *self, const struct scits_daq_packet *packet) {
    struct fragment_header piece;
    if (!header_layout_read(&self->layout, packet->payload, packet->length, &piece) ||
        piece.source >= self->sources || piece.count > self->max_packets) {
        return &self->unusable;
    }
    struct event *event = find_or_open(self, &piece);
    if (!event) {
        return self->buckets[piece.event % BUCKETS].was_complete ? reason_if_taken(self, packet)
                                                                 : &self->late;
    }
    struct fragment *fragment = &event->fragments[piece.source];
    struct scits_daq_packet *kept = &fragment->pieces[piece.index];
    uint32_t bytes = packet->length - (uint32_t)self->layout.header_bytes;
    if (kept->length > 0) {
        return reason_if_taken(self, packet);
    }
    if ((fragment->count != 0 && fragment->count != piece.count) ||
        fragment->bytes + bytes > self->fragment_bytes) {
        return &self->unusable;
    }
    *kept = *packet;
    if (self->writes) {
        kept->payload = memcpy(fragment->copies + fragment->bytes +
                                   fragment->arrived * self->layout.header_bytes,
                               packet->payload,
                               packet->length);
    }
    fragment->count = piece.count;
    fragment->bytes += bytes;
    event->bytes += bytes;
    event->start_ns =
        MIN(MIN(event->start_ns, packet->time_ns), piece.trigger_ns ? piece.trigger_ns : INT64_MAX);
    event->ended_ns = MAX(event->ended_ns, packet->time_ns);
    event->trigger_ns = MAX(event->trigger_ns, piece.trigger_ns);
    if (++fragment->arrived == fragment->count && ++event->whole_fragments == self->sources) {
        close_event(self, event);
    }
    return NULL;
}

static uint32_t process(void *state,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count) {
    struct builder *self = state;
    uint32_t refused = 0;
    int64_t until_ns = count > 0 ? packets[count - 1].time_ns : clock_ns(CLOCK_REALTIME);

    /* An idle worker that spins must not keep the lock from the others. */
    if (count == 0 && llabs(until_ns - self->read_until_ns[worker]) < MILLISECOND) {
        return 0;
    }
    pthread_mutex_lock(&self->turn);
    int64_t others_ns = slowest_other(self, worker);
    self->read_until_ns[worker] = until_ns;
    if (count == 0) {
        pass_time(self, until_ns, others_ns);
    }
    for (const struct scits_daq_packet *packet = packets; packet < packets + count; packet++) {
        pass_time(self, packet->time_ns, others_ns);
        counter *reason = add_piece(self, packet);
        if (reason) {
            counter_add(reason, 1);
            refused += reason != &self->repeated;
        }
    }
    if (self->writes) {
        built_events_function.process(self->recorder, 0, packets, 0);
    }
    pthread_mutex_unlock(&self->turn);
    return refused;
}

static void report(void *state, struct scits_daq_report *report) {
    struct builder *self = state;
    unsigned next = 0;
    if (self->writes) {
        built_events_function.report(self->recorder, report);
        while (report->counters[next].name) {
            next++;
        }
    }
    uint64_t incomplete = counter_get(&self->incomplete), bytes = counter_get(&self->goodput_bytes);
    uint64_t span_ns = saturating_sub(counter_get(&self->last_ns), counter_get(&self->first_ns));
    struct latency_summary whole = latency_read(&self->latency, &self->window);
    report->events = counter_get(&self->complete);
    report_counter(report, next++, "complete", report->events);
    report_counter(report, next++, "incomplete", incomplete);
    report_counter(report, next++, "evicted", counter_get(&self->evicted));
    report_counter(report,
                   next++,
                   "open",
                   saturating_sub(counter_get(&self->opened), report->events + incomplete));
    report_counter(report, next++, "late_packets", counter_get(&self->late));
    report_counter(report, next++, "repeated_packets", counter_get(&self->repeated));
    report_counter(report, next++, "unusable_packets", counter_get(&self->unusable));
    report_counter(report, next++, "goodput_bytes", bytes);
    report_counter(report,
                   next++,
                   "goodput_bps",
                   span_ns ? (uint64_t)(8.0 * (double)bytes * SECOND / (double)span_ns) : 0);
    report_counter(report, next++, "latency_p50_ns", whole.p50);
    report_counter(report, next++, "latency_p99_ns", whole.p99);
    report_counter(report, next++, "latency_max_ns", whole.max);
    report_counter(report, next++, "recent_p50_ns", self->window.recent.p50);
    report_counter(report, next, "recent_p99_ns", self->window.recent.p99);

    report->table = (struct scits_daq_table){.name = "source",
                                             .tag = "source",
                                             .columns = {"missing"},
                                             .row_count = (uint32_t)self->sources};
    for (unsigned source = 0; source < self->sources; source++) {
        snprintf(
            report->table.rows[source].name, sizeof report->table.rows[source].name, "%u", source);
        report->table.rows[source].values[0] = counter_get(&self->missing[source]);
    }
}

static int read_options(struct builder *self,
                        const struct scits_daq_setup *setup,
                        daq_error *error) {
    self->fragment_bytes = 128 * KIB;
    self->max_open = 64;
    const char *timeout = setup->option(setup, "timeout");
    if (option_number(setup, "sources", 1, MAX_SOURCES, &self->sources, error) < 0 ||
        option_number(setup, "fragment", 1, MAX_FRAGMENT_BYTES, &self->fragment_bytes, error) < 0 ||
        option_number(setup, "open", 1, 65536, &self->max_open, error) < 0 ||
        option_choice(setup, "write", "no|yes", &self->writes, error) < 0 ||
        parse_duration("timeout", timeout ? timeout : "1s", &self->timeout_ns, error) < 0) {
        return -1;
    }
    if (self->sources == 0) {
        return fail_usage(
            error,
            "events does not know how many sources make an event.\nAdd it: --set sources=12.");
    }
    if (header_layout_parse(setup, self->sources, &self->layout, error) < 0) {
        return -1;
    }
    self->max_packets = self->layout.packets
                            ? self->layout.packets
                            : howmany(self->fragment_bytes, MIN_FRAGMENT_PACKET_DATA);
    return 0;
}

static int make_events(struct builder *self,
                       const struct scits_daq_setup *setup,
                       daq_error *error) {
    size_t count = self->max_open * self->sources,
           room = self->writes
                      ? self->fragment_bytes + self->max_packets * self->layout.header_bytes
                      : 0;
    struct event *events;
    struct fragment *fragments;
    struct scits_daq_packet *pieces;
    uint8_t *copies;
    if (!(pieces = setup->allocate(setup, count * self->max_packets * sizeof *pieces, error)) ||
        !(copies = setup->allocate(setup, count * room, error)) ||
        !(events = setup->allocate(setup, self->max_open * sizeof *events, error)) ||
        !(fragments = setup->allocate(setup, count * sizeof *fragments, error))) {
        return -1;
    }
    for (size_t i = 0; i < count; i++) {
        fragments[i] = (struct fragment){.pieces = pieces + i * self->max_packets,
                                         .copies = copies + i * room};
    }
    TAILQ_INIT(&self->open);
    TAILQ_INIT(&self->unused);
    for (size_t i = 0; i < self->max_open; i++) {
        events[i].fragments = fragments + i * self->sources;
        TAILQ_INSERT_TAIL(&self->unused, &events[i], by_age);
    }
    return 0;
}

static int open_builder(const struct scits_daq_setup *setup, void **state, daq_error *error) {
    struct builder *self = *state = setup->allocate(
        setup, sizeof *self + setup->workers * sizeof self->read_until_ns[0], error);
    if (!self || read_options(self, setup, error) < 0 || make_events(self, setup, error) < 0) {
        return -1;
    }
    self->workers = setup->workers;
    pthread_mutex_init(&self->turn, NULL);
    return self->writes ? built_events_function.open(setup, &self->recorder, error) : 0;
}

static int close_builder(void *state, daq_error *error) {
    struct builder *self = state;
    while (!TAILQ_EMPTY(&self->open)) {
        close_event(self, TAILQ_FIRST(&self->open));
    }
    if (counter_get(&self->incomplete) > 0) {
        log_message("warning: %" PRIu64 " of %" PRIu64 " events are incomplete%s",
                    counter_get(&self->incomplete),
                    counter_get(&self->opened),
                    counter_get(&self->evicted) > 0
                        ? ". Some had to make room for newer ones: raise open in --set"
                        : "");
    }
    if (counter_get(&self->unusable) > 0) {
        log_message("warning: %" PRIu64 " packets are no piece of an event, or claim the place of "
                    "another. Check their header, sources and "
                    "fragment in --set, and that no number of a source or an event is used twice",
                    counter_get(&self->unusable));
    }
    if (counter_get(&self->repeated) > 0) {
        log_message("warning: %" PRIu64 " packets were ignored as repeats. If the sources began "
                    "their event numbers again, these are lost",
                    counter_get(&self->repeated));
    }
    return self->writes ? built_events_function.close(self->recorder, error) : 0;
}

const struct scits_daq_function events_function = {
    SCITS_DAQ_ABI, "events", open_builder, process, report, close_builder};
