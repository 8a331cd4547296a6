/* scits-daq receive and relay: from the command line to the closing JSON. */
#include "receive/command.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/options.h"
#include "base/process.h"
#include "functions/builtin.h"
#include "receive/control.h"
#include "receive/instance.h"
#include "receive/line_protocol.h"
#include "receive/monitor.h"
#include "receive/summary.h"
#include "receive/tuning.h"

#define TELEMETRY_CLOSE_TIMEOUT (3 * SECOND)
#define PROGRESS_PAUSE (5 * SECOND)
#define NO_CONTROL UINT32_MAX

struct request {
    struct receive_settings settings;
    struct relay_settings relay;
    const char *interface, *sequence, *function, *telemetry, *token_file, *host, *output;
    struct endpoint control;
    int64_t duration_ns;
    bool tunes;
};

struct run {
    struct stop_signals signals;
    struct tuning tuning;
    struct control control;
    struct monitor monitor;
    struct instance_claim claim;
    struct totals *totals;
    bool is_abandoned; /* a worker is still in the function, so nothing of the receiver may be freed
                        */
    int close_result;
    daq_error close_error;
};

static bool read_request(struct request *request, int argc, char **argv, int *exit_code) {
    struct receive_settings *settings = &request->settings;
    const struct command_option options[] = {
        {"--interface",
         "IF",
         "The network interface.",
         .required = true,
         .text = &request->interface},
        {"--ports",
         "A-B",
         "The UDP destination ports, or one.",
         .required = true,
         .range = &settings->ports,
         .min = 1,
         .max = UINT16_MAX},
        {"--source",
         "ADDRESS[/BITS]",
         "Take packets only from there.",
         .subnet = &settings->source},
        {"--source-ports",
         "A-B",
         "Take packets only from these ports.",
         .range = &settings->source_ports,
         .max = UINT16_MAX},
        {"--sequence",
         "SPEC",
         "The packet counter: offset=0,width=8,order=le, or jungfrau, moench, eiger, sls, ess, "
         "spead-64-48, spead-64-40, vita49, lofar, "
         "chime, vdif, tristan.",
         .text = &request->sequence},
        {"--duration",
         "D",
         "Stop after 500ms, 10s, 1h. Default: at a signal.",
         .duration = &request->duration_ns},
        {"--telemetry",
         "URL",
         "Send the counters to this store each second.",
         .text = &request->telemetry},
        {"--token-file",
         "FILE",
         "The store's write token. Default: SCITS_TOKEN.",
         .text = &request->token_file},
        {"--host",
         "NAME",
         "The telemetry's host tag. Default: the host name.",
         .text = &request->host},
        {"--instance",
         "N",
         "Tells agents apart in file names and telemetry. A second agent's telemetry has its first "
         "port by default.",
         .number = &settings->instance,
         .max = UINT16_MAX},
        {"--control",
         "HOST:PORT",
         "Wait there for a DQDK run-control client.",
         .endpoint = &request->control},
        {"--queues",
         "A-B",
         "One worker each. Default: all with xdp; one with sockets.",
         .range = &settings->queues,
         .max = MAX_QUEUES - 1},
        {"--cpus",
         "LIST",
         "The workers' processors, such as 2-3,8. Default: on the NIC's NUMA node.",
         .text = &settings->cpus},
        {"--ring",
         "N",
         "Frames of 4 KiB for each queue or socket, a power of two. Default 8192.",
         .number = &settings->ring,
         .min = 64,
         .max = 1 << 20},
        {"--batch",
         "N",
         "Most packets in a batch. Default 64.",
         .number = &settings->batch,
         .min = 1,
         .max = MAX_BATCH},
        {"--max-streams",
         "N",
         "Streams followed on each queue. Default 1024.",
         .number = &settings->max_streams,
         .min = 1,
         .max = MAX_STREAMS},
        {"--wait",
         WAIT_MODES,
         "What an idle worker does. Default sleep.",
         .choice = &settings->wait},
        {"--xdp-mode",
         "auto|zero-copy|copy|generic",
         "Default: the best that the driver has.",
         .choice = &settings->xdp_mode},
        {"--multi-buffer",
         "auto|on|off",
         "Default: on if the MTU needs it.",
         .choice = &settings->multi_buffer},
        {"--need-wakeup",
         "auto|on|off",
         "Default on: the driver may sleep while it has no frames.",
         .choice = &settings->need_wakeup},
        {"--timestamps",
         "auto|hardware|software",
         "Default: the NIC's, if they are turned on.",
         .choice = &settings->timestamps},
        {"--tune",
         NULL,
         "Move the NIC's interrupts and set NAPI up for busy polling, until the run ends.",
         .flag = &request->tunes},
        {0},
    };
    const struct command_option for_receive[] = {
        {"--backend",
         "xdp|socket",
         "Default xdp. Sockets need no privilege.",
         .choice = &settings->backend},
        {"--function",
         "NAME",
         "count (default), waveform, listwave, listmode, histogram, pattern, events, or a shared "
         "object's path.",
         .text = &request->function},
        {"--set",
         "KEY=VALUE,...",
         "waveform, listwave, listmode: buffer, samples. histogram: tiles, channels, classes, "
         "bins, order, snapshot. pattern: header, "
         "order, streams. events: sources, fragment, open, timeout, write, event-at, source-at, "
         "index-at, count-at, time-at, packets, "
         "header, order.",
         .text = &settings->function_options},
        {"--output",
         "DIR",
         "Where files go. Default: the working directory.",
         .text = &request->output},
        {0},
    };
    const struct command_option for_relay[] = {
        {"--out",
         "IF",
         "The interface towards the collectors.",
         .required = true,
         .text = &request->relay.out},
        {"--routes",
         "FILE",
         "A line for each collector: 10.0.1.2 rate=1G burst=64KiB queue=64MiB. Changes apply at "
         "once.",
         .required = true,
         .text = &request->relay.routes},
        {0},
    };
    struct command_option all[COUNT_OF(options) + COUNT_OF(for_receive) + COUNT_OF(for_relay)];
    command_options_join(all, settings->relay ? for_relay : for_receive, options);
    struct command_line receive = {
        .usage = "receive --interface IF --ports A-B [OPTION...]",
        .summary =
            "Receives a detector's UDP packets, accounts for each, and ends with one JSON object.",
        .options = all};
    struct command_line relay = {
        .usage = "relay --interface IF --ports A-B --out IF --routes FILE [OPTION...]",
        .summary = "Forwards UDP packets through a deep, rate-limited queue for each collector, "
                   "and ends with one JSON object.",
        .options = all};
    return command_line_read(settings->relay ? &relay : &receive, argc, argv, exit_code);
}

