#include "common/documents/entry_line.h"

#include "common/base/ids.h"
#include "common/base/limits.h"
#include "common/json/number.h"

#include <math.h>

enum {
    MOST_DIGITS = 15 /* below LIMIT_SAFE_INTEGER */
};

static void skip(Text *rest, size_t bytes) {
    *rest = (Text){rest->data + bytes, rest->size - bytes};
}

static inline bool take_word(Text *rest, const char *word) {
    const size_t size = strlen(word);
    if (rest->size < size || memcmp(rest->data, word, size) != 0) {
        return false;
    }
    skip(rest, size);
    return true;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

/* From 1. */
static bool take_whole(Text *rest, uint64_t *whole) {
    size_t digits = 0;
    *whole = 0;
    for (; digits < rest->size && digits < MOST_DIGITS && is_digit(rest->data[digits]); digits++) {
        *whole = 10 * *whole + (uint64_t)(rest->data[digits] - '0');
    }
    const bool found = digits > 0 && rest->data[0] != '0';
    skip(rest, digits);
    return found;
}

/* One without escapes. */
static bool take_id(Text *rest, Text *id) {
    if (!take_word(rest, "\"")) {
        return false;
    }
    size_t size = 0;
    bool is_ascii = true;
    for (; size < rest->size && rest->data[size] != '"'; size++) {
        const unsigned char byte = (unsigned char)rest->data[size];
        if (byte < ' ' || byte == '\\') {
            return false;
        }
        is_ascii = is_ascii && byte < 0x80;
    }
    *id = (Text){rest->data, size};
    skip(rest, size);
    return take_word(rest, "\"") && size > 0 && size <= LIMIT_ID_BYTES &&
           (is_ascii || id_check(*id, &(Error){0}));
}

/* JSON's numbers are those of number_parse that have a digit on both sides of a point, no leading
 * zero and no plus in front. Parsers differ on "-0". */
static bool take_number(Text *rest, char mark, double *number) {
    const char *const end = memchr(rest->data, mark, rest->size);
    if (end == NULL) {
        return false;
    }
    const Text text = {rest->data, (size_t)(end - rest->data)};
    const char *const first = text.data + (text.data[0] == '-');
    const char *const point = memchr(text.data, '.', text.size);
    skip(rest, text.size + 1);
    return is_digit(first[0]) && !(first[0] == '0' && is_digit(first[1])) &&
           (point == NULL || is_digit(point[1])) && number_parse(text, number) &&
           fabs(*number) <= LIMIT_MAGNITUDE && (*number != 0 || first == text.data);
}

static bool take_rows(Text *rest, const ScheduleLog *shape, EntryKind kind, double *values) {
    bool ok = true;
    for (EntryRow row = 0; ok && row < ENTRY_ROW_COUNT; row++) {
        const size_t width = entry_row_width(&shape->settings, kind, row);
        ok = width == 0 || (row != ENTRY_ROW_PRIOR && take_word(rest, ",\"") &&
                            take_word(rest, ENTRY_ROW_TYPES[row].name) && take_word(rest, "\":["));
        for (size_t column = 0; ok && column < width; column++) {
            ok = take_number(rest, column + 1 < width ? ',' : ']', values++);
        }
    }
    return ok;
}

static bool take_round(Text *rest, EntryLine *entry) {
    return take_whole(rest, &entry->round) && entry->round <= LIMIT_ROUNDS &&
           take_word(rest, ",\"arm\":") && take_id(rest, &entry->arm) &&
           take_word(rest, ",\"task\":") &&
           (take_word(rest, "null") || take_id(rest, &entry->task));
}

bool entry_line_read(Text line, const ScheduleLog *shape, EntryLine *entry, double *values) {
    *entry = (EntryLine){0};
    if (!take_word(&line, "{\"revision\":") || !take_whole(&line, &entry->revision)) {
        return false;
    }
    const bool is_round = take_word(&line, ",\"type\":\"round\",\"round\":");
    entry->kind = is_round ? ENTRY_ROUND : ENTRY_ARM;
    return (is_round
                ? take_round(&line, entry)
                : take_word(&line, ",\"type\":\"arm\",\"arm\":") && take_id(&line, &entry->arm)) &&
           !entry_has_price(&shape->settings, entry->kind) &&
           take_rows(&line, shape, entry->kind, values) && take_word(&line, "}") && line.size == 0;
}
