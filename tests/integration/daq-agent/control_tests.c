/* These tests play a run-control client. */
#include <unistd.h>

#include "lab.h"
#include "receive/control_parser.h"

static void expect(int client, const char *text) {
    char heard[64] = "";
    assert_int_equal(recv(client, heard, strlen(text), MSG_WAITALL), strlen(text));
    assert_string_equal(heard, text);
}

static void tell(int client, const char *text) {
    assert_int_equal(send(client, text, strlen(text), 0), strlen(text));
}

static const char *rest_of(int client) {
    static char text[4096];
    ssize_t length = recv(client, text, sizeof text - 1, MSG_WAITALL);
    text[MAX(length, 0)] = '\0';
    return text;
}

static int take_control(struct process **agent, const char *options) {
    *agent = start(RECEIVE "--control 127.0.0.1:9001 %s", options);
    wait_for_line(*agent, "waiting for the run-control client");
    assert_null(strstr(errors_of(*agent), "READY"));
    int client = connect_to(9001);
    expect(client, "STARTED\n");
    return client;
}

TEST(commands_may_share_a_read_or_be_split) {
    struct control_parser parser = {0};
    assert_int_equal(control_parse(&parser, "QUERY\r\nQUERYQU", 14).queries, 2);
    assert_int_equal(control_parse(&parser, "ERY", 3).queries, 1);
    assert_false(control_parse(&parser, "close\ndo not CLOSE", 18).closes);
    assert_true(control_parse(&parser, "CLOSE", 5).closes);
}

TEST(a_dqdk_client_runs_a_measurement) {
    lab_open(3498, 1);
    struct process *agent;
    int client = take_control(&agent, "--function listmode --set buffer=1MiB --output 'say \"x\"'");
    expect(client, "READY\n");
    simulate("--mode listmode --count 50");
    tell(client, formatted("%064d\nQUERY", 0));
    expect(client, "READY\n");
    wait_for_line(agent, "neither QUERY nor CLOSE");
    tell(client, "QUERY\nCLOSE");
    expect(client, "READY\nCLOSED\n");
    assert_number(run(0, "$DAQ inspect say*/*.scap"), "packets", 50);

    const char *text = rest_of(client);
    assert_contains(text,
                    "{\"total_received_events\": 10600, \"total_received_bytes\": 169600, "
                    "\"total_received_packets\": 50, \"dqdk_runtime_ms\": ");
    assert_int_equal(text[strlen(text) - 1], '}');
    assert_contains(json_string_value(json_object_get(json_loads(text, 0, NULL), "directory")),
                    "/say \"x\"");
    finish(agent, 0);
}

TEST(losing_the_client_ends_the_run_in_order) {
    lab_open(3498, 1);
    struct process *agent;
    int client = take_control(&agent, "--function histogram --set tiles=1,bins=16");
    ready(agent);
    simulate("--mode histogram --count 10");
    tell(client, "QUERY");
    close(client);
    assert_number(finish(agent, 0), "events", 2120);
    assert_int_equal(count_files("*.csv"), 1);
}

TEST(the_client_hears_of_a_failed_start_and_of_a_full_disk) {
    lab_open(9000, 1);
    assert_contains(
        errors_of(run(2, RECEIVE "--control 127.0.0.1:9001 --function pattern --set heder=1")),
        "no setting 'heder'");
    struct process *agent;
    int client = take_control(&agent, "--function waveform --set buffer=1MiB --output /proc/none");
    expect(client, "ERROR\nCLOSED\n");
    assert_contains(rest_of(client), "No file can be made");
    finish(agent, 1);

    lab_mount("small", "4k");
    client = take_control(&agent, "--function waveform --set buffer=1MiB --output small");
    expect(client, "READY\n");
    simulate("--count 10 --size 5000");
    tell(client, "CLOSE\n");
    expect(client, "ERROR\nCLOSED\n");
    assert_contains(rest_of(client), "\"disk\": 10");
    finish(agent, 1);
}
