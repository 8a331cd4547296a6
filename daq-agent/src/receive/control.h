/* This module speaks DQDK's run-control protocol, in which one client controls one run. Without a
 * client, every function but control_accept() does nothing. */
#pragma once

#include "receive/control_parser.h"
#include "receive/totals.h"

struct control {
    int client; /* -1 if there is none */
    bool has_warned;
    struct control_parser parser;
};

/* Waits for the client, and sends it STARTED. If the descriptor `stop` becomes readable first, it
 * returns 0 without a client. */
int control_accept(struct control *control, struct endpoint endpoint, int stop, daq_error *error);
void control_send_ready(struct control *control);

/* Call this when the client's socket is readable. Returns true if the run must end. */
bool control_serve(struct control *control);

/* Sends ERROR if there is a failure, then CLOSED and the closing JSON. `totals` is NULL if the run
 * never started. */
void control_close(struct control *control,
                   const struct receive_settings *settings,
                   const struct totals *totals,
                   const daq_error *failure);
