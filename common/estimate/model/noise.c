#include "common/estimate/model/noise.h"

#include "common/estimate/model/constants.h"

#include <math.h>

double noise_faded(double rewards, double freedom) {
    return rewards / (1 + freedom / FADING_REWARDS);
}

/* ū of (5): a mean over the arms, in which one with much freedom counts no more than another. */
static double mean_variance(const Scatter *scatters, const Teams *teams, const ArmSummary *arms,
                            double guess) {
    double freedom = 0;
    double weights = 0;
    double total = 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        const Scatter *const arm = &scatters[position];
        const double weight = 1 / (arm->freedom + BORROWED_REWARDS);
        freedom += arm->freedom;
        weights += weight * arm->freedom;
        total += weight * arms[position].likeness * arm->scatter / arm->pattern;
    }
    /* Two tasks that are alike look so to every arm, so a task tells of the noise only once. */
    freedom = fmin(freedom, fmax((double)teams->count - 1, 0));
    const double imagined = guess * noise_faded(IMAGINED_REWARDS, freedom);
    return ((freedom > 0 ? freedom * total / weights : 0) + imagined) /
           (freedom + IMAGINED_REWARDS);
}

/* n̄ of (6): how many rewards the arms have that ū is learnt from. */
static double usual_count(const Teams *teams) {
    double weights = 0;
    double total = 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        const double freedom = teams->counts[position] - 1;
        weights += freedom / (freedom + BORROWED_REWARDS);
        total += freedom / (freedom + BORROWED_REWARDS) * teams->counts[position];
    }
    return weights > 0 ? total / weights : 1;
}

void noise_moderate(const Scatter *scatters, const Teams *teams, const Clipping *clipped,
                    double guess, double *variances) {
    const double mean = mean_variance(scatters, teams, clipped->arms, guess);
    for (size_t position = 0; position < teams->arm_count; position++) {
        const Scatter *const arm = &scatters[position];
        const double expected = arm->pattern * mean * (1 + arm->allowance);
        const double borrowed = arm->scatter > arm->freedom * expected
                                    ? BORROWED_REWARDS
                                    : noise_faded(QUIET_REWARDS, arm->freedom);
        variances[position] = (arm->scatter + borrowed * expected) / (arm->freedom + borrowed);
    }
}

bool noise_of_arms(const Teams *teams, const Clipping *clipped, const Columns *columns,
                   double *variances, Arena *arena, Error *error) {
    Scatter *const scatters = ARENA_NEW(arena, Scatter, teams->arm_count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    const double favoured = columns == NULL ? 1 : usual_count(teams);
    double usual = 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        const double count = teams->counts[position];
        Scatter *const arm = &scatters[position];
        *arm = (Scatter){clipped->arms[position].scatter, count - 1, 1, 0};
        if (columns != NULL) {
            arm->pattern =
                columns_variance(columns, teams->arms[position], PRIOR_NOISE) + LEAST_PAST_NOISE;
            arm->allowance = pow(fmax(favoured / count, 1), SELDOM_TRIED) - 1;
        }
        usual += arm->pattern * count / (double)teams->seat_count;
    }
    noise_moderate(scatters, teams, clipped, clipped->spread / usual, variances);
    /* A few rewards that were cut at one fence look alike, however wildly their arm varies. */
    for (size_t index = 0; index < clipped->excess_count; index++) {
        const uint32_t position = clipped->excesses[index].position;
        const double hidden =
            IMAGINED_REWARDS * clipped->arms[position].mean / teams->counts[position];
        variances[position] += hidden * hidden / (scatters[position].freedom + BORROWED_REWARDS);
    }
    return true;
}
