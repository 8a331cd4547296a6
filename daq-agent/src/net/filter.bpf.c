/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
 *
 * This XDP program redirects the detector's datagrams to AF_XDP sockets, and passes all other
 * traffic to the kernel. It has two licences because the kernel gives NIC timestamps only to a
 * program whose licence is compatible with its own. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/udp.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "net/filter_maps.h"

#define MORE_FRAGMENTS 0x2000
#define FRAGMENT_OFFSET 0x1fff

char program_licence[] SEC("license") = "GPL";

struct {
    __uint(type, BPF_MAP_TYPE_XSKMAP);
    __uint(max_entries, MAX_QUEUES);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} sockets SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct filter_settings);
} settings SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct filter_counts);
} counts SEC(".maps");

extern int bpf_xdp_metadata_rx_timestamp(const struct xdp_md *context, __u64 *timestamp) __ksym;

#define POINTER(field) ((void *)(long)(field))

enum frame_kind {
    OTHER,
    OURS,
    OTHER_FRAGMENT,
    OUR_FIRST_FRAGMENT,
};

/* Skips the IP options in steps of constant size, because without CAP_PERFMON the kernel may refuse
 * a variable offset into a packet. The empty asm statements keep the compiler from merging the
 * steps. */
static __always_inline void *after_options(struct iphdr *ip) {
    __u32 *word = (void *)(ip + 1);
    int option_words = ip->ihl - 5;
#pragma unroll
    for (int bit = 0; bit < 4; bit++) {
        if ((option_words >> bit) & 1) {
            asm volatile("" : "+r"(word));
            word += 1 << bit;
            asm volatile("" : "+r"(word));
        }
    }
    return word;
}

static __always_inline int is_udp_from_source(const struct iphdr *ip,
                                              const struct filter_rule *rule) {
    if (ip->version != 4 || ip->ihl < 5 || ip->protocol != IPPROTO_UDP) {
        return 0;
    }
    return (bpf_ntohl(ip->saddr) & rule->source_mask) == rule->source_address;
}

static __always_inline int has_our_ports(const struct udphdr *udp, const struct filter_rule *rule) {
    __u16 port = bpf_ntohs(udp->dest);
    __u16 source_port = bpf_ntohs(udp->source);
    if (port < rule->first_port || port > rule->last_port) {
        return 0;
    }
    return source_port >= rule->first_source_port && source_port <= rule->last_source_port;
}

static __always_inline enum frame_kind classify(void *data,
                                                void *end,
                                                const struct filter_rule *rule) {
    __be16 *type = data + 2 * ETH_ALEN;
    if ((void *)(type + 1 + 2 * MAX_VLAN_TAGS) > end) {
        return OTHER;
    }
#pragma unroll
    for (int tags = 0; tags < MAX_VLAN_TAGS; tags++) {
        if (*type == bpf_htons(ETH_P_8021Q) || *type == bpf_htons(ETH_P_8021AD)) {
            type += 2;
        }
    }

    struct iphdr *ip = (void *)(type + 1);
    if ((void *)(ip + 1) > end || *type != bpf_htons(ETH_P_IP) || !is_udp_from_source(ip, rule)) {
        return OTHER;
    }
    __u16 fragment = bpf_ntohs(ip->frag_off);
    if (fragment & FRAGMENT_OFFSET) {
        return OTHER_FRAGMENT;
    }

    struct udphdr *udp = after_options(ip);
    if ((void *)(udp + 1) > end) {
        return OTHER;
    }
    if (!has_our_ports(udp, rule)) {
        return (fragment & MORE_FRAGMENTS) ? OTHER_FRAGMENT : OTHER;
    }
    return (fragment & MORE_FRAGMENTS) ? OUR_FIRST_FRAGMENT : OURS;
}

static __always_inline void write_timestamp(struct xdp_md *context, __u64 hardware_ns) {
    struct frame_timestamp timestamp = {.time_ns = hardware_ns, .clock = STAMP_HARDWARE};
    struct frame_timestamp *target = POINTER(context->data);
    if (hardware_ns == 0) {
        timestamp.time_ns = bpf_ktime_get_ns();
        timestamp.clock = STAMP_MONOTONIC;
    }
    if ((void *)(target + 1) <= POINTER(context->data_end)) {
        *target = timestamp;
    }
}

static __always_inline void count_passed_frame(enum frame_kind kind) {
    __u32 zero = 0;
    struct filter_counts *count = bpf_map_lookup_elem(&counts, &zero);
    if (!count) {
        return;
    }
    switch (kind) {
    case OTHER:
        count->passed++;
        break;
    case OURS:
        count->unserved++;
        break;
    case OTHER_FRAGMENT:
        count->fragments++;
        break;
    case OUR_FIRST_FRAGMENT:
        count->fragments++;
        count->fragmented++;
        break;
    }
}

static __always_inline int choose_action(struct xdp_md *context) {
    __u32 zero = 0;
    const struct filter_settings *current = bpf_map_lookup_elem(&settings, &zero);
    if (!current || !current->is_enabled) {
        return XDP_PASS;
    }
    enum frame_kind kind =
        classify(POINTER(context->data), POINTER(context->data_end), &current->rule);
    if (kind == OURS) {
        long action = bpf_redirect_map(&sockets, context->rx_queue_index, XDP_PASS);
        if (action == XDP_REDIRECT) {
            return XDP_REDIRECT;
        }
    }
    count_passed_frame(kind);
    return XDP_PASS;
}

SEC("xdp")
int scits_filter(struct xdp_md *context) {
    int action = choose_action(context);
    if (action == XDP_REDIRECT) {
        __u64 hardware_ns = 0;
#ifdef WITH_HARDWARE_TIME
        if (bpf_xdp_metadata_rx_timestamp(context, &hardware_ns) != 0) {
            hardware_ns = 0;
        }
#endif
        write_timestamp(context, hardware_ns);
    }
    return action;
}

/* This program is the benchmark's baseline. It redirects every frame without reading it. */
SEC("xdp")
int scits_bare(struct xdp_md *context) {
    return (int)bpf_redirect_map(&sockets, context->rx_queue_index, XDP_PASS);
}
