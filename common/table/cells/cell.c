#include "common/table/cells/cell.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/number.h"
#include "common/table/cells/encoding.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <unicase.h>
#include <uninorm.h>
#include <unistr.h>
#include <xxhash.h>

enum {
    LONGEST_SPELLING = 96,
    MOST_CHOICES = 256
};

typedef struct {
    const char *word;
    double value;
    bool may_be_name; /* of a column, so it does not show a row to be data */
} KnownWord;

// clang-format off
static const KnownWord WORDS[] = {
    {"true", 1, false}, {"false", 0, false}, {"yes", 1, false}, {"no", 0, false},
    {"pass", 1, true}, {"fail", 0, true}, {"passed", 1, true}, {"failed", 0, true},
    {"correct", 1, true}, {"incorrect", 0, true},
    {"✓", 1, false}, {"✔", 1, false}, {"✅", 1, false}, {"✗", 0, false}, {"✘", 0, false},
    {"❌", 0, false},
    {"na", NAN, false}, {"n/a", NAN, false}, {"n.a.", NAN, false}, {"nan", NAN, false},
    {"null", NAN, false}, {"none", NAN, false}, {"#n/a", NAN, false}, {"<na>", NAN, false},
    {"-", NAN, false}, {"--", NAN, false}, {"---", NAN, false}, {"–", NAN, false},
    {"—", NAN, false}, {"−", NAN, false},
};
// clang-format on

/* What may stand around a number and is no part of it. Superscript digits are not among them, since
 * 10² is not 10. */
static const char *const FOOTNOTE_MARKS[] = {"*", "†", "‡", "§", "¶", "ᵃ", "ᵇ", "ᶜ", "ᵈ", "\uFE0F"};

static const char *const CURRENCIES[] = {"$", "€", "£", "¥", "USD", "EUR"};

/* What starts a number's spread or its reference, and what must then end the cell. */
static const struct {
    const char *opening;
    char closing;
} SPREADS[] = {{"±", 0}, {"+/-", 0}, {"+-", 0}, {"$\\pm$", 0}, {"+", 0}, {"(", ')'}, {"[", ']'}};

static const KnownWord *find_word(Text cell) {
    for (size_t index = 0; !isdigit((unsigned char)cell.data[0]) && index < COUNT_OF(WORDS);
         index++) {
        if (strlen(WORDS[index].word) == cell.size &&
            strncasecmp(WORDS[index].word, cell.data, cell.size) == 0) {
            return &WORDS[index];
        }
    }
    return NULL;
}

/* From either end, as long as something is left. */
static Text without_marks(Text cell, const char *const *marks, size_t count) {
    for (size_t index = 0; index < count && cell.size <= LONGEST_SPELLING; index++) {
        const char *const mark = marks[index];
        const size_t size = strlen(mark);
        const bool leads = cell.size > size && memcmp(cell.data, mark, size) == 0;
        if (leads || (cell.size > size && memcmp(cell.data + cell.size - size, mark, size) == 0)) {
            return without_marks(
                encoding_trim((Text){cell.data + (leads ? size : 0), cell.size - size}), marks,
                count);
        }
    }
    return cell;
}

static Text without_footnotes(Text cell) {
    return without_marks(cell, FOOTNOTE_MARKS, COUNT_OF(FOOTNOTE_MARKS));
}

/* Digits and punctuation, or one letter. In 12 (40%) either number may be the score. */
static bool is_spread(Text spread, bool may_be_percent) {
    size_t digits = 0;
    size_t letters = 0;
    for (size_t at = 0; at < spread.size; at++) {
        const unsigned char byte = (unsigned char)spread.data[at];
        digits += isdigit(byte) != 0;
        letters += isalpha(byte) && !(digits > 0 && tolower(byte) == 'e');
        letters += byte == '%' && !may_be_percent;
    }
    return digits > 0 ? letters == 0 : spread.size == 1 && letters == 1;
}

