/* Walks the grid of shapes (10) outward from the best one so far, along each variance until the
 * weight (13) has fallen away. So it reaches any ratio of signal to noise, and the more rewards
 * there are, the fewer shapes it visits. */
#include "common/estimate/model/posterior.h"

#include "common/base/work.h"
#include "common/estimate/model/constants.h"
#include "common/estimate/model/solver.h"
#include "common/linalg/linalg.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    Posterior *posterior;
    Arena *arena;
    Solver solver;
    Shape usual;
    Shape shape;
    int factors_step; /* where the last walk along each axis found its best */
    int kernel_step;
    double best;        /* the log weight of the best shape, which has weight 1 */
    Component *filling; /* NULL until a shape with the present `own` counts */
    bool is_given_up;
    Error *error;
} GridSearch;

/* Sets one variance to this step of the grid, and returns the best log weight found there. */
typedef double (*GridVisit)(GridSearch *search, int step);

static double walk(GridSearch *search, GridVisit visit, int *best_step) {
    const int start = *best_step;
    const double at_start = visit(search, start);
    double best = at_start;
    for (int direction = 1; direction >= -1; direction -= 2) {
        double previous = at_start;
        for (int step = start + direction; step >= -STEPS_DOWN && step <= STEPS_UP;
             step += direction) {
            if (search->is_given_up || !work_is_wanted(search->error)) {
                search->is_given_up = true;
                return best;
            }
            const double log_weight = visit(search, step);
            if (log_weight > best) {
                best = log_weight;
                *best_step = step;
            }
            if (log_weight <= previous && log_weight < search->best - NEGLIGIBLE_LOG_WEIGHT) {
                break;
            }
            previous = log_weight;
        }
    }
    return best;
}

static bool open_component(GridSearch *search) {
    Posterior *const posterior = search->posterior;
    const size_t width = search->solver.width;
    double *const values = ARENA_NEW(search->arena, double, (width + 1) * width);
    if (values != NULL) {
        search->filling = &posterior->components[posterior->count++];
        *search->filling =
            (Component){.shape = search->shape, .mean = values, .covariance = values + width};
    }
    return values != NULL;
}

/* The component keeps the mean and covariance of the shapes in it (14). */
static void absorb(Component *component, Solver *solver, double weight) {
    const size_t width = solver->width;
    component->weight += weight;
    const double share = weight / component->weight;
    component->noise += share * (solver->noise - component->noise);
    component->same_units += share * (solver->same_units - component->same_units);
    double *const step = solver->mean;
    linalg_axpy(width, -1, component->mean, step);
    linalg_axpy(width, share, step, component->mean);
    for (size_t cell = 0; cell < width * width; cell++) {
        component->covariance[cell] =
            (1 - share) * component->covariance[cell] + share * solver->covariance[cell];
    }
    linalg_ger(width, width, share * (1 - share), step, step, component->covariance);
}

static double visit_shape(GridSearch *search) {
    const double log_weight = solver_log_weight(&search->solver, &search->shape);
    if (!(log_weight > search->best - NEGLIGIBLE_LOG_WEIGHT) ||
        (search->filling == NULL && !open_component(search))) {
        return log_weight;
    }
    if (log_weight > search->best) {
        for (size_t index = 0; index < search->posterior->count; index++) {
            search->posterior->components[index].weight *= exp(search->best - log_weight);
        }
        search->best = log_weight;
    }
    solver_moments(&search->solver);
    absorb(search->filling, &search->solver, exp(log_weight - search->best));
    return log_weight;
}

static double visit_factors(GridSearch *search, int step) {
    search->shape.factors = search->usual.factors * exp(GRID_STEP * step);
    return visit_shape(search);
}

static double visit_kernel(GridSearch *search, int step) {
    search->shape.kernel = search->usual.kernel * exp(GRID_STEP * step);
    return search->usual.factors > 0 ? walk(search, visit_factors, &search->factors_step)
                                     : visit_shape(search);
}

static double visit_own(GridSearch *search, int step) {
    search->shape.own = search->usual.own * exp(GRID_STEP * step);
    search->filling = NULL;
    solver_weigh_arms(&search->solver, &search->shape);
    return search->usual.kernel > 0 ? walk(search, visit_kernel, &search->kernel_step)
                                    : visit_kernel(search, 0);
}

