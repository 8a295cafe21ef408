/* With a kernel and no prior, the estimator takes an arm's mean as a level, plus a function of its
 * row, plus a part of its own. Any arm on the rim of the kernel could be best, and the G-optimal
 * design for the first two terms is the fastest way to learn about them all. Own parts take pulls
 * of every arm, so they are learnt once that is cheap: where arms are few, or pulls many.
 *
 * With prices, each row is scaled so that its variance counts by the arm's worth: how many pulls it
 * would get if there were no kernel. */
#include "common/design/methods/auto_kernel.h"

#include "common/design/constants.h"
#include "common/design/solvers/g_optimal.h"
#include "common/design/solvers/twins.h"
#include "common/design/solvers/working_set.h"
#include "common/linalg/linalg.h"
#include "common/schedule/prior_columns.h"

#include <math.h>

/* Against a mean squared length of 1, the precision that stands in for none, and the least worth of
 * a dear arm. It keeps the rows well conditioned. */
static const double NEXT_TO_NOTHING = 1e-4;
/* The multiplications at which the opening is cut short. */
static const double OPENING_WORK = 2e9;

/* What is known of the working set's means, in units of the noise's variance. */
typedef struct {
    const WorkingSet *set;
    const double *worths; /* by the set's positions; the rows' variances have them as a factor */
    size_t rank;
    double own_variance;
    double *covariance; /* of the coefficients */
    double *direction;
    /* one a row */
    double *fit_variances; /* of the first two terms */
    double *overlaps;
    double *variances;
    uint32_t *pulls;
} OpeningPosterior;

/* The weight that an arm's estimate puts on the first two terms, beside its own rewards. */
static double reliance(const OpeningPosterior *posterior, size_t row) {
    return 1 / (1 + posterior->pulls[row] * posterior->own_variance);
}

static double worth_of(const OpeningPosterior *posterior, size_t row) {
    return posterior->worths[posterior->set->positions[row]];
}

/* Sherman–Morrison. Each pull of one arm tells less about the coefficients than the last. */
static void observe(const OpeningPosterior *posterior, size_t pulled) {
    const size_t rank = posterior->rank;
    const size_t count = posterior->set->count;
    const double *const rows = posterior->set->coordinates;
    double precision = reliance(posterior, pulled);
    posterior->pulls[pulled]++;
    precision *= reliance(posterior, pulled) / worth_of(posterior, pulled);
    linalg_gemv(AS_IS, rank, rank, 1, posterior->covariance, rows + pulled * rank, 0,
                posterior->direction);
    linalg_gemv(AS_IS, count, rank, 1, rows, posterior->direction, 0, posterior->overlaps);
    const double step = precision / (1 + precision * posterior->overlaps[pulled]);
    linalg_ger(rank, rank, -step, posterior->direction, posterior->direction,
               posterior->covariance);
    for (size_t row = 0; row < count; row++) {
        const double weight = reliance(posterior, row);
        posterior->fit_variances[row] -= step * posterior->overlaps[row] * posterior->overlaps[row];
        posterior->variances[row] = weight * (weight * posterior->fit_variances[row] +
                                              posterior->own_variance * worth_of(posterior, row));
    }
}

/* Pulls the working set's arm of most variance each time. */
static bool plan_opening(AutoPlan *plan, const Pool *active, const WorkingSet *set,
                         const double *worths, size_t rank, Arena *scratch, Error *error) {
    const size_t count = set->count;
    const size_t length =
        (size_t)fmin(OPENING_PER_RANK * (double)rank, OPENING_WORK / (double)(count * rank));
    Opening *const opening = &plan->opening;
    *opening = (Opening){.places = ARENA_NEW(&plan->arena, OpeningPlace, length), .sweep = rank};
    const OpeningPosterior posterior = {
        .set = set,
        .worths = worths,
        .rank = rank,
        /* The fewer the arms, the less it costs to try them all. */
        .own_variance = (double)rank / (double)active->count,
        .covariance = ARENA_NEW(scratch, double, (rank * rank)),
        .direction = ARENA_NEW(scratch, double, rank),
        .fit_variances = ARENA_NEW(scratch, double, count),
        .overlaps = ARENA_NEW(scratch, double, count),
        .variances = ARENA_NEW(scratch, double, count),
        .pulls = ARENA_NEW(scratch, uint32_t, count),
    };
    if (!arena_ok(&plan->arena, error) || !arena_ok(scratch, error)) {
        return false;
    }
    const double prior_variance = (double)active->count / (double)rank / NEXT_TO_NOTHING;
    for (size_t axis = 0; axis < rank; axis++) {
        posterior.covariance[axis * rank + axis] = prior_variance;
    }
    for (size_t row = 0; row < count; row++) {
        const double *const z = set->coordinates + row * rank;
        posterior.variances[row] = prior_variance * linalg_dot(rank, z, z);
        posterior.fit_variances[row] = posterior.variances[row];
    }
    while (opening->count < length) {
        const size_t best = first_of_largest(posterior.variances, count);
        if (best == count) {
            break;
        }
        observe(&posterior, best);
        opening->places[opening->count++] =
            (OpeningPlace){active->arms[set->positions[best]], posterior.pulls[best]};
    }
    return true;
}

