#include "common/table/cells/table.h"

#include "common/base/limits.h"
#include "common/base/work.h"
#include "common/table/cells/column_names.h"
#include "common/table/cells/encoding.h"

#include <inttypes.h>
#include <xxhash.h>

enum {
    NAMES_DESCRIBED = 40, /* for each use */
    NAME_BYTES_DESCRIBED = 256,
    ARFF_COMMENT_BYTES = 65536,
    ROWS_BETWEEN_PAUSES = 64
};

static const char *const FORMAT_NAMES[] = {
    [TABLE_DELIMITED] = "csv", [TABLE_MARKDOWN] = "markdown", [TABLE_JSON] = "json"};

static const char *const USE_NAMES[USE_COUNT] = {
    [USE_NONE] = "left_out", [USE_WHERE] = "where",     [USE_ARM] = "arm",
    [USE_TASK] = "task",     [USE_FEATURE] = "feature", [USE_ROUND] = "round",
    [USE_GROUP] = "group",   [USE_STATUS] = "status",   [USE_GOLD] = "gold",
    [USE_VALUES] = "values"};

/* The columns that will be looked for, as they were written and folded. */
typedef struct {
    IdTable written;
    IdTable folded;
} KnownNames;

static bool know_name(KnownNames *known, Text name, Error *error) {
    name = encoding_trim(name);
    const FoldedName folded = column_name_fold(name);
    uint32_t index = 0;
    return name.size == 0 ||
           (ids_intern(&known->written, name, &index, error) &&
            ids_intern(&known->folded, (Text){folded.bytes, folded.size}, &index, error));
}

/* An item may be one name or several, so both are known. */
static bool know_names(KnownNames *known, const char *const *items, size_t count, Error *error) {
    bool ok = true;
    for (size_t index = 0; ok && index < count; index++) {
        Text rest = text_of(items[index]);
        ok = rest.size == 0 || know_name(known, rest, error);
        while (ok && rest.size > 0) {
            ok = know_name(known, encoding_take(&rest, ','), error);
        }
    }
    return ok;
}

static bool know_options(KnownNames *known, const TableOptions *options,
                         const char *const *usual_names, bool only_named, Error *error) {
    const char *const single[] = {options->task_column, options->score_column,
                                  options->answer_column, options->gold_column, options->label};
    const OptionList *const where = &options->where;
    bool ok = know_names(known, options->id_column.items, options->id_column.count, error);
    for (size_t index = 0; ok && index <= where->count; index++) {
        Text filter = text_of(index < where->count ? where->items[index] : options->failure);
        Text name = encoding_take(&filter, '=');
        name.size -= name.size > 0 && name.data[name.size - 1] == '!';
        ok = know_name(known, name, error);
    }
    ok = ok &&
         know_names(known, options->drop.items, only_named ? options->drop.count : 0, error) &&
         know_names(known, single, COUNT_OF(single), error);
    for (; ok && usual_names != NULL && *usual_names != NULL; usual_names++) {
        ok = know_names(known, usual_names, 1, error);
    }
    return ok;
}

static bool next_row(Table *table, Error *error) {
    switch (table->format) {
    case TABLE_JSON:
        return json_rows_next(&table->json, &table->row, error);
    case TABLE_MARKDOWN:
        return markdown_rows_next(&table->markdown, &table->row, error);
    default:
        return csv_rows_next(&table->delimited, &table->row, error);
    }
}

static bool read_header(Table *table, Error *error) {
    bool ok = true;
    do {
        ok = next_row(table, error);
    } while (ok && !table_ended(table) && table->row.line < table->layout.header_line);
    cells_start(&table->header, table->row.line);
    ok = ok && (!table->layout.lacks_first_name || cells_add(&table->header, text_of(""), error));
    for (size_t column = 0; ok && column < table->row.used; column++) {
        ok = cells_add(&table->header, table_cell(table, column), error);
    }
    return ok && (table->header.used > 0 || FAIL(error, ERROR_INVALID, "the table is empty"));
}

static bool open_format(Table *table, Text text, char separator, const KnownNames *known,
                        bool only_named, Error *error) {
    if (separator == 0 && json_rows_match(text)) {
        table->format = TABLE_JSON;
        return json_rows_open(&table->json, text, &known->written, only_named, table->is_event,
                              &table->header, error);
    }
    const Text start = encoding_cut(text, ARFF_COMMENT_BYTES);
    if (memmem(start.data, start.size, "\n@ATTRIBUTE", 11) != NULL ||
        memmem(start.data, start.size, "\n@attribute", 11) != NULL) {
        return FAIL(error, ERROR_UNREADABLE,
                    "the file is ARFF: save the rows after @DATA as CSV, under a header of the "
                    "attributes' names");
    }
    if ((separator == 0 || separator == '|') && markdown_rows_open(&table->markdown, text)) {
        table->format = TABLE_MARKDOWN;
        return read_header(table, error);
    }
    if (!table_layout_find(text, separator, &known->folded, &table->layout, error)) {
        return false;
    }
    csv_rows_open(&table->delimited, text, table->layout.separator);
    return read_header(table, error);
}

