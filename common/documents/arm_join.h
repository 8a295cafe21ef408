/* Joins an experiment's inputs by arm id.
 *
 * The arms are `listed`, or else the kernel's, the history's or the leaderboard's, whichever comes
 * first. An input without ids has a row for each arm, in order. An arm may lack a
 * history or a prior mean, and an input may list more than the arms, but not both: then an id is
 * likely misspelt, and would lose its scores. */
#ifndef BLINDPICK_DOCUMENTS_ARM_JOIN_H
#define BLINDPICK_DOCUMENTS_ARM_JOIN_H

#include "common/documents/read_report.h"

/* What was not given is all zero. */
typedef struct {
    IdTable listed;
    LabelledMatrix kernel;
    ScoreTable history;
    LabelledMatrix prior_mean;
} ArmSources;

/* Numbers each input's rows by the arms, which are then in `listed`. */
bool arm_sources_join(ArmSources *sources, ReadReport *report, Error *error);
void arm_sources_free(ArmSources *sources);

#endif
