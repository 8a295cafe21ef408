#include "common/json/json_write.h"

#include "common/json/number.h"

#include <math.h>

static int append_dumped(const char *bytes, size_t size, void *out) {
    buffer_add(out, bytes, size);
    return 0;
}

static void dump_tree(Buffer *out, json_t *tree) {
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    if (tree == NULL || json_dump_callback(tree, append_dumped, out, flags) != 0) {
        out->failed = true;
    }
    json_decref(tree);
}

static bool needs_escapes(Text text) {
    for (size_t at = 0; at < text.size; at++) {
        const unsigned char byte = (unsigned char)text.data[at];
        if (byte < ' ' || byte == '"' || byte == '\\') {
            return true;
        }
    }
    return false;
}

static void quote(Buffer *out, Text text) {
    if (needs_escapes(text)) {
        dump_tree(out, json_stringn(text.data, text.size));
    } else {
        buffer_add(out, "\"", 1);
        buffer_add(out, text.data, text.size);
        buffer_add(out, "\"", 1);
    }
}

static void separate(JsonWriter *json) {
    if (json->follows_value) {
        buffer_add(json->out, ",", 1);
    }
    if (json->breaks_line) {
        buffer_add(json->out, "\n", 1);
    }
    *json = json_writer(json->out);
}

void json_put_key(JsonWriter *json, Text key) {
    separate(json);
    quote(json->out, key);
    buffer_add(json->out, ":", 1);
}

/* Writes what comes before a value, and gives the buffer for the value itself. */
static Buffer *start_value(JsonWriter *json, const char *key) {
    if (key == NULL) {
        separate(json);
    } else {
        json_put_key(json, text_of(key));
    }
    json->follows_value = true;
    return json->out;
}

static void begin(JsonWriter *json, const char *key, char bracket) {
    buffer_add(start_value(json, key), &bracket, 1);
    json->follows_value = false;
}

static void end(JsonWriter *json, char bracket) {
    buffer_add(json->out, &bracket, 1);
    json->follows_value = true;
}

void json_begin_object(JsonWriter *json, const char *key) {
    begin(json, key, '{');
}

void json_end_object(JsonWriter *json) {
    end(json, '}');
}

void json_begin_array(JsonWriter *json, const char *key) {
    begin(json, key, '[');
}

void json_end_array(JsonWriter *json) {
    end(json, ']');
}

void json_put_encoded(JsonWriter *json, const char *key, Text encoded) {
    buffer_add(start_value(json, key), encoded.data, encoded.size);
}

void json_put_null(JsonWriter *json, const char *key) {
    json_put_encoded(json, key, text_of("null"));
}

void json_put_flag(JsonWriter *json, const char *key, bool flag) {
    json_put_encoded(json, key, text_of(flag ? "true" : "false"));
}

void json_put_count(JsonWriter *json, const char *key, uint64_t count) {
    number_write_count(start_value(json, key), count);
}

void json_put_text(JsonWriter *json, const char *key, Text text) {
    if (text.data == NULL) {
        json_put_null(json, key);
    } else {
        quote(start_value(json, key), text);
    }
}

void json_put_string(JsonWriter *json, const char *key, const char *string) {
    json_put_text(json, key, text_of(string));
}

static void put_number(JsonWriter *json, const char *key, double value,
                       void (*write_digits)(Buffer *out, double value)) {
    if (isfinite(value)) {
        write_digits(start_value(json, key), value);
    } else {
        json_put_null(json, key);
    }
}

void json_put_exact(JsonWriter *json, const char *key, double value) {
    put_number(json, key, value, number_write_exact);
}

void json_put_shortest(JsonWriter *json, const char *key, double value) {
    put_number(json, key, value, number_write_shortest);
}

void json_put_rounded(JsonWriter *json, const char *key, double value) {
    put_number(json, key, value, number_write_rounded);
}

void json_put_exact_row(JsonWriter *json, const char *key, const double *values, size_t count) {
    json_begin_array(json, key);
    for (size_t index = 0; index < count; index++) {
        json_put_exact(json, NULL, values[index]);
    }
    json_end_array(json);
}

void json_put_tree(JsonWriter *json, const char *key, json_t *tree) {
    dump_tree(start_value(json, key), tree);
}

void json_break_line(JsonWriter *json) {
    json->breaks_line = true;
}

void json_end_line(JsonWriter *json) {
    buffer_add(json->out, "\n", 1);
    *json = json_writer(json->out);
}
