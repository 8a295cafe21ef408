#include "common/estimate/model/hypotheses.h"

#include "common/estimate/model/constants.h"

#include <math.h>
#include <string.h>

/* Only to keep the exponential finite. */
static const double MOST_LOG_GAIN = 50;

/* h of (10), Student's density with four degrees of freedom: every guess here may be far off. */
static double student_density(double offset, double spread) {
    const double base = 1 + offset * offset / (4 * spread * spread);
    return 0.375 / (spread * base * base * sqrt(base));
}

/* Of a step of the grid that lies this far from the usual one. */
static double grid_chance(double log_offset) {
    return GRID_STEP * student_density(log_offset, GUESS_SPREAD);
}

static double log_normal_density(double value, Normal normal) {
    const double offset = value - normal.mean;
    return -0.5 * (offset * offset / normal.variance + log(2 * M_PI * normal.variance));
}

static bool has_kernel(const Columns *columns) {
    return columns->width > columns->first_kernel;
}

/* The gain at which rewards with this noise are in the prior's units. */
static double same_units_gain(const Likelihood *likelihood, double noise) {
    const PriorSummary *const prior = &likelihood->columns.log->settings.prior;
    const double gain = log(prior->parameters[PRIOR_TYPICAL_NOISE]) -
                        log(likelihood->clipped.scale) - 0.5 * log(noise);
    return fmax(-MOST_LOG_GAIN, fmin(gain, MOST_LOG_GAIN));
}

Hypotheses hypotheses_for(const Likelihood *likelihood) {
    const Columns *const columns = &likelihood->columns;
    const double resemblance = student_density(likelihood->level_miss, 1) / student_density(0, 1);
    return (Hypotheses){
        .likelihood = likelihood,
        .same_units_odds = columns->has_prior ? SAME_UNITS_ODDS * resemblance : 0,
        .origin = -likelihood->clipped.centre / likelihood->clipped.scale,
        .has_origin = has_kernel(columns) && !columns->has_constant,
    };
}

Shape hypotheses_usual_shape(const Hypotheses *hypotheses, bool trusts_prior) {
    const Columns *const columns = &hypotheses->likelihood->columns;
    if (!trusts_prior) {
        return has_kernel(columns)
                   ? (Shape){.own = MISFIT_SHARE * USUAL_SIGNAL, .kernel = USUAL_SIGNAL}
                   : (Shape){.own = USUAL_SIGNAL};
    }
    return (Shape){
        .trusts_prior = true,
        .own = USUAL_SHARE,
        .factors = columns->first_kernel > COLUMN_FIRST_FACTOR ? USUAL_SHARE : 0,
        .kernel = has_kernel(columns) ? columns->kernel_share : 0,
    };
}

void hypotheses_variances(const Hypotheses *hypotheses, const Shape *shape, double *variances) {
    const Columns *const columns = &hypotheses->likelihood->columns;
    for (size_t column = 0; column < columns->width; column++) {
        variances[column] = column < columns->first_kernel ? shape->factors : shape->kernel;
    }
    variances[COLUMN_LEVEL] = FREE_VARIANCE;
    if (columns->has_prior) {
        /* A history that is unrelated may still, by mistake, be upside down. */
        variances[COLUMN_PRIOR_MEAN] = shape->trusts_prior ? FREE_VARIANCE : shape->own;
    }
}

void hypotheses_function(const Hypotheses *hypotheses, const Shape *shape, double *function) {
    const Columns *const columns = &hypotheses->likelihood->columns;
    memset(function, 0, columns->width * sizeof *function);
    function[shape->trusts_prior ? COLUMN_PRIOR_MEAN : COLUMN_LEVEL] = 1;
    if (!shape->trusts_prior && hypotheses->has_origin) {
        for (size_t column = 0; columns->first_kernel + column < columns->width; column++) {
            function[columns->first_kernel + column] =
                -columns->centres[column] * columns->scales[column];
        }
    }
}

typedef struct {
    double log_weight;
    Normal function;
} Pinning;

/* (13), for a prior `pinned` of φ that has this chance. */
static Pinning pin(Normal free, Normal pinned, double chance) {
    const double total = free.variance + pinned.variance;
    const double share = free.variance / total;
    return (Pinning){
        log(chance) + log_normal_density(pinned.mean, (Normal){free.mean, total}),
        {(1 - share) * free.mean + share * pinned.mean, share * pinned.variance},
    };
}