static int complete_settings(struct request *request, daq_error *error) {
    struct receive_settings *settings = &request->settings;
    settings->directory = request->output ? request->output : settings->directory;
    if (settings->ring & (settings->ring - 1)) {
        return fail_usage(error,
                          "--ring %" PRIu64 " is not a power of two.\nGive %llu, for example.",
                          settings->ring,
                          1ull << (64 - __builtin_clzll(settings->ring)));
    }
    if (settings->backend == BACKEND_SOCKET &&
        (settings->xdp_mode || settings->multi_buffer || settings->need_wakeup)) {
        return fail_usage(error,
                          "--xdp-mode, --multi-buffer and --need-wakeup have no meaning for "
                          "sockets.\nLeave them out.");
    }
    if ((request->sequence && sequence_parse(request->sequence, &settings->sequence, error) < 0) ||
        (request->function && !(settings->function = function_find(request->function, error))) ||
        function_check(settings->function, error) < 0 ||
        interface_find(request->interface, &settings->interface, error) < 0) {
        return -1;
    }
    if (!settings->interface.is_up) {
        return fail_run(error,
                        "%s is down.\nBring it up: sudo ip link set dev %s up",
                        request->interface,
                        request->interface);
    }
    return 0;
}

static void say_ready(const struct receiver *receiver) {
    const struct receive_settings *settings = &receiver->settings;
    const struct backend *backend = receiver->shared.backend;
    if (!settings->sequence.is_set) {
        log_message("without --sequence, loss on the wire cannot be seen; only drops on this "
                    "machine are counted");
    }
    if (settings->timestamps == TIMESTAMPS_HARDWARE && !backend->hardware_time) {
        log_message("warning: %s gives no hardware timestamps, so the kernel's are used. scits-daq "
                    "doctor says why",
                    settings->interface.name);
    }
    if (settings->function == &count_function && strcmp(settings->directory, ".") != 0) {
        log_message("warning: the function count records no packets in --output. Choose another "
                    "with --function");
    }
    char description[256];
    struct range queues = {(uint16_t)backend->first_queue,
                           (uint16_t)(backend->first_queue + backend->queues - 1)};
    log_message("READY: %s, queue%s %s%s, %s timestamps, %s huge pages",
                run_description(receiver, description),
                backend->queues > 1 ? "s" : "",
                range_text(queues).text,
                backend->multi_buffer ? ", multi-buffer" : "",
                backend->hardware_time ? "hardware" : "software",
                receiver->arena.has_small_pages ? "no reserved" : "reserved");
}