/* The 84.1 of 84.1 ± 0.5, 84.1 (0.5), 84.1 [83, 85] and 84.1*. */
static Text without_annotations(Text cell) {
    if (cell.size > LONGEST_SPELLING) {
        return cell;
    }
    cell = without_footnotes(cell);
    for (size_t at = 1; at < cell.size; at++) {
        for (size_t index = 0; index < COUNT_OF(SPREADS); index++) {
            const char closing = SPREADS[index].closing;
            const size_t start = at + strlen(SPREADS[index].opening);
            if (start >= cell.size ||
                memcmp(cell.data + at, SPREADS[index].opening, start - at) != 0) {
                continue;
            }
            const Text number = without_footnotes(encoding_trim((Text){cell.data, at}));
            const Text spread = {cell.data + start, cell.size - start - (closing != 0)};
            /* A bare plus may as well be a sum, or an exponent's sign. */
            const bool is_closed = closing != 0
                                       ? cell.data[cell.size - 1] == closing
                                       : start > at + 1 || memchr(spread.data, '.', spread.size);
            return is_closed &&
                           is_spread(spread, closing == 0 || number.data[number.size - 1] == '%')
                       ? number
                       : cell;
        }
    }
    return cell;
}

/* Copies the cell with each kind of minus as '-', and each space or apostrophe as ' '. */
static bool to_ascii(Text cell, char *ascii) {
    size_t size = 0;
    for (size_t at = 0; at < cell.size; size++) {
        ucs4_t character = 0;
        at += (size_t)u8_mbtouc(&character, (const uint8_t *)cell.data + at, cell.size - at);
        if (character == 0x2212) {
            character = '-';
        } else if (character == '\'' || character == 0xA0 || character == 0x2009 ||
                   character == 0x2019 || character == 0x202F) {
            character = ' ';
        }
        if (character > 0x7F || size == LONGEST_SPELLING) {
            return false;
        }
        ascii[size] = (char)character;
    }
    ascii[size] = '\0';
    return true;
}

static size_t count_digits(const char *text) {
    return strspn(text, "0123456789");
}

/* Whether the digits at the start could be the first group of a number in thousands. */
static bool starts_groups(const char *digits) {
    const size_t lead = count_digits(digits);
    return lead >= 1 && lead <= 3 && digits[0] != '0' && digits[lead] != '\0' &&
           strchr("., ", digits[lead]) != NULL && count_digits(digits + lead + 1) == 3;
}

/* Removes the marks between thousands, and returns that mark, or 0. A lone point or comma is taken
 * for decimal unless the other one is declared. */
static char ungroup(char *digits, char declared) {
    if (!starts_groups(digits)) {
        return 0;
    }
    char *at = digits + count_digits(digits);
    const char mark = *at;
    const bool is_lone = mark != ' ' && strpbrk(at + 1, ".,") == NULL;
    if (mark == declared || (is_lone && declared == 0)) {
        return 0;
    }
    for (; *at == mark && count_digits(at + 1) == 3; at += 3) {
        memmove(at, at + 1, strlen(at));
    }
    return mark;
}

static void note_mark(NumberStyle *style, char mark, Text cell, size_t line) {
    const size_t sign = cell.data[0] == '-' || cell.data[0] == '+';
    const char *const digits = cell.data + sign;
    const size_t size = cell.size - sign;
    const bool is_doubtful = size >= 5 && size <= 7 && digits[0] != '0' &&
                             digits[size - 4] == '.' && isdigit((unsigned char)digits[size - 3]) &&
                             isdigit((unsigned char)digits[size - 2]);
    DoubtfulNumber *const doubtful = &style->doubtful[mark == ','];
    if (!is_doubtful) {
        style->proven[mark == ','] = true;
    } else if (doubtful->line == 0) {
        doubtful->line = line;
        memcpy(doubtful->text, cell.data, cell.size);
        doubtful->text[cell.size - 4] = mark;
    }
}

