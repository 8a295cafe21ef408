#include "common/table/cells/table_layout.h"

#include "common/base/limits.h"
#include "common/base/order.h"
#include "common/table/cells/cell.h"
#include "common/table/cells/column_names.h"
#include "common/table/cells/csv_rows.h"

enum {
    SAMPLE_ROWS = 48,
    LONG_SAMPLE_ROWS = 8, /* enough once the sample is over a mebibyte */
    CELLS_JUDGED = 1024
};

/* On a tie the earlier wins: commas turn up by chance in numbers and names, and tabs do not. */
static const char SEPARATORS[] = "\t;|, ";

typedef struct {
    size_t line;
    size_t count;
    size_t used;
    size_t filled;    /* cells that are not empty; the corner of a header may be */
    size_t familiar;  /* cells that are names such as arm and score */
    bool labelled;    /* its first cell is empty, or names a column of ids */
    bool has_corner;  /* its first cell is not empty */
    bool has_text;    /* after the first cell */
    bool dangles;     /* its first cell ends in a comma or semicolon: a tab after it is padding */
    bool may_be_cut;  /* two of its cells could be the halves of a number with a decimal comma */
    bool numbered;    /* it starts with a whole number and then an id */
    uint64_t numbers; /* a bit for each later cell that is one */
} RowShape;

typedef struct {
    char separator;
    RowShape rows[SAMPLE_ROWS];
    size_t count;
    const RowShape *header; /* or NULL */
    size_t body_count;      /* the rows under it */
    Error fault;            /* of the first row that could not be split */
    size_t fault_line;      /* 0 for none */
} Sample;

static bool is_known(Text name, const IdTable *known_names) {
    const FoldedName folded = column_name_fold(name);
    return folded.size > 0 && ids_find(known_names, (Text){folded.bytes, folded.size}) != NO_INDEX;
}

static RowShape shape_of(const Cells *row, const IdTable *known_names) {
    const Text first = cells_get(row, 0);
    const ColumnRole role = column_name_role(first);
    const bool is_named = is_known(first, known_names);
    RowShape shape = {
        .line = row->line,
        .count = row->count,
        .used = row->used,
        .filled = 1,
        .familiar = role != HOLDS_OTHER || is_named,
        .labelled = first.size == 0 || role == HOLDS_IDS || role == HOLDS_ARMS ||
                    role == HOLDS_TASKS || is_named,
        .has_corner = first.size > 0,
        .dangles = first.size > 0 && strchr(",;", first.data[first.size - 1]) != NULL,
        .numbered = cell_is_digits(first) && (cell_kind(cells_get(row, 1)) == CELL_TEXT ||
                                              text_equal(first, cells_get(row, 1))),
    };
    for (size_t column = 1; column < row->used; column++) {
        const Text cell = cells_get(row, column);
        const CellKind kind = column < CELLS_JUDGED ? cell_kind(cell) : CELL_MISSING;
        shape.filled += cell.size > 0;
        shape.familiar += kind == CELL_TEXT &&
                          (column_name_role(cell) != HOLDS_OTHER || is_known(cell, known_names));
        shape.numbers |= (uint64_t)(kind == CELL_NUMBER) << column % 64;
        shape.has_text = shape.has_text || kind == CELL_TEXT;
        shape.may_be_cut = shape.may_be_cut || cells_may_be_one(cell, cells_get(row, column + 1));
    }
    return shape;
}

static size_t median_filled(const Sample *sample) {
    double filled[SAMPLE_ROWS] = {0};
    for (size_t index = 0; index < sample->count; index++) {
        filled[index] = (double)sample->rows[index].filled;
    }
    return sample->count == 0
               ? 0
               : (size_t)order_nth_largest(filled, sample->count, (sample->count - 1) / 2);
}

static bool is_better_header(const RowShape *row, const RowShape *best, size_t typical) {
    if (best == NULL) {
        return row->filled > 1;
    }
    /* A bad row may be wider than its header, but has no name in it. */
    if (row->familiar < best->familiar && !(row->labelled && best->filled < typical) &&
        (best->familiar > 1 || best->filled >= typical)) {
        return false;
    }
    /* A narrow table is no wider than a note such as "Source,CRM" above it. */
    return row->filled > best->filled || (row->filled == best->filled && row->numbers == 0 &&
                                          best->familiar == 0 && row->familiar > 0);
}

