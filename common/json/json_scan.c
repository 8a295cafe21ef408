#include "common/json/json_scan.h"

#include "common/base/memory.h"
#include "common/json/number.h"

#include <ctype.h>
#include <jansson.h>

enum {
    DEEPEST = 128
};

static const char *const LITERALS[] = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};

char json_scan_peek(JsonCursor *cursor) {
    for (; cursor->at < cursor->end; cursor->at++) {
        const char byte = *cursor->at;
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t') {
            return byte;
        }
    }
    return 0;
}

bool json_scan_take(JsonCursor *cursor, char mark) {
    const bool found = json_scan_peek(cursor) == mark;
    cursor->at += found;
    return found;
}

static bool skip_string(JsonCursor *cursor) {
    if (!json_scan_take(cursor, '"')) {
        return false;
    }
    for (;;) {
        const size_t left = (size_t)(cursor->end - cursor->at);
        const char *const quote = memchr(cursor->at, '"', left);
        const char *const line_end =
            memchr(cursor->at, '\n', quote == NULL ? left : (size_t)(quote - cursor->at));
        if (quote == NULL || line_end != NULL) {
            cursor->at = line_end != NULL ? line_end : cursor->end;
            return false;
        }
        const char *escapes = quote;
        while (escapes[-1] == '\\') {
            escapes--;
        }
        cursor->at = quote + 1;
        if ((quote - escapes) % 2 == 0) {
            return true;
        }
    }
}

static bool skip_literal(JsonCursor *cursor) {
    Text literal = {cursor->at, 0};
    for (; cursor->at < cursor->end; cursor->at++, literal.size++) {
        const char byte = *cursor->at;
        if (!isalnum((unsigned char)byte) && byte != '.' && byte != '-' && byte != '+') {
            break;
        }
    }
    bool is_known = number_is_spelt(literal);
    for (size_t index = 0; !is_known && index < COUNT_OF(LITERALS); index++) {
        is_known = text_equal(literal, text_of(LITERALS[index]));
    }
    return is_known;
}

static bool skip_value(JsonCursor *cursor, size_t depth) {
    const char opening = json_scan_peek(cursor);
    if (opening != '{' && opening != '[') {
        return opening == '"' ? skip_string(cursor) : skip_literal(cursor);
    }
    const char closing = opening == '{' ? '}' : ']';
    cursor->at++;
    if (json_scan_take(cursor, closing)) {
        return true;
    }
    do {
        if (depth == DEEPEST ||
            (opening == '{' && !(skip_string(cursor) && json_scan_take(cursor, ':'))) ||
            !skip_value(cursor, depth + 1)) {
            return false;
        }
    } while (json_scan_take(cursor, ','));
    return json_scan_take(cursor, closing);
}

bool json_scan_value(JsonCursor *cursor, Text *value) {
    json_scan_peek(cursor);
    const char *const start = cursor->at;
    const bool ok = skip_value(cursor, 0);
    *value = (Text){start, (size_t)(cursor->at - start)};
    return ok;
}

bool json_scan_next(JsonCursor *cursor, Text *key, Text *value) {
    return (json_scan_take(cursor, ',') || json_scan_take(cursor, key == NULL ? '[' : '{')) &&
           (key == NULL || (json_scan_value(cursor, key) && json_scan_take(cursor, ':'))) &&
           json_scan_value(cursor, value);
}

void json_scan_unquote(Buffer *out, Text string) {
    json_t *decoded = NULL;
    if (memchr(string.data, '\\', string.size) != NULL) {
        json_error_t problem;
        decoded = json_loadb(string.data, string.size, JSON_DECODE_ANY, &problem);
        out->failed = out->failed || (decoded == NULL && problem.text[0] == '\0');
    }
    if (decoded == NULL) {
        buffer_add(out, string.data + 1, string.size - 2);
    } else {
        buffer_add(out, json_string_value(decoded), json_string_length(decoded));
    }
    json_decref(decoded);
}
