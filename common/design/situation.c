#include "common/design/situation.h"

#include "common/base/random.h"
#include "common/design/solvers/working_set.h"

#include <math.h>

/* Rounds key the generator with their numbers, which stay below this. */
static const uint64_t ARM_KEYS = (uint64_t)1 << 32;

/* The most by which a seed likes one arm over another. docs/results.md has its cost. */
static const double POOLED_LIKING_RANGE = 3;

static Random arm_random(const Situation *situation, uint32_t arm, uint64_t draws) {
    Random random = random_keyed(situation->log->settings.seed, ARM_KEYS + arm);
    random.draws = draws;
    return random;
}

uint32_t situation_tie_order(const Situation *situation, uint32_t arm) {
    Random random = arm_random(situation, arm, 0);
    return (uint32_t)random_bits(&random);
}

double situation_stagger(const Situation *situation, uint32_t arm) {
    Random random = arm_random(situation, arm, 1 + (uint64_t)situation->log->arms[arm].pulls);
    return random_uniform(&random);
}

double situation_liking(const Situation *situation, uint32_t arm) {
    Random random = random_keyed(situation->log->settings.seed, 2 * ARM_KEYS + arm);
    return pow(POOLED_LIKING_RANGE, random_uniform(&random) - 0.5);
}

/* A whole pull would turn the arm's leverage g into g / (1 + g). Gains that have lost already are
 * spared the draw. */
static void stagger_gains(const Situation *situation, const uint32_t *arms, double *gains,
                          size_t count) {
    const double largest = largest_of(gains, count);
    const double lost = (1 - 2 * TIE_TOLERANCE) * largest / (1 + largest);
    for (size_t position = 0; position < count; position++) {
        if (gains[position] > lost) {
            gains[position] /= 1 + situation_stagger(situation, arms[position]) * gains[position];
        }
    }
}

uint32_t situation_best_arm(const Situation *situation, const uint32_t *arms, double *gains,
                            size_t count) {
    for (size_t position = 0; situation->request->taken_count > 0 && position < count; position++) {
        gains[position] = situation->is_taken[arms[position]] ? 0 : gains[position];
    }
    if (situation_has_teams(situation) && !situation->request->is_offer) {
        stagger_gains(situation, arms, gains, count);
    }
    for (size_t position = 0; situation->favoured != NO_INDEX && position < count; position++) {
        gains[position] *= arms[position] == situation->favoured ? 1 + ROUNDING_ALLOWANCE : 1;
    }
    const size_t best = first_of_largest(gains, count);
    return best == count ? NO_INDEX : arms[best];
}