/* The header is the fullest row of names above the data, and what precedes it is a title. The
 * search ends at the first row that looks like data, so that no such row is passed over as a title.
 */
static const RowShape *find_header(const Sample *sample) {
    const size_t typical = median_filled(sample);
    const RowShape *best = NULL;
    for (const RowShape *row = sample->rows; row < sample->rows + sample->count; row++) {
        const bool is_names = row->labelled || row->has_text;
        const bool is_data = row->numbers != 0 && !row->labelled;
        if (is_data && best != NULL && (row->filled >= typical || best->filled >= typical)) {
            break;
        }
        if (is_data && !is_names && row->filled >= typical) {
            break;
        }
        if (is_names && is_better_header(row, best, typical)) {
            best = row;
        }
    }
    if (best == NULL || best->familiar > 0) {
        return best;
    }
    /* The row that could not be split may have been the real header. */
    const bool follows_fault = sample->fault_line > 0 && sample->fault_line < best->line;
    const bool is_like_the_next = !best->labelled && best->numbers != 0 &&
                                  best + 1 < sample->rows + sample->count &&
                                  best->numbers == best[1].numbers;
    return follows_fault || is_like_the_next ? NULL : best;
}

static bool take_sample(Text text, const IdTable *known_names, Sample *sample, Error *error) {
    CsvRows rows;
    Cells row = {0};
    csv_rows_open(&rows, text, sample->separator);
    bool more = true;
    for (size_t tried = 0;
         more && tried < (text.size - rows.rest.size > MEBIBYTE ? LONG_SAMPLE_ROWS : SAMPLE_ROWS);
         tried++) {
        Error fault;
        const bool ok = csv_rows_next(&rows, &row, &fault);
        more = ok && row.line > 0;
        if (ok && row.fault != NULL) {
            error_set(&fault, ERROR_UNREADABLE, "line %zu: %s", row.line, row.fault);
        }
        if (ok && row.fault == NULL) {
            sample->rows[sample->count] = shape_of(&row, known_names);
            sample->count += more;
        } else if (sample->fault_line == 0 || fault.kind == ERROR_NO_MEMORY) {
            sample->fault = fault;
            sample->fault_line = row.line;
        }
    }
    csv_rows_close(&rows);
    cells_free(&row);
    sample->header = find_header(sample);
    if (sample->header != NULL) {
        sample->body_count = sample->count - (size_t)(sample->header - sample->rows) - 1;
    }
    return sample->fault.kind != ERROR_NO_MEMORY || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

/* Every row has one cell too many. That may also be a decimal comma, or a last column without a
 * name, so it takes a header that starts with no name of ids, or rows that start with their number.
 */
static bool lacks_first_name(const Sample *sample) {
    const RowShape *const header = sample->header;
    bool is_wider = sample->body_count > 0 && header->has_corner;
    bool fills_it = false;
    bool numbered = true;
    bool may_be_cut = sample->separator == ',' && header->used < 3;
    for (const RowShape *row = header + 1; row <= header + sample->body_count; row++) {
        is_wider = is_wider && row->count == header->used + 1;
        fills_it = fills_it || row->used == row->count;
        numbered = numbered && row->numbered;
        may_be_cut = may_be_cut && row->may_be_cut;
    }
    return is_wider && fills_it && !may_be_cut &&
           (header->labelled ? numbered : header->familiar < 2 || numbered);
}

/* Rows that all end in a spare separator are usual, and so are rows that mostly stop short. */
static size_t usual_cells(const Sample *sample) {
    const size_t count = sample->body_count;
    double counts[SAMPLE_ROWS] = {0};
    size_t least = SIZE_MAX;
    for (size_t index = 0; index < count; index++) {
        const size_t cells = sample->header[index + 1].count;
        counts[index] = (double)cells;
        least = cells < least ? cells : least;
    }
    const size_t median = count == 0 ? 0 : (size_t)order_nth_largest(counts, count, count / 2);
    const size_t named = sample->header->count;
    return median < named ? median : least > named ? least : named;
}

static TableLayout layout_of(const Sample *sample) {
    const RowShape *const first = sample->header + 1;
    const bool is_second =
        sample->body_count > 1 && !first->has_corner && first->has_text && first->numbers == 0;
    return (TableLayout){sample->separator, sample->header->line, lacks_first_name(sample),
                         is_second ? first->line : 0, usual_cells(sample)};
}

/* How well a separator explains the file: two for the header and for each row that is as wide, and
 * one for a row that stops short. Familiar names outweigh any number of bad rows. */
static size_t fit_of(const Sample *sample) {
    const RowShape *const header = sample->header;
    if (header == NULL) {
        return 0;
    }
    const bool is_spaced = sample->separator == ' ';
    const size_t width = header->used + lacks_first_name(sample);
    size_t fit = 0;
    for (const RowShape *row = header + 1; row <= header + sample->body_count; row++) {
        if (row->used <= width && !(row->dangles && header->dangles)) {
            fit += row->count >= width ? 2 : row->count > 1 && !is_spaced;
        }
    }
    if (is_spaced && (fit == 0 || fit < sample->body_count)) { /* any prose has spaces */
        return 0;
    }
    if (sample->fault_line > 0 && sample->fault_line < header->line) {
        return 1; /* it may be a table inside a quoted cell of the real one */
    }
    return fit + 2 + (header->familiar > 1 && !is_spaced ? 2 * SAMPLE_ROWS : 0);
}

static bool refuse_headless(const Sample *sample, Error *error) {
    for (const RowShape *row = sample->rows;
         row < sample->rows + sample->count &&
         (sample->fault_line == 0 || row->line < sample->fault_line);
         row++) {
        if (row->filled > 1) {
            return FAIL(error, ERROR_INVALID,
                        "line %zu looks like data, and no header comes before it; add a row of "
                        "column names, or if this is one, name its first column in an option",
                        row->line);
        }
    }
    if (sample->fault_line > 0) {
        *error = sample->fault;
        return false;
    }
    if (sample->count == 0) {
        return FAIL(error, ERROR_INVALID, "the file is empty");
    }
    return FAIL(error, ERROR_INVALID,
                "line %zu has one column, and a table needs at least two, separated by commas, "
                "tabs or semicolons, or by spaces if no cell holds one",
                sample->rows[0].line);
}

bool table_layout_find(Text text, char separator, const IdTable *known_names, TableLayout *layout,
                       Error *error) {
    const char given[] = {separator, '\0'};
    size_t best_fit = 0;
    bool is_familiar = false; /* the best header so far */
    bool has_columns = false;
    Error refusal;
    for (const char *candidate = separator != 0 ? given : SEPARATORS; *candidate != '\0';
         candidate++) {
        if (separator == 0 && *candidate != ',' && !memchr(text.data, *candidate, text.size)) {
            continue;
        }
        Sample sample = {.separator = *candidate};
        if (!take_sample(text, known_names, &sample, error)) {
            return false;
        }
        const size_t fit = separator != 0 ? sample.header != NULL : fit_of(&sample);
        /* Spaces win only where the other separator misses their header, as decimal commas do. */
        const bool is_last_resort = separator == 0 && *candidate == ' ';
        if (fit > best_fit &&
            !(is_last_resort && best_fit > 0 &&
              (layout->header_line <= sample.header->line ||
               (layout->separator == '\t' && (is_familiar || sample.header->familiar == 0))))) {
            best_fit = fit;
            is_familiar = sample.header->familiar > 0;
            *layout = layout_of(&sample);
        } else if (fit == 0 && !has_columns && !(is_last_resort && sample.header != NULL)) {
            has_columns = median_filled(&sample) > 1;
            refuse_headless(&sample, &refusal);
        }
    }
    if (best_fit == 0) {
        *error = refusal;
    }
    return best_fit > 0;
}
