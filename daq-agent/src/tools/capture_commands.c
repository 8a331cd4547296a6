/* This file holds the commands that read a capture file: `scits-daq inspect` and `scits-daq
 * export`. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "base/json.h"
#include "base/options.h"
#include "commands.h"
#include "functions/builtin.h"
#include "tools/capture_reader.h"

static int open_capture_file(struct capture_reader *reader, const char *path, daq_error *error) {
    if (!path) {
        return fail_usage(error,
                          "The capture file is missing.\n"
                          "Name a ." CAPTURE_EXTENSION " file that scits-daq receive wrote.");
    }
    if (capture_open(reader, fopen(path, "rbe"), path, error) < 0) {
        return -1;
    }
    if (reader->header.lost_on_disk > 0) {
        log_message("warning: %" PRIu64
                    " packets of this run could not be stored, and are not in the file",
                    reader->header.lost_on_disk);
    }
    return 0;
}

static void show_progress(const struct capture_reader *reader) {
    if (reader->packets % 65536 == 0 && isatty(STDERR_FILENO) && !isatty(STDOUT_FILENO)) {
        log_status("%.0f%%", 100.0 * (double)reader->next_block / (double)reader->file_bytes);
    }
}

static struct short_text time_text(int64_t ns) {
    struct short_text result;
    struct tm utc;
    ns = MAX(ns, 0);
    time_t seconds = ns / SECOND;
    gmtime_r(&seconds, &utc);
    size_t length = strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &utc);
    snprintf(result.text + length, sizeof result.text - length, ".%09" PRId64 "Z", ns % SECOND);
    return result;
}

static void print_row(const struct capture_record *record) {
    printf("%s,%s,%u,%u,%u,",
           time_text(record->time_ns).text,
           address_text(record->source_address).text,
           record->source_port,
           record->destination_port,
           record->length);
    if (record->flags & SCITS_DAQ_SEQUENCED) {
        printf("%" PRIu64, record->sequence);
    }
    bool is_late = record->flags & SCITS_DAQ_LATE;
    bool is_repeat = record->flags & SCITS_DAQ_REPEAT;
    printf(",%d,%d\n", is_late, is_repeat);
}

static const char *mode_name(uint16_t mode) {
    switch (mode) {
    case MODE_WAVEFORM:
        return waveform_function.name;
    case MODE_LISTWAVE:
        return listwave_function.name;
    case MODE_LISTMODE:
        return listmode_function.name;
    case MODE_EVENTS:
        return events_function.name;
    default:
        return "unknown";
    }
}

static json_t *description_json(const struct capture_reader *reader, bool is_intact) {
    const struct capture_header *header = &reader->header;
    /* These two are written only when the file is closed. */
    json_t *ended = json_null();
    json_t *lost_on_disk = json_null();
    if (header->flags & CAPTURE_CLOSED) {
        ended = json_string(time_text(header->ended_ns).text);
        lost_on_disk = json_integer((json_int_t)header->lost_on_disk);
    }

    json_t *object = json_object();
    json_put_integer(object, "format", CAPTURE_VERSION);
    json_put_text(object, "mode", mode_name(header->mode));
    json_put(object, "events_only", json_boolean(header->flags & CAPTURE_EVENTS_ONLY));
    json_put_integer(object, "instance", header->instance);
    json_put_text(object, "started", time_text(header->started_ns).text);
    json_put(object, "ended", ended);
    json_put_integer(object, "packets", reader->packets);
    json_put_integer(object, "bytes", reader->payload_bytes);
    json_put(object, "lost_on_disk", lost_on_disk);
    json_put_integer(object, "damaged_bytes", reader->damaged_bytes);
    json_put(object, "whole", json_boolean(is_intact));
    return object;
}

/* The next three functions return the exit code. */
static int report_damage(const struct capture_reader *reader) {
    daq_error error;
    if (capture_check(reader, &error) < 0) {
        return error_print(&error);
    }
    return 0;
}

static int list_packets(struct capture_reader *reader) {
    puts("time,source,source_port,port,bytes,sequence,late,repeat");
    const struct capture_record *record;
    while ((record = capture_next(reader))) {
        print_row(record);
        show_progress(reader);
    }
    int exit_code = report_damage(reader);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        daq_error error;
        error_set(&error,
                  EXIT_RUN,
                  "The list cannot be written: %s.\n"
                  "Check where standard output goes.",
                  strerror(errno));
        return error_print(&error);
    }
    return exit_code;
}

