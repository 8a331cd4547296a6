#include "base/process.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"

static bool has_capability(unsigned capability) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           sets[capability / 32].effective >> capability % 32 & 1;
}

const char *missing_xdp_capabilities(char text[64]) {
    snprintf(text,
             64,
             "%s%s%s",
             has_capability(CAP_NET_RAW) ? "" : ", CAP_NET_RAW",
             has_capability(CAP_NET_ADMIN) ? "" : ", CAP_NET_ADMIN",
             has_capability(CAP_BPF) || has_capability(CAP_SYS_ADMIN) ? "" : ", CAP_BPF");
    return text + strspn(text, ", ");
}

bool kernel_is_at_least(const char *release) {
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, release) >= 0;
}

bool may_lock_any_memory(void) {
    return has_capability(CAP_IPC_LOCK);
}

void stop_signals_open(struct stop_signals *signals) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);

    /* Under nohup, a closed terminal must not end the run. */
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
        sigaddset(&set, SIGHUP);
    }
    signals->descriptor = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    pthread_sigmask(SIG_BLOCK, &set, &signals->previous);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

unsigned stop_signals_read(struct stop_signals *signals) {
    struct signalfd_siginfo taken;
    unsigned count = 0;
    while (read(signals->descriptor, &taken, sizeof taken) > 0) {
        count++;
    }
    return count;
}

void stop_signals_close(struct stop_signals *signals) {
    stop_signals_read(signals);
    close(signals->descriptor);
    pthread_sigmask(SIG_SETMASK, &signals->previous, NULL);
}

json_t *json_text(const char *text) {
    json_t *string = json_string(text);
    char *plain = string ? NULL : strdup(text);
    if (plain) {
        for (char *at = plain; *at; at++) {
            *at = (char)(*at & 0x80 ? '?' : *at);
        }
        string = json_string(plain);
        free(plain);
    }
    return string;
}

bool print_result(json_t *result) {
    bool printed = json_dumpf(result, stdout, JSON_REAL_PRECISION(9)) == 0 && puts("") >= 0 &&
                   fflush(stdout) == 0;
    if (!printed) {
        daq_error error;
        error_set(&error,
                  EXIT_RUN,
                  "The result cannot be written: %s.\nCheck where standard output goes.",
                  strerror(errno));
        error_print(&error);
    }
    json_decref(result);
    return printed;
}
