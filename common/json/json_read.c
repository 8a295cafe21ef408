#include "common/json/json_read.h"

#include "common/base/buffer.h"
#include "common/base/limits.h"
#include "common/table/cells/encoding.h"

#include <limits.h>

/* jansson aborts when an allocation fails in mid-parse, and spends up to 77 bytes on a byte of
 * input. So each value is outlined first, which prices its tree, and parsed only if that fits. */
#define TREE_BUDGET_BYTES (128 * MEBIBYTE)

/* What each mark adds to a tree, malloc's overhead included. */
enum {
    OBJECT_BYTES = 240,
    ARRAY_BYTES = 160,
    STRING_BYTES = 48,
    MEMBER_BYTES = 64,
    ITEM_BYTES = 48
};

static const bool IS_MARK[UCHAR_MAX + 1] = {
    ['"'] = true, ['['] = true, ['{'] = true, [']'] = true,
    ['}'] = true, [','] = true, [':'] = true, ['\0'] = true};

/* Where a value stands. Whether it is well formed is for jansson to say. */
typedef struct {
    Text text;
    size_t tree_bytes;
} Outline;

typedef struct {
    const char *at;
    const char *end;
} Cursor;

void json_read_setup(void) {
    json_object_seed(0);
}

static bool is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static void skip_spaces(Cursor *cursor) {
    while (cursor->at < cursor->end && is_space(*cursor->at)) {
        cursor->at++;
    }
}

static Cursor cursor_on(Text text) {
    text = text.data == NULL ? text_of("") : encoding_skip_mark(text);
    return (Cursor){text.data, text.data + text.size};
}

static bool take(Cursor *cursor, char mark) {
    skip_spaces(cursor);
    const bool found = cursor->at < cursor->end && *cursor->at == mark;
    cursor->at += found;
    return found;
}

/* From an opening quote to its closing one, or to the last byte. */
static const char *string_end(const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++) {
        if (*at == '\\' && ++at == end) {
            break;
        }
    }
    return at < end ? at : end - 1;
}

/* Moves to the comma, colon or bracket that follows the value. */
static bool outline_value(Cursor *cursor, Outline *outline, Error *error) {
    skip_spaces(cursor);
    const char *at = cursor->at;
    size_t depth = 0;
    size_t bytes = 0;
    for (; at < cursor->end; at++) {
        const char byte = *at;
        if (!IS_MARK[(unsigned char)byte]) {
            continue;
        }
        if (byte == '"') {
            at = string_end(at, cursor->end);
            bytes += STRING_BYTES;
        } else if (byte == '[' || byte == '{') {
            bytes += byte == '[' ? ARRAY_BYTES : OBJECT_BYTES;
            if (++depth > LIMIT_JSON_DEPTH) {
                return FAIL(error, ERROR_OVER_LIMIT, "JSON may be nested at most %zu deep",
                            LIMIT_JSON_DEPTH);
            }
        } else if (byte == ',' || byte == ':' || byte == ']' || byte == '}') {
            if (depth == 0) {
                break;
            }
            depth -= byte == ']' || byte == '}';
            bytes += byte == ',' ? ITEM_BYTES : byte == ':' ? MEMBER_BYTES : 0;
        } else if (byte == '\0') {
            return FAIL(error, ERROR_UNREADABLE, "not JSON: it holds a NUL byte, as UTF-16 does");
        }
    }
    *outline = (Outline){{cursor->at, (size_t)(at - cursor->at)}, bytes};
    while (outline->text.size > 0 && is_space(outline->text.data[outline->text.size - 1])) {
        outline->text.size--;
    }
    cursor->at = at;
    return true;
}

static bool explain(const json_error_t *problem, Error *error) {
    switch (json_error_code(problem)) {
    case json_error_numeric_overflow:
        return FAIL(error, ERROR_INVALID, "%s; a number must be finite", problem->text);
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return FAIL(error, ERROR_INVALID, "a string cannot hold \\u0000");
    default:
        break;
    }
    if (problem->text[0] == '\0') { /* how jansson reports a failed allocation */
        return FAIL(error, ERROR_NO_MEMORY, "out of memory");
    }
    const bool is_not_finite =
        strcasestr(problem->text, "'nan'") != NULL || strcasestr(problem->text, "'inf") != NULL;
    return FAIL(error, ERROR_UNREADABLE, "not JSON: %s%s", problem->text,
                is_not_finite ? "; a number must be finite" : "");
}

