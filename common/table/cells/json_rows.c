#include "common/table/cells/json_rows.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/json/number.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_UNNAMED_COLUMNS = 256, /* beside named ones, which are all that is read */
    LONGEST_PATH = 1024
};

/* Empty cells and repeated ones take no room in the file, so the table's size is bounded apart. */
#define MOST_BYTES_BEYOND_THE_FILE (256 * MEBIBYTE)

bool json_rows_match(Text text) {
    JsonCursor cursor = json_cursor(text);
    json_scan_take(&cursor, '[');
    return json_scan_take(&cursor, '{') &&
           (json_scan_peek(&cursor) == '"' || json_scan_peek(&cursor) == '}');
}

bool json_rows_are_lines(Text text) {
    JsonCursor cursor = json_cursor(text);
    Text first;
    if (json_scan_peek(&cursor) != '{') {
        return false;
    }
    const Text rest = {cursor.at, (size_t)(cursor.end - cursor.at)};
    if (json_scan_value(&cursor, &first)) {
        return json_scan_peek(&cursor) == '{';
    }
    const char *const line_end = memchr(rest.data, '\n', rest.size);
    return line_end != NULL && line_end + 1 < cursor.end && line_end[1] == '{' &&
           cursor.at <= line_end + 1;
}

void json_rows_spell(Buffer *out, Text path) {
    for (size_t at = 0; at < path.size; at++) {
        size_t end = at + 1;
        while (path.data[at] == '[' && end < path.size &&
               (isdigit((unsigned char)path.data[end]) || path.data[end] == '*')) {
            end++;
        }
        if (path.data[at] != '[' || end == path.size || path.data[end] != ']') {
            buffer_add(out, path.data + at, 1);
            continue;
        }
        if (isdigit((unsigned char)path.data[at + 1])) {
            buffer_printf(out, ".%.*s", (int)(end - at - 1), path.data + at + 1);
        }
        at = end;
    }
}

static bool add_branches(JsonRows *rows, Text path, Error *error) {
    for (const char *point = strchr(path.data, '.'); point != NULL;
         point = strchr(point + 1, '.')) {
        const size_t known = rows->branch_paths.count;
        uint32_t index = 0;
        if (!ARRAY_RESERVE(rows->branches, rows->branch_capacity, known + 1, error) ||
            !ids_intern(&rows->branch_paths, (Text){path.data, (size_t)(point - path.data)}, &index,
                        error)) {
            return false;
        }
        rows->branches[known] = (JsonBranch){0};
        const bool is_position = strspn(point + 1, "0123456789") == strcspn(point + 1, ".");
        rows->branches[index].has_positions |= is_position;
        rows->branches[index].has_keys |= !is_position;
    }
    return true;
}

static bool add_named(JsonRows *rows, Text name, Error *error) {
    uint32_t index = 0;
    buffer_truncate(&rows->path, 0);
    json_rows_spell(&rows->path, name);
    const Text path = buffer_text(&rows->path);
    return buffer_ok(&rows->path, error) &&
           (path.size > LONGEST_PATH ||
            (ids_intern(&rows->named, path, &index, error) && add_branches(rows, path, error)));
}

static bool add_column(JsonRows *rows, Text path, bool exists, Error *error) {
    const size_t known = rows->column_paths.count;
    uint32_t index = 0;
    if (known == LIMIT_HISTORY_TASKS) {
        return FAIL(error, ERROR_OVER_LIMIT, "the JSON has more than %zu fields", known);
    }
    if (!ARRAY_RESERVE(rows->columns, rows->column_capacity, known + 1, error) ||
        !ids_intern(&rows->column_paths, path, &index, error)) {
        return false;
    }
    rows->columns[known] = (JsonColumn){.exists = exists};
    return true;
}

/* One record or item being read. */
typedef struct {
    JsonRows *rows;
    Cells *row;
    size_t level;
    Error *error;
} JsonWalk;

static bool set_cell(const JsonWalk *walk, Text value, size_t depth) {
    JsonRows *const rows = walk->rows;
    const Text path = buffer_text(&rows->path);
    if (rows->is_surveying) {
        const bool is_wanted =
            !rows->only_named || ids_find(&rows->named, path) != NO_INDEX ||
            (depth == 1 && walk->level == 0 && rows->column_paths.count < MOST_UNNAMED_COLUMNS);
        return !is_wanted || add_column(rows, path, true, walk->error);
    }
    const uint32_t index = ids_find(&rows->column_paths, path);
    if (index != NO_INDEX) {
        JsonColumn *const column = &rows->columns[index];
        if (column->value.data != NULL && column->level == walk->level) {
            walk->row->fault = "it has the same field twice";
        }
        column->value = value;
        column->level = walk->level;
    }
    return true;
}

static bool start_list(const JsonWalk *walk, Text array, uint32_t branch) {
    JsonRows *const rows = walk->rows;
    if (rows->list_count > walk->level || rows->list_count == JSON_ROWS_MOST_LISTS) {
        return FAIL(walk->error, ERROR_INVALID,
                    "rows cannot come from the items of both '%s' and '%s'; give a position in "
                    "one of them, as in '%s.0'",
                    ids_get(&rows->branch_paths, rows->lists[rows->list_count - 1].branch).data,
                    rows->path.data, rows->path.data);
    }
    rows->lists[rows->list_count++] = (JsonList){json_cursor(array), branch};
    return true;
}

