/* tests [NAME...]: runs those tests, or all. Each gets a process of its own, which takes its
 * namespaces and children with it. */
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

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

        /* Without the leak check, which is for the agent's processes and not for what a test leaves
         * behind. */
        fflush(NULL);
        _exit(failed);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

int main(int argc, char **argv) {
    int run = 0, failed = 0;
    for (const struct CMUnitTest *test = tests; test < tests + test_count; test++) {
        bool is_chosen = argc == 1;
        for (int i = 1; i < argc; i++) {
            is_chosen |= strcmp(argv[i], test->name) == 0;
        }
        run += is_chosen;
        failed += is_chosen && !passes(test);
    }
    fprintf(stderr, "%d of %d tests failed\n", failed, run);
    return failed > 0 || run < argc - 1;
}
