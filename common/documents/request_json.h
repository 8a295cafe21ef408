/* The "request" of a round in the schedule document. docs/api.md gives its format. */
#ifndef BLINDPICK_DOCUMENTS_REQUEST_JSON_H
#define BLINDPICK_DOCUMENTS_REQUEST_JSON_H

#include "common/json/json_write.h"
#include "common/schedule/requests.h"

void request_write(JsonWriter *json, const char *key, const LoggedRequest *request);

/* The changes of many lists, one list after another. Start from {0}, and free `items`. */
typedef struct {
    Allowance *items;
    size_t count;
    size_t capacity;
} Allowances;

/* Adds the changes of its list to `changes`, which may move: so it leaves their pointer NULL. */
bool request_read(const json_t *object, LoggedRequest *request, Allowances *changes, Error *error);

#endif
