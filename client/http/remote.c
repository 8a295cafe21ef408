#include "client/http/remote.h"

#include "client/http/problem.h"
#include "client/http/reply.h"
#include "client/http/url.h"
#include "client/terminal/files.h"
#include "client/terminal/signals.h"
#include "common/base/version.h"

#include <ctype.h>

enum {
    CONNECT_SECONDS = 10,
    LIST_PAGE_ITEMS = 250,
    /* Well within what a daemon takes, which needs room for each parameter too, and a proxy. */
    LONGEST_QUERY_BYTES = 2000
};

static size_t keep_bytes(char *bytes, size_t size, size_t count, void *context) {
    Buffer *const reply = context;
    buffer_add(reply, bytes, size * count);
    return reply->failed ? 0 : size * count;
}

static int stop_if_asked(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                         curl_off_t sent) {
    (void)context, (void)to_get, (void)got, (void)to_send, (void)sent;
    return signals_stop_request() == STOP_NOW;
}

static bool fits_a_header(Text text) {
    for (size_t i = 0; i < text.size; i++) {
        if (!isprint((unsigned char)text.data[i])) {
            return false;
        }
    }
    return text.size > 0;
}

/* The token is the first word, so the line that `blindpick token` prints will do as the file. */
static bool add_token(Remote *remote, Text source, const char *label, Error *error) {
    Text token = file_next_line(&source);
    if (source.size > 0 && file_next_line(&source).size > 0) {
        return FAIL(error, ERROR_INVALID, "%s must hold one token, but has several lines", label);
    }
    const size_t word = strcspn(token.data, " \t");
    token.size = word < token.size ? word : token.size;
    if (!fits_a_header(token)) {
        return FAIL(error, ERROR_INVALID, "%s does not hold a token", label);
    }
    buffer_printf(&remote->authorization, "Authorization: Bearer %.*s", (int)token.size,
                  token.data);
    return buffer_ok(&remote->authorization, error);
}

static bool read_token(Remote *remote, Error *error) {
    if (remote->authorization.size > 0) {
        return true;
    }
    if (remote->token_file == NULL) {
        const char *const variable = remote->token_variable;
        const Text value = text_of(variable == NULL ? NULL : getenv(variable));
        return value.size == 0 || add_token(remote, value, variable, error);
    }
    Buffer content = {0};
    const bool ok = file_read(remote->token_file, &content, error) &&
                    add_token(remote, buffer_text(&content), file_label(remote->token_file), error);
    buffer_free(&content);
    return ok;
}

/* A reset keeps the connection open. */
static void prepare(Remote *remote, const char *url, bool is_loopback) {
    CURL *const curl = remote->curl;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, (long)remote->leaves_signals);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "blindpick/" BLINDPICK_VERSION);
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (remote->ca_file != NULL) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, remote->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (is_loopback) { /* a proxy would see the scores, and has a loopback of its own */
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    }
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, remote->patience_seconds);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &remote->reply);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, stop_if_asked);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static bool add_header(struct curl_slist **headers, const char *line) {
    struct curl_slist *const longer = curl_slist_append(*headers, line);
    *headers = longer == NULL ? *headers : longer;
    return longer != NULL;
}

static bool make_headers(const Remote *remote, const RemoteCall *call,
                         struct curl_slist **headers) {
    bool ok = remote->authorization.size == 0 || add_header(headers, remote->authorization.data);
    if (call->body.data != NULL) {
        ok = ok && add_header(headers, call->body_is_query
                                           ? "Content-Type: application/x-www-form-urlencoded"
                                       : call->body_is_csv ? "Content-Type: text/csv"
                                                           : "Content-Type: application/json");
    }
    if (call->idempotency_key != NULL) {
        Buffer line = {0};
        buffer_printf(&line, "Idempotency-Key: %s", call->idempotency_key);
        ok = ok && !line.failed && add_header(headers, line.data);
        buffer_free(&line);
    }
    return ok;
}

