/* These tests are short, seeded runs of the fuzzer, each from a valid input. One input may take 10
 * s, and one allocation 16 MiB. */
#include "frames.h"
#include "lab.h"

static void fuzz(
    const char *target, const void *sample, size_t length, int runs, const char *words) {
    run(0, "mkdir corpus");
    FILE *file = fopen("corpus/sample", "wb");
    fwrite(sample, 1, length, file);
    fclose(file);
    run(0, "printf '\"%%s\"\\n' %s > words", words);
    struct process *fuzzer =
        run(0,
            "env FUZZ=%s ${DAQ%%/*}/fuzz -seed=1 -reload=0 -runs=%d -max_len=%zu -timeout=10 "
            "-malloc_limit_mb=16 -rss_limit_mb=1024 -dict=words corpus",
            target,
            runs,
            MAX(2 * length, 300));
    assert_contains(errors_of(fuzzer), formatted("Done %d runs", runs));
}

TEST(fuzz_the_frame_parser) {
    lab_open(1500, 1);
    struct frame frame =
        make_frame((struct shape){.tags = 1, .option_words = 1, .extra_bytes = 100});
    fuzz("frame", frame.bytes, frame.length, 100000, "'\\x81\\x00' '\\x88\\xa8' '\\x08\\x00\\x45'");
}

TEST(fuzz_the_control_protocol) {
    lab_open(1500, 1);
    fuzz("control", "QUERY\nCLOSE", 11, 50000, "QUERY CLOSE");
}

TEST(fuzz_sequence_settings_and_counters) {
    lab_open(1500, 1);
    const char sample[] =
        "\3step=2\n"
        "\x53\4\2\6\0\0\0\1\x80\1\0\0\0\0\0\1 and enough further bytes for the header";
    fuzz("sequence",
         sample,
         sizeof sample,
         15000,
         "offset= width= mask= packet- key- step= packets= window= order=be ,");
}

TEST(fuzz_the_capture_reader) {
    lab_open(1500, 1);
    size_t length;
    const char *sample =
        read_file(formatted("%s/tests/fixtures/capture-1/run.scap", getenv("ROOT")), &length);
    fuzz("capture", sample, length, 3000, "SBLK SCITSDAQ");
}

TEST(fuzz_the_routes_file) {
    lab_open(1500, 1);
    const char sample[] = "10.0.1.2:5000 rate=1.5G burst=64KiB # a\n"
                          "10.0.1.3 via=10.0.1.9 mac=02:00:00:00:00:01\n"
                          "total rate=9G";
    fuzz("routes", sample, strlen(sample), 5000, "total queue= rate= burst= MiB 0x");
}