static int watch(struct run *run, int64_t duration_ns, daq_error *error) {
    const struct receiver *receiver = run->monitor.receiver;
    int64_t end_ns = duration_ns ? receiver->started_ns + duration_ns : INT64_MAX,
            tick_ns = now_ns() + MONITOR_TICK;
    struct pollfd watched[] = {{.fd = run->signals.descriptor, .events = POLLIN},
                               {.fd = run->control.client, .events = POLLIN}};
    for (int64_t now = now_ns(); now < end_ns; now = now_ns()) {
        if (now >= tick_ns) {
            monitor_tick(&run->monitor);
            tick_ns = MAX(tick_ns, now - MONITOR_TICK / 2) + MONITOR_TICK;
            if (!if_indextoname(receiver->settings.interface.index, (char[IF_NAMESIZE]){0}) &&
                errno == ENXIO) {
                return fail_run(error,
                                "The interface %s has gone.\nStart a new run once it is back.",
                                receiver->settings.interface.name);
            }
        }
        struct timespec pause = timespec_from_ns(MAX(MIN(tick_ns, end_ns) - now_ns(), 0));
        if (ppoll(watched, COUNT_OF(watched), &pause, NULL) > 0 &&
            (watched[0].revents || control_serve(&run->control))) {
            break;
        }
    }
    return 0;
}

static int drain(struct run *run, daq_error *error) {
    for (unsigned signals = 0; !receiver_drain(run->monitor.receiver, MONITOR_TICK);) {
        monitor_tick(&run->monitor);
        signals += stop_signals_read(&run->signals);
        if (signals > 1 && run->monitor.warnings.is_stuck) {
            run->is_abandoned = true;
            return fail_run(error,
                            "The function did not return, so the rings were not drained and it was "
                            "not closed.\n"
                            "Its process() must not block.");
        }
    }
    return 0;
}

static void *close_function(void *argument) {
    struct run *run = argument;
    run->close_result = receiver_stop(run->monitor.receiver, &run->close_error);
    return NULL;
}

static bool ends_within(pthread_t thread, int64_t timeout_ns) {
    struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_REALTIME) + timeout_ns);
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

/* A slow queue may take hours, and a kill would leave its loss uncounted. A signal that was only
 * delivered twice must not cost it. */