/* Writes the mixture's mean and variance, and returns the logarithm of its total weight. */
static double merge(const Pinning *pinnings, size_t count, Normal *merged) {
    double largest = -INFINITY;
    for (size_t index = 0; index < count; index++) {
        largest = fmax(largest, pinnings[index].log_weight);
    }
    double total = 0;
    Normal sum = {0};
    for (size_t index = 0; index < count; index++) {
        const double weight = exp(pinnings[index].log_weight - largest);
        const Normal part = pinnings[index].function;
        if (weight > 0) {
            const double step = part.mean - sum.mean;
            total += weight;
            sum.mean += step * weight / total;
            sum.variance += weight * (part.variance + step * (part.mean - sum.mean));
        }
    }
    *merged = (Normal){sum.mean, sum.variance / total};
    return largest + log(total);
}

/* The chance of the shape, given the gain (12). */
static double shape_chance(const Shape *shape, double log_gain) {
    const double of_factors =
        shape->factors > 0 ? grid_chance(log(shape->factors / USUAL_SHARE) - 2 * log_gain) : 1;
    return of_factors * grid_chance(log(shape->own / USUAL_SHARE) - 2 * log_gain);
}

/* The sum over gains in (13). */
static double weigh_slopes(const Hypotheses *hypotheses, const Shape *shape, double noise,
                           Normal *slope, double *same_units) {
    const Likelihood *const likelihood = hypotheses->likelihood;
    Pinning pinnings[GAIN_COUNT + 1];
    double chances = 0;
    for (int index = 0; index <= GAIN_COUNT; index++) {
        const bool is_same = index == GAIN_COUNT;
        const double log_gain =
            is_same ? same_units_gain(likelihood, noise) : LOWEST_LOG_GAIN + index * GRID_STEP / 2;
        const double chance = (is_same ? hypotheses->same_units_odds : GRID_STEP / 2) *
                              student_density(log_gain, GUESS_SPREAD);
        const double expected = exp(log_gain) * sqrt(noise);
        const double halfway_to_next = expected * GRID_STEP / 4;
        const Normal pinned = {expected, halfway_to_next * halfway_to_next};
        pinnings[index] = pin(*slope, pinned, chance * shape_chance(shape, log_gain));
        chances += chance;
    }
    const double kernel_chance =
        shape->kernel > 0 ? grid_chance(log(shape->kernel / likelihood->columns.kernel_share)) : 1;
    /* The pinned slope's prior takes the place of the free one's. */
    const double freed = log_normal_density(0, (Normal){0, FREE_VARIANCE * noise});
    const double log_weight = merge(pinnings, GAIN_COUNT + 1, slope);
    *same_units = exp(pinnings[GAIN_COUNT].log_weight - log_weight);
    return log_weight - freed + log(kernel_chance / chances);
}

/* (11), over the chance that the prior is trusted, which weigh_slopes leaves out. */
static double unrelated_chance(const Columns *columns, const Shape *shape) {
    const double chance = columns->has_prior ? PRIOR_UNRELATED / (1 - PRIOR_UNRELATED) : 1;
    if (!has_kernel(columns)) {
        return chance * grid_chance(log(shape->own / USUAL_SIGNAL));
    }
    return chance * grid_chance(log(shape->kernel / USUAL_SIGNAL)) *
           grid_chance(log(shape->own / (MISFIT_SHARE * (USUAL_SIGNAL + shape->kernel))));
}

/* (11), against a free level, which may lie as far from 0 as the rewards do. */
static double weigh_origin(const Hypotheses *hypotheses, Normal *level) {
    const double origin = hypotheses->origin;
    const Pinning anywhere = pin(*level, (Normal){origin, origin * origin + 1}, 1);
    Pinning pinnings[] = {{log(0.5), *level}, pin(*level, (Normal){origin, 0}, 0.5)};
    pinnings[1].log_weight -= anywhere.log_weight;
    return merge(pinnings, 2, level);
}

double hypotheses_weigh(const Hypotheses *hypotheses, const Shape *shape, double noise,
                        Normal *function, double *same_units) {
    if (shape->trusts_prior) {
        return weigh_slopes(hypotheses, shape, noise, function, same_units);
    }
    *same_units = 0;
    return log(unrelated_chance(&hypotheses->likelihood->columns, shape)) +
           (hypotheses->has_origin ? weigh_origin(hypotheses, function) : 0);
}
