/* What shared tasks say of the arms' means (7): a value for each, whose errors are correlated
 * within a block of linked arms and independent between blocks. */
#ifndef BLINDPICK_MODEL_BLOCKS_H
#define BLINDPICK_MODEL_BLOCKS_H

#include "common/estimate/model/task_effects.h"

#define UNFITTED "the model could not be fitted to these rewards"

enum {
    LARGEST_BLOCK = 256
};

typedef struct {
    size_t size;        /* at least 2 */
    size_t first;       /* in `members` */
    size_t first_cell;  /* the sum of size² over the blocks before */
    double *precision;  /* size x size: Λ */
    double *covariance; /* likewise: S, its inverse */
} Block;

typedef struct {
    size_t count;
    Block *blocks;
    size_t member_count;
    size_t cell_count;
    size_t largest;
    uint32_t *members; /* positions, block by block, those with most rewards last */
    uint32_t *places;  /* one a position: where it is in `members`, or NO_INDEX */
    uint32_t *owners;  /* likewise: its block */
    /* Where linked arms were too many for one block, the variance that they all share. */
    double level_variance;
} Blocks;

/* Writes each position's value and its variance. The arrays are the arena's. */
bool blocks_form(Blocks *blocks, const TaskEffects *effects, double *values, double *variances,
                 Arena *arena, Error *error);

static inline bool blocks_has(const Blocks *blocks, size_t position) {
    return blocks->count > 0 && blocks->places[position] != NO_INDEX;
}

#endif