static const char *digits_end(const char *at, const char *end) {
    while (at < end && *at >= '0' && *at <= '9') {
        at++;
    }
    return at;
}

/* jansson refuses a whole number beyond 64 bits, which to other programs is a number like any
 * other. With an exponent it takes it. */
static void mark_long_integers(Text text, Buffer *out) {
    static const char LARGEST[] = "9223372036854775807";
    const char *const end = text.data + text.size;
    const char *copied = text.data;
    for (const char *at = text.data; at < end;) {
        const char *stop = digits_end(at, end);
        if (stop == at) {
            at = (*at == '"' ? string_end(at, end) : at) + 1;
            continue;
        }
        const size_t digits = (size_t)(stop - at);
        const bool is_long = digits > strlen(LARGEST) ||
                             (digits == strlen(LARGEST) && memcmp(at, LARGEST, digits) > 0);
        at = stop;
        while (at < end && *at != '\0' && strchr("0123456789.eE+-", *at) != NULL) {
            at++;
        }
        if (is_long && at == stop) {
            buffer_add(out, copied, (size_t)(at - copied));
            buffer_add_string(out, "e0");
            copied = at;
        }
    }
    buffer_add(out, copied, (size_t)(end - copied));
}

static json_t *load(Text text, json_error_t *problem) {
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    json_t *value = json_loadb(text.data, text.size, flags, problem);
    if (value == NULL && json_error_code(problem) == json_error_numeric_overflow) {
        Buffer marked = {0};
        mark_long_integers(text, &marked);
        *problem = (json_error_t){0}; /* which reads as a failed allocation */
        value = marked.failed ? NULL : json_loadb(marked.data, marked.size, flags, problem);
        buffer_free(&marked);
    }
    return value;
}

/* `line` is set where jansson found the fault. */
static bool parse(const Outline *outline, json_t **value, int *line, Error *error) {
    if (outline->tree_bytes > TREE_BUDGET_BYTES) {
        return FAIL(error, ERROR_OVER_LIMIT,
                    "the JSON holds more values than fit in %zu MiB; send it in parts",
                    TREE_BUDGET_BYTES / MEBIBYTE);
    }
    if (outline->text.size == 0) {
        return FAIL(error, ERROR_UNREADABLE, "not JSON: a value is missing");
    }
    json_error_t problem;
    *value = load(outline->text, &problem);
    if (*value == NULL) {
        *line = problem.line;
        return explain(&problem, error);
    }
    return true;
}

bool json_read(Text text, json_t **value, Error *error) {
    *value = NULL;
    Cursor cursor = cursor_on(text);
    const Text whole = {cursor.at, (size_t)(cursor.end - cursor.at)};
    Outline outline;
    if (!outline_value(&cursor, &outline, error)) {
        return false;
    }
    /* With what surrounds the value, so that jansson counts every line and sees what trails. */
    outline.text = whole;
    int line = 0;
    return parse(&outline, value, &line, error) || (line > 0 && FAIL_AT(error, "line %d", line));
}

static bool read_next(Cursor *cursor, json_t **value, Error *error) {
    Outline outline;
    int line = 0;
    return outline_value(cursor, &outline, error) && parse(&outline, value, &line, error);
}

static bool take_last(Cursor *cursor, char bracket, Error *error) {
    if (!take(cursor, bracket)) {
        return FAIL(error, ERROR_UNREADABLE, "not JSON: the closing '%c' is missing", bracket);
    }
    skip_spaces(cursor);
    return cursor->at == cursor->end ||
           FAIL(error, ERROR_UNREADABLE, "not JSON: more follows the closing '%c'", bracket);
}

static bool starts_with(Cursor cursor, char mark) {
    return take(&cursor, mark);
}

bool json_text_is_array(Text text) {
    return starts_with(cursor_on(text), '[');
}

bool json_text_is_object(Text text) {
    return starts_with(cursor_on(text), '{');
}

bool json_read_items(Text text, JsonVisitor visit, void *context, Error *error) {
    Cursor cursor = cursor_on(text);
    if (!take(&cursor, '[')) {
        return FAIL(error, ERROR_INVALID, "expected an array");
    }
    bool more = !starts_with(cursor, ']');
    for (size_t index = 0; more; index++) {
        json_t *item = NULL;
        if (!read_next(&cursor, &item, error)) {
            return FAIL_AT(error, "row %zu", index + 1);
        }
        const bool ok = visit(context, index, item, error);
        json_decref(item);
        if (!ok) {
            return false;
        }
        more = take(&cursor, ',');
    }
    return take_last(&cursor, ']', error);
}

