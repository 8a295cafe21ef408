/* The sampler's routes. Each is a Handler whose context is the Store. docs/api.md describes them.
 */
#ifndef BLINDPICK_SAMPLER_HANDLERS_H
#define BLINDPICK_SAMPLER_HANDLERS_H

#include "server/http/route.h"

bool handle_create(void *store, const Request *request, Reply *reply, Error *error);
bool handle_rounds(void *store, const Request *request, Reply *reply, Error *error);
bool handle_void(void *store, const Request *request, Reply *reply, Error *error);
bool handle_stop(void *store, const Request *request, Reply *reply, Error *error);
bool handle_budget(void *store, const Request *request, Reply *reply, Error *error);
bool handle_arms(void *store, const Request *request, Reply *reply, Error *error);

bool handle_show(void *store, const Request *request, Reply *reply, Error *error);
bool handle_design(void *store, const Request *request, Reply *reply, Error *error);
bool handle_schedule(void *store, const Request *request, Reply *reply, Error *error);
bool handle_schedules(void *store, const Request *request, Reply *reply, Error *error);

bool handle_pools(void *store, const Request *request, Reply *reply, Error *error);
bool handle_pool_create(void *store, const Request *request, Reply *reply, Error *error);
bool handle_pool_show(void *store, const Request *request, Reply *reply, Error *error);
bool handle_pool_delete(void *store, const Request *request, Reply *reply, Error *error);
bool handle_pool_scores(void *store, const Request *request, Reply *reply, Error *error);
bool handle_pool_arms(void *store, const Request *request, Reply *reply, Error *error);
bool handle_pool_erase(void *store, const Request *request, Reply *reply, Error *error);
bool handle_wanted(void *store, const Request *request, Reply *reply, Error *error);

/* For a StoreReader or StoreWriter that needs no more than the request. */
typedef struct {
    const Request *request;
    Reply *reply;
} RequestAndReply;

#endif
