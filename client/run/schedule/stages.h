/* --steer: asks the recommender for the next stage and hands it to the sampler. This is the one
 * place where scores bear on what the sampler is sent. */
#ifndef BLINDPICK_SCHEDULE_STAGES_H
#define BLINDPICK_SCHEDULE_STAGES_H

#include "client/run/ledger.h"

/* Start with the ledger set and the rest 0. */
typedef struct {
    Ledger *ledger;
    bool is_over; /* what is left pays for no further stage, or no task is left for one */
    /* private */
    bool *listed;
} Stages;

/* Call it when every round so far has been run. A list is in the run's record before it is sent. */
bool stages_draw_next(Stages *stages, Error *error);

void stages_free(Stages *stages);

#endif
