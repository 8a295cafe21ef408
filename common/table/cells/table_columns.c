#include "common/table/cells/table_columns.h"

#include "common/base/memory.h"
#include "common/json/number.h"
#include "common/table/cells/encoding.h"
#include "common/table/scores/id_list.h"

/* Each name costs a pass over the header, so their product is bounded. */
#define MOST_NAME_COMPARISONS ((size_t)20000000)

static bool add_header(const Table *table, Error *error) {
    IdSample names = {0};
    for (size_t column = 0; column < table->width; column++) {
        id_sample_add(&names, table_name(table, column));
    }
    if (table->format == TABLE_JSON) {
        error_append(error, "; the JSON has %s, and a path such as a.b names a nested field",
                     id_sample_finish(&names));
    } else {
        error_append(error, "; the header on line %zu has %s", table->header.line,
                     id_sample_finish(&names));
    }
    return false;
}

bool columns_advise(const Table *table, const char *advice, Error *error) {
    table_options_refuse(advice, error);
    return add_header(table, error);
}

/* Counts the columns that match, exactly where `folded` is NULL, and gives the last, or the one
 * whose turn is `nth`. */
static size_t count_matches(const Table *table, Text name, const FoldedName *folded, size_t nth,
                            size_t *column) {
    size_t matches = 0;
    for (size_t index = 0; index < table->width; index++) {
        const Text other = table_name(table, index);
        if (folded == NULL ? text_equal(other, name) : column_name_matches(other, folded)) {
            *column = ++matches == nth || nth == 0 ? index : *column;
        }
    }
    return matches;
}

bool columns_find(const Table *table, Text name, size_t *column, Error *error) {
    *column = NO_COLUMN;
    size_t matches = count_matches(table, name, NULL, 0, column);
    if (matches == 0 && table->format == TABLE_JSON) {
        Buffer path = {0};
        json_rows_spell(&path, name);
        matches = count_matches(table, buffer_text(&path), NULL, 0, column);
        const bool ok = buffer_ok(&path, error);
        buffer_free(&path);
        if (!ok) {
            return false;
        }
    }
    if (matches == 0) {
        const FoldedName folded = column_name_fold(name);
        matches = count_matches(table, name, &folded, 0, column);
    }
    const char *const mark = matches == 0 ? memrchr(name.data, '#', name.size) : NULL;
    const size_t size = mark == NULL ? 0 : (size_t)(mark - name.data);
    double nth = 0;
    if (size > 0 && number_parse((Text){mark + 1, name.size - size - 1}, &nth) && nth >= 1 &&
        nth <= (double)table->width) {
        const FoldedName folded = column_name_fold((Text){name.data, size});
        count_matches(table, name, &folded, (size_t)nth, column);
    }
    return matches <= 1 ||
           FAIL(error, ERROR_INVALID,
                "line %zu: %zu columns are called '%.*s'; name the first as '%.*s#1', and the "
                "second as '%.*s#2'",
                table->header.line, matches, TEXT_ARGS(name), TEXT_ARGS(name), TEXT_ARGS(name));
}

bool columns_require(const Table *table, Text name, size_t *column, Error *error) {
    if (!columns_find(table, name, column, error)) {
        return false;
    }
    if (*column != NO_COLUMN) {
        return true;
    }
    error_set(error, ERROR_INVALID, "there is no column '%.*s'", TEXT_ARGS(name));
    return add_header(table, error);
}

bool columns_guess(const Table *table, const char *name, ColumnRole role, size_t *column,
                   Error *error) {
    if (!columns_find(table, text_of(name), column, error)) {
        return false;
    }
    if (*column != NO_COLUMN && table_is_free(table, *column)) {
        return true;
    }
    size_t matches = 0;
    for (size_t index = 0; index < table->width; index++) {
        if (table_is_free(table, index) && column_name_role(table_name(table, index)) == role) {
            *column = index;
            matches++;
        }
    }
    *column = matches == 1 ? *column : NO_COLUMN;
    return true;
}

bool columns_guess_key(Table *table, const char *name, ColumnRole role, ColumnUse use,
                       TableKey *key, Error *error) {
    if (key->count > 0 || !columns_guess(table, name, role, key->columns, error)) {
        return key->count > 0;
    }
    key->count = key->columns[0] != NO_COLUMN;
    table_use(table, key->columns[0], use);
    return true;
}