static int describe_file(struct capture_reader *reader) {
    while (capture_next(reader)) {
        show_progress(reader);
    }
    int exit_code = report_damage(reader);
    if (!print_result(description_json(reader, exit_code == 0))) {
        return EXIT_RUN;
    }
    return exit_code;
}

int inspect_command(int argc, char **argv) {
    const char *path = NULL;
    bool lists_packets = false;
    const struct command_option options[] = {
        {"--packets", NULL, "List the packets as CSV instead.", .flag = &lists_packets},
        {0},
    };
    struct command_line line = {
        .usage = "inspect FILE [--packets]",
        .summary = "Checks every block of a capture file, and prints what it holds as JSON.",
        .options = options,
        .positionals = &path,
        .max_positionals = 1,
    };
    int exit_code = 0;
    daq_error error;
    struct capture_reader reader;
    if (!command_line_read(&line, argc, argv, &exit_code)) {
        return exit_code;
    }
    if (open_capture_file(&reader, path, &error) < 0) {
        return error_print(&error);
    }
    if (lists_packets) {
        exit_code = list_packets(&reader);
    } else {
        exit_code = describe_file(&reader);
    }
    capture_close(&reader);
    return exit_code;
}

/* Returns 0 or an errno. */
static int write_payloads(struct capture_reader *reader, FILE *out) {
    uint32_t first_length = 0;
    bool lengths_differ = false;
    const struct capture_record *record;
    while ((record = capture_next(reader))) {
        if (reader->packets == 1) {
            first_length = record->length;
        } else if (record->length != first_length) {
            lengths_differ = true;
        }
        const void *payload = record + 1;
        if (fwrite(payload, 1, record->length, out) != record->length) {
            return errno;
        }
        show_progress(reader);
    }
    if (lengths_differ && reader->header.mode != MODE_LISTMODE) {
        log_message("warning: the packets differ in length, which the raw layout does not record. "
                    "inspect --packets lists the lengths");
    }
    if (fflush(out) != 0) {
        return errno;
    }
    if (out != stdout && fsync(fileno(out)) < 0) {
        return errno;
    }
    return 0;
}

static int export_to(struct capture_reader *reader, const char *path, daq_error *error) {
    bool is_piped = strcmp(path, "-") == 0;
    FILE *out = is_piped ? stdout : fopen(path, "wbxe");
    if (!out) {
        return fail_usage(error,
                          "%s cannot be made: %s.\n"
                          "Name a new file with --output; none is ever overwritten.",
                          path,
                          strerror(errno));
    }
    int cause = write_payloads(reader, out);
    if (!is_piped && fclose(out) != 0 && cause == 0) {
        cause = errno;
    }
    if (cause != 0) {
        if (!is_piped) {
            unlink(path);
        }
        return fail_run(error,
                        "%s cannot be written: %s.\n"
                        "Free some space, or name another --output.",
                        path,
                        strerror(cause));
    }
    log_message("wrote %" PRIu64 " packets, %" PRIu64 " bytes, to %s",
                reader->packets,
                reader->payload_bytes,
                is_piped ? "standard output" : path);
    return capture_check(reader, error);
}

/* Replaces the capture file's extension by .bin, or appends .bin if it has another. */
static void make_default_output(const char *path, char *output, size_t size) {
    int stem_length = PATH_MAX;
    const char *dot = strrchr(path, '.');
    if (dot && strcmp(dot + 1, CAPTURE_EXTENSION) == 0) {
        stem_length = (int)(dot - path);
    }
    snprintf(output, size, "%.*s.bin", stem_length, path);
}

int export_command(int argc, char **argv) {
    const char *path = NULL;
    const char *output = NULL;
    const struct command_option options[] = {
        {"--output",
         "FILE",
         "A new file, or - for standard output. Default: FILE's name, ending in .bin.",
         .text = &output},
        {0},
    };
    struct command_line line = {
        .usage = "export FILE [--output FILE]",
        .summary = "Writes a capture file in DQDK's raw layout: the payloads, back to back.",
        .options = options,
        .positionals = &path,
        .max_positionals = 1,
    };
    int exit_code = 0;
    daq_error error;
    struct capture_reader reader;
    if (!command_line_read(&line, argc, argv, &exit_code)) {
        return exit_code;
    }
    if (open_capture_file(&reader, path, &error) < 0) {
        return error_print(&error);
    }
    char default_output[PATH_MAX + 8];
    if (!output) {
        make_default_output(path, default_output, sizeof default_output);
        output = default_output;
    }
    signal(SIGXFSZ, SIG_IGN);
    if (export_to(&reader, output, &error) < 0) {
        exit_code = error_print(&error);
    }
    capture_close(&reader);
    return exit_code;
}
