#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_directory(const char *directory) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", directory);
    int refusal = 0;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0777) < 0 && errno != EEXIST && refusal == 0) {
            refusal = errno;
        }
    }
    int folder = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 && refusal != 0) {
        errno = refusal;
    }
    return folder;
}

int file_create(const struct scits_daq_setup *setup,
                const char *kind,
                const char *extension,
                char path[PATH_MAX],
                daq_error *error) {
    char stamp[32];
    struct tm utc;
    strftime(stamp, sizeof stamp, "%Y-%m-%d-%H-%M-%S", gmtime_r(&(time_t){time(NULL)}, &utc));

    int folder = open_directory(setup->directory), file = -1;
    for (unsigned attempt = 1; folder >= 0; attempt++) {
        char number[16] = "";
        if (attempt > 1) {
            snprintf(number, sizeof number, "_%u", attempt);
        }
        errno = ENAMETOOLONG;
        if (snprintf(path,
                     PATH_MAX,
                     "%s/tristan-be%u-%s-%s%s.%s",
                     setup->directory,
                     setup->instance,
                     kind,
                     stamp,
                     number,
                     extension) < PATH_MAX) {
            file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        }
        if (file >= 0 || errno != EEXIST) {
            break;
        }
    }
    int cause = errno;
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    if (file < 0) {
        return fail_run(
            error,
            "No file can be made in %s: %s.\nName a folder that you can write with --output.",
            setup->directory,
            strerror(cause));
    }
    return file;
}

int file_write_at(int file, const void *bytes, size_t length, off_t offset) {
    for (size_t done = 0; done < length;) {
        ssize_t written =
            pwrite(file, (const char *)bytes + done, length - done, offset + (off_t)done);
        if (written > 0) {
            done += (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            return written == 0 ? ENOSPC : errno;
        }
    }
    return 0;
}

static bool read_text(char *text, size_t size, const char *path_format, va_list arguments) {
    char path[PATH_MAX];
    vsnprintf(path, sizeof path, path_format, arguments);
    text[0] = '\0';
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    size_t length = fread(text, 1, size - 1, file);
    fclose(file);
    text[length > 0 && text[length - 1] == '\n' ? length - 1 : length] = '\0';
    return length > 0;
}

bool file_read_text(char *text, size_t size, const char *path_format, ...) {
    va_list arguments;
    va_start(arguments, path_format);
    bool found = read_text(text, size, path_format, arguments);
    va_end(arguments);
    return found;
}

int64_t file_read_number(int64_t otherwise, const char *label, const char *path_format, ...) {
    char text[8192], *end;
    va_list arguments;
    va_start(arguments, path_format);
    const char *at =
        read_text(text, sizeof text, path_format, arguments) ? strstr(text, label) : NULL;
    va_end(arguments);
    if (!at) {
        return otherwise;
    }
    int64_t number = strtoll(at + strlen(label), &end, 10);
    return end == at + strlen(label) ? otherwise : number;
}
