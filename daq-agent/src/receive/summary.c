#include "receive/summary.h"

#include "base/json.h"
#include "net/checksum.h"

static void put(json_t *object, const char *key, uint64_t value) {
    json_object_set_new(object, key, json_integer((json_int_t)MIN(value, (uint64_t)INT64_MAX)));
}

/* What cannot be seen is null, and not 0. */
static void put_if_known(json_t *object, const char *key, uint64_t value, bool is_known) {
    if (is_known) {
        put(object, key, value);
    } else {
        json_object_set_new(object, key, json_null());
    }
}

static void put_sequence(json_t *object, struct tracker_counts counts, bool is_sequenced) {
    put_if_known(object, "lost", counts.lost, is_sequenced);
    put_if_known(object, "reordered", counts.reordered, is_sequenced);
    put_if_known(object, "duplicated", counts.duplicated, is_sequenced);
    put_if_known(object, "restarts", counts.restarts, is_sequenced);
    put_if_known(object, "stray", counts.stray, is_sequenced);
}

json_t *loss_json(const struct loss *loss, bool is_sequenced) {
    json_t *object = json_object();
    for (int place = 0; place < LOSS_PLACES; place++) {
        put_if_known(
            object, loss_place_names[place], loss->at[place], place != LOSS_WIRE || is_sequenced);
    }
    put(object, "total", loss_total(loss));
    return object;
}

static json_t *latency_json(const struct latency_counts *counts) {
    struct latency_summary summary = latency_summarize(counts, NULL);
    json_t *object = json_object();
    put_if_known(object, "p50", summary.p50, summary.count > 0);
    put_if_known(object, "p99", summary.p99, summary.count > 0);
    put_if_known(object, "max", summary.max, summary.count > 0);
    return object;
}

static json_t *queues_json(const struct totals *totals) {
    static const struct queue_totals start;
    json_t *list = json_array();
    for (const struct queue_totals *queue = totals->queues;
         queue < totals->queues + totals->queue_count;
         queue++) {
        json_t *object = json_object();
        put(object, "queue", queue->id);
        put(object, "packets", queue->packets);
        put(object, "dropped", queue->dropped);
        json_object_set_new(
            object, "peak_ring_fill", json_real((double)queue->peak_fill / FULL_RING));
        json_object_set_new(
            object, "load", json_real(queue_load(queue, &start, totals->elapsed_ns)));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *streams_json(const struct totals *totals, const struct sequence_spec *spec) {
    json_t *list = json_array();
    for (const struct stream_totals *stream = totals->streams;
         stream < totals->streams + totals->stream_count;
         stream++) {
        json_t *object = json_pack("{ss}", "stream", stream_name(stream->id, spec).text);
        put(object, "packets", stream->packets);
        put(object, "bytes", stream->bytes);
        put_sequence(object, stream->sequence, totals_show_gaps(totals, spec));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *table_json(const struct scits_daq_table *table) {
    json_t *list = json_array();
    for (uint32_t row = 0; row < table->row_count; row++) {
        json_t *object = json_pack("{so}", table->tag, json_text(table->rows[row].name));
        for (size_t i = 0; i < SCITS_DAQ_MAX_COUNTERS && table->columns[i]; i++) {
            put(object, table->columns[i], table->rows[row].values[i]);
        }
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *function_json(const char *name, const struct scits_daq_report *report) {
    json_t *object = json_pack("{so}", "name", json_text(name));
    for (size_t i = 0; i < SCITS_DAQ_MAX_COUNTERS && report->counters[i].name; i++) {
        put(object, report->counters[i].name, report->counters[i].value);
    }
    if (report->table.name) {
        json_object_set_new(object, "rows", table_json(&report->table));
    }
    return object;
}

json_t *summary_json(const struct receiver *receiver, const struct totals *totals) {
    const struct receive_settings *settings = &receiver->settings;
    const struct backend *backend = receiver->shared.backend;
    bool shows_gaps = totals_show_gaps(totals, &settings->sequence);
    json_t *summary = json_pack("{ss}", "backend", backend->name);
    put(summary, "packets", totals->packets);
    put(summary, "bytes", totals->bytes);
    put_sequence(summary, totals->sequence, shows_gaps);
    put(summary, "bad_checksum", totals->bad_checksum);
    put(summary, "malformed", totals->malformed);
    put(summary, "unchecked", totals->unchecked);
    put(summary, "unsequenced", totals->unsequenced + totals->untracked);
    put(summary, "fragments", totals->fragments);
    put(summary, "passed", totals->passed);
    put(summary, "processed", totals->processed);
    put(summary, "events", totals->function.events);
    json_object_update_new(summary,
                           json_pack("{so so sf so ss sb ss ss so so so so si}",
                                     "loss",
                                     loss_json(&totals->loss, shows_gaps),
                                     "function",
                                     function_json(settings->function->name, &totals->function),
                                     "seconds",
                                     (double)totals->elapsed_ns / SECOND,
                                     "interface",
                                     json_text(settings->interface.name),
                                     "mode",
                                     backend->mode,
                                     "multi_buffer",
                                     backend->multi_buffer,
                                     "checksum",
                                     settings->backend == BACKEND_XDP ? checksum_kind : "kernel",
                                     "timestamps",
                                     totals->hardware_timed > 0 ? "hardware" : "software",
                                     "dispatch_ns",
                                     latency_json(&totals->dispatch),
                                     "processing_ns",
                                     latency_json(&totals->processing),
                                     "queues",
                                     queues_json(totals),
                                     "streams",
                                     streams_json(totals, &settings->sequence),
                                     "format",
                                     1));
    return summary;
}
