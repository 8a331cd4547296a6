/* This module finds out what the process is allowed to do, and catches the signals that stop it. */
#pragma once

#include <signal.h>

#include "base/basics.h"

/* Lists which of CAP_NET_RAW, CAP_NET_ADMIN and CAP_BPF the process lacks, with commas between
 * them. Returns `text`, which is empty if none is missing. */
const char *missing_xdp_capabilities(char text[64]);
bool may_lock_any_memory(void);
bool kernel_is_at_least(const char *release);

#define CAPABILITY_REMEDY \
    "Run it as root, or grant them: sudo setcap " \
    "cap_net_raw,cap_net_admin,cap_bpf,cap_ipc_lock+ep $(command -v scits-daq)."

/* While this is open, SIGINT, SIGTERM and SIGHUP do nothing but make `descriptor` readable. SIGPIPE
 * and SIGXFSZ are ignored, so the call that would raise them fails instead. */
struct stop_signals {
    int descriptor;
    sigset_t previous;
};

void stop_signals_open(struct stop_signals *signals);
/* Returns how many signals have arrived since the last call. */
unsigned stop_signals_read(struct stop_signals *signals);
void stop_signals_close(struct stop_signals *signals);
