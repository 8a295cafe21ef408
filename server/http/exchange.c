#include "server/http/exchange.h"

#include "common/base/clock.h"
#include "common/json/fields.h"
#include "common/json/json_read.h"
#include "server/http/caller.h"
#include "server/http/response.h"

/* libmicrohttpd cannot answer in the middle of a body. After this much more, we hang up. */
#define MOST_DISCARDED_BYTES LIMIT_CREATE_BODY_BYTES

static bool refused(const HttpExchange *exchange) {
    return exchange->error.kind != ERROR_NONE;
}

static bool is_stopping(const HttpExchange *exchange) {
    return exchange->connection->all->stage != STAGE_SERVING;
}

static bool only_reads(const HttpExchange *exchange) {
    const Route *const route = &exchange->match.endpoint->route;
    return strcmp(route->method, "GET") == 0 || (route->takes & TAKES_QUERY_IN_BODY) != 0;
}

static void record(const HttpExchange *exchange, unsigned status) {
    const Endpoint *const endpoint = exchange->match.endpoint;
    const RequestOutcome outcome = {
        .method = endpoint == NULL ? UNMATCHED : endpoint->route.method,
        .route = endpoint == NULL ? UNMATCHED : endpoint->route.path,
        .status = status,
        .problem = exchange->error.kind,
        .seconds = clock_seconds() - exchange->started,
    };
    metrics_count(exchange->service->metrics, endpoint, &outcome);
    log_request(&outcome);
}

static void end_text(Reply *reply) {
    if (reply->body.size == 0 || strcmp(reply->content_type, JSON_CONTENT_TYPE) != 0) {
        return;
    }
    if (reply->rest.next == NULL) {
        buffer_add_string(&reply->body, "\n");
    } else {
        reply->rest.size++;
    }
}

static bool take_piece(HttpExchange *exchange, Error *error) {
    Reply *const reply = &exchange->reply;
    if (exchange->connection->all->stage == STAGE_PAST_GRACE) {
        return FAIL(error, ERROR_BUSY, "the daemon is stopping");
    }
    bool is_last = false;
    buffer_truncate(&reply->body, 0);
    exchange->piece_sent = 0;
    connection_work(exchange->connection);
    const bool ok = reply->rest.next(reply->rest.context, &reply->body, &is_last, error);
    connection_send(exchange->connection, reply->body.size);
    if (is_last) {
        reply->rest.next = NULL;
        end_text(reply);
    }
    return ok && buffer_ok(&reply->body, error);
}

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t most) {
    (void)position;
    HttpExchange *const exchange = context;
    const Reply *const reply = &exchange->reply;
    if (exchange->piece_sent == reply->body.size) {
        if (reply->rest.next == NULL) {
            return MHD_CONTENT_READER_END_OF_STREAM;
        }
        if (!take_piece(exchange, &exchange->error)) {
            return MHD_CONTENT_READER_END_WITH_ERROR;
        }
    }
    const size_t left = reply->body.size - exchange->piece_sent;
    const size_t size = left < most ? left : most;
    memcpy(out, reply->body.data + exchange->piece_sent, size);
    exchange->piece_sent += size;
    return (ssize_t)size;
}

static enum MHD_Result send_reply(HttpExchange *exchange) {
    Reply *const reply = &exchange->reply;
    if (refused(exchange)) {
        response_set_problem(reply, &exchange->error);
    }
    exchange->answered = true;
    record(exchange, reply->status);
    connection_send(exchange->connection, reply->body.size);
    const ResponseOptions options = {
        .problem = exchange->error.kind,
        .allow = exchange->match.allow,
        .close = exchange->body_unread || exchange->connection->surplus || is_stopping(exchange),
        .reader = read_stream,
        .reader_context = exchange,
    };
    return response_queue(exchange->http, reply, &options);
}

static bool check_capacity(const HttpExchange *exchange, Error *error) {
    if (is_stopping(exchange)) {
        return FAIL(error, ERROR_BUSY, "the daemon is stopping");
    }
    return !exchange->connection->surplus ||
           FAIL(error, ERROR_BUSY, "the daemon is at its limit of requests at once; try again");
}

/* Who is calling comes first, so that a stranger learns nothing else. */
static bool admit(HttpExchange *exchange, const char *method, Error *error) {
    Service *const service = exchange->service;
    Match *const match = &exchange->match;
    const bool matched = router_match(service->endpoints, service->endpoint_count, method,
                                      exchange->head.path, match, error);
    const Route *const route = match->endpoint == NULL ? NULL : &match->endpoint->route;
    return access_identify(&service->access, &exchange->head, route, &exchange->grant, error) &&
           matched && route != NULL && access_permits(&exchange->grant, match, error) &&
           check_capacity(exchange, error) &&
           head_read_query(exchange->http, &exchange->query, error) &&
           ((route->takes & TAKES_QUERY) != 0 || exchange->query == NULL ||
            fields_read_text(exchange->query, NULL, 0, error)) &&
           upload_begin(&exchange->upload, &exchange->head, route, &service->budget, error);
}