static void await_relay(struct run *run, pthread_t thread) {
    if (ends_within(thread, SECOND)) {
        return;
    }
    stop_signals_read(&run->signals);
    log_message("the queues are still draining. A further stop signal gives up what is left, and "
                "counts it as lost");
    for (int64_t tick = 0; !ends_within(thread, MONITOR_TICK); tick++) {
        if (tick % (SECOND / MONITOR_TICK) == 0) {
            monitor_report_draining(&run->monitor);
        }
        if (stop_signals_read(&run->signals) > 0) {
            run->monitor.receiver->abort_drain = true;
        }
    }
}

/* A large buffer or histogram takes minutes to write. */
static void close_with_progress(struct run *run) {
    pthread_t thread;
    if (thread_start(&thread, "daq-closing", ANY_CPU, close_function, run, &run->close_error) < 0) {
        close_function(run);
    } else if (run->monitor.receiver->settings.relay) {
        await_relay(run, thread);
    } else {
        for (int64_t waited_ns = PROGRESS_PAUSE; !ends_within(thread, PROGRESS_PAUSE);
             waited_ns += PROGRESS_PAUSE) {
            log_message("still writing what was buffered, after %" PRId64 " s", waited_ns / SECOND);
        }
    }
}

static int stop(struct run *run, int result, daq_error *error) {
    if ((run->close_result = drain(run, &run->close_error)) == 0) {
        close_with_progress(run);
    }
    if (run->close_result < 0) {
        if (result < 0) {
            error_print(error);
        }
        *error = run->close_error;
        result = -1;
    }
    if (!(run->totals = totals_read(run->monitor.receiver))) {
        return fail_memory(error);
    }
    if (result == 0 && run->totals->function.lost_on_disk > 0) {
        result = fail_run(error,
                          "%" PRIu64 " packets could not be stored.\nUse a faster or larger disk.",
                          run->totals->function.lost_on_disk);
    }
    uint64_t loss = loss_total(&run->totals->loss);
    if (result == 0 && loss > 0 && run->monitor.receiver->settings.function == &pattern_function) {
        /* The words alone do not show a loss of whole cycles. */
        result = fail_run(error,
                          "The pattern check failed: %" PRIu64
                          " packets were lost.\nSee the loss by place.",
                          loss);
    }
    if (run->totals->packets == 0 && loss == 0) {
        log_message("no packet arrived; %" PRIu64 " others were let through. Check --interface, "
                    "--ports and the MTU (%u) against what the "
                    "detector sends",
                    run->totals->passed,
                    run->monitor.receiver->settings.interface.mtu);
    }
    monitor_finish(&run->monitor, run->totals, result < 0 ? error->exit_code : 0);
    return result;
}

/* A mistake in --set must not wait for the run-control client. A user's function does not expect to
 * be opened twice. */
static int try_function_options(const struct receive_settings *settings, daq_error *error) {
    if (!settings->function_options || !function_is_builtin(settings->function)) {
        return 0;
    }
    struct arena arena = {.node = ANY_NODE};
    struct function_host host = {.setup = {.workers = 1, .directory = settings->directory},
                                 .arena = &arena};
    void *state = NULL;
    int result =
        function_open(&host, settings->function, settings->function_options, &state, error);
    if (result == 0) {
        function_close(settings->function, state, error);
    }
    arena_free(&arena);
    return result < 0 && error->exit_code == EXIT_USAGE ? -1 : 0;
}

/* Standard output may be a pipe whose reader the same Ctrl-C has ended. */
static void keep_summary(const struct request *request, const json_t *summary) {
    const struct receive_settings *settings = &request->settings;
    if (!request->output && !function_writes_files(settings->function)) {
        return;
    }
    char path[PATH_MAX];
    daq_error error;
    int file = file_create(&(struct scits_daq_setup){.instance = (unsigned)settings->instance,
                                                     .directory = settings->directory},
                           "run",
                           "json",
                           path,
                           &error);
    if (file < 0 || json_dumpfd(summary, file, JSON_INDENT(1) | JSON_REAL_PRECISION(9)) < 0 ||
        fsync(file) < 0) {
        log_message("warning: the closing JSON cannot be kept in %s: %s",
                    settings->directory,
                    strerror(errno));
        if (file >= 0) {
            unlink(path);
        }
    }
    if (file >= 0) {
        close(file);
    }
}

