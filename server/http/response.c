#include "server/http/response.h"

#include "server/http/problem.h"

#include <stdio.h>

#define CONTENT_SECURITY_POLICY                                                                    \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

/* Spelt out, since writing it would take memory. */
static const char OUT_OF_MEMORY[] =
    "{\"type\":\"urn:blindpick:problem:no-memory\",\"title\":\"Out of memory\",\"status\":503,"
    "\"detail\":\"out of memory\"}\n";

enum {
    STREAM_BLOCK_BYTES = 65536
};

void response_free_reply(Reply *reply) {
    buffer_free(&reply->body);
    if (reply->rest.release != NULL) {
        reply->rest.release(reply->rest.context);
    }
    reply->rest = (ReplyStream){0};
}

void response_set_problem(Reply *reply, Error *error) {
    response_free_reply(reply);
    *reply = (Reply){.content_type = PROBLEM_CONTENT_TYPE};
    problem_write(&reply->body, error);
    buffer_add_string(&reply->body, "\n");
    (void)buffer_ok(&reply->body, error);
    reply->status = problem_status(error->kind);
}

/* A NULL value adds nothing. */
static bool add(struct MHD_Response *response, const char *name, const char *value) {
    return value == NULL || MHD_add_response_header(response, name, value) == MHD_YES;
}

static bool add_download(struct MHD_Response *response, const char *file_name) {
    char disposition[128];
    snprintf(disposition, sizeof disposition, "attachment; filename=\"%s\"", file_name);
    return add(response, "Content-Disposition", disposition);
}

static bool add_headers(struct MHD_Response *response, const Reply *reply,
                        const ResponseOptions *options) {
    const ErrorKind problem = options->problem;
    return add(response, "Content-Type", reply->status == 204 ? NULL : reply->content_type) &&
           add(response, "Cache-Control", "no-store") &&
           add(response, "X-Content-Type-Options", "nosniff") &&
           add(response, "Referrer-Policy", "same-origin") &&
           add(response, "Content-Security-Policy", CONTENT_SECURITY_POLICY) &&
           add(response, "Retry-After", problem_is_transient(problem) ? "1" : NULL) &&
           add(response, "WWW-Authenticate", problem == ERROR_UNAUTHORIZED ? "Bearer" : NULL) &&
           add(response, "Allow", problem == ERROR_METHOD_NOT_ALLOWED ? options->allow : NULL) &&
           add(response, "Connection", options->close ? "close" : NULL) &&
           (reply->download_as == NULL || add_download(response, reply->download_as));
}

enum MHD_Result response_queue(struct MHD_Connection *connection, const Reply *reply,
                               const ResponseOptions *options) {
    const Text body = reply->body.failed ? text_of(OUT_OF_MEMORY) : buffer_text(&reply->body);
    struct MHD_Response *const response =
        reply->rest.next != NULL
            ? MHD_create_response_from_callback(body.size + reply->rest.size, STREAM_BLOCK_BYTES,
                                                options->reader, options->reader_context, NULL)
            : MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT);
    if (response == NULL) {
        return MHD_NO;
    }
    const enum MHD_Result result = add_headers(response, reply, options)
                                       ? MHD_queue_response(connection, reply->status, response)
                                       : MHD_NO;
    MHD_destroy_response(response);
    return result;
}
