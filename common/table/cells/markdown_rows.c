#include "common/table/cells/markdown_rows.h"

#include "common/base/memory.h"
#include "common/table/cells/encoding.h"

enum {
    PROSE_BYTES = 65536 /* that may stand above the table */
};

static const char *const EMPHASIS[] = {"**", "__", "*", "`"};

static Text take_line(Text *rest) {
    size_t size = 0;
    while (size < rest->size && rest->data[size] != '\n' && rest->data[size] != '\r') {
        size++;
    }
    const Text line = {rest->data, size};
    size += size + 1 < rest->size && rest->data[size] == '\r' && rest->data[size + 1] == '\n';
    size += size < rest->size;
    *rest = (Text){rest->data + size, rest->size - size};
    return encoding_trim(line);
}

static bool has(Text text, char mark) {
    return memchr(text.data, mark, text.size) != NULL;
}

static bool is_rule(Text line) {
    size_t at = 0;
    while (at < line.size && strchr("|-+:= \t", line.data[at]) != NULL) {
        at++;
    }
    return at == line.size && (has(line, '-') || has(line, '=')) &&
           (has(line, '|') || has(line, '+'));
}

static bool is_header(Text line, Text below) {
    return has(line, '|') && !is_rule(line) && is_rule(take_line(&below));
}

bool markdown_rows_open(MarkdownRows *rows, Text text) {
    *rows = (MarkdownRows){.rest = text, .next_line = 1};
    /* A cell of a CSV file may hold such a table too, and then stands in quotes. */
    bool is_quoted = false;
    for (Text below = text; below.size > 0 && text.size - below.size < PROSE_BYTES;
         rows->rest = below, rows->next_line++) {
        rows->header = take_line(&below);
        for (const char *at = rows->header.data; at < rows->header.data + rows->header.size; at++) {
            is_quoted ^= *at == '"';
        }
        if (!is_quoted && is_header(rows->header, below)) {
            return true;
        }
    }
    return false;
}

void markdown_rows_close(MarkdownRows *rows) {
    buffer_free(&rows->cell);
}

static Text without_emphasis(Text cell) {
    for (size_t index = 0; index < COUNT_OF(EMPHASIS); index++) {
        const size_t size = strlen(EMPHASIS[index]);
        if (cell.size > 2 * size && memcmp(cell.data, EMPHASIS[index], size) == 0 &&
            memcmp(cell.data + cell.size - size, EMPHASIS[index], size) == 0) {
            cell = (Text){cell.data + size, cell.size - 2 * size};
        }
    }
    return cell;
}

static Text without_markup(Text cell) {
    cell = without_emphasis(encoding_trim(cell));
    const char *const target = memmem(cell.data, cell.size, "](", 2);
    const bool is_link = target != NULL && cell.data[0] == '[' && cell.data[cell.size - 1] == ')';
    return is_link ? without_emphasis((Text){cell.data + 1, (size_t)(target - cell.data) - 1})
                   : cell;
}

static bool split(MarkdownRows *rows, Text line, Cells *row, Error *error) {
    for (size_t at = line.data[0] == '|'; at < line.size; at++) {
        buffer_truncate(&rows->cell, 0);
        for (; at < line.size && line.data[at] != '|'; at++) {
            at += line.data[at] == '\\' && at + 1 < line.size && strchr("|_*", line.data[at + 1]);
            buffer_add(&rows->cell, line.data + at, 1);
        }
        if (!buffer_ok(&rows->cell, error) ||
            !cells_add(row, without_markup(buffer_text(&rows->cell)), error)) {
            return false;
        }
    }
    return true;
}

bool markdown_rows_next(MarkdownRows *rows, Cells *row, Error *error) {
    bool follows_prose = false;
    while (rows->rest.size > 0) {
        const Text line = take_line(&rows->rest);
        cells_start(row, rows->next_line++);
        if (!has(line, '|') || is_rule(line)) {
            follows_prose = follows_prose || !is_rule(line);
            continue;
        }
        if (follows_prose && is_header(line, rows->rest) && !text_equal(line, rows->header)) {
            return FAIL(error, ERROR_INVALID,
                        "line %zu starts a second table; save each in a file of its own",
                        row->line);
        }
        if (!split(rows, line, row, error)) {
            return FAIL_AT(error, "line %zu", row->line);
        }
        if (row->used > 0) {
            return true;
        }
    }
    cells_start(row, 0);
    return true;
}
