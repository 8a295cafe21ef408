#include "common/estimate/summary/distributions.h"

#include <math.h>

enum {
    MAX_FRACTION_TERMS = 20000,
    MAX_NEWTON_STEPS = 50
};

static double log_beta(double a, double b) {
    int sign = 0; /* plain lgamma writes this to a global */
    return lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
}

static double away_from_zero(double x) {
    return fabs(x) < 1e-300 ? 1e-300 : x;
}

/* The regularised incomplete beta function, as its continued fraction evaluated from the front.
 * That converges quickly for x below about the mean a / (a + b). */
static double lower_beta(double x, double a, double b) {
    double fraction = 1;
    double numerator_ratio = 1;
    double denominator_ratio = 0;
    for (int index = 1; index < MAX_FRACTION_TERMS; index++) {
        const double m = floor(index / 2.0);
        const double multiplier = index % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m);
        const double term = multiplier * x / ((a + index - 1) * (a + index));
        denominator_ratio = 1 / away_from_zero(1 + term * denominator_ratio);
        numerator_ratio = away_from_zero(1 + term / numerator_ratio);
        const double change = numerator_ratio * denominator_ratio;
        fraction *= change;
        if (index % 2 == 1 && fabs(change - 1) < 1e-14) {
            break;
        }
    }
    return exp(a * log(x) + b * log1p(-x) - log_beta(a, b)) / (a * fraction);
}

double fisher_tail(double f, double numerator_freedom, double denominator_freedom) {
    const double a = denominator_freedom / 2;
    const double b = numerator_freedom / 2;
    const double x = a / (a + b * f);
    return x < (a + 1) / (a + b + 2) ? lower_beta(x, a, b) : 1 - lower_beta(1 - x, b, a);
}

double student_90(double freedom) {
    const double z = 1.6448536269514722;
    double t = z + z * (z * z + 1) / (4 * freedom);
    if (freedom > 1e4) {
        return t; /* the next term of this series is under 2e-8 */
    }
    const double log_peak = -log_beta(freedom / 2, 0.5) - log(freedom) / 2;
    for (int count = 0; count < MAX_NEWTON_STEPS; count++) {
        const double density = exp(log_peak - (freedom + 1) / 2 * log1p(t * t / freedom));
        const double step = (fisher_tail(t * t, 1, freedom) - 0.1) / (2 * density);
        t += step;
        if (step < 1e-6) {
            break;
        }
    }
    return t;
}
