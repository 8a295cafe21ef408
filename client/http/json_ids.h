/* Ids in a request's JSON. */
#ifndef BLINDPICK_CLIENT_HTTP_JSON_IDS_H
#define BLINDPICK_CLIENT_HTTP_JSON_IDS_H

#include "common/base/ids.h"
#include "common/json/json_write.h"

/* These two are for ids from the command line, which they check, since JSON cannot carry bytes that
 * are not UTF-8. The first puts nothing for NULL. */
bool json_put_given_id(JsonWriter *json, const char *key, const char *id, Error *error);
bool json_put_given_ids(JsonWriter *json, const char *key, const char *const *ids, size_t count,
                        Error *error);

void json_put_id_table(JsonWriter *json, const char *key, const IdTable *ids);

/* An answer from the command line, as the member "answer". It puts nothing for NULL. */
bool json_put_given_answer(JsonWriter *json, const char *answer, Error *error);

#endif
