#include "common/table/cells/csv_rows.h"

#include "common/base/limits.h"
#include "common/table/cells/encoding.h"

#define LONGEST_CELL MEBIBYTE

enum {
    FEED_BYTES = 65536,
    CELL_GROWTH_BYTES = 4096
};

static void start_parser(CsvRows *rows) {
    csv_init(&rows->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&rows->parser, (unsigned char)rows->separator);
    csv_set_blk_size(&rows->parser, CELL_GROWTH_BYTES);
}

void csv_rows_open(CsvRows *rows, Text text, char separator) {
    *rows = (CsvRows){.rest = text, .separator = separator, .next_line = 1};
    start_parser(rows);
}

void csv_rows_close(CsvRows *rows) {
    csv_free(&rows->parser);
    *rows = (CsvRows){0};
}

static void on_cell(void *bytes, size_t size, void *context) {
    CsvRows *const rows = context;
    Text rest = {bytes, size};
    if (rows->separator != ' ') {
        rows->failed = rows->failed || !cells_add(rows->row, rest, rows->error);
    }
    while (rows->separator == ' ' && rest.size > 0 && !rows->failed) {
        const Text cell = encoding_take(&rest, '\t');
        rows->failed = cell.size > 0 && !cells_add(rows->row, cell, rows->error);
    }
}

static void on_row_end(int terminator, void *context) {
    (void)terminator;
    ((CsvRows *)context)->row_ended = true;
}

static bool note_fault(CsvRows *rows, Error *error) {
    rows->row->fault = "a quote is out of place or never closed; a cell that holds a quote must "
                       "be in quotes, with that one doubled";
    return csv_error(&rows->parser) == CSV_EPARSE || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

/* Takes a line with its end, or `most` bytes of a longer one. */
static Text take_line(CsvRows *rows, size_t most) {
    const char *const bytes = rows->rest.data;
    most = rows->rest.size < most ? rows->rest.size : most;
    size_t size = 0;
    while (size < most && bytes[size] != '\n' && bytes[size] != '\r') {
        size++;
    }
    if (size < most) {
        const bool is_pair =
            bytes[size] == '\r' && size + 1 < rows->rest.size && bytes[size + 1] == '\n';
        size += is_pair ? 2 : 1;
        rows->next_line++;
    }
    rows->rest = (Text){bytes + size, rows->rest.size - size};
    return (Text){bytes, size};
}

/* Gives libcsv no more than one line, so that it finishes no more than one row. */
static bool feed_line(CsvRows *rows, Error *error) {
    const Text line = take_line(rows, FEED_BYTES);
    if (csv_parse(&rows->parser, line.data, line.size, on_cell, on_row_end, rows) != line.size &&
        !note_fault(rows, error)) {
        return false;
    }
    if (csv_get_buffer_size(&rows->parser) > LONGEST_CELL) {
        return FAIL(error, ERROR_OVER_LIMIT, "a cell is over 1 MiB; is a quote left open?");
    }
    return !rows->failed;
}

/* Reads through the next row or empty line. */
static bool read_row(CsvRows *rows, Cells *row, Error *error) {
    cells_start(row, rows->next_line);
    rows->row_ended = false;
    while (rows->rest.size > 0) {
        if (!feed_line(rows, error)) {
            return false;
        }
        if (rows->row_ended || row->fault != NULL ||
            (row->count == 0 && !rows->parser.quoted && rows->next_line > row->line)) {
            return true;
        }
    }
    return (csv_fini(&rows->parser, on_cell, on_row_end, rows) == 0 || note_fault(rows, error)) &&
           !rows->failed;
}

static void resume_below(CsvRows *rows, Text start, Cells *row) {
    csv_free(&rows->parser);
    start_parser(rows);
    rows->rest = start;
    rows->next_line = row->line;
    take_line(rows, SIZE_MAX);
    row->count = row->used = 0;
}

bool csv_rows_next(CsvRows *rows, Cells *row, Error *error) {
    rows->row = row;
    rows->error = error;
    for (size_t tried = 0; rows->rest.size > 0; tried++) {
        const Text start = rows->rest;
        row->follows_gap = tried > 0;
        if (!read_row(rows, row, error)) {
            return FAIL_AT(error, "line %zu", row->line);
        }
        if (row->fault != NULL) {
            resume_below(rows, start, row);
        }
        const bool is_fence = row->used == 1 && strncmp(row->bytes.data, "```", 3) == 0;
        if ((row->used > 0 && !is_fence) || row->fault != NULL) {
            return true;
        }
    }
    cells_start(row, 0);
    return true;
}
