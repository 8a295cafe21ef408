/* Arms that rose and fell together in the history do so on a task that they share, so their values
 * err together. Without this, many arms on a few tasks would seem to settle the factors' weights,
 * when they show only those of these few tasks. */
#ifndef BLINDPICK_MODEL_KINSHIP_H
#define BLINDPICK_MODEL_KINSHIP_H

#include "common/estimate/model/blocks.h"

/* (12). Adds σᵢ σⱼ ρᵢⱼ nᵢⱼ / (nᵢ nⱼ) to each Sᵢⱼ off the diagonal, where nᵢⱼ counts the tasks that
 * both arms had, and ρᵢⱼ is their correlation through the factors. */
bool kinship_add(const Blocks *blocks, const TaskEffects *effects, const Columns *columns,
                 Arena *arena, Error *error);

#endif
