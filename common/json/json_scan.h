/* Walks JSON text without building a tree. It is for other programs' logs, of which a few fields
 * are wanted: the rest may be large or deep, or hold NaN and integers of any length, all of which
 * json_read.h refuses. Whatever it gives borrows the text. */
#ifndef BLINDPICK_JSON_JSON_SCAN_H
#define BLINDPICK_JSON_JSON_SCAN_H

#include "common/base/buffer.h"

typedef struct {
    const char *at;
    const char *end;
} JsonCursor;

static inline JsonCursor json_cursor(Text text) {
    return (JsonCursor){text.data, text.data + text.size};
}

/* Moves past white space, and gives the next byte, or 0 at the end. */
char json_scan_peek(JsonCursor *cursor);

/* Moves past white space, and past `mark` if that comes next. */
bool json_scan_take(JsonCursor *cursor, char mark);

/* Moves past one value. Where that is malformed it gives false, and stops at the fault. */
bool json_scan_value(JsonCursor *cursor, Text *value);

/* Steps through an array or an object that json_scan_value gave, starting from its json_cursor.
 * `key` is NULL for an array, and keeps its quotes. Gives false after the last. */
bool json_scan_next(JsonCursor *cursor, Text *key, Text *value);

/* Appends a string without its quotes and escapes. One that is no text, such as half a surrogate
 * pair, keeps its escapes. */
void json_scan_unquote(Buffer *out, Text string);

#endif
