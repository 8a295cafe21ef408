/* The files of a replay, read and joined. */
#ifndef BLINDPICK_REPLAY_INPUTS_H
#define BLINDPICK_REPLAY_INPUTS_H

#include "client/replay/fold.h"
#include "common/table/scores/groups.h"
#include "common/table/scores/scores.h"

typedef struct {
    const char *scores;
    TableOptions score_options;
    const char *gold;   /* optional: with it, `scores` holds answers */
    const char *kernel; /* optional */
    TableOptions kernel_options;
    const char *prices; /* optional */
    TableOptions price_options;
    const char *groups; /* optional: without it, tasks are dealt at random into `folds` groups */
    const char *history_groups; /* optional: without it, those of `groups` */
    size_t folds;
    uint64_t seed;
    Goal goal;
} InputFiles;

typedef struct {
    ScoreSet set; /* borrows from the rest */
    ScoreTable table;
    TaskGroups groups;
    TaskGroups history_groups;
    double *kernel;
    double *prices;
} Inputs;

/* Release them with inputs_free, also after a failure. */
bool inputs_read(const InputFiles *files, Inputs *inputs, Error *error);
void inputs_free(Inputs *inputs);

#endif
