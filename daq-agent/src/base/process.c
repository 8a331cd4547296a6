#include "base/process.h"

#include <linux/capability.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/values.h"

static bool has_capability(unsigned capability) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {0};
    if (syscall(SYS_capget, &header, sets) != 0) {
        return false;
    }
    return (sets[CAP_TO_INDEX(capability)].effective & (UINT32_C(1) << (capability % 32))) != 0;
}

const char *missing_xdp_capabilities(char text[64]) {
    text[0] = '\0';
    if (!has_capability(CAP_NET_RAW)) {
        list_append(text, 64, "CAP_NET_RAW");
    }
    if (!has_capability(CAP_NET_ADMIN)) {
        list_append(text, 64, "CAP_NET_ADMIN");
    }
    if (!has_capability(CAP_BPF) && !has_capability(CAP_SYS_ADMIN)) {
        list_append(text, 64, "CAP_BPF");
    }
    return text;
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
    struct signalfd_siginfo info;
    unsigned count = 0;
    while (read(signals->descriptor, &info, sizeof info) > 0) {
        count++;
    }
    return count;
}

void stop_signals_close(struct stop_signals *signals) {
    stop_signals_read(signals);
    close(signals->descriptor);
    pthread_sigmask(SIG_SETMASK, &signals->previous, NULL);
}
