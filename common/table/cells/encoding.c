#include "common/table/cells/encoding.h"

#include "common/base/memory.h"

#include <stdint.h>
#include <unictype.h>
#include <unistr.h>

#define SAVE_AS_CSV "save the sheet as CSV in UTF-8"
#define UNPACK "unpack it, and send the file inside"

/* Files that are no text, by their first bytes and by a name that they hold. The first fit wins. */
static const struct {
    const char *start;
    const char *holds;
    const char *name;
    const char *advice;
} BINARY_FORMATS[] = {
    {"PK\3\4", "xl/", "an Excel workbook (.xlsx)", SAVE_AS_CSV},
    {"PK\3\4", "opendocument", "an OpenDocument workbook (.ods)", SAVE_AS_CSV},
    {"PK\3\4", "_journal/", "an Inspect log (.eval)", "save it as JSON, with `inspect log dump`"},
    {"PK\3\4", ".npy", "a NumPy archive (.npz)", "save one array as .npy"},
    {"PK\3\4", "", "a zip archive or a workbook", "unpack it, or " SAVE_AS_CSV},
    {"\xD0\xCF\x11\xE0", "", "an Excel workbook (.xls)", SAVE_AS_CSV},
    {"PAR1", "", "a Parquet file", "save it as CSV or JSON Lines"},
    {"ARROW1", "", "an Arrow or Feather file", "save it as CSV or JSON Lines"},
    {"\x1F\x8B", "", "compressed with gzip", UNPACK},
    {"\x28\xB5\x2F\xFD", "", "compressed with zstd", UNPACK},
    {"\xFD\x37\x7A\x58\x5A", "", "compressed with xz", UNPACK},
    {"BZh", "", "compressed with bzip2", UNPACK},
    {"SQLite format 3", "", "an SQLite database", "save the table as CSV"},
    {"\x89HDF", "", "an HDF5 file", "save the table as CSV or .npy"},
    {"\x80\x04\x95", "", "a Python pickle", "save the table as CSV or .npy"},
    {"\x80\x05\x95", "", "a Python pickle", "save the table as CSV or .npy"},
    {"%PDF", "", "a PDF document", "save the table as CSV"},
};

static bool starts_with(Text text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

bool encoding_refuse_binary(Text text, Error *error) {
    for (size_t index = 0; index < COUNT_OF(BINARY_FORMATS); index++) {
        const char *const holds = BINARY_FORMATS[index].holds;
        if (starts_with(text, BINARY_FORMATS[index].start) &&
            memmem(text.data, text.size, holds, strlen(holds)) != NULL) {
            return FAIL(error, ERROR_UNREADABLE, "the file is %s: %s", BINARY_FORMATS[index].name,
                        BINARY_FORMATS[index].advice);
        }
    }
    return true;
}

Text encoding_skip_mark(Text text) {
    return starts_with(text, "\xEF\xBB\xBF") ? (Text){text.data + 3, text.size - 3} : text;
}

Text encoding_take(Text *rest, char mark) {
    const char *const bytes = rest->size == 0 ? "" : rest->data;
    size_t size = 0;
    while (size < rest->size && bytes[size] != mark && !(mark == '\n' && bytes[size] == '\r')) {
        size++;
    }
    const size_t next =
        size + (starts_with((Text){bytes + size, rest->size - size}, "\r\n") ? 2 : 1);
    *rest = next > rest->size ? text_of(NULL) : (Text){bytes + next, rest->size - next};
    return (Text){bytes, size};
}

size_t encoding_count_lines(Text text, size_t start, size_t end) {
    size_t count = 0;
    for (const char *mark = "\r\n"; *mark != '\0'; mark++) {
        for (const char *at = text.data + start;
             (at = memchr(at, *mark, end - (size_t)(at - text.data))) != NULL; at++) {
            count += !starts_with((Text){at, text.size - (size_t)(at - text.data)}, "\r\n");
        }
    }
    return count;
}

bool encoding_check(Text text, Error *error) {
    if (text.size == 0) {
        return true;
    }
    const size_t before_nul = strnlen(text.data, text.size);
    const char *const invalid = (const char *)u8_check((const uint8_t *)text.data, before_nul);
    const size_t offset = invalid == NULL ? before_nul : (size_t)(invalid - text.data);
    return offset == text.size ||
           (encoding_refuse_binary(text, error) &&
            FAIL(error, ERROR_UNREADABLE,
                 "line %zu: byte 0x%02X is not UTF-8 text. The file may be in another encoding, "
                 "such as UTF-16 or Windows-1252: save it as CSV in UTF-8",
                 1 + encoding_count_lines(text, 0, offset), (unsigned char)text.data[offset]));
}

static bool is_blank(ucs4_t character) {
    return uc_is_property_white_space(character) || character == 0x200B || character == 0xFEFF;
}

static bool is_visible_ascii(char byte) {
    return (unsigned char)byte > ' ' && (unsigned char)byte < 0x7F;
}

Text encoding_trim(Text text) {
    ucs4_t character = 0;
    while (text.size > 0 && !is_visible_ascii(text.data[0])) {
        const size_t size = (size_t)u8_mbtouc(&character, (const uint8_t *)text.data, text.size);
        if (!is_blank(character)) {
            break;
        }
        text = (Text){text.data + size, text.size - size};
    }
    while (text.size > 0 && !is_visible_ascii(text.data[text.size - 1])) {
        const uint8_t *const start = (const uint8_t *)text.data;
        const uint8_t *const last = u8_prev(&character, start + text.size, start);
        if (last == NULL || !is_blank(character)) {
            break;
        }
        text.size = (size_t)(last - start);
    }
    return text;
}

Text encoding_cut(Text text, size_t most) {
    while (text.size > most && most > 0 && ((unsigned char)text.data[most] & 0xC0) == 0x80) {
        most--;
    }
    return (Text){text.data, text.size < most ? text.size : most};
}
