#include "common/estimate/model/groups/group_variance.h"

#include "common/estimate/model/constants.h"

#include <math.h>

/* The deviation of the signal, over the noise's, is half Cauchy with this scale. */
static const double USUAL_DEVIATION = 0.5;
/* λ runs from e⁻¹² to e¹². */
static const double LOG_STEP = 0.5;
enum {
    POINT_COUNT = 49
};

void residuals_add(Residuals *residuals, double square, double freedom, double error) {
    int exponent = 0;
    const double fraction = frexp(error, &exponent);
    const int key = 4 * exponent + (int)(8 * fraction) + 2 * VARIANCE_BINS / 3;
    const int bin = key < 0 ? 0 : (key < VARIANCE_BINS ? key : VARIANCE_BINS - 1);
    residuals->bins[bin].freedom += freedom;
    residuals->bins[bin].scatter += square;
    residuals->bins[bin].errors += freedom * error;
}

/* Returns the logarithm of λ's weight, with s integrated out. Signal and noise are expected to add
 * up to 1. */
static double weigh_ratio(const Residuals *residuals, double ratio, double *noise) {
    double scatter = residuals->noise_scatter + IMAGINED_REWARDS / (1 + ratio);
    double freedom = residuals->noise_freedom + IMAGINED_REWARDS;
    double log_determinant = IMAGINED_REWARDS * log1p(ratio);
    for (size_t bin = 0; bin < VARIANCE_BINS; bin++) {
        const double count = residuals->bins[bin].freedom;
        if (count > 0) {
            const double variance = ratio + residuals->bins[bin].errors / count;
            scatter += residuals->bins[bin].scatter / variance;
            freedom += count;
            log_determinant += count * log(variance);
        }
    }
    *noise = scatter / freedom;
    return log(sqrt(ratio) / (1 + ratio / (USUAL_DEVIATION * USUAL_DEVIATION))) -
           (log_determinant + freedom * log(*noise)) / 2;
}

Variances residuals_variances(const Residuals *residuals, double most) {
    double best = -INFINITY;
    double total = 0;
    double deviations = 0;
    double noises = 0;
    for (int point = 0; point < POINT_COUNT; point++) {
        const double ratio = exp(LOG_STEP * (point - (POINT_COUNT - 1) / 2.0));
        double noise = 0;
        const double log_weight = weigh_ratio(residuals, ratio, &noise);
        const double kept = exp(fmin(best - log_weight, 0));
        best = fmax(best, log_weight);
        const double weight = exp(log_weight - best);
        total = kept * total + weight;
        deviations = kept * deviations + weight * sqrt(fmin(ratio * noise, most));
        noises = kept * noises + weight * noise;
    }
    return (Variances){pow(deviations / total, 2), noises / total};
}
