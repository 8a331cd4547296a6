/* scits-opcua-simulator is an OPC UA server with a made-up plant. `scits opcua simulate` starts
 * it. */
#include "config.h"
#include "history.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static volatile sig_atomic_t stopping;

static void stop(int number) {
    (void)number;
    stopping = 1;
}

/* This callback only wakes the event loop. Ticks are written between the loop's iterations, so that
 * clients are still served while ticks are late. */
static void wake(UA_Server *server, void *context) {
    (void)server;
    (void)context;
}

static int fail(const char *problem, const char *cause, const char *remedy) {
    (void)fprintf(stderr, "error: %s: %s.\n%s\n", problem, cause, remedy);
    return EXIT_FAILURE;
}

static int serve(UA_Server *server, plant_state *plant) {
    UA_ServerConfig *config = UA_Server_getConfig(server);
    UA_StatusCode status = plant_build(plant, server);
    if (status != UA_STATUSCODE_GOOD) {
        return fail(
            "The plant cannot be built", UA_StatusCode_name(status), "Try fewer --variables.");
    }
    if (plant->options->history > 0) {
        config->historyDatabase = history_of(plant);
    }
    set_late_limits(config, plant->options);
    double wake_ms = plant->options->period < 10 * UA_DATETIME_MSEC ? 2 : 10;
    status = UA_Server_addRepeatedCallback(server, wake, NULL, wake_ms, NULL);
    if (status == UA_STATUSCODE_GOOD) {
        status = UA_Server_run_startup(server);
    }
    if (status != UA_STATUSCODE_GOOD) {
        return fail("The simulator cannot start at",
                    plant->options->url,
                    "Choose another address with --listen.");
    }
    (void)fprintf(stderr, "READY %s\n", plant->options->url);
    while (!stopping) {
        /* After a tick the next may be due already, so the loop sleeps only if none was. */
        bool has_ticked = plant_advance(plant, server);
        (void)UA_Server_run_iterate(server, !has_ticked);
    }
    (void)UA_Server_run_shutdown(server);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    simulator_options options;
    const char *bad_argument = read_options(argc, argv, &options);
    if (bad_argument) {
        return fail("An argument is not understood",
                    bad_argument,
                    "Start this program with 'scits opcua simulate'.");
    }
    struct sigaction action = {.sa_handler = stop};
    (void)sigaction(SIGINT, &action, NULL);
    (void)sigaction(SIGTERM, &action, NULL);

    UA_ServerConfig config = {0};
    UA_StatusCode status = configure(&config, &options);
    UA_Server *server = NULL;
    if (status == UA_STATUSCODE_GOOD) {
        server = UA_Server_newWithConfig(&config);
    }
    if (!server) {
        UA_ServerConfig_clean(&config);
        return fail("The simulator cannot be set up",
                    UA_StatusCode_name(status),
                    "Check its certificate, key and password files.");
    }
    plant_state plant = {.options = &options};
    int code = serve(server, &plant);
    UA_Server_delete(server);
    return code;
}
