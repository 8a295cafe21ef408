/* The members "detail" and "options" of a refusal or a warning. */
#ifndef BLINDPICK_JSON_ERROR_JSON_H
#define BLINDPICK_JSON_ERROR_JSON_H

#include "common/json/json_write.h"

/* Writes them into the open object. */
void json_put_error(JsonWriter *json, const Error *error);

/* Reads them back. Whatever is missing or malformed reads as empty. */
void json_get_error(const json_t *object, ErrorKind kind, Error *error);

#endif
