#include "config.h"

#include <open62541/plugin/accesscontrol_default.h>
#include <open62541/plugin/pki_default.h>
#include <open62541/server_config_default.h>
#include <stdio.h>

enum { MAX_FILE_BYTES = 16384 };

typedef struct {
    UA_ByteString bytes;
    UA_Byte room[MAX_FILE_BYTES];
} small_file;

/* A path of NULL gives an empty one. */
static bool read_file(const char *path, small_file *file) {
    file->bytes = (UA_ByteString){0, file->room};
    FILE *stream = path ? fopen(path, "rbe") : NULL;
    if (stream) {
        /* With a zero after it, which mbedTLS needs for PEM. */
        file->bytes.length = fread(file->room, 1, sizeof file->room - 1, stream);
        (void)fclose(stream);
    }
    return !path || file->bytes.length > 0;
}

__attribute__((format(printf, 4, 0))) static void log_fatal(void *context,
                                                            UA_LogLevel level,
                                                            UA_LogCategory category,
                                                            const char *format,
                                                            va_list arguments) {
    (void)context, (void)category;
    if (level >= UA_LOGLEVEL_FATAL) {
        (void)vfprintf(stderr, format, arguments);
        (void)fputc('\n', stderr);
    }
}

static UA_StatusCode is_the_users(const UA_CertificateVerification *verification,
                                  const UA_ByteString *certificate) {
    return UA_ByteString_equal(verification->context, certificate)
               ? UA_STATUSCODE_GOOD
               : UA_STATUSCODE_BADIDENTITYTOKENREJECTED;
}

/* With a user or a user's certificate, anonymous clients are refused. */
static UA_StatusCode set_logins(UA_ServerConfig *config, const simulator_options *options) {
    static small_file password, user_certificate;
    if (!read_file(options->password_file, &password) ||
        !read_file(options->user_certificate, &user_certificate)) {
        return UA_STATUSCODE_BADNOTREADABLE;
    }
    UA_UsernamePasswordLogin login = {UA_STRING((char *)options->user), password.bytes};
    while (login.password.length > 0 && (password.room[login.password.length - 1] == '\n' ||
                                         password.room[login.password.length - 1] == '\r')) {
        login.password.length--;
    }
    config->sessionPKI.context = &user_certificate.bytes;
    config->sessionPKI.verifyCertificate = options->user_certificate ? is_the_users : NULL;
    UA_String token_policy = UA_STRING("http://opcfoundation.org/UA/SecurityPolicy#Basic256Sha256");
    return UA_AccessControl_default(config,
                                    !options->user && !options->user_certificate,
                                    &token_policy,
                                    options->user ? 1 : 0,
                                    &login);
}

static UA_StatusCode set_endpoints(UA_ServerConfig *config, const simulator_options *options) {
    static small_file certificate, key;
    if (!read_file(options->certificate, &certificate) || !read_file(options->key, &key)) {
        return UA_STATUSCODE_BADNOTREADABLE;
    }
    UA_StatusCode status = UA_ServerConfig_addSecurityPolicyNone(config, &certificate.bytes);
    if (options->certificate) {
        status = status ? status
                        : UA_ServerConfig_addSecurityPolicyBasic256Sha256(
                              config, &certificate.bytes, &key.bytes);
        status = status ? status
                        : UA_ServerConfig_addSecurityPolicyAes128Sha256RsaOaep(
                              config, &certificate.bytes, &key.bytes);
        status = status ? status
                        : UA_ServerConfig_addSecurityPolicyAes256Sha256RsaPss(
                              config, &certificate.bytes, &key.bytes);
    }
    status = status ? status : set_logins(config, options);
    config->securityPolicyNoneDiscoveryOnly = options->secure_only;
    for (size_t i = 0; i < config->securityPoliciesSize && !status; i++) {
        UA_String policy = config->securityPolicies[i].policyUri;
        if (i > 0) {
            status = UA_ServerConfig_addEndpoint(config, policy, UA_MESSAGESECURITYMODE_SIGN);
            status = status ? status
                            : UA_ServerConfig_addEndpoint(
                                  config, policy, UA_MESSAGESECURITYMODE_SIGNANDENCRYPT);
        } else if (!options->secure_only) {
            status = UA_ServerConfig_addEndpoint(config, policy, UA_MESSAGESECURITYMODE_NONE);
        }
    }
    return status;
}

static void set_operation_limits(UA_ServerConfig *config, UA_UInt32 nodes) {
    config->maxNodesPerRead = nodes;
    config->maxNodesPerBrowse = nodes;
    config->maxMonitoredItemsPerCall = nodes;
}

static void set_limits(UA_ServerConfig *config, const simulator_options *options) {
    config->publishingIntervalLimits.min = 10;
    config->samplingIntervalLimits.min = 10;
    config->lifeTimeCountLimits.max = 1000000;
    config->keepAliveCountLimits.max = 1000;
    config->maxNotificationsPerPublish = 100000;
    config->queueSizeLimits.max = options->no_queues ? 1 : options->short_queues ? 10 : 10000;
    config->enableRetransmissionQueue = !options->no_republish;
    if (options->no_transfer) {
        config->accessControl.allowTransferSubscription = NULL;
    }
    if (options->small_plc) {
        set_operation_limits(config, 100);
        config->maxSessions = 4;
        config->maxSubscriptionsPerSession = 5;
        config->maxMonitoredItemsPerSubscription = 200;
        config->maxPublishReqPerSession = 2;
        config->maxNotificationsPerPublish = 1000;
    }
}

void set_late_limits(UA_ServerConfig *config, const simulator_options *options) {
    if (options->small_plc) {
        config->maxReferencesPerNode = 100;
    }
    if (options->hidden_limits) {
        set_operation_limits(config, 7);
    }
}

UA_StatusCode configure(UA_ServerConfig *config, const simulator_options *options) {
    static UA_Logger logger = {.log = log_fatal};
    config->logging = &logger;
    UA_StatusCode status = UA_ServerConfig_setBasics(config);
    if (status) {
        return status;
    }
    UA_ApplicationDescription *application = &config->applicationDescription;
    UA_String_clear(&config->serverUrls[0]);
    config->serverUrls[0] = UA_STRING_ALLOC(options->url);
    UA_LocalizedText_clear(&application->applicationName);
    application->applicationName = UA_LOCALIZEDTEXT_ALLOC("en", "SciTS plant simulator");
    if (options->application_uri) {
        UA_String_clear(&application->applicationUri);
        application->applicationUri = UA_STRING_ALLOC(options->application_uri);
    }
    config->accessHistoryDataCapability = options->history > 0;
    status = set_endpoints(config, options);
    set_limits(config, options);
    return status;
}
