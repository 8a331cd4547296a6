/* scits-daq inspect and scits-daq export */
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

static int open_named(struct capture_reader *reader, const char *path, daq_error *error) {
    if (!path) {
        return fail_usage(error,
                          "The capture file is missing.\nName a ." CAPTURE_EXTENSION
                          " file that scits-daq receive wrote.");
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
    size_t length = strftime(result.text,
                             sizeof result.text,
                             "%Y-%m-%dT%H:%M:%S",
                             gmtime_r(&(time_t){ns / SECOND}, &utc));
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
    printf(",%d,%d\n", !!(record->flags & SCITS_DAQ_LATE), !!(record->flags & SCITS_DAQ_REPEAT));
}

static json_t *description_json(const struct capture_reader *reader, bool is_whole) {
    const struct capture_header *header = &reader->header;
    const char *mode = header->mode == MODE_WAVEFORM   ? waveform_function.name
                       : header->mode == MODE_LISTWAVE ? listwave_function.name
                       : header->mode == MODE_LISTMODE ? listmode_function.name
                       : header->mode == MODE_EVENTS   ? events_function.name
                                                       : "unknown";
    bool is_closed = header->flags & CAPTURE_CLOSED;
    return json_pack("{si ss sb sI ss so sI sI so sI sb}",
                     "format",
                     CAPTURE_VERSION,
                     "mode",
                     mode,
                     "events_only",
                     header->flags & CAPTURE_EVENTS_ONLY,
                     "instance",
                     (json_int_t)header->instance,
                     "started",
                     time_text(header->started_ns).text,
                     "ended",
                     is_closed ? json_string(time_text(header->ended_ns).text) : json_null(),
                     "packets",
                     (json_int_t)reader->packets,
                     "bytes",
                     (json_int_t)reader->payload_bytes,
                     "lost_on_disk",
                     is_closed ? json_integer((json_int_t)header->lost_on_disk) : json_null(),
                     "damaged_bytes",
                     (json_int_t)reader->damaged_bytes,
                     "whole",
                     is_whole);
}

int inspect_command(int argc, char **argv) {
    const char *path = NULL;
    bool lists_packets = false;
    const struct command_option options[] = {
        {"--packets", NULL, "List the packets as CSV instead.", .flag = &lists_packets}, {0}};
    struct command_line line = {
        "inspect FILE [--packets]",
        "Checks every block of a capture file, and prints what it holds as JSON.",
        options,
        &path,
        1};
    int exit_code = 0;
    daq_error error;
    struct capture_reader reader;
    if (!command_line_read(&line, argc, argv, &exit_code)) {
        return exit_code;
    }
    if (open_named(&reader, path, &error) < 0) {
        return error_print(&error);
    }
    if (lists_packets) {
        puts("time,source,source_port,port,bytes,sequence,late,repeat");
    }
    for (const struct capture_record *record; (record = capture_next(&reader));
         show_progress(&reader)) {
        if (lists_packets) {
            print_row(record);
        }
    }
    exit_code = capture_check(&reader, &error) < 0 ? error_print(&error) : 0;
    if (lists_packets && (fflush(stdout) != 0 || ferror(stdout))) {
        error_set(&error,
                  EXIT_RUN,
                  "The list cannot be written: %s.\nCheck where standard output goes.",
                  strerror(errno));
        exit_code = error_print(&error);
    } else if (!lists_packets && !print_result(description_json(&reader, exit_code == 0))) {
        exit_code = EXIT_RUN;
    }
    capture_close(&reader);
    return exit_code;
}

/* Returns 0 or an errno. */
static int write_payloads(struct capture_reader *reader, FILE *out) {
    uint32_t first_length = 0;
    bool lengths_differ = false;
    for (const struct capture_record *record; (record = capture_next(reader));
         show_progress(reader)) {
        first_length = reader->packets == 1 ? record->length : first_length;
        lengths_differ |= record->length != first_length;
        if (fwrite(record + 1, 1, record->length, out) != record->length) {
            return errno;
        }
    }
    if (lengths_differ && reader->header.mode != MODE_LISTMODE) {
        log_message("warning: the packets differ in length, which the raw layout does not record. "
                    "inspect --packets lists the lengths");
    }
    return fflush(out) != 0 || (out != stdout && fsync(fileno(out)) < 0) ? errno : 0;
}

static int export_to(struct capture_reader *reader, const char *path, daq_error *error) {
    bool is_piped = strcmp(path, "-") == 0;
    FILE *out = is_piped ? stdout : fopen(path, "wbxe");
    if (!out) {
        return fail_usage(
            error,
            "%s cannot be made: %s.\nName a new file with --output; none is ever overwritten.",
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
                        "%s cannot be written: %s.\nFree some space, or name another --output.",
                        path,
                        strerror(cause));
    }
    log_message("wrote %" PRIu64 " packets, %" PRIu64 " bytes, to %s",
                reader->packets,
                reader->payload_bytes,
                is_piped ? "standard output" : path);
    return capture_check(reader, error);
}

int export_command(int argc, char **argv) {
    const char *path = NULL, *output = NULL;
    const struct command_option options[] = {
        {"--output",
         "FILE",
         "A new file, or - for standard output. Default: FILE's name, ending in .bin.",
         .text = &output},
        {0}};
    struct command_line line = {
        "export FILE [--output FILE]",
        "Writes a capture file in DQDK's raw layout: the payloads, back to back.",
        options,
        &path,
        1};
    int exit_code;
    daq_error error;
    struct capture_reader reader;
    if (!command_line_read(&line, argc, argv, &exit_code)) {
        return exit_code;
    }
    if (open_named(&reader, path, &error) < 0) {
        return error_print(&error);
    }
    char beside[PATH_MAX + 8];
    const char *dot = strrchr(path, '.');
    snprintf(beside,
             sizeof beside,
             "%.*s.bin",
             (int)(dot && strcmp(dot + 1, CAPTURE_EXTENSION) == 0 ? dot - path : PATH_MAX),
             path);
    signal(SIGXFSZ, SIG_IGN);
    exit_code = export_to(&reader, output ? output : beside, &error) < 0 ? error_print(&error) : 0;
    capture_close(&reader);
    return exit_code;
}
