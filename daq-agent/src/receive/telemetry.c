#include "receive/telemetry.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/cpus.h"
#include "base/files.h"

#define RETRY_PAUSE SECOND
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define WHITESPACE " \t\r\n"

enum { MAX_TOKEN_BYTES = 4096 };

enum {
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_TOO_LARGE = 413,
    HTTP_UNPROCESSABLE = 422,
};

struct queued_report {
    char *body;
    size_t length;
    bool is_vital;
    TAILQ_ENTRY(queued_report) link;
};

struct telemetry {
    CURLU *url;
    CURL *request;
    CURLM *transfers;
    struct curl_slist *headers;
    char response[256];
    bool is_failing;
    pthread_t thread;
    _Atomic int64_t give_up_at_ns; /* 0 until it is closed */

    pthread_mutex_t lock; /* protects the fields below */
    TAILQ_HEAD(, queued_report) queue;
    const struct queued_report *in_flight;
    size_t bytes;
    size_t buffer_bytes;
    struct telemetry_counts counts;
};

enum outcome { STORED, REFUSED, TRY_AGAIN };

/* The caller holds the lock, unless the sending thread has ended. */
static void remove_report(struct telemetry *self, struct queued_report *report, bool was_sent) {
    TAILQ_REMOVE(&self->queue, report, link);
    self->bytes -= report->length;
    self->counts.waiting--;
    if (was_sent) {
        self->counts.sent++;
    } else {
        self->counts.dropped++;
    }
    free(report->body);
    free(report);
}

/* Drops the oldest reports until the rest fit in the buffer. It always keeps `newest`. */
static void make_room(struct telemetry *self, const struct queued_report *newest) {
    struct queued_report *report = TAILQ_FIRST(&self->queue);
    while (report && report != newest && self->bytes > self->buffer_bytes) {
        struct queued_report *next = TAILQ_NEXT(report, link);
        if (!report->is_vital && report != self->in_flight) {
            remove_report(self, report, false);
        }
        report = next;
    }
}

void telemetry_send(struct telemetry *self, char *body, bool is_vital) {
    struct queued_report *report = NULL;
    if (body) {
        report = malloc(sizeof *report);
    }

    pthread_mutex_lock(&self->lock);
    if (report) {
        *report =
            (struct queued_report){.body = body, .length = strlen(body), .is_vital = is_vital};
        TAILQ_INSERT_TAIL(&self->queue, report, link);
        self->bytes += report->length;
        self->counts.waiting++;
    } else {
        free(body);
        self->counts.dropped++;
    }
    make_room(self, report);
    pthread_mutex_unlock(&self->lock);
    curl_multi_wakeup(self->transfers);
}

struct telemetry_counts telemetry_read(struct telemetry *self) {
    pthread_mutex_lock(&self->lock);
    struct telemetry_counts counts = self->counts;
    pthread_mutex_unlock(&self->lock);
    return counts;
}

/* Keeps the start of the store's response as printable text, to quote in a warning. */
static size_t keep_response(const char *bytes, size_t size, size_t count, void *context) {
    struct telemetry *self = context;
    size_t length = strlen(self->response);
    for (size_t i = 0; i < size * count && length + 1 < sizeof self->response; i++) {
        self->response[length++] = isprint((unsigned char)bytes[i]) ? bytes[i] : ' ';
    }
    self->response[length] = '\0';
    return size * count;
}

static bool must_give_up(const struct telemetry *self) {
    return self->give_up_at_ns != 0 && now_ns() > self->give_up_at_ns;
}

/* Runs the request through the multi interface, so that closing can interrupt it. */
static CURLcode transfer(struct telemetry *self) {
    curl_multi_add_handle(self->transfers, self->request);
    for (;;) {
        int running = 0;
        CURLMcode progress = curl_multi_perform(self->transfers, &running);
        if (progress != CURLM_OK || running == 0 || must_give_up(self)) {
            break;
        }
        curl_multi_poll(self->transfers, NULL, 0, 100, NULL);
    }
    int queued_messages;
    const CURLMsg *done = curl_multi_info_read(self->transfers, &queued_messages);
    CURLcode code = done ? done->data.result : CURLE_OPERATION_TIMEDOUT;
    curl_multi_remove_handle(self->transfers, self->request);
    return code;
}

static enum outcome classify_response(CURLcode code, long status) {
    if (code != CURLE_OK) {
        return TRY_AGAIN;
    }
    if (status / 100 == 2) {
        return STORED;
    }
    /* These are faults of the report itself, so sending it again would not help. */
    if (status == HTTP_BAD_REQUEST || status == HTTP_TOO_LARGE || status == HTTP_UNPROCESSABLE) {
        return REFUSED;
    }
    return TRY_AGAIN;
}

