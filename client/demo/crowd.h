/* The demo's world: every score, split into the platform's history and the requester's tasks. */
#ifndef BLINDPICK_CLIENT_DEMO_CROWD_H
#define BLINDPICK_CLIENT_DEMO_CROWD_H

#include "client/http/parameters.h"
#include "common/base/random.h"
#include "common/table/scores/scores.h"

/* Start from {0}, with `sign` set. Release it also after a failure. */
typedef struct {
    double sign; /* 1 where higher is better, else -1 */
    ScoreTable table;
    size_t past_tasks;
    History past; /* both borrow from `table` */
    History own;
    double *means;   /* on the requester's tasks; NaN for an arm without a score there */
    size_t entrants; /* the arms that have one; only they take part */
    double best_mean;
    double average_mean;
} DemoCrowd;

/* Half of the tasks, drawn at random, are the history. */
bool crowd_read(DemoCrowd *crowd, const char *path, const TableOptions *options, uint64_t seed,
                Error *error);

/* Workers who are right or wrong. Each has a general skill and one for each kind of task; the
 * history mixes all kinds, and the requester has only one. */
bool crowd_generate(DemoCrowd *crowd, uint64_t seed, Error *error);

/* Adds the fields `arms` and `history`. The requester's scores stay out. */
void crowd_describe(const DemoCrowd *crowd, Parameters *form);

/* An entrant's score on one of the requester's tasks, drawn at random. */
double crowd_draw(const DemoCrowd *crowd, uint32_t arm, Random *random);

/* From 1. Tied arms share the better rank. */
size_t crowd_rank(const DemoCrowd *crowd, uint32_t arm);
double crowd_regret(const DemoCrowd *crowd, uint32_t arm);

/* The mean regret, over many runs, of giving the entrants equal shares of the trials and picking
 * the best observed mean. */
bool crowd_equal_shares_regret(const DemoCrowd *crowd, uint64_t trials, uint64_t seed,
                               double *regret, Error *error);

void crowd_free(DemoCrowd *crowd);

#endif
