/* Simulations of the paper's setting: an exact kernel, and rewards of ±1 with mean u·v. */
#ifndef BLINDPICK_BENCH_PAPER_H
#define BLINDPICK_BENCH_PAPER_H

#include "common/base/random.h"
#include "common/trials/simulation.h"

typedef enum {
    FAMILY_SPHERE,   /* rows and v in uniformly random directions */
    FAMILY_HYPERCUBE /* Theorem 6: the rows are all of {±1}^d, and v points at one of them */
} Family;

typedef struct {
    Family family;
    size_t arms;
    size_t dimension;
    size_t rounds;
} Instance;

/* Draws a kernel and publishes all rounds. Release the simulation also after a failure. */
bool instance_schedule(const Instance *instance, ScheduleKind schedule, Random *random,
                       Simulation *simulation, Error *error);

/* Draws v and writes each arm's mean, scaled so that the largest in size is 1. Returns the best. */
double instance_means(const Instance *instance, const ScheduleLog *log, Random *random,
                      double *means);

static inline double draw_reward(Random *random, double mean) {
    return random_uniform(random) < (1 + mean) / 2 ? 1 : -1;
}

/* Each prints its figures. The first also writes plots into the folder. */
bool report_rates(const char *folder, Error *error);
bool report_regret_bound(Error *error);

#endif
