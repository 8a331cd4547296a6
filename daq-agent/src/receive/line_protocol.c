#include "receive/line_protocol.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct lines {
    FILE *out;
    const struct report *report;
    char separator; /* before the next field */
};

/* A line break cannot be escaped, and InfluxDB's parsers disagree on a backslash in a tag. */
static void write_escaped(FILE *out, const char *text, const char *special) {
    for (; *text; text++) {
        char letter = (unsigned char)*text < ' ' || *text == '\\' ? '_' : *text;
        if (strchr(special, letter)) {
            fputc('\\', out);
        }
        fputc(letter, out);
    }
}

static void tag(struct lines *lines, const char *key, const char *value) {
    fputc(',', lines->out);
    write_escaped(lines->out, key, ", =");
    fputc('=', lines->out);
    write_escaped(lines->out, value, ", =");
}

static void number_tag(struct lines *lines, const char *key, uint64_t value) {
    fprintf(lines->out, ",%s=%" PRIu64, key, value);
}

static void begin(struct lines *lines, const char *measurement) {
    const struct receive_settings *settings = &lines->report->receiver->settings;
    fputs("daq.", lines->out);
    write_escaped(lines->out, measurement, ", ");
    tag(lines, "host", lines->report->host);
    if (lines->report->instance > 0) {
        number_tag(lines, "instance", lines->report->instance);
    }
    tag(lines, "interface", settings->interface.name);
    lines->separator = ' ';
}

static FILE *field(struct lines *lines, const char *key) {
    fputc(lines->separator, lines->out);
    write_escaped(lines->out, key, ", =");
    lines->separator = ',';
    return lines->out;
}

static void integer(struct lines *lines, const char *key, uint64_t value) {
    fprintf(field(lines, key), "=%" PRIu64 "i", MIN(value, (uint64_t)INT64_MAX));
}

/* By hand, because a program that links the library may have set a locale with decimal commas. */
static void real(struct lines *lines, const char *key, double value) {
    uint64_t millionths = (uint64_t)(value * 1e6 + 0.5);
    fprintf(
        field(lines, key), "=%" PRIu64 ".%06" PRIu64, millionths / 1000000, millionths % 1000000);
}

static void text(struct lines *lines, const char *key, const char *value) {
    fputs("=\"", field(lines, key));
    write_escaped(lines->out, value, "\"");
    fputc('"', lines->out);
}

static void end_at(struct lines *lines, int64_t utc_ns) {
    fprintf(lines->out, " %" PRId64 "\n", utc_ns);
}

static void end(struct lines *lines) {
    end_at(lines, lines->report->now->utc_ns);
}

static bool is_sequenced(const struct lines *lines) {
    return lines->report->receiver->settings.sequence.is_set;
}

static void sequence_fields(struct lines *lines, struct tracker_counts counts) {
    if (is_sequenced(lines)) {
        integer(lines, "lost", counts.lost);
        integer(lines, "reordered", counts.reordered);
        integer(lines, "duplicated", counts.duplicated);
        integer(lines, "restarts", counts.restarts);
    }
}

static void agent_line(struct lines *lines) {
    const struct report *report = lines->report;
    const struct totals *now = report->now;
    begin(lines, "agent");
    integer(lines, "packets", now->packets);
    integer(lines, "bytes", now->bytes);
    integer(lines, "processed", now->processed);
    integer(lines, "events", now->function.events);
    integer(lines, "loss", loss_total(&now->loss));
    integer(lines, "bad_checksum", now->bad_checksum);
    integer(lines, "fragments", now->fragments);
    integer(lines, "passed", now->passed);
    integer(lines, "unsequenced", now->unsequenced + now->untracked);
    sequence_fields(lines, now->sequence);
    integer(lines, "running", report->event != RUN_STOPS);
    integer(lines, "overcounted", now->overcounted);
    integer(lines, "started_ms", (uint64_t)(report->started_utc_ns / MILLISECOND));
    real(lines, "uptime_s", (double)now->elapsed_ns / SECOND);
    integer(lines, "streams", now->stream_count);
    integer(lines, "sequenced", totals_show_gaps(now, &report->receiver->settings.sequence));
    integer(lines, "telemetry_dropped", report->telemetry.dropped);
    integer(lines, "telemetry_backlog", report->telemetry.waiting);
    end(lines);

    for (int place = is_sequenced(lines) ? LOSS_WIRE : LOSS_NIC; place < LOSS_PLACES; place++) {
        begin(lines, "loss");
        tag(lines, "place", loss_place_names[place]);
        integer(lines, "packets", now->loss.at[place]);
        end(lines);
    }
}

static void latency_fields(struct lines *lines, const char *kind, struct latency_summary summary) {
    const char *names[] = {"p50", "p99", "max"};
    const uint64_t values[] = {summary.p50, summary.p99, summary.max};
    for (size_t i = 0; i < COUNT_OF(names) && summary.count > 0; i++) {
        char key[32];
        snprintf(key, sizeof key, "%s_%s_ns", kind, names[i]);
        integer(lines, key, values[i]);
    }
}

