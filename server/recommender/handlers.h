/* The recommender's routes. Each is a Handler whose context is the Store. docs/api.md
 * describes them. */
#ifndef BLINDPICK_RECOMMENDER_HANDLERS_H
#define BLINDPICK_RECOMMENDER_HANDLERS_H

#include "server/http/route.h"

bool handle_import(void *store, const Request *request, Reply *reply, Error *error);
bool handle_copy(void *store, const Request *request, Reply *reply, Error *error);
bool handle_position(void *store, const Request *request, Reply *reply, Error *error);

bool handle_feedback(void *store, const Request *request, Reply *reply, Error *error);
bool handle_feedback_replaced(void *store, const Request *request, Reply *reply, Error *error);
bool handle_correction(void *store, const Request *request, Reply *reply, Error *error);
bool handle_retraction(void *store, const Request *request, Reply *reply, Error *error);
bool handle_retraction_by_address(void *store, const Request *request, Reply *reply, Error *error);
bool handle_export(void *store, const Request *request, Reply *reply, Error *error);

bool handle_observations(void *store, const Request *request, Reply *reply, Error *error);
bool handle_observations_replaced(void *store, const Request *request, Reply *reply, Error *error);
bool handle_observations_retracted(void *store, const Request *request, Reply *reply, Error *error);
bool handle_observations_export(void *store, const Request *request, Reply *reply, Error *error);

bool handle_account(void *store, const Request *request, Reply *reply, Error *error);
bool handle_gold(void *store, const Request *request, Reply *reply, Error *error);
bool handle_gold_replaced(void *store, const Request *request, Reply *reply, Error *error);
bool handle_gold_retracted(void *store, const Request *request, Reply *reply, Error *error);
bool handle_gold_export(void *store, const Request *request, Reply *reply, Error *error);
bool handle_checks(void *store, const Request *request, Reply *reply, Error *error);
bool handle_labels(void *store, const Request *request, Reply *reply, Error *error);

bool handle_show(void *store, const Request *request, Reply *reply, Error *error);
bool handle_recommendation(void *store, const Request *request, Reply *reply, Error *error);
bool handle_shortlist(void *store, const Request *request, Reply *reply, Error *error);

#endif