static void log_failure(const struct telemetry *self,
                        enum outcome outcome,
                        CURLcode code,
                        long status) {
    if (code != CURLE_OK) {
        log_message(
            "warning: telemetry does not reach the store: %s. Reports wait, and reception goes on",
            curl_easy_strerror(code));
        return;
    }
    const char *advice = "Reports wait, and reception goes on";
    if (outcome == REFUSED) {
        advice = "Such reports are dropped";
    } else if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN) {
        advice = "Give its write token in SCITS_TOKEN or --token-file";
    }
    const char *space = self->response[0] ? " " : "";
    log_message("warning: the store answers telemetry with %ld%s%s. %s",
                status,
                space,
                self->response,
                advice);
}

/* A retry is safe, because it has the very same bytes. The store recognises them and keeps one
 * copy. */
static enum outcome post(struct telemetry *self, const struct queued_report *report) {
    self->response[0] = '\0';
    curl_easy_setopt(self->request, CURLOPT_POSTFIELDS, report->body);
    curl_easy_setopt(self->request, CURLOPT_POSTFIELDSIZE, (long)report->length);
    CURLcode code = transfer(self);
    long status = 0;
    curl_easy_getinfo(self->request, CURLINFO_RESPONSE_CODE, &status);

    /* Only a change between working and failing is logged. */
    enum outcome outcome = classify_response(code, status);
    if (outcome == STORED && self->is_failing) {
        log_message("telemetry reaches the store again");
    } else if (outcome != STORED && !self->is_failing) {
        log_failure(self, outcome, code, status);
    }
    self->is_failing = outcome != STORED;
    return outcome;
}

static void pause_before_retry(const struct telemetry *self) {
    int64_t until_ns = now_ns() + RETRY_PAUSE;
    while (now_ns() < until_ns && !must_give_up(self)) {
        sleep_ns(20 * MILLISECOND);
    }
}

static void *send_reports(void *context) {
    struct telemetry *self = context;
    while (!must_give_up(self)) {
        bool is_closing = self->give_up_at_ns != 0;
        pthread_mutex_lock(&self->lock);
        struct queued_report *report = TAILQ_FIRST(&self->queue);
        self->in_flight = report;
        pthread_mutex_unlock(&self->lock);
        if (!report) {
            if (is_closing) {
                break;
            }
            /* telemetry_send() and telemetry_close() end this wait early. */
            curl_multi_poll(self->transfers, NULL, 0, 1000, NULL);
            continue;
        }

        enum outcome outcome = post(self, report);
        pthread_mutex_lock(&self->lock);
        self->in_flight = NULL;
        if (outcome != TRY_AGAIN) {
            remove_report(self, report, outcome == STORED);
        }
        pthread_mutex_unlock(&self->lock);
        if (outcome == TRY_AGAIN) {
            pause_before_retry(self);
        }
    }
    return NULL;
}

static bool url_part_is(CURLU *url, CURLUPart part, const char *expected) {
    char *text = NULL;
    if (curl_url_get(url, part, &text, 0) != CURLUE_OK) {
        return false;
    }
    bool is_equal = strcmp(text, expected) == 0;
    curl_free(text);
    return is_equal;
}

static bool is_http(CURLU *url) {
    return url_part_is(url, CURLUPART_SCHEME, "http") ||
           url_part_is(url, CURLUPART_SCHEME, "https");
}

static int set_url(struct telemetry *self, const char *url, daq_error *error) {
    CURLUcode code = curl_url_set(self->url, CURLUPART_URL, url, CURLU_GUESS_SCHEME);
    if (code != CURLUE_OK || !is_http(self->url)) {
        return fail_usage(error,
                          "--telemetry is not an HTTP address.\n"
                          "Give the store's, such as http://127.0.0.1:8480.");
    }
    char *password = NULL;
    bool has_password = curl_url_get(self->url, CURLUPART_PASSWORD, &password, 0) == CURLUE_OK;
    curl_free(password);
    if (has_password) {
        return fail_usage(error,
                          "--telemetry has a password, which every user of this machine can read.\n"
                          "Use SCITS_TOKEN or --token-file.");
    }
    if (url_part_is(self->url, CURLUPART_PATH, "/")) {
        curl_url_set(self->url, CURLUPART_PATH, "/write", 0);
    }
    return 0;
}

