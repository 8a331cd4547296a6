#include "receive/control.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "receive/summary.h"

/* Never waits: a client that reads nothing must not hold the run up. */
static bool tell(struct control *control, const char *text) {
    return control->client >= 0 &&
           send(control->client, text, strlen(text), MSG_NOSIGNAL | MSG_DONTWAIT) ==
               (ssize_t)strlen(text);
}

static int listen_at(struct endpoint endpoint, daq_error *error) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(endpoint.port),
                                  .sin_addr = {htonl(endpoint.address)}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, 1) < 0) {
        int cause = errno;
        close(listener);
        return fail_run(error,
                        "--control cannot listen on %s:%u: %s.\nChoose a free port on an address "
                        "of this machine.%s",
                        address_text(endpoint.address).text,
                        endpoint.port,
                        strerror(cause),
                        endpoint.port == 9000 ? " 9000 is also ClickHouse's port." : "");
    }
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    log_message("waiting for the run-control client on %s:%u",
                address_text(endpoint.address).text,
                ntohs(address.sin_port));
    return listener;
}

int control_accept(struct control *control, struct endpoint endpoint, int stop, daq_error *error) {
    int listener = listen_at(endpoint, error);
    if (listener < 0) {
        return -1;
    }
    struct pollfd watched[] = {{.fd = stop, .events = POLLIN}, {.fd = listener, .events = POLLIN}};
    while (control->client < 0 && !watched[0].revents) {
        poll(watched, COUNT_OF(watched), -1);
        control->client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    }
    close(listener);
    if (control->client >= 0) {
        setsockopt(control->client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        tell(control, "STARTED\n");
    }
    return 0;
}

void control_send_ready(struct control *control) {
    tell(control, "READY\n");
}

bool control_serve(struct control *control) {
    char bytes[4096];
    ssize_t length = recv(control->client, bytes, sizeof bytes, MSG_DONTWAIT);
    if (length < 0 && (errno == EAGAIN || errno == EINTR)) {
        return false;
    }
    if (length <= 0) {
        log_message("the run-control client has gone, which ends the run");
        return true;
    }
    struct control_commands commands = control_parse(&control->parser, bytes, (size_t)length);
    if (commands.has_unknown && !control->has_warned) {
        control->has_warned = true;
        log_message("warning: the run-control client sent something that is neither QUERY nor "
                    "CLOSE, and gets no answer to it");
    }
    while (commands.queries-- > 0 && tell(control, "READY\n")) {
    }
    return commands.closes;
}

/* DQDK's five keys come first, in its order and with its two decimals. */
static void tell_result(struct control *control,
                        const struct receive_settings *settings,
                        const struct totals *totals,
                        const daq_error *failure) {
    char *directory = realpath(settings->directory, NULL);
    json_t *rest =
        json_pack("{so so so*}",
                  "directory",
                  json_text(directory ? directory : settings->directory),
                  "loss",
                  loss_json(&totals->loss, totals_show_gaps(totals, &settings->sequence)),
                  "error",
                  failure ? json_text(failure->text) : NULL);
    char *rest_text = json_dumps(rest, 0), *result;
    int64_t hundredths = totals->elapsed_ns / (MILLISECOND / 100);
    if (rest_text &&
        asprintf(&result,
                 "{\"total_received_events\": %" PRIu64 ", \"total_received_bytes\": %" PRIu64
                 ", \"total_received_packets\": %" PRIu64 ", \"dqdk_runtime_ms\": %" PRId64
                 ".%02" PRId64 ", %s",
                 totals->function.events,
                 totals->bytes,
                 totals->packets,
                 hundredths / 100,
                 hundredths % 100,
                 rest_text + 1) > 0) {
        tell(control, result);
        free(result);
    }
    free(rest_text);
    json_decref(rest);
    free(directory);
}

void control_close(struct control *control,
                   const struct receive_settings *settings,
                   const struct totals *totals,
                   const daq_error *failure) {
    static const struct totals nothing;
    if (control->client < 0) {
        return;
    }
    if (failure) {
        tell(control, "ERROR\n");
    }
    tell(control, "CLOSED\n");
    tell_result(control, settings, totals ? totals : &nothing, failure);

    /* Closing with unread bytes would reset the connection, and could take the result with it. */
    char unread[4096];
    shutdown(control->client, SHUT_WR);
    for (int reads = 0;
         reads < 1024 && recv(control->client, unread, sizeof unread, MSG_DONTWAIT) > 0;
         reads++) {
    }
    close(control->client);
    control->client = -1;
}