static bool walk_value(const JsonWalk *walk, Text value, size_t depth);

static bool walk_inside(const JsonWalk *walk, Text container, size_t depth) {
    Buffer *const path = &walk->rows->path;
    const size_t start = path->size;
    const bool is_object = container.data[0] == '{';
    JsonCursor cursor = json_cursor(container);
    Text key;
    Text value;
    for (size_t index = 0; json_scan_next(&cursor, is_object ? &key : NULL, &value); index++) {
        buffer_add(path, ".", start > 0);
        if (is_object) {
            json_scan_unquote(path, key);
        } else {
            number_write_count(path, index);
        }
        if (!buffer_ok(path, walk->error) ||
            (path->size <= LONGEST_PATH && !walk_value(walk, value, depth + 1))) {
            return false;
        }
        buffer_truncate(path, start);
    }
    return true;
}

static bool is_hollow(Text value) {
    JsonCursor inside = {value.data + 1, value.data + value.size};
    return value.data[0] == 'n' || (value.data[0] == '[' && json_scan_peek(&inside) == ']') ||
           (value.data[0] == '{' && json_scan_peek(&inside) == '}');
}

static bool walk_value(const JsonWalk *walk, Text value, size_t depth) {
    JsonRows *const rows = walk->rows;
    const uint32_t index = ids_find(&rows->branch_paths, buffer_text(&rows->path));
    JsonBranch *const branch = index == NO_INDEX ? NULL : &rows->branches[index];
    if (branch != NULL) {
        branch->is_hollow |= is_hollow(value);
    }
    if (value.data[0] == '{' &&
        (branch != NULL || depth == 0 || (!rows->only_named && depth < LIMIT_JSON_DEPTH))) {
        return walk_inside(walk, value, depth);
    }
    if (value.data[0] == '[' && branch != NULL) {
        return (!branch->has_positions || walk_inside(walk, value, depth)) &&
               (!branch->has_keys || start_list(walk, value, index));
    }
    return set_cell(walk, value, depth);
}

static size_t line_of(JsonRows *rows, const char *place) {
    for (; rows->counted < place; rows->counted++) {
        rows->line +=
            *rows->counted == '\n' || (*rows->counted == '\r' && rows->counted[1] != '\n');
    }
    return rows->line;
}

/* Goes on at the first line that starts an object: the fault's own line, or a later one. */
static void skip_broken_record(JsonRows *rows, const char *start) {
    JsonCursor *const records = &rows->records;
    const char *at = memrchr(start, '\n', (size_t)(records->at - start));
    at = at == NULL ? records->at : at;
    at = memmem(at, (size_t)(records->end - at), "\n{", 2);
    records->at = at == NULL ? records->end : at;
}

/* The value is absent after the last, and where the row has a fault. */
static bool next_record(JsonRows *rows, Cells *row, Text *value, Error *error) {
    JsonCursor *const records = &rows->records;
    *value = text_of(NULL);
    if (rows->is_in_array && json_scan_take(records, ']')) {
        rows->is_in_array = false;
    }
    const bool is_next = rows->is_in_array ? json_scan_take(records, ',') : true;
    rows->is_in_array = rows->is_in_array || json_scan_take(records, '[');
    if (json_scan_peek(records) == 0 && !rows->is_in_array) {
        cells_start(row, 0);
        return true;
    }
    const char *const start = records->at;
    cells_start(row, line_of(rows, start));
    if (is_next && json_scan_value(records, value)) {
        row->fault = value->data[0] == '{' ? NULL : "expected a JSON object";
    } else if (rows->is_in_array) {
        return FAIL(error, ERROR_UNREADABLE, "line %zu: not JSON, or cut short",
                    line_of(rows, records->at - (records->at == records->end)));
    } else {
        row->fault = "not JSON, or cut short";
        skip_broken_record(rows, start);
    }
    *value = row->fault == NULL ? *value : text_of(NULL);
    return true;
}

static bool spend(JsonRows *rows, size_t bytes, Error *error) {
    if (bytes > rows->cell_budget) {
        return FAIL(error, ERROR_OVER_LIMIT,
                    "the JSON's rows and fields make too large a table; name fewer columns, or "
                    "send it in parts");
    }
    rows->cell_budget -= bytes;
    return true;
}

/* Forgets the fields of the previous record or item at this level, and reads the next one's. */
static bool read_fields(JsonRows *rows, Text value, Cells *row, Error *error) {
    const size_t level = rows->list_count;
    for (size_t index = 0; !rows->is_surveying && index < rows->column_paths.count; index++) {
        if (rows->columns[index].level >= level) {
            rows->columns[index].value = text_of(NULL);
        }
    }
    buffer_truncate(&rows->path, 0);
    if (level > 0) {
        buffer_add_string(&rows->path,
                          ids_get(&rows->branch_paths, rows->lists[level - 1].branch).data);
    }
    return buffer_ok(&rows->path, error) &&
           walk_value(&(JsonWalk){rows, row, level, error}, value, 0);
}

