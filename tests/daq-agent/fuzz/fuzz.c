/* FUZZ=frame|control|sequence|capture|routes artifacts/daq-tests/fuzz [libFuzzer's options] */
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

/* Also with the IP checksum put right, which the fuzzer would hardly guess. */
static void fuzz_frame(const uint8_t *bytes, size_t length) {
    parse_frame(bytes, length);
    for (size_t ip = ETHERNET_BYTES;
         ip <= ETHERNET_BYTES + 2 * VLAN_BYTES && ip + IP_BYTES <= length;
         ip += VLAN_BYTES) {
        uint8_t *mended = memcpy(malloc(length), bytes, length);
        store_le(mended + ip + 10, 2, 0);
        uint16_t sum = (uint16_t)~checksum_fold(
            checksum_add_scalar(mended + ip, MIN((mended[ip] & 15u) * 4, length - ip)));
        memcpy(mended + ip + 10, &sum, sizeof sum);
        parse_frame(mended, length);
        free(mended);
    }
}

/* However the stream is cut into reads, only the word ends a run, and after any text the next
 * command is understood. */
static void fuzz_control(const uint8_t *bytes, size_t length) {
    struct control_parser parser = {0};
    size_t queries = 0;
    for (size_t at = 0, piece; at < length; at += piece) {
        piece = MIN(1u + bytes[0] % 16, length - at);
        struct control_commands commands = control_parse(&parser, (const char *)bytes + at, piece);
        queries += commands.queries;
        assert(!commands.closes || memmem(bytes, at + piece, "CLOSE", 5));
    }
    assert(queries == 0 || (queries <= length / 5 && memmem(bytes, length, "QUERY", 5)));
    struct control_commands last = control_parse(&parser, "QUERYCLOSE", 10);
    assert(last.queries == 1 && last.closes);
}

/* A line of settings after a preset, and then a payload, which is read at every eighth byte. */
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
    const uint8_t *end = bytes + length,
                  *payload = length > 1 ? memchr(bytes + 1, '\n', MIN(length - 1, 100)) : NULL;
    char text[160] = "";
    struct sequence_spec spec;
    if (!payload) {
        return;
    }
    memcpy(stpcpy(text, presets[bytes[0] % COUNT_OF(presets)]),
           bytes + 1,
           (size_t)(payload++ - bytes - 1));
    if (sequence_parse(text, &spec, &(daq_error){0}) < 0) {
        return;
    }
    memset(&tracker, 0, sizeof tracker);
    for (struct sequence_reading reading; payload < end; payload += MIN(8, end - payload)) {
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

/* Every byte is the header's, a whole block's or counted as damage, and a file with damage fails
 * the check. */
static void read_capture(uint8_t *bytes, size_t length) {
    struct capture_reader reader;
    if (capture_open(&reader, fmemopen(bytes, length, "rb"), "fuzz", &(daq_error){0}) < 0) {
        return;
    }
    uint64_t whole_bytes = sizeof reader.header, packets = 0;
    for (const struct capture_record *record; (record = capture_next(&reader)); packets++) {
        size_t at = (size_t)((const uint8_t *)record - reader.block),
               record_bytes = capture_record_bytes(record->length);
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

/* Also with the hashes put right. */
static void fuzz_capture(const uint8_t *bytes, size_t length) {
    uint8_t *copy = memcpy(malloc(length + 1), bytes, length);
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

/* Either routes that the relay can work with, or a problem and a remedy. */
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
