#include "common/table/cells/csv_write.h"

#include <ctype.h>

/* Whether a formula could start at `at`. Apostrophes are looked past, so that '=1 gets another one
 * and stays distinct from =1. A spreadsheet may trim white space and find a formula behind; at the
 * start of a cell it is guarded for its own sake too. */
static bool needs_guard(Text text, size_t at) {
    if (at > 0 && strchr(",;|\t\r\n", text.data[at - 1]) == NULL) {
        return false;
    }
    const char *const passed = at == 0 ? "'" : "'\" ";
    const char *const starts = at == 0 ? "=+-@ \t\r\n" : "=+-@";
    while (at < text.size && strchr(passed, text.data[at]) != NULL) {
        at++;
    }
    return at < text.size && strchr(starts, text.data[at]) != NULL;
}

static bool needs_quotes(Text text) {
    for (size_t at = 0; at < text.size; at++) {
        if (!isalnum((unsigned char)text.data[at]) && strchr("_-./:", text.data[at]) == NULL) {
            return true;
        }
    }
    return false;
}

void csv_write_text(Buffer *out, Text text) {
    if (!needs_guard(text, 0) && !needs_quotes(text)) {
        buffer_add(out, text.data, text.size);
        return;
    }
    buffer_add(out, "\"", 1);
    for (size_t at = 0; at < text.size; at++) {
        buffer_add(out, "'", needs_guard(text, at));
        buffer_add(out, "\"", text.data[at] == '"');
        buffer_add(out, text.data + at, 1);
    }
    buffer_add(out, "\"", 1);
}

void csv_write_answer(Buffer *out, Text text) {
    bool is_negative = text.size > 1 && text.data[0] == '-';
    for (size_t at = 1; is_negative && at < text.size; at++) {
        is_negative = isdigit((unsigned char)text.data[at]) || (at > 1 && text.data[at] == '.');
    }
    if (is_negative) {
        buffer_add(out, text.data, text.size);
    } else {
        csv_write_text(out, text);
    }
}

void csv_unguard(Buffer *out, Text cell, bool is_ours) {
    size_t start = 0;
    for (size_t at = 0; at < cell.size && (at == 0 || is_ours); at++) {
        if (cell.data[at] == '\'' && needs_guard(cell, at)) {
            buffer_add(out, cell.data + start, at - start);
            start = at + 1;
        }
    }
    buffer_add(out, cell.data + start, cell.size - start);
}
