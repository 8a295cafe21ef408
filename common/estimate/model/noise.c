#include "common/estimate/model/noise.h"

#include "common/estimate/model/constants.h"

#include <math.h>

/* ū of (6): a mean over the arms, in which one with much freedom counts no more than another. */
static double mean_variance(const Scatter *scatters, size_t count, double guess) {
    double freedom = 0;
    double weights = 0;
    double total = 0;
    for (const Scatter *arm = scatters; arm < scatters + count; arm++) {
        freedom += arm->freedom;
        weights += arm->freedom / (arm->freedom + NOISE_FREEDOM);
        total += arm->scatter / arm->pattern / (arm->freedom + NOISE_FREEDOM);
    }
    const double imagined = guess * IMAGINED_REWARDS / (1 + freedom / FADING_REWARDS);
    return ((freedom > 0 ? freedom * total / weights : 0) + imagined) /
           (freedom + IMAGINED_REWARDS);
}

/* ũ of (6), which a few very noisy arms move little. */
static double geometric_mean_variance(const Scatter *scatters, size_t count, double mean) {
    double weights = 0;
    double total = 0;
    for (const Scatter *arm = scatters; arm < scatters + count; arm++) {
        if (arm->freedom > 0) {
            const double weight = arm->freedom / (arm->freedom + NOISE_FREEDOM);
            weights += weight;
            total += weight * log((arm->scatter / arm->pattern / mean + 1) / (arm->freedom + 1));
        }
    }
    return weights > 0 ? mean * exp(total / weights) : mean;
}

void noise_moderate(const Scatter *scatters, size_t count, double guess, double *variances) {
    const double mean = mean_variance(scatters, count, guess);
    const double typical = geometric_mean_variance(scatters, count, mean);
    for (size_t position = 0; position < count; position++) {
        const Scatter *const arm = &scatters[position];
        const double own = (arm->scatter / arm->pattern + NOISE_FREEDOM * typical) /
                           (arm->freedom + NOISE_FREEDOM);
        const double caution = QUIET_FREEDOM / (QUIET_FREEDOM + arm->freedom);
        const double luck = 1 + sqrt(LUCKY_FREEDOM / fmax(arm->freedom, 1e-9));
        const double most = own * fmax(pow(mean / own, caution), luck);
        variances[position] = arm->pattern * fmax(own, fmin(mean, most));
    }
}

/* (8). */
static void right_or_wrong(const Teams *teams, const Cores *cores, const double *means,
                           double *variances) {
    const double low = (cores->bounds[0] - cores->centre) / cores->scale;
    const double high = (cores->bounds[1] - cores->centre) / cores->scale;
    const double usual = (low + high) / ((double)teams->seat_count + 2);
    for (size_t position = 0; position < teams->arm_count; position++) {
        const double count = teams->counts[position];
        const double borrowed = USUAL_RATE_REWARDS / (1 + count / RATE_FADING);
        const double mean = (count * means[position] + borrowed * usual + (low + high) / 2) /
                            (count + borrowed + 1);
        variances[position] = (mean - low) * (high - mean);
    }
}

/* π of (7), whose mean over the rewards is 1. */
static void expect_pattern(const Teams *teams, const Columns *columns, Scatter *scatters) {
    double total = 0;
    for (size_t position = 0; position < teams->arm_count; position++) {
        const double past =
            columns == NULL ? 1 : columns_variance(columns, teams->arms[position], PRIOR_NOISE);
        scatters[position].pattern = past == 1 ? 1 : pow(past + LEAST_PAST_NOISE, CARRY_OVER);
        total += scatters[position].pattern * teams->counts[position];
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        scatters[position].pattern *= (double)teams->seat_count / total;
    }
}

bool noise_of_arms(const Teams *teams, const Cores *cores, const Columns *columns, double *means,
                   double *variances, Arena *arena, Error *error) {
    for (size_t seat = 0; seat < teams->seat_count; seat++) {
        means[teams->sitters[seat]] += cores->values[seat];
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        means[position] /= teams->counts[position];
    }
    if (cores->is_right_or_wrong && !cores->is_scale_guessed) {
        right_or_wrong(teams, cores, means, variances);
        return true;
    }
    Scatter *const scatters = ARENA_NEW(arena, Scatter, teams->arm_count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (size_t seat = 0; seat < teams->seat_count; seat++) {
        const double deviation = cores->values[seat] - means[teams->sitters[seat]];
        scatters[teams->sitters[seat]].scatter += deviation * deviation;
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        scatters[position].freedom = teams->counts[position] - 1;
    }
    expect_pattern(teams, columns, scatters);
    noise_moderate(scatters, teams->arm_count, 1, variances);
    return true;
}
