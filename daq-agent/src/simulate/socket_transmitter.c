/* This transmitter sends batches with sendmmsg(). */
#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

#include "net/socket_options.h"
#include "simulate/transmitter.h"

enum { HEADER_BYTES = IP_BYTES + UDP_BYTES };

struct flow {
    int socket;
    struct endpoint from;
    struct endpoint to;
    struct sockaddr_in address;
};

struct socket_transmitter {
    struct transmitter base;
    struct transmit_config config;
    int raw_socket; /* -1 unless it writes the headers itself */
    uint32_t opened;
    uint32_t waiting;
    struct flow flows[MAX_SIMULATED_STREAMS];
    int sockets[TRANSMIT_BATCH];
    struct mmsghdr messages[TRANSMIT_BATCH];
    struct iovec parts[TRANSMIT_BATCH];
    uint8_t datagrams[];
};

static uint8_t *next_datagram(struct socket_transmitter *self) {
    return self->datagrams + (size_t)self->waiting * (HEADER_BYTES + self->config.size);
}

static int fail_to_send(const struct socket_transmitter *self, daq_error *error) {
    int cause = errno;
    const char *remedy = "Check the address, and that ip route get finds a way to it.";
    if (cause == EMSGSIZE) {
        remedy = "The MTU is too small: it must be --size + 28. Raise it with ip link set dev IF "
                 "mtu N, or lower --size.";
    }
    return fail_run(error,
                    "Packets of %u bytes cannot be sent to %s: %s.\n%s",
                    self->config.size,
                    address_text(self->config.to.address).text,
                    strerror(cause),
                    remedy);
}

static int flush(struct transmitter *transmitter, daq_error *error) {
    struct socket_transmitter *self = (struct socket_transmitter *)transmitter;
    uint32_t first = 0;
    while (first < self->waiting) {
        /* Consecutive messages for the same socket go in one call. */
        uint32_t end = first + 1;
        while (end < self->waiting && self->sockets[end] == self->sockets[first]) {
            end++;
        }
        /* A detector goes on sending whether or not anybody listens. ECONNREFUSED is about an
         * earlier packet, so these are simply sent again. */
        int sent = sendmmsg(self->sockets[first], self->messages + first, end - first, 0);
        if (sent < 0 && errno != ECONNREFUSED && errno != EINTR && errno != ENOBUFS) {
            return fail_to_send(self, error);
        }
        first += (uint32_t)MAX(sent, 0);
    }
    self->waiting = 0;
    return 0;
}

static uint8_t *reserve(struct transmitter *transmitter, uint32_t stream, daq_error *error) {
    (void)stream;
    (void)error;
    return next_datagram((struct socket_transmitter *)transmitter) + HEADER_BYTES;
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
        *part = (struct iovec){.iov_base = next_datagram(self), .iov_len = HEADER_BYTES + size};
        *message = (struct msghdr){
            .msg_name = &flow->address,
            .msg_namelen = sizeof flow->address,
            .msg_iov = part,
            .msg_iovlen = 1,
        };
        self->sockets[self->waiting] = self->raw_socket;
    } else {
        *part = (struct iovec){.iov_base = next_datagram(self) + HEADER_BYTES, .iov_len = size};
        *message = (struct msghdr){.msg_iov = part, .msg_iovlen = 1};
        self->sockets[self->waiting] = flow->socket;
    }

    self->waiting++;
    if (self->waiting == TRANSMIT_BATCH) {
        return flush(transmitter, error);
    }
    return 0;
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

/* Each stream has a UDP socket even if a raw one does the sending. It reserves the source port, and
 * has the kernel choose the source address. */
static int open_flow(struct socket_transmitter *self, uint32_t stream, daq_error *error) {
    const struct transmit_config *config = &self->config;
    struct flow *flow = &self->flows[stream];
    flow->to = stream_destination(config, stream);
    flow->address = (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons(flow->to.port),
        .sin_addr = {htonl(flow->to.address)},
    };
    flow->socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    self->opened++;
    /* A packet that is too long for the link must fail, and not be sent in fragments. */
    socket_set_int(flow->socket, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO);

    struct sockaddr_in local = {.sin_family = AF_INET};
    if (config->source_port != 0) {
        local.sin_port = htons((uint16_t)(config->source_port + stream));
    }
    if (bind(flow->socket, (struct sockaddr *)&local, sizeof local) < 0) {
        return fail_run(error,
                        "Source port %u cannot be used: %s.\n"
                        "Choose another --source-port.",
                        ntohs(local.sin_port),
                        strerror(errno));
    }
    socklen_t size = sizeof local;
    if (connect(flow->socket, (struct sockaddr *)&flow->address, sizeof flow->address) < 0 ||
        getsockname(flow->socket, (struct sockaddr *)&local, &size) < 0) {
        return fail_to_send(self, error);
    }
    flow->from.address = ntohl(local.sin_addr.s_addr);
    flow->from.port = ntohs(local.sin_port);
    return 0;
}

static int open_sockets(struct socket_transmitter *self, daq_error *error) {
    self->raw_socket = -1;
    if (self->config.corrupts) {
        self->raw_socket = socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW);
        if (self->raw_socket < 0) {
            return fail_run(error,
                            "--corrupt needs CAP_NET_RAW, to send a wrong checksum.\n"
                            "Run it as root, or leave --corrupt out.");
        }
    }
    for (uint32_t stream = 0; stream < self->config.streams; stream++) {
        if (open_flow(self, stream, error) < 0) {
            return -1;
        }
    }
    return 0;
}

struct transmitter *socket_transmitter_open(const struct transmit_config *config,
                                            daq_error *error) {
    size_t batch_bytes = (size_t)TRANSMIT_BATCH * (HEADER_BYTES + config->size);
    struct socket_transmitter *self = calloc(1, sizeof *self + batch_bytes);
    if (!self) {
        (void)fail_memory(error);
        return NULL;
    }
    self->base = (struct transmitter){
        .reserve = reserve,
        .commit = commit,
        .flush = flush,
        .close = close_transmitter,
    };
    self->config = *config;
    if (open_sockets(self, error) < 0) {
        close_transmitter(&self->base);
        return NULL;
    }
    return &self->base;
}
