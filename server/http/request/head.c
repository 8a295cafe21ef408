#include "server/http/request/head.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "server/http/request/header_value.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistr.h>

typedef enum {
    HEADER_HOST,
    HEADER_ORIGIN,
    HEADER_AUTHORIZATION,
    HEADER_IDEMPOTENCY_KEY,
    HEADER_CONTENT_LENGTH,
    HEADER_CONTENT_TYPE,
    HEADER_CONTENT_ENCODING,
    HEADER_TRANSFER_ENCODING,
    HEADER_EXPECT,
    HEADER_COUNT
} Header;

static const char *const HEADER_NAMES[HEADER_COUNT] = {
    [HEADER_HOST] = "Host",
    [HEADER_ORIGIN] = "Origin",
    [HEADER_AUTHORIZATION] = "Authorization",
    [HEADER_IDEMPOTENCY_KEY] = "Idempotency-Key",
    [HEADER_CONTENT_LENGTH] = "Content-Length",
    [HEADER_CONTENT_TYPE] = "Content-Type",
    [HEADER_CONTENT_ENCODING] = "Content-Encoding",
    [HEADER_TRANSFER_ENCODING] = "Transfer-Encoding",
    [HEADER_EXPECT] = "Expect",
};

/* CSV, and then the ranges that take in JSON, the narrowest first. */
static const char *const MEDIA_RANGES[] = {"text/csv", "application/json", "application/*", "*/*"};

typedef struct {
    const char *values[HEADER_COUNT];
    const char *contradicted; /* a header that came with two values */
    bool blank_in_name;
    double qualities[COUNT_OF(MEDIA_RANGES)]; /* -1 where Accept has none */
} Headers;

static enum MHD_Result note_header(void *context, enum MHD_ValueKind kind, const char *name,
                                   const char *value) {
    (void)kind;
    Headers *const headers = context;
    headers->blank_in_name = headers->blank_in_name || strpbrk(name, " \t") != NULL;
    if (strcasecmp(name, "Accept") == 0) {
        for (size_t range = 0; range < COUNT_OF(MEDIA_RANGES); range++) {
            headers->qualities[range] = fmax(headers->qualities[range],
                                             header_quality(text_of(value), MEDIA_RANGES[range]));
        }
    }
    for (size_t header = 0; header < HEADER_COUNT; header++) {
        if (strcasecmp(name, HEADER_NAMES[header]) == 0) {
            if (headers->values[header] != NULL && strcmp(headers->values[header], value) != 0) {
                headers->contradicted = HEADER_NAMES[header];
            }
            headers->values[header] = value;
            break;
        }
    }
    return MHD_YES;
}

static bool prefers_csv(const double *qualities) {
    size_t json = 1;
    while (json + 1 < COUNT_OF(MEDIA_RANGES) && qualities[json] < 0) {
        json++;
    }
    return qualities[0] > 0 && qualities[0] >= qualities[json];
}

static BodyKind body_kind_of(Text type) {
    if (header_is(type, "text/csv") || header_is(type, "application/csv") ||
        header_is(type, "text/tab-separated-values")) {
        return BODY_CSV;
    }
    return header_is(type, "multipart/form-data") ? BODY_FORM : BODY_JSON;
}

static const char *bearer_token_of(const char *authorization) {
    static const char scheme[] = "Bearer ";
    if (authorization == NULL || strncasecmp(authorization, scheme, sizeof scheme - 1) != 0) {
        return NULL;
    }
    const char *const token = authorization + sizeof scheme - 1;
    return token + strspn(token, " ");
}

static bool read_framing(const Headers *headers, Head *head, Error *error) {
    const char *const length = headers->values[HEADER_CONTENT_LENGTH];
    const char *const transfer = headers->values[HEADER_TRANSFER_ENCODING];
    const char *const encoding = headers->values[HEADER_CONTENT_ENCODING];
    if (length != NULL && transfer != NULL) {
        return FAIL(error, ERROR_UNREADABLE, "send Content-Length or Transfer-Encoding, not both");
    }
    if (transfer != NULL && strcasecmp(transfer, "chunked") != 0) {
        return FAIL(error, ERROR_UNREADABLE, "the only Transfer-Encoding is chunked");
    }
    if (encoding != NULL && strcasecmp(encoding, "identity") != 0) {
        return FAIL(error, ERROR_UNREADABLE, "Content-Encoding: send the body uncompressed");
    }
    head->chunked = transfer != NULL;
    /* libmicrohttpd has already refused a length that is not a number. */
    head->length = length == NULL ? 0 : strtoull(length, NULL, 10);
    return true;
}

/* A target may be a whole URL, whose authority then stands for Host (RFC 9112, 3.2.2). */
static void read_target(const char *target, Head *head) {
    head->path = target;
    if (strncasecmp(target, "http://", strlen("http://")) == 0 ||
        strncasecmp(target, "https://", strlen("https://")) == 0) {
        const char *const authority = strchr(target, '/') + strlen("//");
        const char *const path = strchrnul(authority, '/');
        snprintf(head->authority, sizeof head->authority, "%.*s", (int)(path - authority),
                 authority);
        head->host = head->authority;
        head->path = *path == '\0' ? "/" : path;
    }
}

