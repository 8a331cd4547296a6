/* These benchmarks send over a veth pair, from the first processor to a receiver on the last. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "net/filter.h"
#include "receive/monitor.h"
#include "simulate/simulation.h"
#include "tools/bench.h"
#include "tools/testbed.h"

enum {
    PORT = 5000,
    JUMBO_MTU = 9000,
    SEARCH_STEPS = 6,
};

/* These are the columns of /proc/stat, up to the one for time that a hypervisor took. */
enum {
    STAT_IDLE = 3,
    STAT_IOWAIT = 4,
    STAT_STEAL = 7,
};

#define TARGET_RATIO 0.95

struct trial {
    const struct bench *bench;
    struct testbed testbed;
    struct receive_settings settings;
    int sender_cpu;
    int receiver_cpu;
    char receiver_cpu_text[16];
    uint32_t size;
    uint64_t rate;

    /* The sending thread fills these in. */
    struct simulation_counts sent;
    int64_t sender_cpu_ns;
    int result;
    daq_error error;
};

struct outcome {
    uint64_t sent;
    uint64_t received;
    double rate;
    double machine_ns;  /* the whole machine's CPU time for each packet */
    double receiver_ns; /* the receiver's part of that */
    struct latency_summary dispatch;
};

static int open_trial(struct trial *trial,
                      const struct bench *bench,
                      uint32_t size,
                      daq_error *error) {
    struct cpu_list cpus;
    cpus_of_node(ANY_NODE, &cpus);
    *trial = (struct trial){
        .bench = bench,
        .settings = receive_defaults(),
        .size = size,
        .sender_cpu = cpus.cpus[0],
        .receiver_cpu = cpus.cpus[cpus.count - 1],
    };
    snprintf(trial->receiver_cpu_text, sizeof trial->receiver_cpu_text, "%d", trial->receiver_cpu);
    trial->settings.cpus = trial->receiver_cpu_text;
    trial->settings.ports = (struct range){PORT, PORT};
    trial->settings.wait = bench->wait;
    if (sequence_parse(mode_sequence(MODE_COUNT, false), &trial->settings.sequence, error) < 0) {
        return -1;
    }
    unsigned mtu = size + IP_BYTES + UDP_BYTES > ONE_BUFFER_MTU ? JUMBO_MTU : ONE_BUFFER_MTU;
    if (testbed_open(&trial->testbed, mtu, 1, error) < 0) {
        return -1;
    }
    return interface_find(TESTBED_RECEIVER, &trial->settings.interface, error);
}