bool table_open(Table *table, Text file, const TableOptions *options,
                const char *const *usual_names, Error *error) {
    *table = (Table){.is_event = options->is_event};
    const Text text = file.data == NULL ? text_of("") : encoding_skip_mark(file);
    const bool only_named =
        usual_names != NULL || options->score_column != NULL || options->answer_column != NULL;
    char separator = 0;
    KnownNames known = {0};
    const bool ok = dialect_read(&options->dialect, &separator, &table->numbers.declared, error) &&
                    encoding_check(text, error) &&
                    know_options(&known, options, usual_names, only_named, error) &&
                    open_format(table, text, separator, &known, only_named, error);
    ids_free(&known.written);
    ids_free(&known.folded);
    if (!ok) {
        return false;
    }
    table->width = table->header.used;
    /* Between spaces, it may as well be a cell in the middle that is absent. */
    table->least_cells = table->layout.separator == ' ' || table->width < 2 ? table->width : 2;
    /* Tab-separated files come from every locale, but nearly all of them from programs. */
    table->numbers.usual = table->layout.separator == ';' ? ',' : '.';
    table->uses = memory_new(table->width, sizeof *table->uses, error);
    return table->uses != NULL;
}

void table_close(Table *table) {
    cells_free(&table->header);
    cells_free(&table->row);
    free(table->uses);
    free(table->filters);
    csv_rows_close(&table->delimited);
    markdown_rows_close(&table->markdown);
    json_rows_close(&table->json);
    buffer_free(&table->key);
}

static bool repeats_header(const Table *table) {
    const size_t shift = table->layout.lacks_first_name;
    size_t column = shift;
    while (column < table->width &&
           text_equal(table_cell(table, column - shift), table_name(table, column))) {
        column++;
    }
    return column == table->width && table->row.used + shift == table->width &&
           table->format != TABLE_JSON;
}

/* A row that is not whole is kept, to be refused. */
static bool is_kept(const Table *table) {
    const RowFilter *const filters = table->filters;
    bool is_kept = true;
    for (size_t index = 0; is_kept && index < table->filter_count;) {
        const size_t column = filters[index].column;
        bool needs_one = false;
        bool has_one = false;
        for (; index < table->filter_count && filters[index].column == column; index++) {
            const bool fits = table_fits(table, &filters[index]);
            is_kept = is_kept && (fits || !filters[index].is_negated);
            needs_one = needs_one || !filters[index].is_negated;
            has_one = has_one || (fits && !filters[index].is_negated);
        }
        is_kept = is_kept && has_one == needs_one;
    }
    return is_kept || table->row.fault != NULL || table->row.used > table->width;
}

/* It waits for the first row that is kept, since a webhook's other events lack the fields. */
static bool check_paths(const Table *table, Error *error) {
    for (size_t column = 0;
         table->format == TABLE_JSON && !table->is_event && column < table->width; column++) {
        if (table->uses[column] != USE_NONE && table->uses[column] != USE_DROPPED &&
            (table->uses[column] == USE_WHERE || !table_ended(table)) &&
            !json_rows_has(&table->json, column)) {
            return FAIL(error, ERROR_INVALID, "the JSON has no field at the path '%.*s'",
                        TEXT_ARGS(table_name(table, column)));
        }
    }
    return true;
}

bool table_next(Table *table, Error *error) {
    while (next_row(table, error)) {
        if (table_ended(table)) {
            return (table->rows > 0 || check_paths(table, error)) &&
                   number_style_confirm(&table->numbers, error);
        }
        if ((table->rows + table->rows_left_out + 1) % ROWS_BETWEEN_PAUSES == 0 &&
            !work_is_wanted(error)) {
            return false;
        }
        if (repeats_header(table)) {
            continue;
        }
        if (is_kept(table)) {
            return table->rows++ > 0 || check_paths(table, error);
        }
        table->rows_left_out++;
    }
    return false;
}

bool table_read_rows(Table *table, bool (*read)(void *context, Error *error), void *context,
                     Error *error) {
    bool ok = true;
    while (ok && (ok = table_next(table, error)) && !table_ended(table)) {
        ok = (table_check_row(table, error) && read(context, error)) ||
             FAIL_AT(error, "line %zu", table->row.line);
    }
    return ok;
}

void table_use(Table *table, size_t column, ColumnUse use) {
    if (column != NO_COLUMN) {
        table->uses[column] = (uint8_t)use;
    }
}

bool table_check_row(const Table *table, Error *error) {
    const Cells *const row = &table->row;
    if (row->fault != NULL) {
        return FAIL(error, ERROR_UNREADABLE, "%s", row->fault);
    }
    if (table->format == TABLE_JSON ||
        (row->count >= table->least_cells && row->used <= table->width)) {
        return true;
    }
    const size_t cells = row->used > table->width ? row->used : row->count;
    return FAIL(
        error, ERROR_INVALID, "it has %zu %s, and the header on line %zu has %zu%s", cells,
        cells == 1 ? "cell" : "cells", table->header.line, table->width,
        cells < table->width ? ""
        : table->layout.separator == ' '
            ? "; put a cell that holds a space in quotes"
            : "; a name may be missing from the header, or quotes around a cell with a separator");
}

