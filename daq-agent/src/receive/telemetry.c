#include "receive/telemetry.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/cpus.h"
#include "base/files.h"

#define RETRY_PAUSE SECOND

struct pending {
    char *body;
    size_t length;
    bool is_vital;
    TAILQ_ENTRY(pending) link;
};

struct telemetry {
    CURLU *url;
    CURL *request;
    CURLM *transfers;
    struct curl_slist *headers;
    char answer[256];
    bool is_failing;
    pthread_t thread;
    _Atomic int64_t give_up_at_ns; /* 0 until it is closed */

    pthread_mutex_t lock; /* for the rest */
    TAILQ_HEAD(, pending) queue;
    const struct pending *in_flight;
    size_t bytes, buffer_bytes;
    struct telemetry_counts counts;
};

enum outcome { STORED, REFUSED, TRY_AGAIN };

static void discard(struct telemetry *self, struct pending *report, uint64_t *count) {
    TAILQ_REMOVE(&self->queue, report, link);
    self->bytes -= report->length;
    self->counts.waiting--;
    ++*count;
    free(report->body);
    free(report);
}

void telemetry_send(struct telemetry *self, char *body, bool is_vital) {
    struct pending *report = body ? malloc(sizeof *report) : NULL;
    pthread_mutex_lock(&self->lock);
    if (report) {
        *report = (struct pending){.body = body, .length = strlen(body), .is_vital = is_vital};
        TAILQ_INSERT_TAIL(&self->queue, report, link);
        self->bytes += report->length;
        self->counts.waiting++;
    } else {
        free(body);
        self->counts.dropped++;
    }
    for (struct pending *old = TAILQ_FIRST(&self->queue), *next;
         old && old != report && self->bytes > self->buffer_bytes;
         old = next) {
        next = TAILQ_NEXT(old, link);
        if (!old->is_vital && old != self->in_flight) {
            discard(self, old, &self->counts.dropped);
        }
    }
    pthread_mutex_unlock(&self->lock);
    curl_multi_wakeup(self->transfers);
}

struct telemetry_counts telemetry_read(struct telemetry *self) {
    pthread_mutex_lock(&self->lock);
    struct telemetry_counts counts = self->counts;
    pthread_mutex_unlock(&self->lock);
    return counts;
}

static size_t keep_answer(const char *bytes, size_t size, size_t count, void *context) {
    struct telemetry *self = context;
    size_t length = strlen(self->answer);
    for (size_t i = 0; i < size * count && length + 1 < sizeof self->answer; i++) {
        self->answer[length++] = isprint((unsigned char)bytes[i]) ? bytes[i] : ' ';
    }
    self->answer[length] = '\0';
    return size * count;
}

static bool must_give_up(const struct telemetry *self) {
    return self->give_up_at_ns != 0 && now_ns() > self->give_up_at_ns;
}

static CURLcode transfer(struct telemetry *self) {
    curl_multi_add_handle(self->transfers, self->request);
    for (int running; curl_multi_perform(self->transfers, &running) == CURLM_OK && running &&
                      !must_give_up(self);) {
        curl_multi_poll(self->transfers, NULL, 0, 100, NULL);
    }
    const CURLMsg *done = curl_multi_info_read(self->transfers, &(int){0});
    CURLcode code = done ? done->data.result : CURLE_OPERATION_TIMEDOUT;
    curl_multi_remove_handle(self->transfers, self->request);
    return code;
}

/* A retry has the very same bytes, which the store knows again and keeps once. */
static enum outcome post(struct telemetry *self, const struct pending *report) {
    self->answer[0] = '\0';
    curl_easy_setopt(self->request, CURLOPT_POSTFIELDS, report->body);
    curl_easy_setopt(self->request, CURLOPT_POSTFIELDSIZE, (long)report->length);
    CURLcode code = transfer(self);
    long status = 0;
    curl_easy_getinfo(self->request, CURLINFO_RESPONSE_CODE, &status);

    enum outcome outcome = code != CURLE_OK                                  ? TRY_AGAIN
                           : status / 100 == 2                               ? STORED
                           : status == 400 || status == 413 || status == 422 ? REFUSED
                                                                             : TRY_AGAIN;
    if (outcome == STORED && self->is_failing) {
        log_message("telemetry reaches the store again");
    } else if (code != CURLE_OK && !self->is_failing) {
        log_message(
            "warning: telemetry does not reach the store: %s. Reports wait, and reception goes on",
            curl_easy_strerror(code));
    } else if (outcome != STORED && !self->is_failing) {
        log_message("warning: the store answers telemetry with %ld%s%s. %s",
                    status,
                    *self->answer ? " " : "",
                    self->answer,
                    outcome == REFUSED ? "Such reports are dropped"
                    : status == 401 || status == 403
                        ? "Give its write token in SCITS_TOKEN or --token-file"
                        : "Reports wait, and reception goes on");
    }
    self->is_failing = outcome != STORED;
    return outcome;
}

