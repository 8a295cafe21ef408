#include "common/table/cells/column_names.h"

#include "common/base/memory.h"

#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

enum {
    LONGEST_ROLE = 24
};

/* Words between spaces. Each may also have one of the endings. */
static const char *const ROLES[] = {
    [HOLDS_OTHER] = "",
    [HOLDS_IDS] = " id name key ",
    [HOLDS_ARMS] = " arm worker model vendor annotator rater agent user system ",
    [HOLDS_TASKS] = " task item question instance dataset benchmark hitid unitid ",
    [HOLDS_SCORES] = " score reward value correct accuracy result ",
    [HOLDS_ANSWERS] = " answer label response choice prediction vote ",
    [HOLDS_GOLD] = " gold truth groundtruth goldlabel goldanswer ",
    [HOLDS_TOTALS] = " total grandtotal sum average mean avg all overall ",
};

static const char *const ENDINGS[] = {"", "id", "name", "key", "s", ":"};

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

/* Mechanical Turk starts each field's name with where it comes from: Input.truth, Answer.label. */
ColumnRole column_name_role(Text name) {
    const FoldedName folded = column_name_fold(name);
    const size_t start = strncmp(folded.bytes, "input.", 6) == 0 ? 6 : 0;
    for (size_t index = 0; index < COUNT_OF(ENDINGS) && folded.size < LONGEST_ROLE; index++) {
        const size_t ending = strlen(ENDINGS[index]);
        if (folded.size <= start + ending ||
            memcmp(folded.bytes + folded.size - ending, ENDINGS[index], ending) != 0) {
            continue;
        }
        char word[LONGEST_ROLE + 2] = " ";
        memcpy(word + 1, folded.bytes + start, folded.size - start - ending);
        word[strlen(word)] = ' ';
        for (ColumnRole role = HOLDS_IDS; role <= HOLDS_TOTALS; role++) {
            if ((start == 0 || role == HOLDS_GOLD) && strstr(ROLES[role], word) != NULL) {
                return role;
            }
        }
    }
    return strncmp(folded.bytes, "answer.", 7) == 0 ? HOLDS_ANSWERS : HOLDS_OTHER;
}

bool column_name_is_of_cost(Text name) {
    static const char *const WORDS[] = {"cost",  "costusd",   "price", "latency",
                                        "error", "errorrate", "stderr"};
    const char *const unit = memchr(name.data, '(', name.size);
    const FoldedName folded =
        column_name_fold(unit == NULL ? name : (Text){name.data, (size_t)(unit - name.data)});
    bool is_cost = false;
    for (size_t index = 0; index < COUNT_OF(WORDS); index++) {
        is_cost |= text_equal((Text){folded.bytes, folded.size}, text_of(WORDS[index]));
    }
    return is_cost;
}
