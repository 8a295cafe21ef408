/* The loop's stages over HTTP: the recommender plans them, and the sampler draws them. This is the
 * one place where scores bear on what the sampler is sent. */
#ifndef BLINDPICK_SCHEDULE_STAGES_H
#define BLINDPICK_SCHEDULE_STAGES_H

#include "client/run/sitting.h"
#include "common/trials/trial_loop.h"

/* Tells the loop what earlier sittings have revealed, and whether arms have come since. */
bool stages_resume(Sitting *sitting, TrialLoop *loop, Error *error);

/* As `plan` and `draw` in TrialSteps. A list is in the run's record before it is sent. */
bool stages_plan(Sitting *sitting, const Remaining *remaining, Shortlist *shortlist, Error *error);
bool stages_draw(Sitting *sitting, const TrialStage *stage, bool *has_drawn, Error *error);

#endif
