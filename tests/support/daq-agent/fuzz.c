/* These are the fuzz targets. Run one with:
 *
 *     FUZZ=frame|control|sequence|capture|routes artifacts/daq-tests/fuzz [libFuzzer's options]
 */
#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <xxhash.h>

#include "account/sequence.h"
#include "account/tracker.h"
#include "net/checksum.h"
#include "net/frame.h"
#include "receive/control_parser.h"
#include "relay/routes.h"
#include "tools/capture_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void parse_frame(const uint8_t *bytes, size_t length) {
    struct scits_daq_packet packet;
    if (frame_parse(bytes, length, length % 2, &packet) <= FRAME_UNCHECKED) {
        assert(packet.payload >= bytes + ETHERNET_BYTES + IP_BYTES + UDP_BYTES &&
               packet.payload + packet.length <= bytes + length);
        assert(checksum_fold(checksum_add(packet.payload, packet.length)) ==
               checksum_fold(checksum_add_scalar(packet.payload, packet.length)));
    }
}

/* Each input is also tried with a correct IP checksum, which the fuzzer would hardly guess. */
static void fuzz_frame(const uint8_t *bytes, size_t length) {
    parse_frame(bytes, length);
    for (size_t ip = ETHERNET_BYTES;
         ip <= ETHERNET_BYTES + 2 * VLAN_BYTES && ip + IP_BYTES <= length;
         ip += VLAN_BYTES) {
        uint8_t *repaired = malloc(length);
        memcpy(repaired, bytes, length);
        store_le(repaired + ip + 10, 2, 0);
        uint16_t sum = (uint16_t)~checksum_fold(
            checksum_add_scalar(repaired + ip, MIN((repaired[ip] & 15u) * 4, length - ip)));
        memcpy(repaired + ip + 10, &sum, sizeof sum);
        parse_frame(repaired, length);
        free(repaired);
    }
}

/* However the stream is cut into reads, only CLOSE may end a run. After any text, the next command
 * must be understood. */
static void fuzz_control(const uint8_t *bytes, size_t length) {
    struct control_parser parser = {0};
    size_t queries = 0;
    size_t at = 0;
    while (at < length) {
        size_t read_bytes = MIN(1u + bytes[0] % 16, length - at);
        struct control_commands commands =
            control_parse(&parser, (const char *)bytes + at, read_bytes);
        at += read_bytes;
        queries += commands.queries;
        assert(!commands.closes || memmem(bytes, at, "CLOSE", 5));
    }
    assert(queries == 0 || (queries <= length / 5 && memmem(bytes, length, "QUERY", 5)));
    struct control_commands last = control_parse(&parser, "QUERYCLOSE", 10);
    assert(last.queries == 1 && last.closes);
}

/* The first byte chooses a preset, and a line of settings follows. The rest is read as a payload at
 * every eighth byte. */
static void fuzz_sequence(const uint8_t *bytes, size_t length) {
    static const char *const presets[] = {"",
                                          "width=2,",
                                          "eiger,",
                                          "spead-64-48,",
                                          "spead-64-40,packets=3,",
                                          "lofar,",
                                          "chime,",
                                          "vita49,"};
    static struct tracker tracker;
    if (length <= 1) {
        return;
    }
    const uint8_t *settings = bytes + 1;
    const uint8_t *line_end = memchr(settings, '\n', MIN(length - 1, 100));
    if (!line_end) {
        return;
    }
    char text[160] = "";
    char *after_preset = stpcpy(text, presets[bytes[0] % COUNT_OF(presets)]);
    memcpy(after_preset, settings, (size_t)(line_end - settings));
    struct sequence_spec spec;
    if (sequence_parse(text, &spec, &(daq_error){0}) < 0) {
        return;
    }
    memset(&tracker, 0, sizeof tracker);
    const uint8_t *end = bytes + length;
    for (const uint8_t *payload = line_end + 1; payload < end; payload += MIN(8, end - payload)) {
        struct sequence_reading reading;
        if (sequence_read(&spec, payload, (uint32_t)(end - payload), &reading)) {
            assert(reading.value <= sequence_max_value(&spec));
            if (!tracker.is_started) {
                tracker_init(&tracker, sequence_max_value(&spec), reading.step, spec.window);
            }
            tracker_add(&tracker, reading.value);
        }
    }
    tracker_finish(&tracker);
    assert(tracker_read(&tracker).lost <= INT64_MAX);
}

