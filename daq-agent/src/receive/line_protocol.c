#include "receive/line_protocol.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct line_writer {
    FILE *out;
    const struct report *report;
    char separator; /* what to write before the next field */
};

/* Control characters and backslashes become underscores. A line break cannot be escaped, and
 * InfluxDB's parsers disagree about a backslash in a tag. */
static void write_escaped(FILE *out, const char *text, const char *special) {
    for (; *text; text++) {
        char letter = *text;
        if ((unsigned char)letter < ' ' || letter == '\\') {
            letter = '_';
        }
        if (strchr(special, letter)) {
            fputc('\\', out);
        }
        fputc(letter, out);
    }
}

static void add_tag(struct line_writer *writer, const char *key, const char *value) {
    fputc(',', writer->out);
    write_escaped(writer->out, key, ", =");
    fputc('=', writer->out);
    write_escaped(writer->out, value, ", =");
}

static void add_number_tag(struct line_writer *writer, const char *key, uint64_t value) {
    fprintf(writer->out, ",%s=%" PRIu64, key, value);
}

static void begin_line(struct line_writer *writer, const char *measurement) {
    const struct receive_settings *settings = &writer->report->receiver->settings;
    fputs("daq.", writer->out);
    write_escaped(writer->out, measurement, ", ");
    add_tag(writer, "host", writer->report->host);
    if (writer->report->instance > 0) {
        add_number_tag(writer, "instance", writer->report->instance);
    }
    add_tag(writer, "interface", settings->interface.name);
    writer->separator = ' ';
}

static void begin_field(struct line_writer *writer, const char *key) {
    fputc(writer->separator, writer->out);
    write_escaped(writer->out, key, ", =");
    fputc('=', writer->out);
    writer->separator = ',';
}

static void add_integer(struct line_writer *writer, const char *key, uint64_t value) {
    begin_field(writer, key);
    fprintf(writer->out, "%" PRIu64 "i", MIN(value, (uint64_t)INT64_MAX));
}

/* This avoids %f, because a program that links the library may use a locale with decimal commas. */
static void add_real(struct line_writer *writer, const char *key, double value) {
    uint64_t millionths = (uint64_t)(value * 1e6 + 0.5);
    begin_field(writer, key);
    fprintf(writer->out, "%" PRIu64 ".%06" PRIu64, millionths / 1000000, millionths % 1000000);
}

static void add_text(struct line_writer *writer, const char *key, const char *value) {
    begin_field(writer, key);
    fputc('"', writer->out);
    write_escaped(writer->out, value, "\"");
    fputc('"', writer->out);
}

static void end_line_at(struct line_writer *writer, int64_t utc_ns) {
    fprintf(writer->out, " %" PRId64 "\n", utc_ns);
}

static void end_line(struct line_writer *writer) {
    end_line_at(writer, writer->report->now->utc_ns);
}

static bool is_sequenced(const struct line_writer *writer) {
    return writer->report->receiver->settings.sequence.is_set;
}

static void add_sequence_fields(struct line_writer *writer, struct tracker_counts counts) {
    if (is_sequenced(writer)) {
        add_integer(writer, "lost", counts.lost);
        add_integer(writer, "reordered", counts.reordered);
        add_integer(writer, "duplicated", counts.duplicated);
        add_integer(writer, "restarts", counts.restarts);
    }
}

static void write_agent_line(struct line_writer *writer) {
    const struct report *report = writer->report;
    const struct totals *now = report->now;
    begin_line(writer, "agent");
    add_integer(writer, "packets", now->packets);
    add_integer(writer, "bytes", now->bytes);
    add_integer(writer, "processed", now->processed);
    add_integer(writer, "events", now->function.events);
    add_integer(writer, "loss", loss_total(&now->loss));
    add_integer(writer, "bad_checksum", now->bad_checksum);
    add_integer(writer, "fragments", now->fragments);
    add_integer(writer, "passed", now->passed);
    add_integer(writer, "unsequenced", now->unsequenced + now->untracked);
    add_sequence_fields(writer, now->sequence);
    add_integer(writer, "running", report->event != RUN_STOPS);
    add_integer(writer, "overcounted", now->overcounted);
    add_integer(writer, "started_ms", (uint64_t)(report->started_utc_ns / MILLISECOND));
    add_real(writer, "uptime_s", (double)now->elapsed_ns / SECOND);
    add_integer(writer, "streams", now->stream_count);
    add_integer(writer, "sequenced", totals_show_gaps(now, &report->receiver->settings.sequence));
    add_integer(writer, "telemetry_dropped", report->telemetry.dropped);
    add_integer(writer, "telemetry_backlog", report->telemetry.waiting);
    end_line(writer);
}

static void write_loss_lines(struct line_writer *writer) {
    const struct totals *now = writer->report->now;
    for (int place = 0; place < LOSS_PLACES; place++) {
        if (place == LOSS_WIRE && !is_sequenced(writer)) {
            continue;
        }
        begin_line(writer, "loss");
        add_tag(writer, "place", loss_place_names[place]);
        add_integer(writer, "packets", now->loss.at[place]);
        end_line(writer);
    }
}