/* The extra cell that a decimal comma makes can hide in an empty last column. */
static bool check_not_cut(const Table *table, size_t column, Error *error) {
    const Text cell = table_cell(table, column);
    const Text next = table_cell(table, column + 1);
    if (table->row.count <= table->layout.usual_cells || table->layout.separator != ',' ||
        table->numbers.declared == '.' || !cells_may_be_one(cell, next) ||
        (table->row.count <= table->width && table->uses[column + 1] > USE_DROPPED)) {
        return true;
    }
    error_set(error, ERROR_INVALID,
              "the row has more cells than the others, so '%.*s,%.*s' may be one number",
              TEXT_ARGS(cell), TEXT_ARGS(next));
    return FAIL_ADVISING(error, "; if so put it in quotes, and if not set {decimal} to point");
}

bool table_read_number(Table *table, size_t column, double *number, Error *error) {
    return (check_not_cut(table, column, error) &&
            cell_read_number(table_cell(table, column), table->row.line, &table->numbers, number,
                             error)) ||
           table_locate_column(table, column, error);
}

bool table_read_key(Table *table, const TableKey *key, Text *id, Error *error) {
    *id = key->count == 0 ? text_of("") : table_cell(table, key->columns[0]);
    size_t filled = id->size;
    if (key->count > 1 || (filled > LIMIT_ID_BYTES && table->uses[key->columns[0]] == USE_TASK)) {
        Buffer *const joined = &table->key;
        const size_t skipped = !key->has_label ? key->count : filled > 0;
        buffer_truncate(joined, 0);
        for (size_t part = 0, parts = 0; part < key->count; part++) {
            const Text cell = table_cell(table, key->columns[part]);
            buffer_add(joined, "/", part != skipped && parts++ > 0);
            buffer_add(joined, cell.data, part != skipped ? cell.size : 0);
            filled += cell.size;
        }
        if (!joined->failed && joined->size > LIMIT_ID_BYTES) {
            const uint64_t hash = XXH3_64bits(joined->data, joined->size);
            buffer_truncate(joined, encoding_cut(buffer_text(joined), LIMIT_ID_BYTES / 2).size);
            buffer_printf(joined, "...%016" PRIx64, hash);
        }
        if (!buffer_ok(joined, error)) {
            return false;
        }
        *id = buffer_text(joined);
    }
    if (filled == 0) {
        *id = text_of(NULL);
        return true;
    }
    /* The file is UTF-8 without NUL, so only the length can be wrong. */
    return id->size <= LIMIT_ID_BYTES || id_check(*id, error) ||
           table_locate_column(table, key->columns[0], error);
}

bool table_read_id(Table *table, const TableKey *key, Text *id, Error *error) {
    if (!table_read_key(table, key, id, error)) {
        return false;
    }
    if (id->data == NULL) {
        error_set(error, ERROR_INVALID, "the id is missing");
        return table_locate_column(table, key->columns[0], error);
    }
    return true;
}

bool table_locate_column(const Table *table, size_t column, Error *error) {
    const Text name = table_name(table, column);
    return name.size == 0 ? FAIL_AT(error, "column %zu", column + 1)
                          : FAIL_AT(error, "column '%.*s'", TEXT_ARGS(name));
}

static void describe_use(const Table *table, ColumnUse use, JsonWriter *json) {
    size_t count = 0;
    for (size_t column = 0; column < table->width; column++) {
        if ((table->uses[column] == USE_DROPPED ? USE_NONE : table->uses[column]) != use ||
            (table->format == TABLE_JSON && !json_rows_has(&table->json, column))) {
            continue;
        }
        if (count == 0) {
            json_begin_object(json, USE_NAMES[use]);
            json_begin_array(json, "names");
        }
        if (count++ < NAMES_DESCRIBED) {
            json_put_text(json, NULL,
                          encoding_cut(table_name(table, column), NAME_BYTES_DESCRIBED));
        }
    }
    if (count > 0) {
        json_end_array(json);
        json_put_count(json, "count", count);
        json_end_object(json);
    }
}

bool table_describe(const Table *table, Reading *reading, Error *error) {
    reading->format = FORMAT_NAMES[table->format];
    reading->rows += table->rows;
    reading->rows_left_out += table->rows_left_out;
    buffer_truncate(&reading->columns, 0);
    JsonWriter json = json_writer(&reading->columns);
    json_begin_object(&json, NULL);
    for (ColumnUse use = USE_ARM; use < USE_COUNT; use++) {
        describe_use(table, use, &json);
    }
    describe_use(table, USE_WHERE, &json);
    describe_use(table, USE_NONE, &json);
    json_end_object(&json);
    if (!buffer_ok(&reading->columns, error)) {
        return false;
    }
    Error warning;
    error_set(
        &warning, ERROR_INVALID,
        "the header has one name fewer than the rows have cells, and it was taken to lack its "
        "first: '%.*s' is column 2",
        TEXT_ARGS(table_name(table, 1)));
    return !table->layout.lacks_first_name || reading_warn(reading, &warning, error);
}