static bool make_form(CURL *curl, const Parameters *form, curl_mime **mime) {
    *mime = curl_mime_init(curl);
    bool ok = *mime != NULL;
    for (const FormPart *from = form->parts; ok && from < form->parts + form->count; from++) {
        curl_mimepart *const part = curl_mime_addpart(*mime);
        ok = part != NULL && curl_mime_name(part, from->name) == CURLE_OK &&
             curl_mime_data(part, from->content.data, from->content.size) == CURLE_OK;
    }
    return ok && curl_easy_setopt(curl, CURLOPT_MIMEPOST, *mime) == CURLE_OK;
}

static CURLcode perform(Remote *remote, const RemoteCall *call, char *cause) {
    CURL *const curl = remote->curl;
    struct curl_slist *headers = NULL;
    curl_mime *mime = NULL;
    CURLcode result = CURLE_OUT_OF_MEMORY;
    if (make_headers(remote, call, &headers) &&
        (call->form == NULL || make_form(curl, call->form, &mime))) {
        if (call->body.data != NULL) {
            curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.size);
            curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body.data);
        }
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
        result = curl_easy_perform(curl);
        curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    }
    curl_mime_free(mime);
    curl_slist_free_all(headers);
    return remote->reply.failed ? CURLE_OUT_OF_MEMORY : result;
}

static bool check_call(const RemoteCall *call, Error *error) {
    if (call->experiment != NULL && *call->experiment == '\0') {
        return FAIL(error, ERROR_INVALID, "the experiment's name is empty");
    }
    if (call->idempotency_key != NULL && !fits_a_header(text_of(call->idempotency_key))) {
        return FAIL(error, ERROR_INVALID, "an idempotency key is printable ASCII text");
    }
    return (call->query == NULL || parameters_ok(call->query, error)) &&
           (call->form == NULL || parameters_ok(call->form, error));
}

static bool was_only_slow(const Remote *remote, CURLcode result) {
    long sent = 0;
    return result == CURLE_OPERATION_TIMEDOUT &&
           curl_easy_getinfo(remote->curl, CURLINFO_REQUEST_SIZE, &sent) == CURLE_OK && sent > 0;
}

static bool call_as_it_is(Remote *remote, const RemoteCall *call, Error *error) {
    Buffer url = {0};
    bool is_loopback = false;
    if (!url_check(remote, &is_loopback, error) || !read_token(remote, error) ||
        !url_write(&url, remote, call, error)) {
        buffer_free(&url);
        return false;
    }
    remote->curl = remote->curl != NULL ? remote->curl : curl_easy_init();
    char cause[CURL_ERROR_SIZE] = "";
    CURLcode result = CURLE_OUT_OF_MEMORY;
    if (remote->curl != NULL) {
        prepare(remote, url.data, is_loopback);
        result = perform(remote, call, cause);
    }
    buffer_free(&url);
    if (result != CURLE_OK) {
        remote->is_cut_off = !was_only_slow(remote, result);
        problem_of_transport(remote, result, cause, error);
        return false;
    }
    curl_easy_getinfo(remote->curl, CURLINFO_RESPONSE_CODE, &remote->status);
    remote->is_cut_off = remote->status == 401 || remote->status == 403;
    if (remote->status / 100 == 2) {
        return true;
    }
    problem_of_reply(remote, error);
    if (error->kind == ERROR_UNAUTHORIZED) {
        buffer_truncate(&remote->authorization, 0);
    }
    return false;
}

bool remote_call(Remote *remote, const RemoteCall *call, Error *error) {
    remote->status = 0;
    remote->is_cut_off = true;
    buffer_truncate(&remote->reply, 0);
    Buffer query = {0};
    if (call->query != NULL && (call->method == NULL || strcmp(call->method, "GET") == 0)) {
        url_write_query(&query, call->query);
    }
    const RemoteCall by_post = {"POST", call->experiment, call->path, .body = buffer_text(&query),
                                .body_is_query = true};
    const bool ok =
        check_call(call, error) && buffer_ok(&query, error) &&
        call_as_it_is(remote, query.size > LONGEST_QUERY_BYTES ? &by_post : call, error);
    buffer_free(&query);
    return ok;
}