/* An answer before the body costs the connection, so a small body is read and dropped instead. */
static bool is_worth_draining(const Head *head) {
    return !head->chunked && !head->expects_continue && head->length <= LIMIT_SMALL_BODY_BYTES;
}

enum MHD_Result exchange_begin(HttpExchange *exchange, Service *service, HttpConnection *connection,
                               struct MHD_Connection *http, const char *method, const char *path) {
    *exchange = (HttpExchange){
        .service = service,
        .connection = connection,
        .http = http,
        .started = clock_seconds(),
        .reply = {.status = 200, .content_type = JSON_CONTENT_TYPE},
        .reply_share = {.budget = &service->budget},
    };
    connection_await_body(connection);
    if (head_read(http, path, &exchange->head, &exchange->error) &&
        (admit(exchange, method, &exchange->error) || is_worth_draining(&exchange->head))) {
        return MHD_YES;
    }
    exchange->body_unread = true;
    return send_reply(exchange);
}

enum MHD_Result exchange_receive(HttpExchange *exchange, Text piece) {
    connection_received(exchange->connection, piece.size);
    if (refused(exchange)) {
        exchange->discarded += piece.size;
    } else if (!upload_add(&exchange->upload, piece, &exchange->error)) {
        upload_free(&exchange->upload);
    }
    return exchange->discarded <= MOST_DISCARDED_BYTES ? MHD_YES : MHD_NO;
}

static bool check_no_fields(Text body, Error *error) {
    json_t *object = NULL;
    const bool empty =
        body.size == 0 || (json_read(body, &object, error) && fields_read(object, NULL, 0, error));
    json_decref(object);
    return empty;
}

static bool finish_reply(HttpExchange *exchange, Error *error) {
    Reply *const reply = &exchange->reply;
    end_text(reply);
    /* The reply to a write is owed whatever it costs: the change is already made. */
    return buffer_ok(&reply->body, error) &&
           (!only_reads(exchange) ||
            share_grow(&exchange->reply_share, reply->body.size + reply->rest.memory, error));
}

static bool handle(HttpExchange *exchange, Error *error) {
    const Match *const match = &exchange->match;
    const Head *const head = &exchange->head;
    const Route *const route = &match->endpoint->route;
    Request request = {
        .name = match->name[0] == '\0' ? NULL : match->name,
        .arm = text_of(match->arm),
        .round = match->round,
        .prefix = exchange->grant.prefix,
        .idempotency_key = head->idempotency_key,
        .accepts_csv = head->accepts_csv,
    };
    if (!upload_finish(&exchange->upload, &request, error) ||
        ((route->takes & TAKES_QUERY_IN_BODY) != 0 &&
         !head_extend_query(request.body, &exchange->query, error))) {
        return false;
    }
    request.query = exchange->query;
    return (route->body_limit > 0 || check_no_fields(request.body, error)) &&
           route->handler(match->endpoint->context, &request, &exchange->reply, error) &&
           finish_reply(exchange, error);
}

enum MHD_Result exchange_answer(HttpExchange *exchange) {
    if (!refused(exchange)) {
        connection_work(exchange->connection);
        Error *const error = &exchange->error;
        const Caller caller = {exchange->connection, exchange->match.name, only_reads(exchange)};
        caller_set(&caller);
        const bool handled = handle(exchange, error);
        caller_set(NULL);
        if (exchange->connection->is_dropped && connection_is_gone(exchange->connection)) {
            error->kind = ERROR_NONE;
            return MHD_NO;
        }
        if (handled) {
            error->kind = ERROR_NONE;
        } else if (!refused(exchange)) {
            error_set(error, ERROR_INTERNAL, "the request failed without a cause");
        }
    }
    upload_free(&exchange->upload);
    return send_reply(exchange);
}

void exchange_end(HttpExchange *exchange) {
    if (!exchange->answered) {
        record(exchange, STATUS_ABANDONED);
    }
    json_decref(exchange->query);
    upload_free(&exchange->upload);
    response_free_reply(&exchange->reply);
    share_release(&exchange->reply_share);
    if (exchange->body_unread) {
        connection_linger(exchange->connection);
    } else {
        connection_await_request(exchange->connection);
    }
}