static bool read_spelling(Text cell, size_t line, NumberStyle *style, double *number) {
    char ascii[LONGEST_SPELLING + sizeof "e-2"];
    if (!to_ascii(cell, ascii)) {
        return false;
    }
    const bool is_percent = cell.data[cell.size - 1] == '%';
    if (is_percent) {
        ascii[encoding_trim((Text){ascii, strlen(ascii) - 1}).size] = '\0';
    }
    const char group = ungroup(ascii + (ascii[0] == '-' || ascii[0] == '+'), style->declared);
    char *const point = strpbrk(ascii, ".,");
    const char mark = (char)(point == NULL ? 0 : *point);
    if (point != NULL) {
        if (mark == group || (mark == ',' && count_digits(point + 1) == 0) ||
            (style->declared != 0 && mark != style->declared)) {
            return false;
        }
        *point = '.';
    }
    const Text plain = text_of(ascii);
    if (is_percent) { /* by the exponent, so that 85.3% is exactly 0.853 */
        memcpy(ascii + plain.size, "e-2", sizeof "e-2");
    }
    if (!number_parse(text_of(ascii), number)) {
        return false;
    }
    if (group == '.' || group == ',') {
        style->proven[group == '.'] = true;
    } else if (point != NULL) {
        note_mark(style, mark, plain, line);
    }
    return true;
}

static bool read_any(Text cell, size_t line, NumberStyle *style, double *number) {
    if (style->declared != ',' && number_parse(cell, number)) {
        if (memchr(cell.data, '.', cell.size) != NULL) {
            note_mark(style, '.', cell, line);
        }
        return true;
    }
    cell = encoding_trim(cell);
    *number = NAN;
    if (cell.size == 0 || read_spelling(cell, line, style, number)) {
        return true;
    }
    cell = style->is_plain ? cell : without_annotations(cell);
    cell = style->takes_currency ? without_marks(cell, CURRENCIES, COUNT_OF(CURRENCIES)) : cell;
    const KnownWord *const word = find_word(cell);
    if (word != NULL) {
        *number = word->value;
    }
    return word != NULL || read_spelling(cell, line, style, number);
}

bool cell_read_number(Text cell, size_t line, NumberStyle *style, double *number, Error *error) {
    if (!read_any(cell, line, style, number)) {
        const size_t sign = cell.data[0] == '-' || cell.data[0] == '+';
        const Text word = {cell.data + sign, cell.size - sign};
        if (cells_agree(word, text_of("inf")) || cells_agree(word, text_of("infinity"))) {
            *number = INFINITY;
            return FAIL(error, ERROR_INVALID, "'%.*s' is infinite; write a finite number, or NA",
                        TEXT_ARGS(cell));
        }
        return FAIL(error, ERROR_INVALID, "'%.*s' is not a number%s", TEXT_ARGS(cell),
                    style->declared == 0     ? ""
                    : style->declared == ',' ? " with a decimal comma"
                                             : " with a decimal point");
    }
    return isnan(*number) || number_check(*number, error);
}

bool number_style_confirm(const NumberStyle *style, Error *error) {
    for (size_t index = 0; index < 2 && style->declared == 0; index++) {
        const DoubtfulNumber *const doubtful = &style->doubtful[index];
        const bool supported = style->proven[index] || style->usual == ".,"[index];
        if (doubtful->line != 0 && (!supported || style->proven[1 - index])) {
            error_set(error, ERROR_INVALID,
                      "line %zu: '%s' is ambiguous, since its %s may be decimal or may mark "
                      "thousands",
                      doubtful->line, doubtful->text, index == 0 ? "point" : "comma");
            return FAIL_ADVISING(error, "; set the option {decimal} to point or comma");
        }
    }
    return true;
}

CellKind cell_kind(Text cell) {
    NumberStyle style = {0};
    double number = 0;
    if (!read_any(cell, 1, &style, &number)) {
        return CELL_TEXT;
    }
    if (isnan(number)) {
        return CELL_MISSING;
    }
    const KnownWord *const word = find_word(cell);
    return word != NULL && word->may_be_name ? CELL_TEXT : CELL_NUMBER;
}

static size_t count_bytes(Text text, int (*is_wanted)(int)) {
    size_t count = 0;
    for (size_t at = 0; at < text.size; at++) {
        count += is_wanted((unsigned char)text.data[at]) != 0;
    }
    return count;
}

bool cell_has_digit(Text cell) {
    return count_bytes(cell, isdigit) > 0;
}

bool cell_is_digits(Text cell) {
    return cell.size > 0 && count_bytes(cell, isdigit) == cell.size;
}