bool head_read(struct MHD_Connection *connection, const char *target, Head *head, Error *error) {
    Headers headers = {.qualities = {-1, -1, -1, -1}};
    MHD_get_connection_values(connection, MHD_HEADER_KIND, note_header, &headers);
    if (headers.blank_in_name) {
        return FAIL(error, ERROR_UNREADABLE, "a header's name has a space in it");
    }
    if (headers.contradicted != NULL) {
        return FAIL(error, ERROR_UNREADABLE, "%s is given twice, with different values",
                    headers.contradicted);
    }
    *head = (Head){
        .host = headers.values[HEADER_HOST],
        .content_type = headers.values[HEADER_CONTENT_TYPE],
        .origin = headers.values[HEADER_ORIGIN],
        .bearer_token = bearer_token_of(headers.values[HEADER_AUTHORIZATION]),
        .idempotency_key = headers.values[HEADER_IDEMPOTENCY_KEY],
        .expects_continue = headers.values[HEADER_EXPECT] != NULL,
        .accepts_csv = prefers_csv(headers.qualities),
        .body_kind = body_kind_of(text_of(headers.values[HEADER_CONTENT_TYPE])),
    };
    read_target(target, head);
    return read_framing(&headers, head, error);
}

typedef struct {
    json_t *object;
    Buffer name;
    Buffer value;
    Error *error;
    bool failed;
} QueryReader;

static bool decode(const char *raw, Buffer *decoded, Error *error) {
    buffer_truncate(decoded, 0);
    buffer_add_string(decoded, raw == NULL ? "" : raw);
    if (!buffer_ok(decoded, error)) {
        return false;
    }
    const size_t size = MHD_http_unescape(decoded->data);
    return (size == strlen(decoded->data) &&
            u8_check((const uint8_t *)decoded->data, size) == NULL) ||
           FAIL(error, ERROR_UNREADABLE, "the query must be UTF-8 without NUL, unlike \"%.*s\"",
                TEXT_ARGS(text_of(raw)));
}

/* A name that comes again turns its value into an array. */
static bool add_parameter(QueryReader *reader) {
    if (reader->object == NULL) {
        reader->object = json_object();
    }
    const char *const name = reader->name.data;
    json_t *const earlier = json_object_get(reader->object, name);
    json_t *const value = json_string(reader->value.data);
    const int failure =
        json_is_array(earlier)
            ? json_array_append_new(earlier, value)
            : json_object_set_new(reader->object, name,
                                  earlier == NULL ? value : json_pack("[Oo]", earlier, value));
    return failure == 0 || FAIL(reader->error, ERROR_NO_MEMORY, "out of memory");
}

static enum MHD_Result note_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value) {
    (void)kind;
    QueryReader *const reader = context;
    if (name[0] != '\0' || value != NULL) {
        reader->failed = !decode(name, &reader->name, reader->error) ||
                         !decode(value, &reader->value, reader->error) || !add_parameter(reader);
    }
    return reader->failed ? MHD_NO : MHD_YES;
}

bool head_read_query(struct MHD_Connection *connection, json_t **query, Error *error) {
    QueryReader reader = {.error = error};
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, note_parameter, &reader);
    buffer_free(&reader.name);
    buffer_free(&reader.value);
    *query = reader.object;
    return !reader.failed;
}

/* Its lists may name every arm twice. Each parameter costs far more memory than its bytes. */
static bool check_parameter_count(size_t count, Error *error) {
    return count <= 2 * LIMIT_ARMS ||
           FAIL(error, ERROR_OVER_LIMIT, "a query has at most %zu parameters", 2 * LIMIT_ARMS);
}

bool head_extend_query(Text text, json_t **query, Error *error) {
    if (text.size > 0 && memchr(text.data, '\0', text.size) != NULL) {
        return FAIL(error, ERROR_UNREADABLE, "the query must be UTF-8 without NUL");
    }
    Buffer copy = {0};
    buffer_add(&copy, text.data, text.size);
    QueryReader reader = {*query, .error = error, .failed = !buffer_ok(&copy, error)};
    for (size_t at = 0; !reader.failed && at < copy.size; at++) {
        if (copy.data[at] == '+') {
            copy.data[at] = ' ';
        }
    }
    char *rest = copy.data;
    for (size_t count = 1; !reader.failed && rest != NULL; count++) {
        char *value = strsep(&rest, "&");
        const char *const name = strsep(&value, "=");
        reader.failed = !check_parameter_count(count, error) ||
                        note_parameter(&reader, MHD_POSTDATA_KIND, name, value) == MHD_NO;
    }
    buffer_free(&copy);
    buffer_free(&reader.name);
    buffer_free(&reader.value);
    *query = reader.object;
    return !reader.failed;
}