static bool count_name(Table *table, Error *error) {
    return ++table->names_sought * table->width <= MOST_NAME_COMPARISONS ||
           FAIL(error, ERROR_OVER_LIMIT, "too many columns are named, for a table so wide");
}

/* An item that is a column's name as it stands is not split at its commas. */
static bool select_item(Table *table, Text item, ColumnUse use, TableKey *key, Error *error) {
    size_t column = NO_COLUMN;
    if (strchr(item.data, ',') != NULL && !columns_find(table, item, &column, error)) {
        return false;
    }
    const bool is_one_name =
        column != NO_COLUMN && (table->format != TABLE_JSON || json_rows_has(&table->json, column));
    while (item.data != NULL) {
        const Text name = encoding_trim(encoding_take(&item, is_one_name ? '\0' : ','));
        if (!count_name(table, error) || !columns_require(table, name, &column, error)) {
            return false;
        }
        table_use(table, column, use);
        if (key != NULL && key->count == COUNT_OF(key->columns)) {
            return FAIL(error, ERROR_INVALID, "an id is made of at most %zu columns", key->count);
        }
        if (key != NULL) {
            key->columns[key->count++] = column;
        }
    }
    return true;
}

bool columns_select(Table *table, const char *const *names, size_t count, ColumnUse use,
                    TableKey *key, Error *error) {
    bool ok = true;
    for (size_t index = 0; ok && index < count; index++) {
        ok = select_item(table, text_of(names[index]), use, key, error);
    }
    return ok;
}

static int compare_filters(const void *a, const void *b) {
    const size_t left = ((const RowFilter *)a)->column;
    const size_t right = ((const RowFilter *)b)->column;
    return (left > right) - (left < right);
}

bool columns_read_filter(const Table *table, const char *item, bool must_exist, RowFilter *filter,
                         Error *error) {
    const char *const equals = strchr(item, '=');
    if (equals == NULL) {
        table_options_refuse("the option {where} takes a column and a value, as in metric=acc",
                             error);
        error_append(error, ", not '%.100s'", item);
        return false;
    }
    *filter = (RowFilter){NO_COLUMN, text_of(equals + 1), equals > item && equals[-1] == '!'};
    const Text name = encoding_trim((Text){item, (size_t)(equals - item) - filter->is_negated});
    return (must_exist ? columns_require : columns_find)(table, name, &filter->column, error);
}

bool columns_open(Table *table, Text file, const TableOptions *options,
                  const char *const *usual_names, Error *error) {
    const OptionList *const where = &options->where;
    if (!table_open(table, file, options, usual_names, error)) {
        return false;
    }
    table->filters = memory_new(where->count, sizeof *table->filters, error);
    if (table->filters == NULL) {
        return false;
    }
    while (table->filter_count < where->count) {
        const char *const item = where->items[table->filter_count];
        RowFilter *const filter = &table->filters[table->filter_count++];
        if (!count_name(table, error) || !columns_read_filter(table, item, true, filter, error)) {
            return false;
        }
        table_use(table, filter->column, USE_WHERE);
    }
    qsort(table->filters, where->count, sizeof *table->filters, compare_filters);
    return columns_select(table, options->drop.items, options->drop.count, USE_DROPPED, NULL,
                          error);
}

bool columns_refuse_no_rows(const Table *table, Error *error) {
    if (table->rows_left_out == 0) {
        return columns_advise(table, "there are no rows", error);
    }
    error_set(error, ERROR_INVALID, "none of the %zu rows", table->rows_left_out);
    return FAIL_ADVISING(error, " has the value that the option {where} asks for");
}

bool columns_find_group(Table *table, const char *given, TableKey *key, Error *error) {
    if (given != NULL) {
        return given[0] == '\0' || columns_select(table, &given, 1, USE_GROUP, key, error);
    }
    const bool ok = columns_find(table, text_of("group"), key->columns, error);
    key->count = ok && key->columns[0] != NO_COLUMN && table_is_free(table, key->columns[0]);
    table_use(table, key->count > 0 ? key->columns[0] : NO_COLUMN, USE_GROUP);
    return ok;
}