static void queue_line(struct lines *lines,
                       const struct queue_totals *now,
                       const struct queue_totals *before) {
    begin(lines, "queue");
    number_tag(lines, "queue", now->id);
    integer(lines, "packets", now->packets);
    integer(lines, "bytes", now->bytes);
    integer(lines, "dropped", now->dropped);
    real(lines, "ring_fill", (double)now->peak_fill / FULL_RING);
    real(lines,
         "load",
         queue_load(
             now, before, lines->report->now->elapsed_ns - lines->report->before->elapsed_ns));
    latency_fields(lines, "dispatch", latency_summarize(&now->dispatch, &before->dispatch));
    latency_fields(lines, "processing", latency_summarize(&now->processing, &before->processing));
    end(lines);
}

static void stream_line(struct lines *lines, const struct stream_totals *stream, int64_t utc_ns) {
    begin(lines, "stream");
    tag(lines, "stream", stream_name(stream->id, &lines->report->receiver->settings.sequence).text);
    integer(lines, "packets", stream->packets);
    integer(lines, "bytes", stream->bytes);
    sequence_fields(lines, stream->sequence);
    end_at(lines, utc_ns);
}

static void function_line(struct lines *lines) {
    const struct scits_daq_report *function = &lines->report->now->function;
    if (function->counters[0].name) {
        begin(lines, "function");
        tag(lines, "function", lines->report->receiver->settings.function->name);
        for (size_t i = 0; i < SCITS_DAQ_MAX_COUNTERS && function->counters[i].name; i++) {
            integer(lines, function->counters[i].name, function->counters[i].value);
        }
        end(lines);
    }
}

static void row_line(struct lines *lines,
                     const char *name,
                     const uint64_t *values,
                     int64_t utc_ns) {
    const struct scits_daq_table *table = &lines->report->now->function.table;
    begin(lines, table->name);
    tag(lines, table->tag, name);
    for (size_t i = 0; i < SCITS_DAQ_MAX_COUNTERS && table->columns[i]; i++) {
        integer(lines, table->columns[i], values[i]);
    }
    end_at(lines, utc_ns);
}

static void table_lines(struct lines *lines) {
    static const uint64_t zeros[SCITS_DAQ_MAX_COUNTERS];
    const struct totals *now = lines->report->now, *before = lines->report->before;
    const struct scits_daq_table *table = &now->function.table;
    for (uint32_t row = 0; row < table->row_count; row++) {
        if (row >= before->function.table.row_count) {
            row_line(lines, table->rows[row].name, zeros, before->utc_ns);
        }
        row_line(lines, table->rows[row].name, table->rows[row].values, now->utc_ns);
    }
}

const char *run_description(const struct receiver *receiver, char description[256]) {
    const struct receive_settings *settings = &receiver->settings;
    snprintf(description,
             256,
             "%.100s on %s, ports %s, %s (%s)",
             settings->function->name,
             settings->interface.name,
             range_text(settings->ports).text,
             receiver->shared.backend->name,
             receiver->shared.backend->mode);
    return description;
}

static void run_line(struct lines *lines) {
    const struct report *report = lines->report;
    char description[256];
    begin(lines, "run");
    text(lines, "event", report->event == RUN_STARTS ? "start" : "stop");
    if (report->event == RUN_STARTS) {
        run_description(report->receiver, description);
    } else {
        snprintf(description,
                 sizeof description,
                 "%" PRIu64 " packets, %" PRIu64 " lost in all",
                 report->now->packets,
                 loss_total(&report->now->loss));
        integer(lines, "exit_code", (uint64_t)report->exit_code);
    }
    text(lines, "text", description);
    integer(lines, "started_ns", (uint64_t)report->started_utc_ns);
    end(lines);
}

char *format_report(const struct report *report) {
    char *body = NULL;
    size_t length;
    struct lines lines = {.out = open_memstream(&body, &length), .report = report};
    if (!lines.out) {
        return NULL;
    }
    const struct totals *now = report->now;
    agent_line(&lines);
    for (unsigned i = 0; i < now->queue_count; i++) {
        queue_line(&lines, &now->queues[i], &report->before->queues[i]);
    }
    for (const struct stream_totals *stream = now->streams;
         stream < now->streams + now->stream_count;
         stream++) {
        /* Every counter starts from a 0, so that its first increase counts. */
        if (!totals_find_stream(report->before, stream->id)) {
            stream_line(&lines, &(struct stream_totals){.id = stream->id}, report->before->utc_ns);
        }
        stream_line(&lines, stream, now->utc_ns);
    }
    function_line(&lines);
    table_lines(&lines);
    if (report->event != RUN_CONTINUES) {
        run_line(&lines);
    }
    if (fclose(lines.out) != 0) {
        free(body);
        return NULL;
    }
    return body;
}
