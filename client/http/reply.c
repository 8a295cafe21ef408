#include "client/http/reply.h"

#include "client/terminal/files.h"
#include "common/json/json_write.h"
#include "common/table/cells/encoding.h"

#include <math.h>

const char *reply_string(const json_t *object, const char *member) {
    const char *const string = json_string_value(json_object_get(object, member));
    return string == NULL ? "" : string;
}

uint64_t reply_count(const json_t *object, const char *member) {
    return (uint64_t)json_integer_value(json_object_get(object, member));
}

double reply_number(const json_t *object, const char *member) {
    const json_t *const value = json_object_get(object, member);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool reply_print_json(Text json, Error *error) {
    return file_write("-", encoding_trim(json), error) && file_write("-", text_of("\n"), error);
}

bool reply_print_tree(json_t *tree, Error *error) {
    Buffer out = {0};
    JsonWriter json = json_writer(&out);
    json_put_tree(&json, NULL, tree);
    const bool ok = buffer_ok(&out, error) && reply_print_json(buffer_text(&out), error);
    buffer_free(&out);
    return ok;
}

void reply_add_cell(TextGrid *grid, const json_t *value) {
    if (json_is_string(value)) {
        text_grid_text(grid, text_of(json_string_value(value)));
    } else if (json_is_integer(value)) {
        text_grid_printf(grid, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        text_grid_printf(grid, "%g", json_real_value(value));
    } else if (json_is_boolean(value)) {
        text_grid_text(grid, text_of(json_is_true(value) ? "yes" : "no"));
    } else if (value == NULL || json_is_null(value)) {
        text_grid_text(grid, text_of("-"));
    } else {
        char line[256];
        const size_t size = json_dumpb(value, line, sizeof line, JSON_REAL_PRECISION(6));
        text_grid_text(grid, size <= sizeof line ? (Text){line, size} : text_of("(see --json)"));
    }
}

bool reply_print_rows(const json_t *rows, const char *const *members, const char *alignment,
                      Error *error) {
    TextGrid grid = {.alignment = alignment};
    for (const char *const *member = members; *member != NULL; member++) {
        text_grid_headings(&grid, *member);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const char *const *member = members; *member != NULL; member++) {
            reply_add_cell(&grid, json_object_get(json_array_get(rows, i), *member));
        }
    }
    return text_grid_print(&grid, error);
}
