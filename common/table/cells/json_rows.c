#include "common/table/cells/json_rows.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/json_read.h"
#include "common/json/number.h"
#include "common/table/cells/encoding.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_UNNAMED_COLUMNS = 256, /* beside named ones, which are all that is read */
    MOST_NESTED_COLUMNS = 48,   /* of those, at each level */
    DEEPEST_UNNAMED = 2,
    LONGEST_PATH = 1024
};

/* Repeated cells take no room in the file, so the table's size is bounded apart. */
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
        rows->branches[index].has_any |= point[1] == '*' && strcspn(point + 1, ".") == 1;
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
    rows->columns[known] = (JsonColumn){.cell = SIZE_MAX, .exists = exists};
    return true;
}

/* One record or item being read. */
typedef struct {
    JsonRows *rows;
    Cells *row;
    size_t level;
    Error *error;
} JsonWalk;

static bool set_cell(const JsonWalk *walk, Text value) {
    JsonRows *const rows = walk->rows;
    const Text path = buffer_text(&rows->path);
    if (rows->is_surveying) {
        if (ids_find(&rows->column_paths, path) != NO_INDEX) {
            return true;
        }
        const bool is_wanted = !rows->only_named || ids_find(&rows->named, path) != NO_INDEX ||
                               (memchr(path.data, '.', path.size) == NULL
                                    ? rows->column_paths.count < MOST_UNNAMED_COLUMNS
                                    : value.size > 0 && strchr("[{", value.data[0]) == NULL &&
                                          rows->unnamed[walk->level]++ < MOST_NESTED_COLUMNS);
        return !is_wanted || add_column(rows, path, true, walk->error);
    }
    const uint32_t index = ids_find(&rows->column_paths, path);
    if (index != NO_INDEX) {
        JsonColumn *const column = &rows->columns[index];
        if (column->cell != SIZE_MAX) {
            walk->row->fault = "it has the same field twice";
            return true;
        }
        *column = (JsonColumn){value, walk->level, rows->filled_count, true};
        rows->filled[rows->filled_count++] = index;
    }
    return true;
}

static bool start_list(const JsonWalk *walk, Text items, uint32_t branch) {
    JsonRows *const rows = walk->rows;
    if (rows->list_count > walk->level || rows->list_count == JSON_ROWS_MOST_LISTS) {
        return rows->is_event ||
               FAIL(walk->error, ERROR_INVALID,
                    "rows cannot come from the items of both '%s' and '%s'; give a position in "
                    "one of them, as in '%s.0'",
                    ids_get(&rows->branch_paths, rows->lists[rows->list_count - 1].branch).data,
                    rows->path.data, rows->path.data);
    }
    rows->lists[rows->list_count++] = (JsonList){json_cursor(items), branch, items.data[0] == '{'};
    return true;
}

/* Whether a record's members are all objects, and none is on a path that was named. */
static bool is_keyed(const JsonWalk *walk, Text record) {
    const JsonRows *const rows = walk->rows;
    bool is_keyed = rows->is_one_object && walk->level <= (rows->only_named ? 1 : 0);
    JsonCursor cursor = json_cursor(record);
    Text key = {0};
    Text value;
    while (is_keyed && json_scan_next(&cursor, &key, &value)) {
        const Text name = {key.data + 1, key.size - 2};
        is_keyed = value.data[0] == '{' && ids_find(&rows->named, name) == NO_INDEX &&
                   ids_find(&rows->branch_paths, name) == NO_INDEX;
    }
    return is_keyed && key.size > 0;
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
    if (value.data[0] == '{') {
        const bool is_record = depth == 0 && rows->path.size == 0;
        if (branch != NULL ? branch->has_any : is_record && is_keyed(walk, value)) {
            return start_list(walk, value, index);
        }
        const bool is_named = ids_find(&rows->named, buffer_text(&rows->path)) != NO_INDEX;
        if (branch != NULL || is_record ||
            (rows->only_named ? depth < DEEPEST_UNNAMED && !is_named : depth < LIMIT_JSON_DEPTH)) {
            return walk_inside(walk, value, depth);
        }
    }
    if (value.data[0] == '[' && branch != NULL) {
        return (!branch->has_positions || walk_inside(walk, value, depth)) &&
               (!branch->has_keys || start_list(walk, value, index));
    }
    return set_cell(walk, value);
}

static size_t line_of(JsonRows *rows, const char *place) {
    const size_t offset = (size_t)(place - rows->text.data);
    if (offset > rows->counted) {
        rows->line += encoding_count_lines(rows->text, rows->counted, offset);
        rows->counted = offset;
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
static bool read_fields(JsonRows *rows, Text key, Text value, Cells *row, Error *error) {
    const JsonWalk walk = {rows, row, rows->list_count, error};
    while (rows->filled_count > 0 &&
           rows->columns[rows->filled[rows->filled_count - 1]].level >= walk.level) {
        rows->columns[rows->filled[--rows->filled_count]].cell = SIZE_MAX;
    }
    Buffer *const path = &rows->path;
    buffer_truncate(path, 0);
    const JsonList list =
        walk.level > 0 ? rows->lists[walk.level - 1] : (JsonList){.branch = NO_INDEX};
    const bool is_nested = list.branch != NO_INDEX;
    buffer_add_string(path, is_nested ? ids_get(&rows->branch_paths, list.branch).data : "");
    if (list.is_object) {
        const size_t start = path->size;
        buffer_add_string(path, is_nested ? ".key" : walk.level == 1 ? "key" : "task_key");
        if (!buffer_ok(path, error) || !set_cell(&walk, key)) {
            return false;
        }
        buffer_truncate(path, start);
        buffer_add_string(path, is_nested ? ".*" : "");
    }
    return buffer_ok(path, error) && walk_value(&walk, value, 0);
}

static bool next_item(JsonList *list, Text *key, Text *value) {
    return json_scan_next(&list->cursor, list->is_object ? key : NULL, value);
}

/* An empty list leaves one row, without its fields. */
static bool advance(JsonRows *rows, Cells *row, Error *error) {
    Text key = {0};
    Text value = {0};
    while (rows->list_count > 0 && !next_item(&rows->lists[rows->list_count - 1], &key, &value)) {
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
        if (!read_fields(rows, key, value, row, error)) {
            return false;
        }
        more = rows->list_count > level && next_item(&rows->lists[level], &key, &value);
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
    for (size_t index = 0; row->line > 0 && row->fault == NULL && index < rows->filled_count;
         index++) {
        const JsonColumn *const column = &rows->columns[rows->filled[index]];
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
    rows->counted = 0;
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

bool json_rows_open(JsonRows *rows, Text text, const IdTable *named, bool only_named, bool is_event,
                    Cells *header, Error *error) {
    *rows = (JsonRows){.text = text,
                       .only_named = only_named,
                       .is_event = is_event,
                       .is_one_object = json_text_is_object(text) && !json_rows_are_lines(text),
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
    ok = ok && (header->used > 0 || FAIL(error, ERROR_INVALID, "the JSON has no fields"));
    rows->filled = ok ? memory_new(header->count, sizeof *rows->filled, error) : NULL;
    return rows->filled != NULL;
}

void json_rows_close(JsonRows *rows) {
    ids_free(&rows->named);
    ids_free(&rows->branch_paths);
    free(rows->branches);
    ids_free(&rows->column_paths);
    free(rows->columns);
    free(rows->filled);
    buffer_free(&rows->path);
    buffer_free(&rows->cell);
    *rows = (JsonRows){0};
}