static int claim_names(struct run *run, const struct request *request, daq_error *error) {
    struct monitor *monitor = &run->monitor;
    if (monitor->telemetry && instance_claim(&run->claim,
                                             &request->settings,
                                             monitor->host,
                                             telemetry_port(monitor->telemetry),
                                             error) < 0) {
        return -1;
    }
    monitor->instance = run->claim.number;
    return 0;
}

static int perform(struct run *run, const struct request *request, daq_error *error) {
    if ((request->tunes && tuning_open(&run->tuning, error) < 0) ||
        (request->telemetry &&
         !(run->monitor.telemetry =
               telemetry_open(request->telemetry, request->token_file, TELEMETRY_BUFFER, error)))) {
        return -1;
    }
    if (request->control.address != NO_CONTROL) {
        if (try_function_options(&request->settings, error) < 0) {
            return -1;
        }
        int result =
            control_accept(&run->control, request->control, run->signals.descriptor, error);
        if (result < 0 || run->control.client < 0) {
            return result;
        }
    }
    if (claim_names(run, request, error) < 0 ||
        !(run->monitor.receiver = receiver_start(&request->settings, NULL, error)) ||
        monitor_start(&run->monitor, error) < 0) {
        return -1;
    }
    if (request->tunes) {
        tuning_apply(&run->tuning, run->monitor.receiver);
    }
    say_ready(run->monitor.receiver);
    control_send_ready(&run->control);
    return stop(run, watch(run, request->duration_ns, error), error);
}

static int run_command(int argc,
                       char **argv,
                       const struct scits_daq_function *function,
                       bool relays) {
    char host[256] = "unknown";
    gethostname(host, sizeof host - 1);
    struct request request = {
        .settings = receive_defaults(), .host = host, .control.address = NO_CONTROL};
    request.settings.function = function ? function : request.settings.function;
    request.settings.relay = relays ? &request.relay : NULL;
    int exit_code;
    daq_error error;
    if (!read_request(&request, argc, argv, &exit_code)) {
        return exit_code;
    }
    if (complete_settings(&request, &error) < 0) {
        return error_print(&error);
    }

    struct run run = {.control.client = -1,
                      .claim.socket = -1,
                      .monitor = {.host = request.host, .has_terminal = isatty(STDERR_FILENO)}};
    stop_signals_open(&run.signals);
    exit_code = perform(&run, &request, &error) < 0 ? error_print(&error) : 0;
    struct receiver *receiver = run.monitor.receiver;
    json_t *summary = run.totals ? summary_json(receiver, run.totals) : NULL;

    /* The interface and the names are free before the client hears CLOSED, and before a slow store
     * is waited for. */
    tuning_close(&run.tuning);
    instance_release(&run.claim);
    receiver_free(run.is_abandoned ? NULL : receiver);
    control_close(&run.control, &request.settings, run.totals, exit_code ? &error : NULL);
    uint64_t dropped = telemetry_close(run.monitor.telemetry, TELEMETRY_CLOSE_TIMEOUT).dropped;
    if (dropped > 0) {
        log_message("warning: %" PRIu64 " telemetry reports did not reach the store", dropped);
    }
    if (summary) {
        json_object_set_new(summary, "telemetry_dropped", json_integer((json_int_t)dropped));
        keep_summary(&request, summary);
        exit_code = print_result(summary) ? exit_code : EXIT_RUN;
    }
    monitor_free(&run.monitor);
    free(run.totals);
    stop_signals_close(&run.signals);
    return exit_code;
}

int scits_daq_receive(int argc, char **argv, const struct scits_daq_function *function) {
    return run_command(argc, argv, function, false);
}

int receive_as_relay(int argc, char **argv, const struct scits_daq_function *relay) {
    return run_command(argc, argv, relay, true);
}
