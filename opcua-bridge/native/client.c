#include "client.h"

#include "services.h"

#include <open62541/client.h>
#include <open62541/client_config_default.h>
#include <open62541/plugin/pki_default.h>
#include <stdio.h>
#include <stdlib.h>

enum { ERROR_LENGTH = 400 };

struct scits_ua_client {
    UA_Client *ua;
    UA_Logger logger;
    scits_ua_on_reply on_reply;
    void *context;
    bool was_connected;
    char last_error[ERROR_LENGTH];
};

static UA_ByteString as_byte_string(scits_ua_bytes bytes) {
    if (bytes.length == 0) {
        return UA_BYTESTRING_NULL;
    }
    return (UA_ByteString){.length = bytes.length, .data = bytes.data};
}

__attribute__((format(printf, 4, 0))) static void keep_error(void *context,
                                                             UA_LogLevel level,
                                                             UA_LogCategory category,
                                                             const char *format,
                                                             va_list arguments) {
    (void)category;
    scits_ua_client *client = context;
    if (level >= UA_LOGLEVEL_ERROR) {
        (void)vsnprintf(client->last_error, sizeof client->last_error, format, arguments);
    }
}

static UA_StatusCode set_security(UA_ClientConfig *config, const scits_ua_options *options) {
    if (options->certificate.length == 0) {
        return UA_ClientConfig_setDefault(config);
    }
    UA_StatusCode status =
        UA_ClientConfig_setDefaultEncryption(config,
                                             as_byte_string(options->certificate),
                                             as_byte_string(options->key),
                                             NULL,
                                             0,
                                             NULL,
                                             0);

    /* The channel is encrypted to the endpoint's certificate, and the library refuses any other. */
    UA_CertificateVerification_AcceptAll(&config->certificateVerification);
    return status;
}

static UA_StatusCode replace_string(UA_String *target, UA_String source) {
    UA_String_clear(target);
    return UA_String_copy(&source, target);
}

static UA_StatusCode configure(UA_ClientConfig *config, const scits_ua_options *options) {
    config->timeout = options->timeout_ms;
    config->noReconnect = true;

    /* The caller makes the session, because the library refuses a server that sends its
     * certificate's chain. */
    config->noSession = true;
    config->noNewSession = true;

    UA_ByteString endpoint = as_byte_string(options->endpoint);
    UA_StatusCode status = set_security(config, options);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    status = UA_decodeBinary(
        &endpoint, &config->endpoint, &UA_TYPES[UA_TYPES_ENDPOINTDESCRIPTION], NULL);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    status = replace_string(&config->endpointUrl, as_byte_string(options->url));
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    /* The library closes the channel if a server with this URI advertises an address other than the
     * one we used, as it does behind NAT, a tunnel or a container's port. So it gets a URI that no
     * server has. */
    return replace_string(&config->applicationUri, UA_STRING("urn:scits:no-server"));
}

uint32_t scits_ua_open(const scits_ua_options *options,
                       scits_ua_on_reply on_reply,
                       void *context,
                       scits_ua_client **opened) {
    scits_ua_client *client = calloc(1, sizeof *client);
    *opened = client;
    if (!client) {
        return UA_STATUSCODE_BADOUTOFMEMORY;
    }
    client->logger = (UA_Logger){.log = keep_error, .context = client};
    client->on_reply = on_reply;
    client->context = context;

    UA_ClientConfig config = {.logging = &client->logger, .clientContext = client};
    UA_StatusCode status = configure(&config, options);
    if (status != UA_STATUSCODE_GOOD) {
        UA_ClientConfig_clear(&config);
        return status;
    }
    client->ua = UA_Client_newWithConfig(&config);
    if (!client->ua) {
        UA_ClientConfig_clear(&config);
        return UA_STATUSCODE_BADOUTOFMEMORY;
    }
    return __UA_Client_connect(client->ua, true);
}

uint32_t scits_ua_run(scits_ua_client *client, uint32_t wait_ms) {
    UA_SecureChannelState channel;
    UA_StatusCode status = UA_Client_run_iterate(client->ua, wait_ms);
    UA_Client_getState(client->ua, &channel, NULL, NULL);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }

    if (channel == UA_SECURECHANNELSTATE_OPEN) {
        client->was_connected = true;
        return UA_STATUSCODE_GOOD;
    }
    if (client->was_connected) {
        return UA_STATUSCODE_BADCONNECTIONCLOSED;
    }
    return UA_STATUSCODE_GOODCOMPLETESASYNCHRONOUSLY;
}

static void deliver_reply(UA_Client *ua, void *response_type, UA_UInt32 request, void *response) {
    const scits_ua_client *client = UA_Client_getContext(ua);
    UA_ByteString body = UA_BYTESTRING_NULL;
    UA_StatusCode status = ((const UA_ResponseHeader *)response)->serviceResult;
    if (!UA_StatusCode_isBad(status)) {
        status = UA_encodeBinary(response, response_type, &body);
    }
    client->on_reply(client->context, request, status, body.data, body.length);
    UA_ByteString_clear(&body);
}

uint32_t scits_ua_send(scits_ua_client *client,
                       uint32_t service,
                       const uint8_t *body,
                       size_t length,
                       uint32_t *request) {
    const service_types *types = find_service(service);
    if (!types) {
        return UA_STATUSCODE_BADSERVICEUNSUPPORTED;
    }
    void *decoded = UA_new(types->request);
    if (!decoded) {
        return UA_STATUSCODE_BADOUTOFMEMORY;
    }
    UA_ByteString encoded = {.length = length, .data = (UA_Byte *)body};
    UA_StatusCode status = UA_decodeBinary(&encoded, decoded, types->request, NULL);
    if (status == UA_STATUSCODE_GOOD) {
        status = __UA_Client_AsyncService(client->ua,
                                          decoded,
                                          types->request,
                                          deliver_reply,
                                          types->response,
                                          (void *)types->response,
                                          request);
    }
    UA_delete(decoded, types->request);
    return status;
}

const char *scits_ua_last_error(const scits_ua_client *client) {
    return client ? client->last_error : "";
}

const char *scits_ua_status_name(uint32_t status) {
    return UA_StatusCode_name(status);
}

void scits_ua_close(scits_ua_client *client) {
    if (!client) {
        return;
    }
    if (client->ua) {
        UA_Client_disconnectSecureChannel(client->ua);
        UA_Client_delete(client->ua);
    }
    free(client);
}
