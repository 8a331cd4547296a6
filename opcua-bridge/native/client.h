/* libscitsopcua gives the bridge one secure channel of open62541, which one thread drives.
 *
 * Requests and replies cross this interface whole, in OPC UA's binary encoding, so that a Publish
 * reply with ten thousand values is one call. The library makes no decisions of its own, and cannot
 * send any service that changes a server's data. */
#ifndef SCITS_OPCUA_CLIENT_H
#define SCITS_OPCUA_CLIENT_H

#include <stddef.h>
#include <stdint.h>

#define SCITS_UA_API __attribute__((visibility("default")))

typedef struct scits_ua_client scits_ua_client;

typedef struct {
    size_t length;
    uint8_t *data;
} scits_ua_bytes;

/* scits_ua_open() copies all of these. A field that is not needed is empty. */
typedef struct {
    scits_ua_bytes url;
    /* This is an EndpointDescription. Its certificate is trusted, so the caller must check it. */
    scits_ua_bytes endpoint;
    scits_ua_bytes certificate; /* DER, like the key */
    scits_ua_bytes key;
    uint32_t timeout_ms;
} scits_ua_options;

/* This describes one field of a structure that the standard defines. `structure`, `encoding` and
 * `type` are node ids in namespace 0. */
typedef struct {
    const char *name;
    uint32_t structure;
    uint32_t encoding; /* The structure's binary encoding */
    uint32_t type;     /* A built-in type or another structure */
    uint32_t dimensions;
} scits_ua_field;

typedef void (*scits_ua_on_field)(void *context, const scits_ua_field *field);

/* The body is valid only during the call. It is empty if the request failed on our side. */
typedef void (*scits_ua_on_reply)(
    void *context, uint32_t request, uint32_t status, const uint8_t *body, size_t length);

/* Functions that return uint32_t give an OPC UA status code. */

/* Starts to connect. Only the look-up of the host's name blocks. */
SCITS_UA_API uint32_t scits_ua_open(const scits_ua_options *options,
                                    scits_ua_on_reply on_reply,
                                    void *context,
                                    scits_ua_client **opened);

/* Serves the socket, and calls on_reply. Returns Good while connected, GoodCompletesAsynchronously
 * before that, and Bad once the connection has failed, which is final. */
SCITS_UA_API uint32_t scits_ua_run(scits_ua_client *client, uint32_t wait_ms);

/* `service` is the id of the request's binary encoding, and `body` has the request's header with
 * the session's token. */
SCITS_UA_API uint32_t scits_ua_send(scits_ua_client *client,
                                    uint32_t service,
                                    const uint8_t *body,
                                    size_t length,
                                    uint32_t *request);

/* Calls on_field for each field of each standard structure, in the order of their encoding. */
SCITS_UA_API void scits_ua_list_standard_fields(scits_ua_on_field on_field, void *context);

/* Returns open62541's last error message, or "". */
SCITS_UA_API const char *scits_ua_last_error(const scits_ua_client *client);

SCITS_UA_API const char *scits_ua_status_name(uint32_t status);

/* Closes the channel, and leaves the session to the server. It is safe to pass NULL. */
SCITS_UA_API void scits_ua_close(scits_ua_client *client);

#endif
