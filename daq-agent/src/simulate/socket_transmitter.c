#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

#include "simulate/transmitter.h"

enum { HEADERS = IP_BYTES + UDP_BYTES };

struct flow {
    int socket;
    struct endpoint from, to;
    struct sockaddr_in address;
};

struct socket_transmitter {
    struct transmitter base;
    struct transmit_config config;
    int raw_socket; /* -1 unless it writes the headers itself */
    uint32_t opened, waiting;
    struct flow flows[MAX_SIMULATED_STREAMS];
    int sockets[TRANSMIT_BATCH];
    struct mmsghdr messages[TRANSMIT_BATCH];
    struct iovec parts[TRANSMIT_BATCH];
    uint8_t datagrams[];
};

static uint8_t *next_datagram(struct socket_transmitter *self) {
    return self->datagrams + (size_t)self->waiting * (HEADERS + self->config.size);
}

static int refuse(const struct socket_transmitter *self, daq_error *error) {
    return fail_run(error,
                    "Packets of %u bytes cannot be sent to %s: %s.\n%s",
                    self->config.size,
                    address_text(self->config.to.address).text,
                    strerror(errno),
                    errno == EMSGSIZE
                        ? "The MTU is too small: it must be --size + 28. Raise it with ip link set "
                          "dev IF mtu N, or lower --size."
                        : "Check the address, and that ip route get finds a way to it.");
}

static int flush(struct transmitter *transmitter, daq_error *error) {
    struct socket_transmitter *self = (struct socket_transmitter *)transmitter;
    for (uint32_t first = 0; first < self->waiting;) {
        uint32_t end = first + 1;
        while (end < self->waiting && self->sockets[end] == self->sockets[first]) {
            end++;
        }
        /* A detector goes on sending, whether or not anybody listens. A refusal is about an earlier
         * packet. */
        int sent = sendmmsg(self->sockets[first], self->messages + first, end - first, 0);
        if (sent < 0 && errno != ECONNREFUSED && errno != EINTR && errno != ENOBUFS) {
            return refuse(self, error);
        }
        first += (uint32_t)MAX(sent, 0);
    }
    self->waiting = 0;
    return 0;
}

static uint8_t *reserve(struct transmitter *transmitter, uint32_t stream, daq_error *error) {
    (void)stream, (void)error;
    return next_datagram((struct socket_transmitter *)transmitter) + HEADERS;
}

static int commit(struct transmitter *transmitter,
                  uint32_t stream,
                  uint32_t size,
                  int64_t flipped_bit,
                  daq_error *error) {
    struct socket_transmitter *self = (struct socket_transmitter *)transmitter;
    struct flow *flow = &self->flows[stream];
    struct iovec *part = &self->parts[self->waiting];
    struct msghdr *message = &self->messages[self->waiting].msg_hdr;
    if (self->raw_socket >= 0) {
        finish_datagram(next_datagram(self), flow->from, flow->to, size, flipped_bit);
        *part = (struct iovec){next_datagram(self), HEADERS + size};
        *message = (struct msghdr){.msg_name = &flow->address,
                                   .msg_namelen = sizeof flow->address,
                                   .msg_iov = part,
                                   .msg_iovlen = 1};
    } else {
        *part = (struct iovec){next_datagram(self) + HEADERS, size};
        *message = (struct msghdr){.msg_iov = part, .msg_iovlen = 1};
    }
    self->sockets[self->waiting++] = self->raw_socket >= 0 ? self->raw_socket : flow->socket;
    return self->waiting == TRANSMIT_BATCH ? flush(transmitter, error) : 0;
}

static void close_transmitter(struct transmitter *transmitter) {
    struct socket_transmitter *self = (struct socket_transmitter *)transmitter;
    for (uint32_t i = 0; i < self->opened; i++) {
        close(self->flows[i].socket);
    }
    if (self->raw_socket >= 0) {
        close(self->raw_socket);
    }
    free(self);
}

/* With a raw socket too, a UDP socket holds the source port and finds the source address. */
static int open_flow(struct socket_transmitter *self, daq_error *error) {
    const struct transmit_config *config = &self->config;
    uint32_t stream = self->opened++;
    struct flow *flow = &self->flows[stream];
    flow->to = stream_destination(config, stream);
    flow->address = (struct sockaddr_in){.sin_family = AF_INET,
                                         .sin_port = htons(flow->to.port),
                                         .sin_addr = {htonl(flow->to.address)}};
    flow->socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    setsockopt(flow->socket, IPPROTO_IP, IP_MTU_DISCOVER, &(int){IP_PMTUDISC_DO}, sizeof(int));

    struct sockaddr_in own = {
        .sin_family = AF_INET,
        .sin_port = htons(config->source_port ? (uint16_t)(config->source_port + stream) : 0)};
    if (bind(flow->socket, (struct sockaddr *)&own, sizeof own) < 0) {
        return fail_run(error,
                        "Source port %u cannot be used: %s.\nChoose another --source-port.",
                        ntohs(own.sin_port),
                        strerror(errno));
    }
    if (connect(flow->socket, (struct sockaddr *)&flow->address, sizeof flow->address) < 0 ||
        getsockname(flow->socket, (struct sockaddr *)&own, &(socklen_t){sizeof own}) < 0) {
        return refuse(self, error);
    }
    flow->from = (struct endpoint){ntohl(own.sin_addr.s_addr), ntohs(own.sin_port)};
    return 0;
}

struct transmitter *socket_transmitter_open(const struct transmit_config *config,
                                            daq_error *error) {
    struct socket_transmitter *self =
        calloc(1, sizeof *self + (size_t)TRANSMIT_BATCH * (HEADERS + config->size));
    if (!self) {
        (void)fail_memory(error);
        return NULL;
    }
    self->base = (struct transmitter){reserve, commit, flush, close_transmitter};
    self->config = *config;
    self->raw_socket =
        config->corrupts ? socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW) : -1;
    int result = 0;
    if (config->corrupts && self->raw_socket < 0) {
        result = fail_run(error,
                          "--corrupt needs CAP_NET_RAW, to send a wrong checksum.\nRun it as root, "
                          "or leave --corrupt out.");
    }
    while (result == 0 && self->opened < config->streams) {
        result = open_flow(self, error);
    }
    if (result < 0) {
        close_transmitter(&self->base);
        return NULL;
    }
    return &self->base;
}
