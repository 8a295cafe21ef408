/* Splits each reward into a core, within the fences, and what lies beyond them (1 to 3). The normal
 * model sees the cores alone, so one wild reward cannot disturb the other arms. tails.h gives each
 * arm back what was cut off. */
#ifndef BLINDPICK_MODEL_CORES_H
#define BLINDPICK_MODEL_CORES_H

#include "common/base/order.h"
#include "common/estimate/model/teams.h"

/* A reward is centre + scale·value + its team's shift + its excess. */
typedef struct {
    Fences fences;
    double centre;
    double scale;
    bool is_scale_guessed; /* no two cores differ */
    double *values;        /* one a seat */
    double *shifts;        /* one a team: not 0 where the task as a whole is beyond the fences */
    double *excesses;      /* one a seat */
    bool is_cut;           /* some shift or excess is not 0 */

    bool is_right_or_wrong; /* every core is at one of the two bounds */
    double bounds[2];       /* of an arm's mean core, in the rewards' units; may be infinite */
} Cores;

/* The arrays are the question's arena's. */
bool cores_split(Cores *cores, const Question *question, const Teams *teams, bool has_prior,
                 Error *error);

static inline bool cores_is_wild(const Cores *cores, double reward) {
    const double distance = reward - cores->fences.median;
    return distance > cores->fences.wild_distance || -distance > cores->fences.wild_distance;
}

#endif