/* Every byte must belong to the header or to an intact block, or be counted as damage. A file with
 * damage must fail the check. */
static void read_capture(uint8_t *bytes, size_t length) {
    struct capture_reader reader;
    if (capture_open(&reader, fmemopen(bytes, length, "rb"), "fuzz", &(daq_error){0}) < 0) {
        return;
    }
    uint64_t whole_bytes = sizeof reader.header;
    uint64_t packets = 0;
    const struct capture_record *record;
    while ((record = capture_next(&reader))) {
        packets++;
        size_t at = (size_t)((const uint8_t *)record - reader.block);
        size_t record_bytes = capture_record_bytes(record->length);
        assert(at + record_bytes <= reader.block_bytes &&
               memcmp(record, bytes + reader.next_block - reader.block_bytes + at, record_bytes) ==
                   0);
        whole_bytes += record_bytes + (at == sizeof(struct capture_block) ? at : 0);
    }
    assert(whole_bytes + reader.damaged_bytes == length);
    assert(capture_check(&reader, &(daq_error){0}) < 0 ||
           (whole_bytes == length && packets == reader.header.packets));
    capture_close(&reader);
}

/* Each input is also tried with correct hashes. */
static void fuzz_capture(const uint8_t *bytes, size_t length) {
    uint8_t *copy = malloc(length + 1);
    memcpy(copy, bytes, length);
    read_capture(copy, length);
    struct capture_block block;
    size_t at = sizeof(struct capture_header);
    if (at <= length) {
        store_le(copy + offsetof(struct capture_header, hash),
                 8,
                 XXH3_64bits(copy, offsetof(struct capture_header, hash)));
    }
    while (at + sizeof block <= length) {
        memcpy(&block, copy + at, sizeof block);
        bool fits = block.magic == CAPTURE_BLOCK_MAGIC && block.bytes >= sizeof block &&
                    block.bytes <= length - at;
        if (fits) {
            store_le(copy + at,
                     8,
                     XXH3_64bits(copy + at + sizeof block.hash, block.bytes - sizeof block.hash));
        }
        at += fits ? block.bytes : 1;
    }
    read_capture(copy, length);
    free(copy);
}

/* The result must be either routes that the relay can use, or an error with a problem and a
 * remedy. */
static void fuzz_routes(const uint8_t *bytes, size_t length) {
    static struct routes routes;
    daq_error error;
    char *text = strndup((const char *)bytes, length);
    if (routes_parse("fuzz", text, &routes, &error) < 0) {
        assert(error.exit_code == EXIT_USAGE &&
               (strchr(error.text, '\n') || length > sizeof error.text / 2));
        routes.count = 0;
    }
    for (const struct collector_route *route = routes.all; route < routes.all + routes.count;
         route++) {
        assert(route->queue_bytes >= 64 * KIB && route->limit.burst_bytes >= KIB);
    }
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    static void (*const targets[])(const uint8_t *, size_t) = {
        fuzz_frame, fuzz_control, fuzz_sequence, fuzz_capture, fuzz_routes};
    const char *name = getenv("FUZZ");
    int target;
    daq_error error;
    if (parse_choice(
            "FUZZ", name ? name : "", "frame|control|sequence|capture|routes", &target, &error) <
        0) {
        exit(error_print(&error));
    }
    targets[target](bytes, length);
    return 0;
}
