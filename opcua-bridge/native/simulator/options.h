/* This module reads the options that `scits opcua simulate` has checked and passed on. */
#ifndef SCITS_SIMULATOR_OPTIONS_H
#define SCITS_SIMULATOR_OPTIONS_H

#include "signals.h"

typedef struct {
    const char *url;
    const char *certificate; /* The path of a DER file */
    const char *key;         /* The path of a DER file */
    const char *application_uri;
    const char *user;
    const char *password_file;
    const char *user_certificate;
    size_t counters;
    UA_DateTime period;
    UA_DateTime history; /* How far back it reaches; 0 for none */
    size_t extra_namespaces;
    plant_incidents incidents;
    bool secure_only;
    bool small_plc;
    bool hidden_limits;
    bool no_republish;
    bool no_transfer;
    bool short_queues;
    bool no_queues;
} simulator_options;

/* Each argument is KEY=VALUE, or a flag's name. Returns the first that is neither, or NULL. */
const char *read_options(int count, char **arguments, simulator_options *options);

#endif
