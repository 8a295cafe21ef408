/* From an arm's mean core to what is asked about (22, 23): kept within its bounds, with its tails
 * given back, and over fixed tasks where the query says so. Results are in the rewards' units, less
 * the Cores' centre, which would round differences away. */
#ifndef BLINDPICK_MODEL_OUTCOMES_H
#define BLINDPICK_MODEL_OUTCOMES_H

#include "common/estimate/model/marginals.h"
#include "common/estimate/model/tails.h"

/* The result is offset + open·(the core within its bounds + tails) + noise·z. */
typedef struct {
    double open; /* the share of the tasks that the arm has not had */
    double offset;
    double noise;
    double level_variance; /* what all arms share, which widens intervals alone */
    double softness;       /* how near a bound the core begins to give way */
    Tails tails;
    double core; /* the posterior mean of its mean core */
} Outcome;

typedef struct {
    const Posterior *posterior;
    double *cores;     /* one an arm: the posterior mean of its mean core */
    double *estimates; /* one an arm */

    /* private */
    double sign;
    double skew;      /* γ of (22) */
    double limits[2]; /* of any result */
    bool is_plain;    /* every result is just scale·core */
    Outcome *tried;   /* one a position, and then one for all other arms */
} Outcomes;

/* The arrays are the question's arena's. */
bool outcomes_find(Outcomes *outcomes, const Question *question, const Posterior *posterior,
                   Error *error);

Outcome outcome_of(const Outcomes *outcomes, uint32_t arm);

/* By what its core's distance from the mean is multiplied, in intervals and sceptical draws. */
double outcomes_widening(const Outcomes *outcomes, uint32_t arm);

/* From the interval of the arm's mean core. */
Interval outcomes_interval(const Outcomes *outcomes, uint32_t arm, Interval core);

/* Generously, the deviation of all but the core. */
double outcomes_rough_deviation(const Outcomes *outcomes, uint32_t arm);

enum {
    OUTCOME_NORMALS = 4
};

/* Turns `count` drawn cores into results. Each list of `luck` has as many standard normal numbers.
 */
void outcomes_draw(const Outcomes *outcomes, const Outcome *of_each, size_t count,
                   const double *const luck[OUTCOME_NORMALS], double *values);

static inline double merit_from(const Question *question, uint32_t arm, double result) {
    return question->sign * result - (question->cost == NULL ? 0 : question->cost[arm]);
}

#endif
