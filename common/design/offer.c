#include "common/design/offer.h"

#include "common/design/follower.h"

#include <math.h>

static double LOOK_AHEAD_PER_PULL = 0.5;
static double LOOK_AHEAD_PER_ARM = 0.05;
static double SHARE_OF_PAR = 0.8;

enum {
    DECLINES_PER_DOUBLING = 64,
    MAX_DOUBLINGS = 16
};

static double leniency(const Turn *turn) {
    const uint64_t doublings = turn->request->declines / DECLINES_PER_DOUBLING;
    return doublings >= MAX_DOUBLINGS ? INFINITY : ldexp(1, (int)doublings);
}

/* How many rounds the follower would hand out before it came to the offered arm. An arm may claim
 * only one more than it has had, so that those who stay away cannot hold up the rest. */
static double rounds_ahead(const Turn *turn, const double *weights) {
    const ArmState *const arms = turn->log->arms;
    const uint32_t offered = turn->request->offered;
    const double level = follower_priority(arms[offered].pulls, weights[offered]);
    double ahead = 0;
    for (size_t position = 0; position < turn->pool->count; position++) {
        const uint32_t arm = turn->pool->arms[position];
        const double pulls = arms[arm].pulls;
        const double owed = ceil(level * weights[arm] * (1 - 1e-6) - 0.5 - pulls);
        if (owed > 0 && !turn->is_taken[arm]) {
            ahead += owed > pulls ? pulls + 1 : owed;
        }
    }
    return ahead;
}

bool offer_suits_weights(const Turn *turn, const double *weights) {
    double pulls = 0;
    for (size_t position = 0; position < turn->pool->count; position++) {
        pulls += turn->log->arms[turn->pool->arms[position]].pulls;
    }
    const double look_ahead =
        LOOK_AHEAD_PER_PULL * pulls + LOOK_AHEAD_PER_ARM * (double)turn->pool->count;
    return rounds_ahead(turn, weights) <= look_ahead * leniency(turn);
}

bool offer_suits_leverage(const Turn *turn, double leverage, double par) {
    return leverage >= SHARE_OF_PAR * par / leniency(turn);
}