static void *send_packets(void *argument) {
    struct trial *trial = argument;
    testbed_enter(trial->testbed.sender);
    struct simulation simulation = {
        .detector = {.size = trial->size, .sequence = trial->settings.sequence},
        .streams = 1,
        .rate = trial->rate,
        .duration_ns = trial->bench->trial_ns,
        .stop = -1,
    };
    struct transmit_config config = {
        .to = {TESTBED_RECEIVER_ADDRESS, PORT},
        .streams = 1,
        .size = trial->size,
        .interface = TESTBED_SENDER,
    };
    memcpy(config.to_mac, trial->settings.interface.mac, sizeof config.to_mac);
    struct transmitter *transmitter = xdp_transmitter_open(&config, &trial->error);
    trial->result = -1;
    if (transmitter) {
        trial->result = simulation_run(&simulation, transmitter, &trial->sent, &trial->error);
        transmitter->close(transmitter);
    }
    trial->sender_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

/* Returns the busy time of all processors. It includes interrupts, but not what a hypervisor
 * took. */
static int64_t machine_busy_ns(void) {
    char text[256];
    if (!file_read_text(text, sizeof text, "/proc/stat")) {
        return 0;
    }
    char *rest = text + strlen("cpu");
    int64_t ticks = 0;
    for (int column = 0; column < STAT_STEAL; column++) {
        int64_t value = strtoll(rest, &rest, 10);
        if (column != STAT_IDLE && column != STAT_IOWAIT) {
            ticks += value;
        }
    }
    return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

/* Sends from another thread. This one meanwhile ticks the monitor, if any, as `receive` would. */
static int send_all(struct trial *trial,
                    struct monitor *monitor,
                    struct outcome *outcome,
                    daq_error *error) {
    int64_t machine_before_ns = machine_busy_ns();
    int64_t process_before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    pthread_t sender;
    if (thread_start(&sender, "daq-sender", trial->sender_cpu, send_packets, trial, error) < 0) {
        return -1;
    }
    for (;;) {
        struct timespec tick = timespec_from_ns(clock_ns(CLOCK_REALTIME) + MONITOR_TICK);
        if (pthread_timedjoin_np(sender, NULL, &tick) == 0) {
            break;
        }
        if (monitor) {
            monitor_tick(monitor);
        }
    }
    if (trial->result < 0) {
        *error = trial->error;
        return -1;
    }
    double packets = (double)trial->sent.sent;
    int64_t machine_ns = machine_busy_ns() - machine_before_ns;
    int64_t process_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - process_before_ns;
    *outcome = (struct outcome){
        .sent = trial->sent.sent,
        .rate = packets * SECOND / (double)trial->sent.elapsed_ns,
        .machine_ns = (double)machine_ns / packets,
        .receiver_ns = (double)(process_ns - trial->sender_cpu_ns) / packets,
    };
    return 0;
}

static int read_agent(struct receiver *receiver, struct outcome *outcome, daq_error *error) {
    struct totals *totals = totals_read(receiver);
    if (!totals) {
        return fail_memory(error);
    }
    outcome->received = totals->processed;
    outcome->dispatch = latency_summarize(&totals->dispatch, NULL);
    uint64_t anomalies = totals->bad_checksum + totals->unchecked + totals->unsequenced +
                         totals->sequence.duplicated;
    uint64_t accounted = totals->processed + loss_total(&totals->loss);
    free(totals);
    if (anomalies > 0 || accounted > outcome->sent) {
        return fail_run(error,
                        "The agent's counts do not fit the %" PRIu64 " packets that were sent.\n"
                        "This is a fault in scits-daq.",
                        outcome->sent);
    }
    return 0;
}

static int measure_agent(struct trial *trial, struct outcome *outcome, daq_error *error) {
    struct receiver *receiver = receiver_start(&trial->settings, NULL, error);
    if (!receiver) {
        return -1;
    }
    struct monitor monitor = {.receiver = receiver};
    int result = -1;
    if (monitor_start(&monitor, error) < 0 || send_all(trial, &monitor, outcome, error) < 0 ||
        receiver_stop(receiver, error) < 0) {
        goto out;
    }
    result = read_agent(receiver, outcome, error);

out:
    monitor_free(&monitor);
    receiver_free(receiver);
    return result;
}

/* The baseline is an AF_XDP receiver that does nothing with the packets. */
struct bare_receiver {
    struct xsk xsk;
    enum wait_mode wait;
    uint32_t batch;
    uint64_t packets;
    atomic_bool is_stopping;
};

/* Gives every frame straight back to the kernel, and reads only the descriptors. */
static void *recycle_frames(void *argument) {
    struct bare_receiver *bare = argument;
    for (;;) {
        bool is_stopping = bare->is_stopping;
        uint32_t first = 0;
        uint32_t count = xsk_ring_cons__peek(&bare->xsk.received, bare->batch, &first);
        for (uint32_t i = 0; i < count; i++) {
            const struct xdp_desc *descriptor =
                xsk_ring_cons__rx_desc(&bare->xsk.received, first + i);
            if (!(descriptor->options & XSK_CONTINUED)) {
                bare->packets++;
            }
        }
        if (count > 0) {
            xsk_recycle(&bare->xsk, first, count);
        } else if (is_stopping) {
            return NULL;
        } else {
            xsk_wait(&bare->xsk, bare->wait);
        }
    }
}

static int open_bare(struct bare_receiver *bare,
                     struct filter *filter,
                     const struct receive_settings *settings,
                     struct arena *arena,
                     daq_error *error) {
    bool multi_buffer = settings->interface.mtu > ONE_BUFFER_MTU;
    struct filter_options filter_options = {.bare = true, .multi_buffer = multi_buffer};
    struct xsk_options xsk_options = {
        .frames = (uint32_t)settings->ring,
        .receives = true,
        .need_wakeup = true,
        .multi_buffer = multi_buffer,
    };
    if (filter_attach(filter, &settings->interface, filter_options, error) < 0 ||
        xsk_open(&bare->xsk, &settings->interface, xsk_options, arena, error) < 0 ||
        filter_add_socket(filter, 0, bare->xsk.descriptor, error) < 0) {
        return -1;
    }
    if (bare->wait == WAIT_BUSY_POLL) {
        return socket_set_busy_poll(bare->xsk.descriptor, bare->batch, error);
    }
    return 0;
}

static int measure_bare(struct trial *trial, struct outcome *outcome, daq_error *error) {
    const struct receive_settings *settings = &trial->settings;
    struct bare_receiver bare = {
        .wait = (enum wait_mode)settings->wait,
        .batch = (uint32_t)settings->batch,
    };
    struct arena arena = {.node = ANY_NODE};
    struct filter filter;
    pthread_t thread;
    int result = -1;
    if (open_bare(&bare, &filter, settings, &arena, error) < 0) {
        goto out;
    }
    if (thread_start(&thread, "daq-bare", trial->receiver_cpu, recycle_frames, &bare, error) < 0) {
        goto out;
    }
    result = send_all(trial, NULL, outcome, error);
    filter_disable(&filter);
    bare.is_stopping = true;
    pthread_join(thread, NULL);
    outcome->received = bare.packets;

out:
    filter_detach(&filter);
    xsk_close(&bare.xsk);
    arena_free(&arena);
    return result;
}

/* Finds the highest rate without loss. The first trial, at a rate of 0, sends as fast as it can. If
 * that loses packets, a binary search follows. */
static int search(struct bench *bench, struct trial *trial, daq_error *error) {
    struct outcome outcome;
    struct outcome best = {0};
    double lossless_rate = 0;
    double lossy_rate = 0;
    for (int step = 0; step <= SEARCH_STEPS; step++) {
        trial->rate = (uint64_t)(lossless_rate + lossy_rate) / 2;
        if (measure_agent(trial, &outcome, error) < 0) {
            return -1;
        }
        double rate = step == 0 ? outcome.rate : (double)trial->rate;
        if (outcome.received != outcome.sent) {
            lossy_rate = rate;
        } else {
            lossless_rate = rate;
            if (outcome.rate > best.rate) {
                best = outcome;
            }
        }
        if (lossy_rate == 0) {
            break;
        }
    }
    char what[64];
    snprintf(what,
             sizeof what,
             "Loss-free rate, %s, %u B",
             trial->settings.backend == BACKEND_XDP ? "xdp" : "socket",
             trial->size);
    if (best.sent == 0) {
        bench_row(
            bench, what, "", true, "none: packets were lost even at %.0f a second", lossy_rate);
        return 0;
    }
    bench_row(bench,
              what,
              "",
              true,
              "%.3f M packets/s%s, %.2f Gbit/s; CPU a packet %.0f ns, of it the agent %.0f; "
              "dispatch p50 %.0f, p99 %.0f, max %.0f us",
              best.rate / 1e6,
              lossy_rate == 0 ? " (the sender's limit)" : "",
              best.rate * trial->size * 8 / 1e9,
              best.machine_ns,
              best.receiver_ns,
              (double)best.dispatch.p50 / 1e3,
              (double)best.dispatch.p99 / 1e3,
              (double)best.dispatch.max / 1e3);
    return 0;
}

static int search_both(struct bench *bench, struct trial *trial, daq_error *error) {
    if (search(bench, trial, error) < 0) {
        return -1;
    }
    trial->settings.backend = BACKEND_SOCKET;
    return search(bench, trial, error);
}

static double delivered_rate(const struct outcome *outcome) {
    return outcome->rate * (double)outcome->received / (double)outcome->sent;
}

/* The order alternates from round to round, so that neither receiver always runs second. */
static int measure_both(struct trial *trial,
                        size_t round,
                        struct outcome *agent,
                        struct outcome *bare,
                        daq_error *error) {
    if (round % 2 == 0) {
        if (measure_bare(trial, bare, error) < 0) {
            return -1;
        }
        return measure_agent(trial, agent, error);
    }
    if (measure_agent(trial, agent, error) < 0) {
        return -1;
    }
    return measure_bare(trial, bare, error);
}

static int compare_with_bare(struct bench *bench, struct trial *trial, daq_error *error) {
    struct series ratios = {.count = bench->rounds};
    struct series agent_rates = ratios;
    struct series bare_rates = ratios;
    struct series agent_cpu = ratios;
    struct series bare_cpu = ratios;
    struct series agent_own = ratios;
    struct series bare_own = ratios;
    for (size_t round = 0; round < bench->rounds; round++) {
        struct outcome agent;
        struct outcome bare;
        if (measure_both(trial, round, &agent, &bare, error) < 0) {
            return -1;
        }
        agent_rates.values[round] = delivered_rate(&agent);
        bare_rates.values[round] = delivered_rate(&bare);
        ratios.values[round] = delivered_rate(&agent) / delivered_rate(&bare);
        agent_cpu.values[round] = agent.machine_ns;
        bare_cpu.values[round] = bare.machine_ns;
        agent_own.values[round] = agent.receiver_ns;
        bare_own.values[round] = bare.receiver_ns;
    }
    char what[96];
    snprintf(what,
             sizeof what,
             "Rate over that of an AF_XDP receiver that does nothing, %u B",
             trial->size);
    struct spread ratio = series_spread(&ratios);
    bench_row(
        bench,
        what,
        "at least 0.95",
        ratio.median >= TARGET_RATIO,
        "%.2f (rounds %.2f to %.2f; %.3f against %.3f M packets/s, %.0f against %.0f ns of CPU)",
        ratio.median,
        ratio.min,
        ratio.max,
        series_spread(&agent_rates).median / 1e6,
        series_spread(&bare_rates).median / 1e6,
        series_spread(&agent_cpu).median,
        series_spread(&bare_cpu).median);

    /* On veth the sender sets the rate, which would hide a slower receiver. */
    snprintf(
        what, sizeof what, "The receiver's own CPU a packet over that one's, %u B", trial->size);
    double own_ns = series_spread(&agent_own).median;
    double bare_ns = series_spread(&bare_own).median;
    bench_row(
        bench, what, "", true, "%.2f (%.0f against %.0f ns)", own_ns / bare_ns, own_ns, bare_ns);
    return 0;
}

static int for_each_size(struct bench *bench,
                         int (*measure)(struct bench *, struct trial *, daq_error *),
                         daq_error *error) {
    int result = 0;
    for (size_t i = 0; i < bench->size_count && result == 0; i++) {
        struct trial trial;
        result = open_trial(&trial, bench, bench->sizes[i], error);
        if (result == 0) {
            result = measure(bench, &trial, error);
            testbed_close(&trial.testbed);
        }
    }
    return result;
}

int bench_search(struct bench *bench, daq_error *error) {
    return for_each_size(bench, search_both, error);
}

int bench_overhead(struct bench *bench, daq_error *error) {
    return for_each_size(bench, compare_with_bare, error);
}
