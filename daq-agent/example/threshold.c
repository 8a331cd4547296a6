/* This example of a function of your own counts the packets whose first 16-bit sample passes a
 * threshold.
 *
 *     cc -shared -fPIC -I daq-agent/include daq-agent/example/threshold.c -o threshold.so
 *     scits-daq receive --interface eth0 --ports 5000 \
 *         --function ./threshold.so --set threshold=3000
 */
#include <scitsdaq.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { SAMPLE_OFFSET = 8 };

struct state {
    unsigned long threshold;
    _Atomic uint64_t hits;
};

static int open_function(const struct scits_daq_setup *setup,
                         void **opened,
                         struct scits_daq_error *error) {
    struct state *state = setup->allocate(setup, sizeof *state, error);
    if (!state) {
        return -1;
    }
    const char *threshold = setup->option(setup, "threshold");
    if (threshold) {
        state->threshold = strtoul(threshold, NULL, 10);
    }
    *opened = state;
    return 0;
}

static uint32_t process(void *opened,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count) {
    (void)worker;
    struct state *state = opened;
    uint32_t hits = 0;
    uint32_t too_short = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (packets[i].length < SAMPLE_OFFSET + 2) {
            too_short++;
            continue;
        }
        const uint8_t *bytes = packets[i].payload + SAMPLE_OFFSET;
        unsigned sample = bytes[0] | ((unsigned)bytes[1] << 8);
        if (sample > state->threshold) {
            hits++;
        }
    }
    /* All workers share the state, so it is written at most once for each batch. */
    if (hits > 0) {
        state->hits += hits;
    }
    return too_short;
}

static void report(void *opened, struct scits_daq_report *report) {
    const struct state *state = opened;
    report->counters[0].name = "hits";
    report->counters[0].value = state->hits;
}

const struct scits_daq_function scits_daq_exported_function = {
    .abi = SCITS_DAQ_ABI,
    .name = "threshold",
    .open = open_function,
    .process = process,
    .report = report,
};
