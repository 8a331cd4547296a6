#include "config.h"

#include <open62541/plugin/accesscontrol_default.h>
#include <open62541/plugin/pki_default.h>
#include <open62541/server_config_default.h>
#include <stdio.h>

enum { MAX_FILE_BYTES = 16384 };

typedef struct {
    UA_ByteString bytes;
    UA_Byte buffer[MAX_FILE_BYTES];
} small_file;

/* A path of NULL gives an empty file. Returns false if a named file is unreadable or empty. */
static bool read_file(const char *path, small_file *file) {
    file->bytes = (UA_ByteString){.length = 0, .data = file->buffer};
    if (!path) {
        return true;
    }
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        return false;
    }
    /* This leaves a zero byte after the contents, which mbedTLS needs for PEM. */
    file->bytes.length = fread(file->buffer, 1, sizeof file->buffer - 1, stream);
    (void)fclose(stream);
    return file->bytes.length > 0;
}

__attribute__((format(printf, 4, 0))) static void log_fatal(void *context,
                                                            UA_LogLevel level,
                                                            UA_LogCategory category,
                                                            const char *format,
                                                            va_list arguments) {
    (void)context;
    (void)category;
    if (level >= UA_LOGLEVEL_FATAL) {
        (void)vfprintf(stderr, format, arguments);
        (void)fputc('\n', stderr);
    }
}

static UA_StatusCode verify_user_certificate(const UA_CertificateVerification *verification,
                                             const UA_ByteString *certificate) {
    if (!UA_ByteString_equal(verification->context, certificate)) {
        return UA_STATUSCODE_BADIDENTITYTOKENREJECTED;
    }
    return UA_STATUSCODE_GOOD;
}

static UA_ByteString without_line_breaks_at_end(UA_ByteString text) {
    while (text.length > 0) {
        UA_Byte last = text.data[text.length - 1];
        if (last != '\n' && last != '\r') {
            break;
        }
        text.length--;
    }
    return text;
}

static UA_StatusCode set_logins(UA_ServerConfig *config, const simulator_options *options) {
    static small_file password;
    static small_file user_certificate;
    if (!read_file(options->password_file, &password) ||
        !read_file(options->user_certificate, &user_certificate)) {
        return UA_STATUSCODE_BADNOTREADABLE;
    }
    UA_UsernamePasswordLogin login = {
        .username = UA_STRING((char *)options->user),
        .password = without_line_breaks_at_end(password.bytes),
    };
    size_t login_count = options->user ? 1 : 0;
    bool allow_anonymous = !options->user && !options->user_certificate;

    config->sessionPKI.context = &user_certificate.bytes;
    config->sessionPKI.verifyCertificate =
        options->user_certificate ? verify_user_certificate : NULL;
    UA_String token_policy = UA_STRING("http://opcfoundation.org/UA/SecurityPolicy#Basic256Sha256");
    return UA_AccessControl_default(config, allow_anonymous, &token_policy, login_count, &login);
}

/* The policy None always comes first. The others are added only if there is a certificate. */
static UA_StatusCode add_security_policies(UA_ServerConfig *config,
                                           const simulator_options *options) {
    static small_file certificate;
    static small_file key;
    if (!read_file(options->certificate, &certificate) || !read_file(options->key, &key)) {
        return UA_STATUSCODE_BADNOTREADABLE;
    }
    UA_StatusCode status = UA_ServerConfig_addSecurityPolicyNone(config, &certificate.bytes);
    if (status != UA_STATUSCODE_GOOD || !options->certificate) {
        return status;
    }
    status =
        UA_ServerConfig_addSecurityPolicyBasic256Sha256(config, &certificate.bytes, &key.bytes);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    status = UA_ServerConfig_addSecurityPolicyAes128Sha256RsaOaep(
        config, &certificate.bytes, &key.bytes);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    return UA_ServerConfig_addSecurityPolicyAes256Sha256RsaPss(
        config, &certificate.bytes, &key.bytes);
}

static UA_StatusCode add_secure_endpoints(UA_ServerConfig *config, UA_String policy) {
    UA_StatusCode status = UA_ServerConfig_addEndpoint(config, policy, UA_MESSAGESECURITYMODE_SIGN);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    return UA_ServerConfig_addEndpoint(config, policy, UA_MESSAGESECURITYMODE_SIGNANDENCRYPT);
}

static UA_StatusCode set_endpoints(UA_ServerConfig *config, const simulator_options *options) {
    UA_StatusCode status = add_security_policies(config, options);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    status = set_logins(config, options);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }

    config->securityPolicyNoneDiscoveryOnly = options->secure_only;
    if (!options->secure_only) {
        UA_String none = config->securityPolicies[0].policyUri;
        status = UA_ServerConfig_addEndpoint(config, none, UA_MESSAGESECURITYMODE_NONE);
    }
    for (size_t i = 1; i < config->securityPoliciesSize && status == UA_STATUSCODE_GOOD; i++) {
        status = add_secure_endpoints(config, config->securityPolicies[i].policyUri);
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
    if (options->no_queues) {
        config->queueSizeLimits.max = 1;
    } else if (options->short_queues) {
        config->queueSizeLimits.max = 10;
    } else {
        config->queueSizeLimits.max = 10000;
    }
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
    if (status != UA_STATUSCODE_GOOD) {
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
