/* The term for groups of tasks, as in docs/model.md: a value is also moved by its group's level,
 * and by its arm's part for that group.
 *
 * All that an arm scored in a group is summed up in one cell. Cells are then to groups what seats
 * are to teams, so blocks.h takes them as it takes shared tasks. All is in the units of the
 * Clipping values. */
#ifndef BLINDPICK_GROUPS_GROUP_PARTS_H
#define BLINDPICK_GROUPS_GROUP_PARTS_H

#include "common/estimate/model/task_effects.h"

typedef struct {
    Teams teams;           /* one a group that has rewards, and one a task that has no group */
    TaskEffects effects;   /* of those teams; a weight is 1 / (its part's variance + its error's) */
    uint32_t *of_groups;   /* one a group of the list: its team, or NO_INDEX */
    double part_variance;  /* ω², as a multiple of `units` */
    double level_variance; /* κ² */
    const double *units;   /* one a position: its noise, as if there were no groups */
    double usual_unit;
    double *shifts;   /* one a team: the mean shift of its tasks, less that of all */
    double *excesses; /* one a cell: its mean excess, less that of its arm */
} GroupParts;

/* `tasks` is NULL where none is shared, and `totals` is from noise_of_arms. The arrays are the
 * question's arena's. `parts` must not be moved afterwards. */
bool group_parts_fit(GroupParts *parts, const Question *question, const Teams *teams,
                     const Clipping *clipped, const TaskEffects *tasks, const double *totals,
                     Error *error);

#endif
