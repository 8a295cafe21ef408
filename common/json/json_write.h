/* Writes JSON straight into a buffer, so that a long reply is never held as a tree. The writer
 * places the commas and escapes the strings. Check the buffer once, at the end, with buffer_ok.
 *
 * Each value takes its `key` in the enclosing object. In an array, at the top, and after
 * json_put_key, the key is NULL. */
#ifndef BLINDPICK_JSON_JSON_WRITE_H
#define BLINDPICK_JSON_JSON_WRITE_H

#include "common/base/buffer.h"

#include <jansson.h>
#include <stdint.h>

typedef struct {
    Buffer *out;
    bool follows_value;
    bool breaks_line;
} JsonWriter;

/* Appends to what `out` holds. The writer owns nothing. */
static inline JsonWriter json_writer(Buffer *out) {
    return (JsonWriter){.out = out};
}

void json_begin_object(JsonWriter *json, const char *key);
void json_end_object(JsonWriter *json);
void json_begin_array(JsonWriter *json, const char *key);
void json_end_array(JsonWriter *json);

/* The key of the next value, where that key is no C string. */
void json_put_key(JsonWriter *json, Text key);

void json_put_null(JsonWriter *json, const char *key);
void json_put_flag(JsonWriter *json, const char *key, bool flag);
void json_put_count(JsonWriter *json, const char *key, uint64_t count);

/* Valid UTF-8. The absent text and NULL give null. */
void json_put_text(JsonWriter *json, const char *key, Text text);
void json_put_string(JsonWriter *json, const char *key, const char *string);

/* With the digits of number_write_exact and its kin. What is not finite gives null. */
void json_put_exact(JsonWriter *json, const char *key, double value);
void json_put_shortest(JsonWriter *json, const char *key, double value);
void json_put_rounded(JsonWriter *json, const char *key, double value);
void json_put_exact_row(JsonWriter *json, const char *key, const double *values, size_t count);

/* Releases the tree. NULL, from a json_pack that ran out of memory, fails the buffer. */
void json_put_tree(JsonWriter *json, const char *key, json_t *tree);

/* A value that is JSON already, unchecked. */
void json_put_encoded(JsonWriter *json, const char *key, Text encoded);

/* Puts the next value on a line of its own, for people and line tools. */
void json_break_line(JsonWriter *json);

/* Ends a document with a newline. Another may follow. */
void json_end_line(JsonWriter *json);

#endif