bool remote_call_json(Remote *remote, const RemoteCall *call, json_t **reply, Error *error) {
    *reply = NULL;
    if (!remote_call(remote, call, error)) {
        return false;
    }
    const Text body = buffer_text(&remote->reply);
    *reply = json_loadb(body.data, body.size, 0, NULL);
    return *reply != NULL ||
           FAIL(error, ERROR_INTERNAL, "the reply is not JSON; is %s a blindpick %s?", remote->url,
                remote->role);
}

bool remote_pages(Remote *remote, const RemoteCall *call, ItemVisitor visit, void *context,
                  Error *error) {
    json_t *page = NULL;
    const json_t *next = NULL;
    bool ok = true;
    do {
        Parameters query = {0};
        if (call->query != NULL) {
            parameters_add_all(&query, call->query);
        }
        if (json_is_string(next)) {
            parameters_add(&query, "after", text_of(json_string_value(next)));
        } else if (next != NULL) {
            parameters_add_count(&query, "after", (uint64_t)json_integer_value(next));
        }
        json_decref(page);
        RemoteCall paged = *call;
        paged.query = &query;
        ok = remote_call_json(remote, &paged, &page, error) && visit(context, page, error);
        parameters_free(&query);
        next = json_object_get(page, "next");
    } while (ok && (json_is_string(next) || json_integer_value(next) > 0));
    json_decref(page);
    return ok;
}

typedef struct {
    const Remote *remote;
    const char *member;
    ItemVisitor visit;
    void *context;
} ItemWalk;

static bool visit_items(void *context, json_t *page, Error *error) {
    const ItemWalk *const walk = context;
    const json_t *const items = json_object_get(page, walk->member);
    bool ok = json_is_array(items) ||
              FAIL(error, ERROR_INTERNAL, "the reply is not a list; is %s a blindpick %s?",
                   walk->remote->url, walk->remote->role);
    for (size_t i = 0; ok && i < json_array_size(items); i++) {
        ok = walk->visit(walk->context, json_array_get(items, i), error);
    }
    return ok;
}

bool remote_list(Remote *remote, const char *path, const char *member, ItemVisitor visit,
                 void *context, Error *error) {
    Parameters query = {0};
    parameters_add_count(&query, "limit", LIST_PAGE_ITEMS);
    const bool ok = remote_pages(remote, &(RemoteCall){.path = path, .query = &query}, visit_items,
                                 &(ItemWalk){remote, member, visit, context}, error);
    parameters_free(&query);
    return ok;
}

bool remote_export(Remote *remote, const char *experiment, const char *path, ItemVisitor visit,
                   void *context, Error *error) {
    return remote_pages(remote, &(RemoteCall){"GET", experiment, .path = path}, visit_items,
                        &(ItemWalk){remote, "feedback", visit, context}, error);
}

bool remote_copy_for_thread(Remote *remote, Remote *copy, Error *error) {
    *copy = (Remote){.role = remote->role,
                     .url = remote->url,
                     .url_given = remote->url_given,
                     .token_file = remote->token_file,
                     .token_variable = remote->token_variable,
                     .ca_file = remote->ca_file,
                     .patience_seconds = remote->patience_seconds,
                     .leaves_signals = true};
    if (!read_token(remote, error)) {
        return false;
    }
    buffer_add_string(&copy->authorization, buffer_text(&remote->authorization).data);
    return buffer_ok(&copy->authorization, error);
}

void remote_close(Remote *remote) {
    curl_easy_cleanup(remote->curl);
    remote->curl = NULL;
    buffer_free(&remote->reply);
    buffer_free(&remote->authorization);
}
