/* `tests [NAME...]` runs the named tests, or all. Each runs in a process of its own, so that its
 * namespaces and children end with it. */
#include <sys/wait.h>
#include <unistd.h>

#include "test.h"

daq_error error;
static struct CMUnitTest tests[256];
static size_t test_count;

void test_register(const char *name, CMUnitTestFunction run) {
    tests[test_count++] = (struct CMUnitTest){.name = name, .test_func = run};
}

void test_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _fail(file, line);
    abort();
}

char *formatted(const char *format, ...) {
    static char buffers[8][4096];
    static size_t next;
    char *text = buffers[next++ % COUNT_OF(buffers)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof buffers[0], format, arguments);
    va_end(arguments);
    return text;
}

static bool passes(const struct CMUnitTest *test) {
    pid_t child = fork();
    if (child == 0) {
        int failed =
            cmocka_run_group_tests_name(test->name, (struct CMUnitTest[]){*test}, NULL, NULL);

        /* _exit() skips the leak check, which is meant for the agent and not for the tests. */
        fflush(NULL);
        _exit(failed);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

static bool is_chosen(const struct CMUnitTest *test, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], test->name) == 0) {
            return true;
        }
    }
    return argc == 1;
}

int main(int argc, char **argv) {
    int run = 0;
    int failed = 0;
    for (size_t i = 0; i < test_count; i++) {
        if (!is_chosen(&tests[i], argc, argv)) {
            continue;
        }
        run++;
        if (!passes(&tests[i])) {
            failed++;
        }
    }
    fprintf(stderr, "%d of %d tests failed\n", failed, run);
    bool has_unknown_name = run < argc - 1;
    return failed > 0 || has_unknown_name;
}