static void add_latency_fields(struct line_writer *writer,
                               const char *kind,
                               struct latency_summary summary) {
    if (summary.count == 0) {
        return;
    }
    const char *names[] = {"p50", "p99", "max"};
    const uint64_t values[] = {summary.p50, summary.p99, summary.max};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char key[32];
        snprintf(key, sizeof key, "%s_%s_ns", kind, names[i]);
        add_integer(writer, key, values[i]);
    }
}

static void write_queue_line(struct line_writer *writer,
                             const struct queue_totals *now,
                             const struct queue_totals *before) {
    begin_line(writer, "queue");
    add_number_tag(writer, "queue", now->id);
    add_integer(writer, "packets", now->packets);
    add_integer(writer, "bytes", now->bytes);
    add_integer(writer, "dropped", now->dropped);
    add_real(writer, "ring_fill", (double)now->peak_fill / FULL_RING);
    int64_t elapsed_ns = writer->report->now->elapsed_ns - writer->report->before->elapsed_ns;
    add_real(writer, "load", queue_load(now, before, elapsed_ns));
    add_latency_fields(writer, "dispatch", latency_summarize(&now->dispatch, &before->dispatch));
    add_latency_fields(
        writer, "processing", latency_summarize(&now->processing, &before->processing));
    end_line(writer);
}

static void write_stream_line(struct line_writer *writer,
                              const struct stream_totals *stream,
                              int64_t utc_ns) {
    begin_line(writer, "stream");
    add_tag(writer,
            "stream",
            stream_name(stream->id, &writer->report->receiver->settings.sequence).text);
    add_integer(writer, "packets", stream->packets);
    add_integer(writer, "bytes", stream->bytes);
    add_sequence_fields(writer, stream->sequence);
    end_line_at(writer, utc_ns);
}

static void write_stream_lines(struct line_writer *writer) {
    const struct totals *now = writer->report->now;
    const struct totals *before = writer->report->before;
    for (size_t i = 0; i < now->stream_count; i++) {
        const struct stream_totals *stream = &now->streams[i];
        /* A new stream is first reported with zeros, so that a dashboard sees its first
         * increase. */
        if (!totals_find_stream(before, stream->id)) {
            const struct stream_totals zeros = {.id = stream->id};
            write_stream_line(writer, &zeros, before->utc_ns);
        }
        write_stream_line(writer, stream, now->utc_ns);
    }
}

static void write_function_line(struct line_writer *writer) {
    const struct scits_daq_report *function = &writer->report->now->function;
    if (function->counters[0].name) {
        begin_line(writer, "function");
        add_tag(writer, "function", writer->report->receiver->settings.function->name);
        for (size_t i = 0; i < SCITS_DAQ_MAX_COUNTERS && function->counters[i].name; i++) {
            add_integer(writer, function->counters[i].name, function->counters[i].value);
        }
        end_line(writer);
    }
}

static void write_table_row(struct line_writer *writer,
                            const char *name,
                            const uint64_t *values,
                            int64_t utc_ns) {
    const struct scits_daq_table *table = &writer->report->now->function.table;
    begin_line(writer, table->name);
    add_tag(writer, table->tag, name);
    for (size_t i = 0; i < SCITS_DAQ_MAX_COUNTERS && table->columns[i]; i++) {
        add_integer(writer, table->columns[i], values[i]);
    }
    end_line_at(writer, utc_ns);
}

static void write_table_lines(struct line_writer *writer) {
    static const uint64_t zeros[SCITS_DAQ_MAX_COUNTERS];
    const struct totals *now = writer->report->now;
    const struct totals *before = writer->report->before;
    const struct scits_daq_table *table = &now->function.table;
    for (uint32_t row = 0; row < table->row_count; row++) {
        /* A new row starts from zeros, as a new stream does. */
        if (row >= before->function.table.row_count) {
            write_table_row(writer, table->rows[row].name, zeros, before->utc_ns);
        }
        write_table_row(writer, table->rows[row].name, table->rows[row].values, now->utc_ns);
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

static void write_run_line(struct line_writer *writer) {
    const struct report *report = writer->report;
    char description[256];
    begin_line(writer, "run");
    if (report->event == RUN_STARTS) {
        add_text(writer, "event", "start");
        run_description(report->receiver, description);
    } else {
        add_text(writer, "event", "stop");
        snprintf(description,
                 sizeof description,
                 "%" PRIu64 " packets, %" PRIu64 " lost in all",
                 report->now->packets,
                 loss_total(&report->now->loss));
        add_integer(writer, "exit_code", (uint64_t)report->exit_code);
    }
    add_text(writer, "text", description);
    add_integer(writer, "started_ns", (uint64_t)report->started_utc_ns);
    end_line(writer);
}

char *format_report(const struct report *report) {
    char *body = NULL;
    size_t length;
    struct line_writer writer = {.out = open_memstream(&body, &length), .report = report};
    if (!writer.out) {
        return NULL;
    }
    const struct totals *now = report->now;
    write_agent_line(&writer);
    write_loss_lines(&writer);
    for (unsigned i = 0; i < now->queue_count; i++) {
        write_queue_line(&writer, &now->queues[i], &report->before->queues[i]);
    }
    write_stream_lines(&writer);
    write_function_line(&writer);
    write_table_lines(&writer);
    if (report->event != RUN_CONTINUES) {
        write_run_line(&writer);
    }
    if (fclose(writer.out) != 0) {
        free(body);
        return NULL;
    }
    return body;
}
