#include "receive/monitor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "receive/line_protocol.h"

#define LOG_PAUSE (10 * SECOND)
#define HIGH_LOAD 0.9

static void send_report(struct monitor *monitor,
                        const struct totals *now,
                        enum run_event event,
                        int exit_code) {
    if (monitor->telemetry) {
        struct report report = {monitor->receiver,
                                monitor->host,
                                now,
                                monitor->reported ? monitor->reported : now,
                                event,
                                monitor->started_utc_ns,
                                exit_code,
                                telemetry_read(monitor->telemetry),
                                monitor->instance};
        telemetry_send(monitor->telemetry, format_report(&report), event != RUN_CONTINUES);
    }
}

int monitor_start(struct monitor *monitor, daq_error *error) {
    struct totals *zeros = totals_at_start(monitor->receiver);
    if (!zeros) {
        return fail_memory(error);
    }
    monitor->started_utc_ns = zeros->utc_ns;
    monitor->next_report_ns = SECOND;
    send_report(monitor, zeros, RUN_STARTS, 0);
    monitor->reported = zeros;
    return 0;
}

static void note_fill(struct monitor *monitor, struct totals *totals) {
    for (unsigned i = 0; i < totals->queue_count; i++) {
        totals->queues[i].peak_fill = monitor->fill[i] =
            MAX(monitor->fill[i], totals->queues[i].peak_fill);
        monitor->run_fill[i] = MAX(monitor->run_fill[i], monitor->fill[i]);
    }
}

static void settle_loss(const struct monitor *monitor, struct totals *totals) {
    for (int age = 1; age < SETTLING_TICKS; age++) {
        const struct totals *older = monitor->recent[age];
        for (int place = 0; place < LOSS_PLACES; place++) {
            totals->loss.at[place] = older ? MIN(totals->loss.at[place], older->loss.at[place]) : 0;
        }
        for (struct stream_totals *stream = totals->streams;
             stream < totals->streams + totals->stream_count;
             stream++) {
            const struct stream_totals *then = older ? totals_find_stream(older, stream->id) : NULL;
            stream->sequence.lost = then ? MIN(stream->sequence.lost, then->sequence.lost) : 0;
        }
    }
}

/* To a dashboard, a counter that falls is a restart. So one that a very late packet has lowered
 * stays where it was reported. */
static void hold_counters(const struct monitor *monitor, struct totals *totals) {
    const struct totals *shown = monitor->reported;
    totals->sequence.lost = 0;
    for (struct stream_totals *stream = totals->streams;
         stream < totals->streams + totals->stream_count;
         stream++) {
        const struct stream_totals *then = totals_find_stream(shown, stream->id);
        totals->sequence.lost += stream->sequence.lost =
            MAX(stream->sequence.lost, then ? then->sequence.lost : 0);
    }
    for (int place = 0; place < LOSS_PLACES; place++) {
        totals->overcounted += saturating_sub(shown->loss.at[place], totals->loss.at[place]);
        totals->loss.at[place] = MAX(totals->loss.at[place], shown->loss.at[place]);
    }
    for (unsigned i = 0; i < totals->queue_count; i++) {
        totals->queues[i].dropped = MAX(totals->queues[i].dropped, shown->queues[i].dropped);
    }
    totals->processed = MAX(totals->processed, shown->processed);
    totals->bad_checksum =
        MAX(saturating_sub(totals->loss.at[LOSS_CHECKSUM], totals->malformed), shown->bad_checksum);
}

static const char *places_text(const struct loss *loss, char text[256]) {
    int length = 0;
    text[0] = '\0';
    for (int place = 0; place < LOSS_PLACES; place++) {
        if (loss->at[place] > 0) {
            length += snprintf(text + length,
                               256 - (size_t)length,
                               "%s%s %" PRIu64,
                               length ? ", " : "",
                               loss_place_names[place],
                               loss->at[place]);
        }
    }
    return text;
}

static void say_loss(struct monitor *monitor, const struct loss *loss) {
    char places[256];
    if (loss_total(loss) > loss_total(&monitor->loss_said)) {
        log_message("warning: packets lost so far: %" PRIu64 " (%s)",
                    loss_total(loss),
                    places_text(loss, places));
        monitor->loss_said = *loss;
        monitor->next_loss_line_ns = now_ns() + LOG_PAUSE;
    }
}