static bool aim_in_space(AutoPlan *plan, const Pool *active, const Rows *rows, const double *worths,
                         const RowSpace *space, Arena *scratch, Error *error) {
    double *const variances = ARENA_NEW(scratch, double, plan->count);
    WorkingSet set = {0};
    const bool ok = arena_ok(scratch, error) &&
                    g_optimal_solve(rows, space, plan->aimed, variances, error) &&
                    working_set_choose(&set, rows, space, plan->aimed, variances, 0,
                                       working_set_size(space->rank), error) &&
                    plan_opening(plan, active, &set, worths, space->rank, scratch, error) &&
                    twins_share(rows, space, variances, plan->aimed, error);
    working_set_free(&set);
    plan->spread.first_part = (double)space->rank / (double)plan->count;
    plan->spread.final_part = 1;
    return ok;
}

/* The estimator's rows, a level and the centred kernel, less the columns that never vary. */
static bool model_rows(const Situation *situation, const double *worths, Rows *rows, Arena *arena,
                       Error *error) {
    const Pool *const active = situation->active;
    Columns columns;
    if (!columns_start(&columns, situation->log, false, NULL, arena, error)) {
        return false;
    }
    double *const row = ARENA_NEW(arena, double, columns.width);
    double *cell = ARENA_NEW(arena, double, (active->count * columns.width));
    if (!arena_ok(arena, error)) {
        return false;
    }
    *rows = (Rows){.data = cell, .width = columns.first_kernel, .count = active->count};
    for (size_t column = columns.first_kernel; column < columns.width; column++) {
        rows->width += columns.scales[column - columns.first_kernel] > 0;
    }
    for (size_t position = 0; position < active->count; position++) {
        const double scale = sqrt(worths[position]);
        columns_row(&columns, active->arms[position], row);
        for (size_t column = 0; column < columns.width; column++) {
            if (column < columns.first_kernel ||
                columns.scales[column - columns.first_kernel] > 0) {
                *cell++ = scale * row[column];
            }
        }
    }
    return true;
}

/* 1 at most, and for all arms where there are no prices. */
static void find_worths(const AutoPlan *plan, double *worths) {
    for (size_t position = 0; position < plan->count; position++) {
        worths[position] = plan->aimed[position] * plan->thrift[position];
    }
    const double most = largest_of(worths, plan->count);
    for (size_t position = 0; position < plan->count; position++) {
        const double worth = worths[position] / most;
        worths[position] = fmax(worth, NEXT_TO_NOTHING);
    }
}

bool auto_aim_by_kernel(AutoPlan *plan, const Situation *situation, Error *error) {
    Arena scratch = {0};
    double *const worths = ARENA_NEW(&scratch, double, plan->count);
    if (!arena_ok(&scratch, error)) {
        return false;
    }
    find_worths(plan, worths);
    Rows rows;
    RowSpace space = {0};
    const bool ok = model_rows(situation, worths, &rows, &scratch, error) &&
                    row_space_find(&rows, &space, error) &&
                    (space.rank == 1 ||
                     aim_in_space(plan, situation->active, &rows, worths, &space, &scratch, error));
    plan->aims_by_rows = space.rank > 1;
    row_space_free(&space);
    arena_free(&scratch);
    return ok;
}
