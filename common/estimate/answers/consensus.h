/* What the answers alone say of each task's truth. No check bears on it. */
#ifndef BLINDPICK_ANSWERS_CONSENSUS_H
#define BLINDPICK_ANSWERS_CONSENSUS_H

#include "common/estimate/answers/sheet.h"

/* Log-odds among a task's choices, tempered since arms err together. */
typedef struct {
    float by_vote;      /* as if all arms were equally good */
    float by_confusion; /* by Dawid and Skene: each arm has its own way of confusing the classes */
} Consensus;

/* One a choice, in the arena; or NULL with an error. */
Consensus *consensus_find(const Sheet *sheet, Arena *arena, Error *error);

#endif
