/* FUZZ=frame|control|sequence artifacts/daq-tests/fuzz [libFuzzer's options] */
#undef NDEBUG
#include <assert.h>
#include <stdlib.h>

#include "account/sequence.h"
#include "account/tracker.h"
#include "net/checksum.h"
#include "net/frame.h"
#include "receive/control_parser.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void parse_frame(const uint8_t *bytes, size_t length) {
    struct scits_daq_packet packet;
    if (frame_parse(bytes, length, length % 2, &packet) <= FRAME_UNCHECKED) {
        assert(packet.payload >= bytes + ETHERNET_BYTES + IP_BYTES + UDP_BYTES && packet.payload + packet.length <= bytes + length);
        assert(checksum_fold(checksum_add(packet.payload, packet.length)) ==
               checksum_fold(checksum_add_scalar(packet.payload, packet.length)));
    }
}

/* Also with the IP checksum put right, which the fuzzer would hardly guess. */
static void fuzz_frame(const uint8_t *bytes, size_t length) {
    parse_frame(bytes, length);
    for (size_t ip = ETHERNET_BYTES; ip <= ETHERNET_BYTES + 2 * VLAN_BYTES && ip + IP_BYTES <= length; ip += VLAN_BYTES) {
        uint8_t *mended = memcpy(malloc(length), bytes, length);
        store_le(mended + ip + 10, 2, 0);
        uint16_t sum = (uint16_t)~checksum_fold(checksum_add_scalar(mended + ip, MIN((mended[ip] & 15u) * 4, length - ip)));
        memcpy(mended + ip + 10, &sum, sizeof sum);
        parse_frame(mended, length);
        free(mended);
    }
}

/* However the stream is cut into reads, only the word ends a run, and after any text the next command is understood. */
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
    static const char *const presets[] = {"",       "width=2,", "eiger,", "spead-64-48,", "spead-64-40,packets=3,",
                                          "lofar,", "chime,",   "vita49,"};
    static struct tracker tracker;
    const uint8_t *end = bytes + length, *payload = length > 1 ? memchr(bytes + 1, '\n', MIN(length - 1, 100)) : NULL;
    char text[160] = "";
    struct sequence_spec spec;
    if (!payload) {
        return;
    }
    memcpy(stpcpy(text, presets[bytes[0] % COUNT_OF(presets)]), bytes + 1, (size_t)(payload++ - bytes - 1));
    if (sequence_parse(text, &spec, &(daq_error){0}) < 0) {
        return;
    }
    memset(&tracker, 0, sizeof tracker);
    for (struct sequence_reading reading; payload < end; payload += MIN(8, end - payload)) {
        if (sequence_read(&spec, payload, (uint32_t)(end - payload), &reading)) {
            assert(reading.value <= sequence_largest(&spec));
            if (!tracker.is_started) {
                tracker_init(&tracker, sequence_largest(&spec), reading.step, spec.window);
            }
            tracker_add(&tracker, reading.value);
        }
    }
    tracker_finish(&tracker);
    assert(tracker_read(&tracker).lost <= INT64_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    const char *target = getenv("FUZZ");
    assert(target);
    (strcmp(target, "frame") == 0 ? fuzz_frame : strcmp(target, "control") == 0 ? fuzz_control : fuzz_sequence)(bytes, length);
    return 0;
}
