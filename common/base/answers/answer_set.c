#include "common/base/answers/answer_set.h"

#include "common/base/array.h"
#include "common/base/limits.h"

#include <stdlib.h>

struct KeptSpelling {
    uint64_t key;
    uint32_t start;
    uint16_t size;
    bool is_json;
};

static Text key_bytes(const uint64_t *key) {
    return (Text){(const char *)key, sizeof *key};
}

uint32_t answer_set_find(const AnswerSet *set, uint64_t key) {
    return ids_find(&set->keys, key_bytes(&key));
}

static bool check_room(size_t count, size_t bytes, Error *error) {
    return (count <= LIMIT_DISTINCT_ANSWERS && bytes <= LIMIT_DISTINCT_ANSWER_BYTES) ||
           FAIL(error, ERROR_OVER_LIMIT,
                "an experiment has at most %zu distinct answers, of %zu MiB together",
                LIMIT_DISTINCT_ANSWERS, LIMIT_DISTINCT_ANSWER_BYTES / MEBIBYTE);
}

bool answer_set_add(AnswerSet *set, Spelling answer, uint32_t *label, Error *error) {
    if (answer.text.size > LIMIT_ANSWER_BYTES) {
        return FAIL(error, ERROR_OVER_LIMIT, "an answer has at most %zu bytes, and this has %zu",
                    LIMIT_ANSWER_BYTES, answer.text.size);
    }
    *label = answer_set_find(set, answer.key);
    if (*label != NO_INDEX) {
        return true;
    }
    const size_t start = set->texts.size;
    if (!check_room(set->count + 1, start + answer.text.size, error)) {
        return false;
    }
    buffer_add(&set->texts, answer.text.data, answer.text.size);
    if (!buffer_ok(&set->texts, error) ||
        !ARRAY_RESERVE(set->items, set->capacity, set->count + 1, error) ||
        !ids_intern(&set->keys, key_bytes(&answer.key), label, error)) {
        return false;
    }
    set->items[set->count++] = (struct KeptSpelling){answer.key, (uint32_t)start,
                                                     (uint16_t)answer.text.size, answer.is_json};
    return true;
}

Spelling answer_set_get(const AnswerSet *set, uint32_t label) {
    const struct KeptSpelling *const kept = &set->items[label];
    return (Spelling){kept->key, {set->texts.data + kept->start, kept->size}, kept->is_json};
}

bool answer_set_foresee(const AnswerSet *set, const AnswerSet *more, uint32_t *labels,
                        Error *error) {
    size_t count = set->count;
    size_t bytes = set->texts.size;
    for (size_t index = 0; index < more->count; index++) {
        labels[index] = answer_set_find(set, more->items[index].key);
        if (labels[index] == NO_INDEX) {
            labels[index] = (uint32_t)count++;
            bytes += more->items[index].size;
        }
    }
    return check_room(count, bytes, error);
}

size_t answer_set_memory(const AnswerSet *set) {
    return ids_memory(&set->keys) + set->texts.capacity + set->capacity * sizeof *set->items;
}

void answer_set_free(AnswerSet *set) {
    ids_free(&set->keys);
    buffer_free(&set->texts);
    free(set->items);
    *set = (AnswerSet){0};
}