unsigned telemetry_port(const struct telemetry *self) {
    char *text = NULL;
    if (curl_url_get(self->url, CURLUPART_PORT, &text, CURLU_DEFAULT_PORT) != CURLUE_OK) {
        return 0;
    }
    unsigned port = (unsigned)strtoul(text, NULL, 10);
    curl_free(text);
    return port;
}

/* Finds the one word in the text, which may have a byte order mark and whitespace around it.
 * Returns NULL if the text holds anything more. */
static const char *find_token(const char *text, size_t *length) {
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        text += strlen(BYTE_ORDER_MARK);
    }
    const char *token = text + strspn(text, WHITESPACE);
    const char *end = token;
    while (isgraph((unsigned char)*end)) {
        end++;
    }
    *length = (size_t)(end - token);
    if (end[strspn(end, WHITESPACE)] != '\0' || *length >= MAX_TOKEN_BYTES - 1) {
        return NULL;
    }
    return token;
}

static int set_token(struct telemetry *self, const char *token_file, daq_error *error) {
    char file_text[MAX_TOKEN_BYTES];
    const char *text = getenv("SCITS_TOKEN");
    const char *origin = "SCITS_TOKEN";
    if (token_file) {
        if (!file_read_text(file_text, sizeof file_text, "%s", token_file)) {
            return fail_usage(error,
                              "--token-file %s cannot be read, or is empty.\n"
                              "Name a file that holds the store's write token.",
                              token_file);
        }
        text = file_text;
        origin = token_file;
    }
    if (!text) {
        return 0;
    }

    size_t length;
    const char *token = find_token(text, &length);
    if (!token || (token_file && length == 0)) {
        return fail_usage(error,
                          "%s does not hold just a token.\n"
                          "Give the token alone, on one line, as plain ASCII or UTF-8.",
                          origin);
    }
    if (length > 0) {
        char header[MAX_TOKEN_BYTES + 32];
        snprintf(header, sizeof header, "Authorization: Bearer %.*s", (int)length, token);
        self->headers = curl_slist_append(self->headers, header);
    }
    return 0;
}

static void free_telemetry(struct telemetry *self) {
    curl_easy_cleanup(self->request);
    curl_multi_cleanup(self->transfers);
    curl_url_cleanup(self->url);
    curl_slist_free_all(self->headers);
    curl_global_cleanup();
    free(self);
}

static int start_sender(struct telemetry *self,
                        const char *url,
                        const char *token_file,
                        daq_error *error) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    self->url = curl_url();
    self->request = curl_easy_init();
    self->transfers = curl_multi_init();
    self->headers = curl_slist_append(NULL, "Content-Type: text/plain; charset=utf-8");
    /* An empty Expect header keeps curl from waiting for "100 Continue" before a large body. */
    self->headers = curl_slist_append(self->headers, "Expect:");
    if (!self->url || !self->request || !self->transfers || !self->headers) {
        return fail_memory(error);
    }
    if (set_url(self, url, error) < 0 || set_token(self, token_file, error) < 0) {
        return -1;
    }
    curl_easy_setopt(self->request, CURLOPT_CURLU, self->url);
    curl_easy_setopt(self->request, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(self->request, CURLOPT_WRITEFUNCTION, keep_response);
    curl_easy_setopt(self->request, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(self->request, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(self->request, CURLOPT_CONNECTTIMEOUT, 5L);
    curl_easy_setopt(self->request, CURLOPT_TIMEOUT, 30L);
    return thread_start(&self->thread, "daq-telemetry", ANY_CPU, send_reports, self, error);
}

struct telemetry *telemetry_open(const char *url,
                                 const char *token_file,
                                 size_t buffer_bytes,
                                 daq_error *error) {
    struct telemetry *self = malloc(sizeof *self);
    if (!self) {
        (void)fail_memory(error);
        return NULL;
    }
    *self = (struct telemetry){.lock = PTHREAD_MUTEX_INITIALIZER, .buffer_bytes = buffer_bytes};
    TAILQ_INIT(&self->queue);
    if (start_sender(self, url, token_file, error) < 0) {
        free_telemetry(self);
        return NULL;
    }
    return self;
}

struct telemetry_counts telemetry_close(struct telemetry *self, int64_t timeout_ns) {
    if (!self) {
        return (struct telemetry_counts){0};
    }
    self->give_up_at_ns = now_ns() + timeout_ns;
    curl_multi_wakeup(self->transfers);
    pthread_join(self->thread, NULL);
    struct queued_report *report = TAILQ_FIRST(&self->queue);
    while (report) {
        struct queued_report *next = TAILQ_NEXT(report, link);
        remove_report(self, report, false);
        report = next;
    }
    struct telemetry_counts counts = self->counts;
    free_telemetry(self);
    return counts;
}
