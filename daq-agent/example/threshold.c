/* A function of your own: counts the packets whose first 16-bit sample passes a threshold.
 *
 *     cc -shared -fPIC -I daq-agent/include daq-agent/example/threshold.c -o threshold.so
 *     scits-daq receive --interface eth0 --ports 5000 --function ./threshold.so --set
 * threshold=3000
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
    struct state *state = *opened = setup->allocate(setup, sizeof *state, error);
    if (!state) {
        return -1;
    }
    const char *threshold = setup->option(setup, "threshold");
    state->threshold = threshold ? strtoul(threshold, NULL, 10) : 0;
    return 0;
}

static uint32_t process(void *opened,
                        unsigned worker,
                        const struct scits_daq_packet *packets,
                        uint32_t count) {
    (void)worker;
    struct state *state = opened;
    uint32_t hits = 0, too_short = 0;
    for (const struct scits_daq_packet *packet = packets; packet < packets + count; packet++) {
        if (packet->length < SAMPLE_OFFSET + 2) {
            too_short++;
        } else if ((packet->payload[SAMPLE_OFFSET] | (unsigned)packet->payload[SAMPLE_OFFSET + 1]
                                                         << 8) > state->threshold) {
            hits++;
        }
    }
    if (hits > 0) {
        state->hits += hits;
    }
    return too_short;
}

static void report(void *opened, struct scits_daq_report *report) {
    report->counters[0].name = "hits";
    report->counters[0].value = ((struct state *)opened)->hits;
}

const struct scits_daq_function scits_daq_exported_function = {.abi = SCITS_DAQ_ABI,
                                                               .name = "threshold",
                                                               .open = open_function,
                                                               .process = process,
                                                               .report = report};