bool cells_may_be_one(Text whole, Text fraction) {
    const size_t sign = whole.size > 0 && whole.data[0] == '-';
    fraction.size -= fraction.size > 0 && fraction.data[fraction.size - 1] == '%';
    return cell_is_digits((Text){whole.data + sign, whole.size - sign}) && cell_is_digits(fraction);
}

static uint64_t key_of_letters(const uint8_t *letters, size_t size) {
    uint8_t block[256];
    uint64_t key = 0;
    for (size_t start = 0; start < size; start += sizeof block) {
        const size_t length = size - start < sizeof block ? size - start : sizeof block;
        for (size_t at = 0; at < length; at++) {
            block[at] = (uint8_t)tolower(letters[start + at]);
        }
        key = XXH3_64bits_withSeed(block, length, key);
    }
    return key;
}

/* Past 2^53 two numbers may read as one, so those stay text. */
static bool key_of_item(Text item, uint64_t *key, Error *error) {
    NumberStyle style = {.declared = '.', .is_plain = true, .takes_currency = true};
    double number = 0;
    if (cell_has_digit(item) && read_any(item, 1, &style, &number) &&
        fabs(number) < (double)LIMIT_SAFE_INTEGER) {
        number += 0.0; /* -0 is 0 */
        *key = XXH3_64bits_withSeed(&number, sizeof number, 1);
        return true;
    }
    const uint8_t *const letters = (const uint8_t *)item.data;
    const bool is_ascii = count_bytes(item, isascii) == item.size;
    size_t size = item.size;
    uint8_t *const folded =
        is_ascii ? NULL : u8_casefold(letters, item.size, NULL, UNINORM_NFC, NULL, &size);
    if (folded == NULL && !is_ascii) {
        return FAIL(error, ERROR_NO_MEMORY, "out of memory");
    }
    *key = key_of_letters(folded == NULL ? letters : folded, size);
    free(folded);
    return true;
}

/* The end of the item that starts `rest`. One in quotes may hold the separator. */
static size_t item_size(Text rest, char separator) {
    size_t at = 0;
    if (separator == ',' && rest.size > 0 && (rest.data[0] == '"' || rest.data[0] == '\'')) {
        for (at = 1; at < rest.size && rest.data[at] != rest.data[0]; at++) {
            at += rest.data[at] == '\\';
        }
    }
    while (at < rest.size && rest.data[at] != separator) {
        at++;
    }
    return at < rest.size ? at : rest.size;
}

bool cell_key(Text cell, uint64_t *key, Error *error) {
    cell = encoding_trim(cell);
    const bool is_array = cell.size > 2 && cell.data[0] == '[' && cell.data[cell.size - 1] == ']';
    Text rest = is_array ? (Text){cell.data + 1, cell.size - 2} : cell;
    uint64_t keys[MOST_CHOICES];
    *key = 0;
    for (size_t index = 0; index < MOST_CHOICES; index++) {
        rest = encoding_trim(rest);
        const size_t size = item_size(rest, is_array ? ',' : '|');
        Text item = encoding_trim((Text){rest.data, size});
        if (item.size == 0 || item.data[0] == '[' || item.data[0] == '{') {
            break;
        }
        if (is_array && item.size > 1 && strchr("\"'", item.data[0]) != NULL &&
            item.data[item.size - 1] == item.data[0]) {
            item = encoding_trim((Text){item.data + 1, item.size - 2});
        }
        if (!key_of_item(item, &keys[index], error)) {
            return false;
        }
        size_t first = 0;
        while (keys[first] != keys[index]) {
            first++;
        }
        *key += first == index ? keys[index] : 0;
        if (size == rest.size) {
            return true;
        }
        rest = (Text){rest.data + size + 1, rest.size - size - 1};
    }
    return key_of_item(cell, key, error); /* it is no flat list, as |x| and [[1], [2]] are not */
}

bool cells_agree(Text one, Text other) {
    one = encoding_trim(one);
    other = encoding_trim(other);
    uint64_t keys[2];
    Error error;
    return (one.size == other.size && strncasecmp(one.data, other.data, one.size) == 0) ||
           (one.size > 0 && other.size > 0 && cell_key(one, &keys[0], &error) &&
            cell_key(other, &keys[1], &error) && keys[0] == keys[1]);
}