static void show_rates(struct monitor *monitor, const struct totals *now) {
    const struct totals *before = monitor->reported;
    int64_t elapsed_ns = now->elapsed_ns - before->elapsed_ns;
    double load = 0, fill = 0, seconds = (double)elapsed_ns / SECOND;
    bool has_dropped = false;
    for (unsigned i = 0; i < now->queue_count; i++) {
        has_dropped |= now->queues[i].dropped > before->queues[i].dropped;
        load = MAX(load, queue_load(&now->queues[i], &before->queues[i], elapsed_ns));
        fill = MAX(fill, 100.0 * now->queues[i].peak_fill / FULL_RING);
    }
    if ((load > HIGH_LOAD || fill > 50) && now_ns() >= monitor->next_load_line_ns) {
        monitor->next_load_line_ns = now_ns() + LOG_PAUSE;
        log_message("warning: a worker %s (load %.2f, ring %.0f%% full). Use more queues, or a "
                    "larger --ring for bursts",
                    has_dropped ? "let its ring overflow" : "barely keeps up",
                    load,
                    fill);
    }
    if (monitor->has_terminal) {
        char places[256];
        uint64_t lost = loss_total(&now->loss);
        log_status("%" PRId64 "s %sp/s %sbit/s | lost %" PRIu64
                   "%s%s%s%s | ring %.0f%% load %.2f | p99 %.0f us",
                   now->elapsed_ns / SECOND,
                   scaled_text((double)(now->packets - before->packets) / seconds).text,
                   scaled_text(8 * (double)(now->bytes - before->bytes) / seconds).text,
                   lost,
                   lost ? " (" : "",
                   places_text(&now->loss, places),
                   lost ? ")" : "",
                   totals_show_gaps(now, &monitor->receiver->settings.sequence) ? ""
                                                                                : ", wire unknown",
                   fill,
                   load,
                   (double)latency_summarize(&now->dispatch, &before->dispatch).p99 / 1000);
    }
}

static void report_and_keep(struct monitor *monitor, struct totals *now) {
    send_report(monitor, now, RUN_CONTINUES, 0);
    memset(monitor->fill, 0, sizeof monitor->fill);
    free(monitor->reported);
    monitor->reported = now;
}

void monitor_tick(struct monitor *monitor) {
    struct totals *raw = totals_read(monitor->receiver), *now = raw ? totals_copy(raw) : NULL;
    if (!now) {
        free(raw);
        return;
    }
    free(monitor->recent[SETTLING_TICKS - 1]);
    for (int age = SETTLING_TICKS - 1; age > 0; age--) {
        monitor->recent[age] = monitor->recent[age - 1];
    }
    monitor->recent[0] = raw;
    note_fill(monitor, now);
    settle_loss(monitor, now);
    hold_counters(monitor, now);
    warnings_log(&monitor->warnings, monitor->receiver, now, false);
    if (now_ns() >= monitor->next_loss_line_ns) {
        say_loss(monitor, &now->loss);
    }

    /* The beginning of a loss does not wait for the full second. */
    bool is_losing = loss_total(&now->loss) > loss_total(&monitor->reported->loss);
    if (now->elapsed_ns < monitor->next_report_ns - MONITOR_TICK / 2 &&
        (!is_losing || monitor->was_losing)) {
        free(now);
        return;
    }
    show_rates(monitor, now);
    monitor->was_losing = is_losing;
    monitor->next_report_ns = now->elapsed_ns + SECOND;
    report_and_keep(monitor, now);
}

void monitor_report_draining(struct monitor *monitor) {
    struct totals *now = totals_read(monitor->receiver);
    if (now) {
        note_fill(monitor, now);
        hold_counters(monitor, now);
        report_and_keep(monitor, now);
    }
}

void monitor_finish(struct monitor *monitor, struct totals *totals, int exit_code) {
    note_fill(monitor, totals);
    warnings_log(&monitor->warnings, monitor->receiver, totals, true);
    say_loss(monitor, &totals->loss);
    struct totals *held = totals_copy(totals);
    if (held) {
        hold_counters(monitor, held);
    }
    send_report(monitor, held ? held : totals, RUN_STOPS, exit_code);
    free(held);
    for (unsigned i = 0; i < totals->queue_count; i++) {
        totals->queues[i].peak_fill = monitor->run_fill[i];
    }
}

void monitor_free(struct monitor *monitor) {
    for (int age = 0; age < SETTLING_TICKS; age++) {
        free(monitor->recent[age]);
    }
    free(monitor->reported);
}