static void *send_all(void *context) {
    struct telemetry *self = context;
    while (!must_give_up(self)) {
        bool is_closing = self->give_up_at_ns != 0;
        pthread_mutex_lock(&self->lock);
        struct pending *report = TAILQ_FIRST(&self->queue);
        self->in_flight = report;
        pthread_mutex_unlock(&self->lock);
        if (!report) {
            if (is_closing) {
                break;
            }
            curl_multi_poll(self->transfers, NULL, 0, 1000, NULL);
            continue;
        }

        enum outcome outcome = post(self, report);
        pthread_mutex_lock(&self->lock);
        self->in_flight = NULL;
        if (outcome != TRY_AGAIN) {
            discard(self, report, outcome == STORED ? &self->counts.sent : &self->counts.dropped);
        }
        pthread_mutex_unlock(&self->lock);
        for (int64_t until = now_ns() + RETRY_PAUSE;
             outcome == TRY_AGAIN && now_ns() < until && !must_give_up(self);) {
            sleep_ns(20 * MILLISECOND);
        }
    }
    return NULL;
}

static bool url_part_is(CURLU *url, CURLUPart part, const char *expected) {
    char *text = NULL;
    bool is_equal = curl_url_get(url, part, &text, 0) == CURLUE_OK && strcmp(text, expected) == 0;
    curl_free(text);
    return is_equal;
}

static int set_url(struct telemetry *self, const char *url, daq_error *error) {
    if (curl_url_set(self->url, CURLUPART_URL, url, CURLU_GUESS_SCHEME) != CURLUE_OK ||
        !(url_part_is(self->url, CURLUPART_SCHEME, "http") ||
          url_part_is(self->url, CURLUPART_SCHEME, "https"))) {
        return fail_usage(error,
                          "--telemetry is not an HTTP address.\nGive the store's, such as "
                          "http://127.0.0.1:8480.");
    }
    char *password = NULL;
    bool has_password = curl_url_get(self->url, CURLUPART_PASSWORD, &password, 0) == CURLUE_OK;
    curl_free(password);
    if (has_password) {
        return fail_usage(error,
                          "--telemetry has a password, which every user of this machine can "
                          "read.\nUse SCITS_TOKEN or --token-file.");
    }
    if (url_part_is(self->url, CURLUPART_PATH, "/")) {
        curl_url_set(self->url, CURLUPART_PATH, "/write", 0);
    }
    return 0;
}

unsigned telemetry_port(const struct telemetry *self) {
    char *text = NULL;
    bool is_known = curl_url_get(self->url, CURLUPART_PORT, &text, CURLU_DEFAULT_PORT) == CURLUE_OK;
    unsigned port = is_known ? (unsigned)strtoul(text, NULL, 10) : 0;
    curl_free(text);
    return port;
}

static int set_token(struct telemetry *self, const char *token_file, daq_error *error) {
    char text[4096], header[sizeof text + 32];
    const char *token = token_file ? text : getenv("SCITS_TOKEN");
    if (token_file && !file_read_text(text, sizeof text, "%s", token_file)) {
        return fail_usage(error,
                          "--token-file %s cannot be read, or is empty.\nName a file that holds "
                          "the store's write token.",
                          token_file);
    }
    if (!token) {
        return 0;
    }
    token += strncmp(token, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    token += strspn(token, " \t\r\n");
    size_t length = 0;
    while (isgraph((unsigned char)token[length])) {
        length++;
    }
    if (token[length + strspn(token + length, " \t\r\n")] != '\0' || length >= sizeof text - 1 ||
        (token_file && length == 0)) {
        return fail_usage(error,
                          "%s does not hold just a token.\nGive the token alone, on one line, as "
                          "plain ASCII or UTF-8.",
                          token_file ? token_file : "SCITS_TOKEN");
    }
    if (length > 0) {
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

static int prepare(struct telemetry *self,
                   const char *url,
                   const char *token_file,
                   daq_error *error) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    self->url = curl_url();
    self->request = curl_easy_init();
    self->transfers = curl_multi_init();
    self->headers = curl_slist_append(
        curl_slist_append(NULL, "Content-Type: text/plain; charset=utf-8"), "Expect:");
    if (!self->url || !self->request || !self->transfers || !self->headers) {
        return fail_memory(error);
    }
    if (set_url(self, url, error) < 0 || set_token(self, token_file, error) < 0) {
        return -1;
    }
    curl_easy_setopt(self->request, CURLOPT_CURLU, self->url);
    curl_easy_setopt(self->request, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(self->request, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(self->request, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(self->request, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(self->request, CURLOPT_CONNECTTIMEOUT, 5L);
    curl_easy_setopt(self->request, CURLOPT_TIMEOUT, 30L);
    return thread_start(&self->thread, "daq-telemetry", ANY_CPU, send_all, self, error);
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
    if (prepare(self, url, token_file, error) < 0) {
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
    for (struct pending *report = TAILQ_FIRST(&self->queue), *next; report; report = next) {
        next = TAILQ_NEXT(report, link);
        discard(self, report, &self->counts.dropped);
    }
    struct telemetry_counts counts = self->counts;
    free_telemetry(self);
    return counts;
}
