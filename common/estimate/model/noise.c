#include "common/estimate/model/noise.h"

#include "common/estimate/model/constants.h"

#include <math.h>

double noise_faded(double rewards, double freedom) {
    return rewards / (1 + freedom / FADING_REWARDS);
}

/* ū of (5): a mean over the arms, in which one with much freedom counts no more than another. */
static double mean_variance(const Scatter *scatters, const ArmSummary *arms, size_t count,
                            double guess) {
    double freedom = 0;
    double weights = 0;
    double total = 0;
    for (size_t position = 0; position < count; position++) {
        const Scatter *const arm = &scatters[position];
        const double weight = 1 / (arm->freedom + NOISY_REWARDS);
        freedom += arm->freedom;
        weights += weight * arm->freedom;
        total += weight * arms[position].likeness * arm->scatter / arm->pattern;
    }
    const double imagined = guess * noise_faded(IMAGINED_REWARDS, freedom);
    return ((freedom > 0 ? freedom * total / weights : 0) + imagined) /
           (freedom + IMAGINED_REWARDS);
}

/* n̄ of (5): the mean over the rewards of how many their arm has. */
static double usual_count(const Scatter *scatters, size_t count) {
    double total = 0;
    double squares = 0;
    for (const Scatter *arm = scatters; arm < scatters + count; arm++) {
        total += arm->freedom + 1;
        squares += (arm->freedom + 1) * (arm->freedom + 1);
    }
    return squares / total;
}

void noise_moderate(const Scatter *scatters, const ArmSummary *arms, size_t count, double guess,
                    double *variances) {
    const double mean = mean_variance(scatters, arms, count, guess);
    const double usual = usual_count(scatters, count);
    for (size_t position = 0; position < count; position++) {
        const Scatter *const arm = &scatters[position];
        const double expected =
            arm->pattern * mean * pow(fmax(usual / (arm->freedom + 1), 1), SELDOM_TRIED);
        const double borrowed = arm->scatter > arm->freedom * expected
                                    ? NOISY_REWARDS
                                    : noise_faded(QUIET_REWARDS, arm->freedom);
        variances[position] = (arm->scatter + borrowed * expected) / (arm->freedom + borrowed);
    }
}

double noise_carried_over(double past) {
    return pow(past + LEAST_PAST_NOISE, CARRY_OVER);
}

bool noise_of_arms(const Teams *teams, const Clipping *clipped, const Columns *columns,
                   double *variances, Arena *arena, Error *error) {
    Scatter *const scatters = ARENA_NEW(arena, Scatter, teams->arm_count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    double usual = 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        const uint32_t arm = teams->arms[position];
        scatters[position] = (Scatter){
            clipped->arms[position].scatter, teams->counts[position] - 1,
            columns == NULL ? 1 : noise_carried_over(columns_variance(columns, arm, PRIOR_NOISE))};
        usual += scatters[position].pattern * teams->counts[position] / (double)teams->seat_count;
    }
    noise_moderate(scatters, clipped->arms, teams->arm_count, clipped->spread / usual, variances);
    return true;
}
