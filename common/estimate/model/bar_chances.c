#include "common/estimate/model/bar_chances.h"

#include <math.h>

/* An arm that has had all of the fixed tasks may be exactly at the bar, which passes. Its result
 * may be off by this share of the numbers that it was summed from. */
static const double BAR_ROUNDING = 1e-12;

typedef struct {
    BarCalls *bar;
    size_t count;
    double sign;
    double height; /* as a merit, in the units of the results */
    double tolerance;
} BarTally;

static void count_sides(void *context, uint32_t arm, double *results) {
    const BarTally *const sides = context;
    size_t above = 0;
    size_t well_above = 0;
    size_t well_below = 0;
    for (size_t draw = 0; draw < sides->count; draw++) {
        results[draw] = sides->sign * results[draw] - sides->height;
        above += results[draw] >= 0;
        well_above += results[draw] >= sides->tolerance;
        well_below += results[draw] < -sides->tolerance;
    }
    ArmAtBar *const standing = &sides->bar->arms[arm];
    standing->chance = (double)above / (double)sides->count;
    standing->risk =
        (double)(leans_above(standing) ? well_below : well_above) / (double)sides->count;
}

bool bar_chances_count(const Question *question, const Outcomes *outcomes, const Draws *draws,
                       BarCalls *bar, Error *error) {
    const Query *const query = question->query;
    const Clipping *const clipped = &outcomes->posterior->likelihood->clipped;
    BarTally sides = {bar, draws->count, question->sign,
                      question->sign * (query->threshold - clipped->centre) -
                          BAR_ROUNDING * (fabs(query->threshold) + clipped->scale),
                      isnan(query->tolerance) ? 0 : query->tolerance};
    const Likelihood *const likelihood = outcomes->posterior->likelihood;
    bool asks_of_new_group = query->group_count == 0;
    for (size_t index = 0; likelihood->has_groups && index < query->group_count; index++) {
        const uint32_t group = query->groups[index];
        asks_of_new_group |= group == NO_INDEX || likelihood->groups.of_groups[group] == NO_INDEX;
    }
    bar->has_few_groups = likelihood->has_groups && asks_of_new_group && query->task_count == 0 &&
                          likelihood->groups.teams.count < FEWEST_TASKS;
    return draws_visit(draws, question->eligible, count_sides, &sides, error);
}
