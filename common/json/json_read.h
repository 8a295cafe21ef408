/* Reads untrusted JSON with jansson, within bounded memory. Duplicate keys, NUL bytes and deep
 * nesting are refused; a byte order mark is skipped. Callers json_decref what they get. */
#ifndef BLINDPICK_JSON_JSON_READ_H
#define BLINDPICK_JSON_JSON_READ_H

#include "common/base/error.h"
#include "common/base/text.h"

#include <jansson.h>

/* Seeds jansson's hash tables. Call it once, before threads start. */
void json_read_setup(void);

/* One whole value of any type. */
bool json_read(Text text, json_t **value, Error *error);

/* A member that may be too large to hold as a tree. */
typedef struct {
    const char *name;
    Text text; /* set to the value's text; absent where the member is missing or null */
} LargeMember;

/* An object. Its `large` members are left out of `object`, for the caller to read piecemeal. */
bool json_read_object(Text text, LargeMember *large, size_t large_count, json_t **object,
                      Error *error);

bool json_text_is_array(Text text);
bool json_text_is_object(Text text);

/* Calls `visit` with each item of an array in turn, holding one at a time, until a call fails. An
 * item that is not JSON is named by its row, from 1; the visitor's own errors pass unchanged. */
typedef bool (*JsonVisitor)(void *context, size_t index, json_t *item, Error *error);
bool json_read_items(Text text, JsonVisitor visit, void *context, Error *error);

/* The same for the members of an object. It is the visitor that must refuse a repeated key. */
typedef bool (*JsonMemberVisitor)(void *context, Text key, json_t *value, Error *error);
bool json_read_members(Text text, JsonMemberVisitor visit, void *context, Error *error);

#endif
