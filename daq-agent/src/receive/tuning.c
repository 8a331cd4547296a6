#include "receive/tuning.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"

enum {
    MAX_INTERRUPTS = 1024,
    NAPI_SETTINGS = 2,
    NAPI_DEFER_HARD_IRQS = 2,
    GRO_FLUSH_TIMEOUT_NS = 200000,
};

struct setting {
    char path[128];
    char value[896];
};

static bool write_setting(const char *path, const char *value) {
    int file = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    ssize_t written = write(file, value, strlen(value));
    if (close(file) < 0) {
        return false;
    }
    return written == (ssize_t)strlen(value);
}

static void restore_setting(const struct setting *old) {
    char current[sizeof old->value];
    file_read_text(current, sizeof current, "%s", old->path);
    if (strcmp(current, old->value) == 0) {
        return;
    }
    if (!write_setting(old->path, old->value)) {
        log_message(
            "warning: %s cannot be put back to %s: %s", old->path, old->value, strerror(errno));
    }
}

/* This is the child process. It collects the old settings until the agent's end of the channel
 * closes, and then restores them in reverse order. */
static _Noreturn void run_restorer(int channel) {
    /* It leaves the agent's process group, which may be killed as a whole. */
    setsid();
    close(STDOUT_FILENO);

    static struct setting old[MAX_INTERRUPTS + NAPI_SETTINGS];
    size_t count = 0;
    while (count < COUNT_OF(old) && recv(channel, &old[count], sizeof old[0], 0) == sizeof old[0]) {
        count++;
    }
    for (size_t i = count; i > 0; i--) {
        restore_setting(&old[i - 1]);
    }
    _exit(0);
}

static int fail_to_start(int cause, daq_error *error) {
    return fail_run(error,
                    "--tune cannot start the process that puts settings back: %s.\n"
                    "Raise ulimit -u, or leave --tune out.",
                    strerror(cause));
}

int tuning_open(struct tuning *tuning, daq_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        return fail_to_start(errno, error);
    }
    pid_t restorer = fork();
    if (restorer < 0) {
        int cause = errno;
        close(ends[0]);
        close(ends[1]);
        return fail_to_start(cause, error);
    }
    if (restorer == 0) {
        close(ends[0]);
        run_restorer(ends[1]);
    }
    close(ends[1]);
    tuning->restorer = restorer;
    tuning->channel = ends[0];
    return 0;
}

/* The restorer gets the old value before anything changes, so a kill at any moment is safe. */
static bool save_and_write(const struct tuning *tuning, struct setting *old, const char *value) {
    if (!file_read_text(old->value, sizeof old->value, "%s", old->path)) {
        return false;
    }
    if (send(tuning->channel, old, sizeof *old, MSG_NOSIGNAL) != sizeof *old) {
        return false;
    }
    return write_setting(old->path, value);
}

static void change_setting(struct tuning *tuning,
                           const char *folder,
                           const char *item,
                           const char *file,
                           unsigned number) {
    struct setting old = {0};
    char value[16];
    snprintf(old.path, sizeof old.path, "%s/%s/%s", folder, item, file);
    snprintf(value, sizeof value, "%u", number);
    if (save_and_write(tuning, &old, value)) {
        log_message("set %s to %s for this run; it was %s", old.path, value, old.value);
    } else {
        log_message(
            "warning: --tune cannot change %s: %s. It needs root", old.path, strerror(errno));
    }
}

/* Spreads the NIC's interrupts over the processors of its NUMA node, avoiding those of the workers
 * if there are others. Returns how many interrupts there are. */
static size_t move_interrupts(struct tuning *tuning, const struct receiver *receiver) {
    struct cpu_list local;
    struct cpu_list spare = {0};
    cpus_of_node(receiver->settings.interface.node, &local);
    for (unsigned i = 0; i < local.count; i++) {
        if (!cpus_contain(&receiver->cpus, local.cpus[i])) {
            spare.cpus[spare.count++] = local.cpus[i];
        }
    }
    const struct cpu_list *targets = spare.count > 0 ? &spare : &local;
    if (targets->count == 0) {
        return 0;
    }

    unsigned interrupts[MAX_INTERRUPTS];
    size_t count = interface_interrupts(&receiver->settings.interface, interrupts, MAX_INTERRUPTS);
    for (size_t i = 0; i < count; i++) {
        char number[16];
        snprintf(number, sizeof number, "%u", interrupts[i]);
        change_setting(
            tuning, "/proc/irq", number, "smp_affinity_list", targets->cpus[i % targets->count]);
    }
    return count;
}

void tuning_apply(struct tuning *tuning, const struct receiver *receiver) {
    const char *name = receiver->settings.interface.name;
    size_t moved = move_interrupts(tuning, receiver);
    if (receiver->settings.wait == WAIT_BUSY_POLL) {
        /* Without these, interrupts come back between two polls. */
        change_setting(
            tuning, "/sys/class/net", name, "napi_defer_hard_irqs", NAPI_DEFER_HARD_IRQS);
        change_setting(tuning, "/sys/class/net", name, "gro_flush_timeout", GRO_FLUSH_TIMEOUT_NS);
    } else if (moved == 0) {
        log_message("--tune has nothing to change: %s has no interrupts to move", name);
    }
}

void tuning_close(struct tuning *tuning) {
    if (tuning->restorer > 0) {
        close(tuning->channel);
        waitpid(tuning->restorer, NULL, 0);
    }
}