static bool visit_member(Cursor *cursor, const json_t *key, JsonMemberVisitor visit, void *context,
                         Error *error) {
    if (!json_is_string(key) || !take(cursor, ':')) {
        return FAIL(error, ERROR_UNREADABLE, "not JSON: expected a quoted key and a colon");
    }
    const Text name = {json_string_value(key), json_string_length(key)};
    json_t *value = NULL;
    const bool ok =
        (read_next(cursor, &value, error) || FAIL_AT(error, "'%.*s'", TEXT_ARGS(name))) &&
        visit(context, name, value, error);
    json_decref(value);
    return ok;
}

bool json_read_members(Text text, JsonMemberVisitor visit, void *context, Error *error) {
    Cursor cursor = cursor_on(text);
    if (!take(&cursor, '{')) {
        return FAIL(error, ERROR_INVALID, "expected an object");
    }
    for (bool more = !starts_with(cursor, '}'); more; more = take(&cursor, ',')) {
        json_t *key = NULL;
        const bool ok =
            read_next(&cursor, &key, error) && visit_member(&cursor, key, visit, context, error);
        json_decref(key);
        if (!ok) {
            return false;
        }
    }
    return take_last(&cursor, '}', error);
}

static bool key_spells(const Outline *key, const char *name) {
    const Text text = key->text;
    if (text.size < 2 || text.size > 6 * strlen(name) + 2 || text.data[0] != '"') {
        return false;
    }
    if (memchr(text.data, '\\', text.size) == NULL) {
        return text_equal((Text){text.data + 1, text.size - 2}, text_of(name));
    }
    json_t *const decoded = json_loadb(text.data, text.size, JSON_DECODE_ANY, NULL);
    const bool same = decoded != NULL && strcmp(json_string_value(decoded), name) == 0;
    json_decref(decoded);
    return same;
}

/* Stands in for a large value, on as many lines, so that later faults keep their line numbers. */
static void add_placeholder(Buffer *rest, Text value) {
    buffer_add_string(rest, "null");
    const char *const end = value.data + value.size;
    for (const char *at = memchr(value.data, '\n', value.size); at != NULL;
         at = memchr(at + 1, '\n', (size_t)(end - at - 1))) {
        buffer_add(rest, "\n", 1);
    }
}

/* Fills in the large members. If there are any, `rest` gets the text without their values. At a
 * fault it stops looking, and leaves the message to jansson. */
static bool set_aside(Text text, LargeMember *large, size_t large_count, Buffer *rest,
                      Error *error) {
    Cursor cursor = cursor_on(text);
    const char *copied = cursor.at;
    for (bool more = take(&cursor, '{'); more; more = take(&cursor, ',')) {
        Outline key;
        Outline value;
        if (!outline_value(&cursor, &key, error)) {
            return false;
        }
        if (!take(&cursor, ':')) {
            break;
        }
        if (!outline_value(&cursor, &value, error)) {
            return false;
        }
        size_t index = 0;
        while (index < large_count && !key_spells(&key, large[index].name)) {
            index++;
        }
        if (index < large_count && value.text.size > 0) {
            if (!text_equal(value.text, text_of("null"))) {
                large[index].text = value.text;
            }
            buffer_add(rest, copied, (size_t)(value.text.data - copied));
            add_placeholder(rest, value.text);
            copied = value.text.data + value.text.size;
        }
    }
    if (rest->size > 0) {
        buffer_add(rest, copied, (size_t)(cursor.end - copied));
    }
    return buffer_ok(rest, error);
}

bool json_read_object(Text text, LargeMember *large, size_t large_count, json_t **object,
                      Error *error) {
    *object = NULL;
    for (size_t index = 0; index < large_count; index++) {
        large[index].text = text_of(NULL);
    }
    Buffer rest = {0};
    bool ok = (large_count == 0 || set_aside(text, large, large_count, &rest, error)) &&
              json_read(rest.size > 0 ? buffer_text(&rest) : text, object, error);
    if (ok && !json_is_object(*object)) {
        json_decref(*object);
        *object = NULL;
        ok = FAIL(error, ERROR_INVALID, "expected a JSON object");
    }
    for (size_t index = 0; ok && rest.size > 0 && index < large_count; index++) {
        json_object_del(*object, large[index].name);
    }
    buffer_free(&rest);
    return ok;
}
