#include "common/table/cells/markdown_rows.h"

#include "common/base/memory.h"
#include "common/table/cells/cell.h"
#include "common/table/cells/encoding.h"

#include <ctype.h>

enum {
    PROSE_BYTES = 65536, /* that may stand above the table */
    LONGEST_TAG = 256
};

static const char *const EMPHASIS[] = {"**", "__", "*", "`"};

static Text take_line(Text *rest) {
    return encoding_trim(encoding_take(rest, '\n'));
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
        const Text line = take_line(&below);
        for (const char *at = line.data; at < line.data + line.size; at++) {
            is_quoted ^= *at == '"';
        }
        if (!is_quoted && is_header(line, below)) {
            return true;
        }
    }
    return false;
}

void markdown_rows_close(MarkdownRows *rows) {
    buffer_free(&rows->cell);
    buffer_free(&rows->above);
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

/* The size of the tag or the footnote that starts the text, or 0. A superscript goes whole. */
static size_t aside_size(Text text) {
    const size_t size = text.size < LONGEST_TAG ? text.size : LONGEST_TAG;
    const char *const ending =
        size < 3                                         ? NULL
        : text.data[0] == '[' && text.data[1] == '^'     ? "]"
        : size > 5 && memcmp(text.data, "<sup>", 5) == 0 ? "</sup>"
        : text.data[0] == '<' && (islower((unsigned char)text.data[1]) || text.data[1] == '/')
            ? ">"
            : NULL;
    const char *const end = ending == NULL ? NULL : memmem(text.data, size, ending, strlen(ending));
    const size_t aside = end == NULL ? 0 : (size_t)(end - text.data) + strlen(ending);
    return has((Text){text.data, aside}, '|') ? 0 : aside;
}

static bool split(MarkdownRows *rows, Text line, Cells *row, Error *error) {
    for (size_t at = line.data[0] == '|'; at < line.size; at++) {
        buffer_truncate(&rows->cell, 0);
        while (at < line.size && line.data[at] != '|') {
            const size_t aside = aside_size((Text){line.data + at, line.size - at});
            at += line.data[at] == '\\' && at + 1 < line.size && strchr("|_*", line.data[at + 1]);
            buffer_add(&rows->cell, line.data + at, aside == 0);
            at += aside == 0 ? 1 : aside;
        }
        Text cell = without_markup(buffer_text(&rows->cell));
        if (row->count == 0 && rows->count > 0 && cell.size == 0) {
            cell = buffer_text(&rows->above);
        } else if (row->count == 0 && rows->count > 0) {
            buffer_truncate(&rows->above, 0);
            buffer_add(&rows->above, cell.data, cell_kind(cell) == CELL_TEXT ? cell.size : 0);
        }
        if (!buffer_ok(&rows->cell, error) || !buffer_ok(&rows->above, error) ||
            !cells_add(row, cell, error)) {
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
        if (follows_prose && is_header(line, rows->rest)) {
            return FAIL(error, ERROR_INVALID,
                        "there are two tables: line %zu starts a second table; save each in a "
                        "file of its own, or join them under one header",
                        row->line);
        }
        if (!split(rows, line, row, error)) {
            return FAIL_AT(error, "line %zu", row->line);
        }
        if (row->used > (rows->count > 0)) {
            rows->count++;
            return true;
        }
    }
    cells_start(row, 0);
    return true;
}
