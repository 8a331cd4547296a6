/* This module loads the XDP filter and attaches it to an interface. It uses a bpf_link, so the
 * filter is removed when the process ends, even after a crash. */
#pragma once

#include "net/filter_maps.h"
#include "net/interface.h"

struct filter_options {
    bool generic;
    bool multi_buffer;
    bool hardware_time;
    bool bare; /* loads the benchmark's program, which redirects every frame */
};

struct filter {
    struct bpf_object *object;
    int link;
    struct filter_settings settings;
};

/* The filter passes every frame until filter_enable(). On failure, errno has the kernel's cause. */
int filter_attach(struct filter *filter,
                  const struct interface *interface,
                  struct filter_options options,
                  daq_error *error);

int filter_add_socket(struct filter *filter, uint32_t queue, int socket, daq_error *error);

void filter_enable(struct filter *filter, struct filter_rule rule);

/* Stops redirecting, and returns once the last redirected frame is in its ring. */
void filter_disable(struct filter *filter);

struct filter_counts filter_read_counts(const struct filter *filter);

/* It is safe to call this on a zeroed filter. */
void filter_detach(struct filter *filter);

/* Returns the id of the XDP program on the interface, or 0 if there is none. */
uint32_t filter_attached_program(const struct interface *interface);
