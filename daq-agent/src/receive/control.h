/* DQDK's run-control protocol: one client, one run. With no client, all but control_accept() do
 * nothing. */
#pragma once

#include "receive/control_parser.h"
#include "receive/totals.h"

struct control {
    int client; /* -1 if there is none */
    bool has_warned;
    struct control_parser parser;
};

/* Waits for the client, and tells it STARTED. Returns with none if `stop` becomes readable first.
 */
int control_accept(struct control *control, struct endpoint endpoint, int stop, daq_error *error);
void control_send_ready(struct control *control);

/* For when the client is readable. Returns whether the run is to end. */
bool control_serve(struct control *control);

/* Says ERROR if there is a failure, then CLOSED and the closing JSON. The totals are NULL if the
 * run never began. */
void control_close(struct control *control,
                   const struct receive_settings *settings,
                   const struct totals *totals,
                   const daq_error *failure);
