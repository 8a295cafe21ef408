/* What the arms would have had if the platform had used none of its discretion: as many pulls, with
 * no `available`, offers, voids or retirements. And how far another seed moves that. */
#ifndef BLINDPICK_DESIGN_AUDIT_COUNTERFACTUAL_H
#define BLINDPICK_DESIGN_AUDIT_COUNTERFACTUAL_H

#include "common/schedule/log.h"

typedef struct {
    uint32_t pulls;       /* under the log's seed */
    uint32_t least_pulls; /* under any seed that was tried */
    uint32_t most_pulls;
} UnsteeredArm;

typedef struct {
    /* The log's own, and others where a seed can move the arms' shares: fewer for a large
     * experiment. 0 with a kernel every round. */
    size_t seeds_tried;
    /* The seed draws the arms, as under `random` and `john`, so a platform that tries more seeds
     * can go further. Otherwise it only orders arms that are due together, and picks partners. */
    bool seed_draws_arms;
    UnsteeredArm *arms; /* one an arm, or NULL where no seed was tried. The caller frees it. */
} Counterfactual;

/* `is_unsteered` says that the log is known to be what the method gives without discretion. */
bool counterfactual_find(const ScheduleLog *log, bool is_unsteered, Counterfactual *counterfactual,
                         Error *error);

#endif