/* An empty list leaves one row, without its fields. */
static bool advance(JsonRows *rows, Cells *row, Error *error) {
    Text value = {0};
    while (rows->list_count > 0 &&
           !json_scan_next(&rows->lists[rows->list_count - 1].cursor, NULL, &value)) {
        rows->list_count--;
    }
    if (rows->list_count > 0) {
        cells_start(row, 0);
    } else if (!next_record(rows, row, &value, error)) {
        return false;
    }
    for (bool more = value.data != NULL; more;) {
        const size_t level = rows->list_count;
        row->line = line_of(rows, value.data);
        if (!read_fields(rows, value, row, error)) {
            return false;
        }
        more = rows->list_count > level && json_scan_next(&rows->lists[level].cursor, NULL, &value);
    }
    return true;
}

static void write_cell(Buffer *out, Text value) {
    for (size_t depth = 0; value.size > 0 && value.data[0] == '[' && depth < 2; depth++) {
        JsonCursor cursor = json_cursor(value);
        Text item = {0};
        if (json_scan_next(&cursor, NULL, &item) && json_scan_peek(&cursor) == ']') {
            value = item;
        }
    }
    if (value.size == 0 || value.data[0] == 'N' || is_hollow(value)) {
        return;
    }
    if (value.data[0] == '"') {
        json_scan_unquote(out, value);
    } else {
        buffer_add(out, value.data, value.size);
    }
}

bool json_rows_next(JsonRows *rows, Cells *row, Error *error) {
    if (!advance(rows, row, error)) {
        return false;
    }
    for (size_t index = 0; row->line > 0 && row->fault == NULL && index < rows->column_paths.count;
         index++) {
        const JsonColumn *const column = &rows->columns[index];
        /* What a list's rows share is copied for each of them, so a long one is left out. */
        const bool is_skipped =
            column->level < rows->list_count && column->value.size > LONGEST_PATH;
        const Text value = is_skipped ? text_of("\"(a long value)\"") : column->value;
        buffer_truncate(&rows->cell, 0);
        write_cell(&rows->cell, value);
        if (!spend(rows, value.size + 1, error) || !buffer_ok(&rows->cell, error) ||
            !cells_add(row, buffer_text(&rows->cell), error)) {
            return false;
        }
    }
    return true;
}

static void rewind_rows(JsonRows *rows) {
    rows->records = json_cursor(rows->text);
    rows->counted = rows->text.data;
    rows->line = 1;
}

static bool survey(JsonRows *rows, Cells *row, Error *error) {
    Error fault = {.kind = ERROR_NONE};
    rows->is_surveying = true;
    rewind_rows(rows);
    do {
        if (!advance(rows, row, error)) {
            return false;
        }
        if (row->fault != NULL && fault.kind == ERROR_NONE) {
            error_set(&fault, ERROR_UNREADABLE, "line %zu: %s", row->line, row->fault);
        }
    } while (row->line > 0);
    rows->is_surveying = false;
    rewind_rows(rows);
    if (rows->column_paths.count == 0 && fault.kind != ERROR_NONE) {
        *error = fault;
        return false;
    }
    return true;
}

static bool was_left_empty(const JsonRows *rows, Text path) {
    bool is_empty = false;
    for (size_t size = 0; size < path.size && !is_empty; size++) {
        const uint32_t branch = path.data[size] == '.'
                                    ? ids_find(&rows->branch_paths, (Text){path.data, size})
                                    : NO_INDEX;
        is_empty = branch != NO_INDEX && rows->branches[branch].is_hollow;
    }
    return is_empty;
}

bool json_rows_open(JsonRows *rows, Text text, const IdTable *named, bool only_named, Cells *header,
                    Error *error) {
    *rows = (JsonRows){.text = text,
                       .only_named = only_named,
                       .cell_budget = text.size + MOST_BYTES_BEYOND_THE_FILE};
    bool ok = true;
    for (uint32_t index = 0; ok && index < named->count; index++) {
        ok = add_named(rows, ids_get(named, index), error);
    }
    ok = ok && survey(rows, header, error);
    for (uint32_t index = 0; ok && index < rows->named.count; index++) {
        const Text path = ids_get(&rows->named, index);
        ok = strchr(path.data, '.') == NULL ||
             add_column(rows, path, was_left_empty(rows, path), error);
    }
    cells_start(header, 1);
    for (uint32_t index = 0; ok && index < rows->column_paths.count; index++) {
        ok = cells_add(header, ids_get(&rows->column_paths, index), error);
    }
    return ok && (header->used > 0 || FAIL(error, ERROR_INVALID, "the JSON has no fields"));
}

void json_rows_close(JsonRows *rows) {
    ids_free(&rows->named);
    ids_free(&rows->branch_paths);
    free(rows->branches);
    ids_free(&rows->column_paths);
    free(rows->columns);
    buffer_free(&rows->path);
    buffer_free(&rows->cell);
    *rows = (JsonRows){0};
}
