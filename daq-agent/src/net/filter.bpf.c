/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
 * The kernel gives NIC timestamps only to a program whose licence is compatible with its own. */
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

enum kind { OTHER, OURS, OTHER_FRAGMENT, OUR_FIRST_FRAGMENT };

/* In constant steps, which the compiler must not join: without CAP_PERFMON the kernel may refuse a
 * variable offset into a packet. */
static __always_inline void *after_options(struct iphdr *ip) {
    __u32 *word = (void *)(ip + 1);
    int option_words = ip->ihl - 5;
#pragma unroll
    for (int bit = 0; bit < 4; bit++) {
        if (option_words >> bit & 1) {
            asm volatile("" : "+r"(word));
            word += 1 << bit;
            asm volatile("" : "+r"(word));
        }
    }
    return word;
}

static __always_inline enum kind classify(void *data, void *end, const struct filter_rule *rule) {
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
    if ((void *)(ip + 1) > end || *type != bpf_htons(ETH_P_IP) || ip->version != 4 || ip->ihl < 5 ||
        ip->protocol != IPPROTO_UDP ||
        (bpf_ntohl(ip->saddr) & rule->source_mask) != rule->source_address) {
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
    __u16 port = bpf_ntohs(udp->dest), source_port = bpf_ntohs(udp->source);
    if (port < rule->first_port || port > rule->last_port ||
        source_port < rule->first_source_port || source_port > rule->last_source_port) {
        return fragment & MORE_FRAGMENTS ? OTHER_FRAGMENT : OTHER;
    }
    return fragment & MORE_FRAGMENTS ? OUR_FIRST_FRAGMENT : OURS;
}

static __always_inline void stamp(struct xdp_md *context, __u64 hardware_ns) {
    struct frame_timestamp taken = {hardware_ns, STAMP_HARDWARE}, *place = POINTER(context->data);
    if (hardware_ns == 0) {
        taken = (struct frame_timestamp){bpf_ktime_get_ns(), STAMP_MONOTONIC};
    }
    if ((void *)(place + 1) <= POINTER(context->data_end)) {
        *place = taken;
    }
}

static __always_inline int decide(struct xdp_md *context) {
    __u32 zero = 0;
    const struct filter_settings *current = bpf_map_lookup_elem(&settings, &zero);
    if (!current || !current->is_enabled) {
        return XDP_PASS;
    }
    enum kind kind = classify(POINTER(context->data), POINTER(context->data_end), &current->rule);
    if (kind == OURS &&
        bpf_redirect_map(&sockets, context->rx_queue_index, XDP_PASS) == XDP_REDIRECT) {
        return XDP_REDIRECT;
    }
    struct filter_counts *count = bpf_map_lookup_elem(&counts, &zero);
    if (count) {
        count->passed += kind == OTHER;
        count->unserved += kind == OURS;
        count->fragments += kind == OTHER_FRAGMENT || kind == OUR_FIRST_FRAGMENT;
        count->fragmented += kind == OUR_FIRST_FRAGMENT;
    }
    return XDP_PASS;
}

SEC("xdp")
int scits_filter(struct xdp_md *context) {
    int action = decide(context);
    if (action == XDP_REDIRECT) {
        __u64 hardware_ns = 0;
#ifdef WITH_HARDWARE_TIME
        if (bpf_xdp_metadata_rx_timestamp(context, &hardware_ns) != 0) {
            hardware_ns = 0;
        }
#endif
        stamp(context, hardware_ns);
    }
    return action;
}

/* The benchmark's yardstick: it looks at nothing. */
SEC("xdp")
int scits_bare(struct xdp_md *context) {
    return (int)bpf_redirect_map(&sockets, context->rx_queue_index, XDP_PASS);
}
