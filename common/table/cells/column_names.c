#include "common/table/cells/column_names.h"

#include "common/base/memory.h"

#include <ctype.h>
#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

enum {
    /* A longer one is a sentence, whose words say nothing of its numbers. */
    LONGEST_HINTING_NAME = 40,
    LONGEST_UNIT = 2
};

/* Each may also be followed by "id" or "name", or be plural. */
static const struct {
    const char *word;
    ColumnRole role;
} ROLES[] = {
    {"arm", HOLDS_ARMS},       {"worker", HOLDS_ARMS},       {"model", HOLDS_ARMS},
    {"vendor", HOLDS_ARMS},    {"annotator", HOLDS_ARMS},    {"rater", HOLDS_ARMS},
    {"agent", HOLDS_ARMS},     {"user", HOLDS_ARMS},         {"system", HOLDS_ARMS},
    {"task", HOLDS_TASKS},     {"item", HOLDS_TASKS},        {"question", HOLDS_TASKS},
    {"instance", HOLDS_TASKS}, {"dataset", HOLDS_TASKS},     {"benchmark", HOLDS_TASKS},
    {"score", HOLDS_SCORES},   {"reward", HOLDS_SCORES},     {"value", HOLDS_SCORES},
    {"correct", HOLDS_SCORES}, {"accuracy", HOLDS_SCORES},   {"result", HOLDS_SCORES},
    {"total", HOLDS_TOTALS},   {"grandtotal", HOLDS_TOTALS}, {"sum", HOLDS_TOTALS},
    {"average", HOLDS_TOTALS}, {"mean", HOLDS_TOTALS},       {"avg", HOLDS_TOTALS},
    {"all", HOLDS_TOTALS},     {"overall", HOLDS_TOTALS},    {"id", HOLDS_IDS},
    {"name", HOLDS_IDS},       {"key", HOLDS_IDS},
};

/* Words between spaces. Each may also be plural. */
static const char *const HINTS[] = {
    [HINT_RANK] = " rank ranking rk position pos place # no nr row index idx unnamed id ",
    [HINT_TOTAL] = " total sum average mean avg overall median ",
    [HINT_NO_SCORE] =
        " size param parameter flop gflop tflop cost price pay usd latency memory vram "
        "dimension token vote year date timestamp std stdev stddev stderr sd se sem ci ",
    [HINT_AMOUNT] = " count n num number time second sec ms duration length context age seed epoch "
                    "step sample download like version speed throughput ",
    [HINT_METRIC] = " metric measure filter scorer variable statistic stat criterion unit ",
};

static const char *const ENDINGS[] = {"", "id", "name", "s", ":"};

FoldedName column_name_fold(Text name) {
    FoldedName folded = {0};
    uint8_t kept[sizeof folded.bytes];
    size_t size = 0;
    bool is_ascii = true;
    for (size_t at = 0; at < name.size && name.size <= sizeof kept;) {
        ucs4_t character = 0;
        const size_t length =
            (size_t)u8_mbtouc(&character, (const uint8_t *)name.data + at, name.size - at);
        if (character >= 'A' && character <= 'Z') {
            kept[size++] = (uint8_t)(character - 'A' + 'a');
        } else if (character != '_' && character != '-' && !uc_is_property_white_space(character)) {
            memcpy(kept + size, name.data + at, length);
            size += length;
        }
        is_ascii = is_ascii && length == 1;
        at += length;
    }
    memcpy(folded.bytes, kept, size);
    folded.size = size;
    if (!is_ascii && size > 0) {
        folded.size = sizeof folded.bytes;
        uint8_t *const result =
            u8_casefold(kept, size, NULL, UNINORM_NFC, (uint8_t *)folded.bytes, &folded.size);
        if (result != (uint8_t *)folded.bytes) {
            free(result);
            folded.size = 0;
        }
    }
    return folded;
}

bool column_name_matches(Text name, const FoldedName *folded) {
    const FoldedName other = column_name_fold(name);
    return folded->size > 0 &&
           text_equal((Text){other.bytes, other.size}, (Text){folded->bytes, folded->size});
}

static bool is_ending(Text rest) {
    for (size_t index = 0; index < COUNT_OF(ENDINGS); index++) {
        if (text_equal(rest, text_of(ENDINGS[index]))) {
            return true;
        }
    }
    return false;
}

ColumnRole column_name_role(Text name) {
    const FoldedName folded = column_name_fold(name);
    for (size_t index = 0; index < COUNT_OF(ROLES); index++) {
        const char *const word = ROLES[index].word;
        if (word[0] == folded.bytes[0] && strncmp(word, folded.bytes, strlen(word)) == 0 &&
            is_ending((Text){folded.bytes + strlen(word), folded.size - strlen(word)})) {
            return ROLES[index].role;
        }
    }
    return HOLDS_OTHER;
}

static bool is_listed(Text word, ColumnHint hint) {
    char spaced[16] = " ";
    if (word.size == 0 || word.size + 3 > sizeof spaced) {
        return false;
    }
    for (size_t at = 0; at < word.size; at++) {
        spaced[at + 1] = (char)tolower((unsigned char)word.data[at]);
    }
    spaced[word.size + 1] = ' ';
    return strstr(HINTS[hint], spaced) != NULL ||
           (word.size > 3 && spaced[word.size] == 's' &&
            is_listed((Text){word.data, word.size - 1}, hint));
}

static bool is_letter(char byte) {
    return isalpha((unsigned char)byte) || (unsigned char)byte > 0x7F;
}

NameFit column_name_hints(Text name, ColumnHint hint) {
    bool found = false;
    bool has_other_word = false;
    bool is_last = false;
    for (size_t start = 0, end = 0; end < name.size && name.size <= LONGEST_HINTING_NAME;
         start = end) {
        for (end++; end < name.size && is_letter(name.data[start]) && is_letter(name.data[end]) &&
                    !(islower((unsigned char)name.data[end - 1]) &&
                      isupper((unsigned char)name.data[end]));) {
            end++;
        }
        if (is_listed((Text){name.data + start, end - start}, hint)) {
            found = is_last = true;
        } else if (is_letter(name.data[start]) && (!found || end - start > LONGEST_UNIT)) {
            has_other_word = true;
            is_last = false;
        }
    }
    return !found            ? FITS_NOT
           : !has_other_word ? FITS_WHOLE
           : is_last         ? FITS_LAST_WORD
                             : FITS_A_WORD;
}
