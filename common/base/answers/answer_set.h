/* Distinct answers, each numbered from 0 in the order it was added. That number is its label. Of
 * the ways to write one answer, the first is kept. Start from {0}. */
#ifndef BLINDPICK_BASE_ANSWER_SET_H
#define BLINDPICK_BASE_ANSWER_SET_H

#include "common/base/ids.h"

typedef struct {
    uint64_t key; /* equal for two ways to write one answer: see cell_key */
    Text text;    /* absent for no answer */
    bool is_json; /* the text is a number, a flag or an array, as JSON spells it */
} Spelling;

typedef struct {
    size_t count;
    /* private */
    IdTable keys;
    Buffer texts;
    struct KeptSpelling *items;
    size_t capacity;
} AnswerSet;

/* Its label, or NO_INDEX. */
uint32_t answer_set_find(const AnswerSet *set, uint64_t key);

/* Copies the answer in unless it is there, and gives its label. It refuses to pass the limits. */
bool answer_set_add(AnswerSet *set, Spelling answer, uint32_t *label, Error *error);

/* Valid until the next answer is added. */
Spelling answer_set_get(const AnswerSet *set, uint32_t label);

/* Gives each answer of `more` the label that it will have once all are added to `set` in their
 * order, or refuses as that would. */
bool answer_set_foresee(const AnswerSet *set, const AnswerSet *more, uint32_t *labels,
                        Error *error);

size_t answer_set_memory(const AnswerSet *set);
void answer_set_free(AnswerSet *set);

#endif
