/* Gold: the right answers of tasks, by task id. Start from {0}. */
#ifndef BLINDPICK_BASE_GOLD_H
#define BLINDPICK_BASE_GOLD_H

#include "common/base/ids.h"

typedef struct {
    uint32_t label;
    bool retracted; /* it is remembered so that a retried request does not bring it back */
} GoldItem;

typedef struct {
    IdTable tasks;   /* in order of arrival */
    GoldItem *items; /* one a task */
    size_t standing; /* not retracted */
    size_t capacity; /* private */
} Gold;

/* NULL where the task has never had any. Valid until the next is set. */
const GoldItem *gold_find(const Gold *gold, Text task);

/* The label that stands, or NO_INDEX. */
uint32_t gold_label(const Gold *gold, Text task);

/* Sets or replaces the task's label, and brings it back if it was retracted. */
bool gold_set(Gold *gold, Text task, uint32_t label, Error *error);

void gold_retract(Gold *gold, uint32_t index);

size_t gold_memory(const Gold *gold);
void gold_free(Gold *gold);

#endif
