/* What the process may do, how it is told to stop, and how it prints its result. */
#pragma once

#include <jansson.h>
#include <signal.h>

#include "base/basics.h"

/* Those of NET_RAW, NET_ADMIN and BPF that are missing, as "CAP_NET_RAW, CAP_BPF". Empty if none
 * is. */
const char *missing_xdp_capabilities(char text[64]);
bool may_lock_any_memory(void);
bool kernel_is_at_least(const char *release);

#define CAPABILITY_REMEDY \
    "Run it as root, or grant them: sudo setcap " \
    "cap_net_raw,cap_net_admin,cap_bpf,cap_ipc_lock+ep $(command -v scits-daq)."

/* While it is open, SIGINT, SIGTERM and SIGHUP only make `descriptor` readable, and SIGPIPE and
 * SIGXFSZ become errors of the call. */
struct stop_signals {
    int descriptor;
    sigset_t previous;
};

void stop_signals_open(struct stop_signals *signals);
/* Returns how many have come since the last call. */
unsigned stop_signals_read(struct stop_signals *signals);
void stop_signals_close(struct stop_signals *signals);

/* A path or name as a JSON string, although it may not be UTF-8. */
json_t *json_text(const char *text);

/* Prints the object on one line and frees it. Returns false, with an error printed, if standard
 * output did not take it. */
bool print_result(json_t *result);
