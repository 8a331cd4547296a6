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

enum { MAX_INTERRUPTS = 1024 };

struct setting {
    char path[128], value[896];
};

static bool write_setting(const char *path, const char *value) {
    int file = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    bool is_written = write(file, value, strlen(value)) == (ssize_t)strlen(value);
    return close(file) == 0 && is_written;
}

static _Noreturn void keep(int channel) {
    /* Out of the agent's process group, which may be killed as a whole. */
    setsid();
    close(STDOUT_FILENO);
    static struct setting old[MAX_INTERRUPTS + 2];
    size_t count = 0;
    while (count < COUNT_OF(old) && recv(channel, &old[count], sizeof old[0], 0) == sizeof old[0]) {
        count++;
    }
    while (count-- > 0) {
        char now[sizeof old[0].value];
        file_read_text(now, sizeof now, "%s", old[count].path);
        if (strcmp(now, old[count].value) != 0 &&
            !write_setting(old[count].path, old[count].value)) {
            log_message("warning: %s cannot be put back to %s: %s",
                        old[count].path,
                        old[count].value,
                        strerror(errno));
        }
    }
    _exit(0);
}

int tuning_open(struct tuning *tuning, daq_error *error) {
    int ends[2] = {-1, -1};
    pid_t keeper = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    int cause = errno;
    if (keeper == 0) {
        close(ends[0]);
        keep(ends[1]);
    }
    close(ends[1]);
    if (keeper < 0) {
        close(ends[0]);
        return fail_run(error,
                        "--tune cannot start the process that puts settings back: %s.\nRaise "
                        "ulimit -u, or leave --tune out.",
                        strerror(cause));
    }
    *tuning = (struct tuning){keeper, ends[0]};
    return 0;
}

static void change(struct tuning *tuning,
                   const char *folder,
                   const char *item,
                   const char *file,
                   unsigned number) {
    struct setting old = {0};
    char value[16];
    snprintf(old.path, sizeof old.path, "%s/%s/%s", folder, item, file);
    snprintf(value, sizeof value, "%u", number);
    if (file_read_text(old.value, sizeof old.value, "%s", old.path) &&
        send(tuning->channel, &old, sizeof old, MSG_NOSIGNAL) == sizeof old &&
        write_setting(old.path, value)) {
        log_message("set %s to %s for this run; it was %s", old.path, value, old.value);
    } else {
        log_message(
            "warning: --tune cannot change %s: %s. It needs root", old.path, strerror(errno));
    }
}

/* Onto the NIC's node, and off the workers' processors if there are others. */
static size_t move_interrupts(struct tuning *tuning, const struct receiver *receiver) {
    struct cpu_list local, spare = {0};
    cpus_of_node(receiver->settings.interface.node, &local);
    for (unsigned i = 0; i < local.count; i++) {
        if (!cpus_contain(&receiver->cpus, local.cpus[i])) {
            spare.cpus[spare.count++] = local.cpus[i];
        }
    }
    const struct cpu_list *targets = spare.count > 0 ? &spare : &local;
    unsigned interrupts[MAX_INTERRUPTS];
    size_t count =
        targets->count > 0
            ? interface_interrupts(&receiver->settings.interface, interrupts, MAX_INTERRUPTS)
            : 0;
    for (size_t i = 0; i < count; i++) {
        char number[16];
        snprintf(number, sizeof number, "%u", interrupts[i]);
        change(tuning, "/proc/irq", number, "smp_affinity_list", targets->cpus[i % targets->count]);
    }
    return count;
}

void tuning_apply(struct tuning *tuning, const struct receiver *receiver) {
    const char *name = receiver->settings.interface.name;
    size_t moved = move_interrupts(tuning, receiver);
    if (receiver->settings.wait == WAIT_BUSY_POLL) {
        /* Without these, interrupts come back between two polls. */
        change(tuning, "/sys/class/net", name, "napi_defer_hard_irqs", 2);
        change(tuning, "/sys/class/net", name, "gro_flush_timeout", 200000);
    } else if (moved == 0) {
        log_message("--tune has nothing to change: %s has no interrupts to move", name);
    }
}

void tuning_close(struct tuning *tuning) {
    if (tuning->keeper > 0) {
        close(tuning->channel);
        waitpid(tuning->keeper, NULL, 0);
    }
}
