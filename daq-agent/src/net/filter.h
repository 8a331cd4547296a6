/* Loads the XDP filter and holds it on an interface by a bpf_link, which ends with the process
 * however that ends. */
#pragma once

#include "net/filter_maps.h"
#include "net/interface.h"

struct filter_options {
    bool generic;
    bool multi_buffer;
    bool hardware_time;
    bool bare; /* the benchmark's program, which takes every frame */
};

struct filter {
    struct bpf_object *object;
    int link;
    struct filter_settings settings;
};

/* It passes everything until filter_open(). On failure, errno has the kernel's cause. */
int filter_attach(struct filter *filter,
                  const struct interface *interface,
                  struct filter_options options,
                  daq_error *error);
int filter_add_socket(struct filter *filter, uint32_t queue, int socket, daq_error *error);
void filter_enable(struct filter *filter, struct filter_rule rule);
/* Returns when the last redirected frame is in its ring. */
void filter_disable(struct filter *filter);
struct filter_counts filter_read_counts(const struct filter *filter);
/* Also takes a zeroed filter. */
void filter_detach(struct filter *filter);

/* The id of the XDP program on the interface, or 0. */
uint32_t filter_attached_program(const struct interface *interface);
