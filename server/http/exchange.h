/* One request, from its headers to its reply: check, take in the body, call the handler, answer. */
#ifndef BLINDPICK_HTTP_EXCHANGE_H
#define BLINDPICK_HTTP_EXCHANGE_H

#include "server/http/access.h"
#include "server/http/connections.h"
#include "server/http/metrics.h"
#include "server/http/request/upload.h"

/* What all exchanges share. */
typedef struct {
    const Endpoint *endpoints;
    size_t endpoint_count;
    Access access;
    Budget budget;
    Metrics *metrics;
} Service;

/* A connection has one, which it uses for each request in turn. */
typedef struct {
    /* private */
    Service *service;
    HttpConnection *connection;
    struct MHD_Connection *http;
    double started;
    Head head;
    Match match;
    Grant grant;
    json_t *query;
    Upload upload;
    size_t discarded; /* bytes of the body that came after a refusal */
    Reply reply;
    Share reply_share;
    size_t piece_sent; /* of a streamed reply's body, which is its current piece */
    bool answered;
    bool body_unread;
    Error error; /* ERROR_NONE unless the request is refused */
} HttpExchange;

/* The steps of a request, in order. MHD_NO closes the connection. */
enum MHD_Result exchange_begin(HttpExchange *exchange, Service *service, HttpConnection *connection,
                               struct MHD_Connection *http, const char *method, const char *path);
enum MHD_Result exchange_receive(HttpExchange *exchange, Text piece);
enum MHD_Result exchange_answer(HttpExchange *exchange);

/* Follows every exchange_begin, however the request ended, and frees what it held. */
void exchange_end(HttpExchange *exchange);

#endif