static void explore(GridSearch *search, bool trusts_prior) {
    search->usual = hypotheses_usual_shape(&search->solver.hypotheses, trusts_prior);
    search->shape = search->usual;
    search->factors_step = search->kernel_step = 0;
    int own_step = 0;
    walk(search, visit_own, &own_step);
}

static double total_weight(const Posterior *posterior) {
    double total = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        total += posterior->components[index].weight;
    }
    return total;
}

static void keep_what_counts(Posterior *posterior) {
    const double least = exp(-NEGLIGIBLE_LOG_WEIGHT) * total_weight(posterior);
    size_t kept = 0;
    for (size_t index = 0; index < posterior->count; index++) {
        if (posterior->components[index].weight >= least) {
            posterior->components[kept++] = posterior->components[index];
        }
    }
    posterior->count = kept;
    const double total = total_weight(posterior);
    posterior->other_units = 0;
    for (Component *each = posterior->components; each < posterior->components + kept; each++) {
        each->weight /= total;
        posterior->other_units += each->weight * (1 - each->same_units);
    }
}

/* `rows` has room for the block's rows and values. */
static bool link_block(const Component *component, const Likelihood *likelihood, const Block *block,
                       double *rows) {
    const size_t width = likelihood->columns.width + 1;
    const size_t size = block->size;
    double *const lower = component->own_factors + block->first_cell;
    memcpy(lower, block->precision, size * size * sizeof *lower);
    for (size_t index = 0; index < size; index++) {
        const uint32_t position = likelihood->blocks.members[block->first + index];
        const double own =
            own_variance(likelihood, &component->shape, likelihood->teams.arms[position]);
        lower[index * (size + 1)] += 1 / fmax(own, DBL_MIN);
        likelihood_copy(likelihood, position, rows + index * width);
    }
    if (!linalg_cholesky(size, lower)) {
        return false;
    }
    double *const explained = component->explained + block->first * width;
    linalg_gemm(AS_IS, AS_IS, size, width, size, 1, block->precision, rows, 0, explained);
    linalg_solve_columns(AS_IS, size, lower, width, explained);
    linalg_solve_columns(TRANSPOSED, size, lower, width, explained);
    return true;
}

bool component_link(Component *component, const Likelihood *likelihood, Arena *arena,
                    Error *error) {
    const Blocks *const blocks = &likelihood->blocks;
    const size_t width = likelihood->columns.width + 1;
    if (blocks->count == 0) {
        return true;
    }
    component->explained = ARENA_NEW(arena, double, (blocks->member_count * width));
    component->own_factors = ARENA_NEW(arena, double, blocks->cell_count);
    double *const rows = ARENA_NEW(arena, double, (blocks->largest * width));
    bool ok = arena_ok(arena, error);
    for (const Block *block = blocks->blocks; ok && block < blocks->blocks + blocks->count;
         block++) {
        ok = link_block(component, likelihood, block, rows) ||
             FAIL(error, ERROR_NUMERICAL, UNFITTED);
    }
    return ok;
}

_Static_assert(MAX_COMPONENTS >= 2 * (STEPS_DOWN + STEPS_UP + 1), "room for every step of a walk");

bool posterior_fit(Posterior *posterior, const Likelihood *likelihood, Arena *arena, Error *error) {
    GridSearch search = {.posterior = posterior, .arena = arena, .best = -INFINITY, .error = error};
    if (!solver_start(&search.solver, likelihood, arena, error)) {
        return false;
    }
    posterior->likelihood = likelihood;
    posterior->freedom = search.solver.freedom;
    posterior->count = 0;
    if (likelihood->columns.has_prior) {
        explore(&search, true);
    }
    explore(&search, false);
    if (search.is_given_up || !arena_ok(arena, error)) {
        return false;
    }
    keep_what_counts(posterior);
    bool ok = posterior->count > 0 || FAIL(error, ERROR_NUMERICAL, UNFITTED);
    for (size_t index = 0; ok && index < posterior->count; index++) {
        ok = component_link(&posterior->components[index], likelihood, arena, error);
    }
    return ok;
}
