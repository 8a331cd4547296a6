/* Short, seeded runs of the fuzzer, each from a valid input. */
#include "support/frames.h"
#include "support/lab.h"

static void fuzz(const char *target, const void *sample, size_t length, int runs, const char *words) {
    lab_open(1500, 1);
    run(0, "mkdir corpus");
    FILE *file = fopen("corpus/sample", "wb");
    fwrite(sample, 1, length, file);
    fclose(file);
    run(0, "printf '\"%%s\"\\n' %s > words", words);
    struct process *fuzzer = run(0, "env FUZZ=%s ${DAQ%%/*}/fuzz -seed=1 -reload=0 -runs=%d -max_len=300 -dict=words corpus", target, runs);
    assert_contains(errors_of(fuzzer), formatted("Done %d runs", runs));
}

TEST(fuzz_the_frame_parser) {
    struct frame frame = make_frame((struct shape){.tags = 1, .option_words = 1, .extra_bytes = 100});
    fuzz("frame", frame.bytes, frame.length, 100000, "'\\x81\\x00' '\\x88\\xa8' '\\x08\\x00\\x45'");
}

TEST(fuzz_the_control_protocol) {
    fuzz("control", "QUERY\nCLOSE", 11, 50000, "QUERY CLOSE");
}

TEST(fuzz_sequence_settings_and_counters) {
    const char sample[] = "\3step=2\n\x53\4\2\6\0\0\0\1\x80\1\0\0\0\0\0\1 and enough further bytes for the header";
    fuzz("sequence", sample, sizeof sample, 15000, "offset= width= mask= packet- key- step= packets= window= order=be ,");
}
