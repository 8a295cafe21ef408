/* Lawley's iteration: with S the residuals' covariance and D the arms' own variances, the loadings
 * are √D·q·√(λ − 1) for the leading eigenpairs (λ, q) of S/√D√Dᵀ, and D is what they leave of S's
 * diagonal. Subspace iteration finds the eigenpairs while D settles. */
#include "common/design/history/factor_analysis.h"

#include "common/base/random.h"
#include "common/base/work.h"
#include "common/design/constants.h"
#include "common/linalg/linalg.h"
#include "common/linalg/wide.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = PRIOR_MAX_RANK,
    REFITS = 10,
    REFITS_FOR_RANK = 4,
    STEPS_PER_REFIT = 2,
    OPENING_STEPS = 3,
    CELLS_AHEAD = 8,
    DOUBLES_PER_CACHE_LINE = 8
};

typedef struct {
    const TwoWayTable *table;
    double *own;     /* D */
    double *vectors; /* arm_count x WIDTH */
    double *images;  /* likewise */
    double *task_weights;
    double values[WIDTH];
    double usual_load; /* of a task: arms / tasks, where there are no gaps */
    double edge;       /* the largest eigenvalue of pure noise */
    double tasks;      /* how many would give the overlap between arms that there is */
    size_t max_rank;
    size_t rank;
} FactorAnalysis;

static void add_scaled(double *restrict to, double multiplier, const double *restrict from) {
#pragma GCC unroll 16 /* so that a sum stays in registers */
    for (size_t column = 0; column < WIDTH; column++) {
        to[column] += multiplier * from[column];
    }
}

static void scale_row(double *row, double multiplier) {
    for (size_t column = 0; column < WIDTH; column++) {
        row[column] *= multiplier;
    }
}

/* The imagined cells are empty, so that two arms whose only task is the same make no factor. */
static void whiten(const FactorAnalysis *analysis, double *rows) {
    const TwoWayTable *const table = analysis->table;
    for (size_t arm = 0; arm < table->arm_count; arm++) {
        const double cells = table->counts[arm] + IMAGINED_COUNT;
        scale_row(rows + arm * WIDTH, 1 / sqrt(analysis->own[arm] * cells));
    }
}

WIDE_LOOPS static void multiply_by_covariance(const FactorAnalysis *analysis) {
    const TwoWayTable *const table = analysis->table;
    const size_t cells = table->starts[table->task_count];
    whiten(analysis, analysis->vectors);
    memset(analysis->images, 0, table->arm_count * WIDTH * sizeof(double));
    for (size_t task = 0; task < table->task_count; task++) {
        double sum[WIDTH] = {0};
        for (size_t cell = table->starts[task]; cell < table->starts[task + 1]; cell++) {
            /* With many arms their rows outgrow the cache, and the cells name them in no order. */
            const size_t soon =
                (size_t)table->arms[cell + CELLS_AHEAD < cells ? cell + CELLS_AHEAD : cell] * WIDTH;
            for (size_t column = 0; column < WIDTH; column += DOUBLES_PER_CACHE_LINE) {
                __builtin_prefetch(analysis->vectors + soon + column);
                __builtin_prefetch(analysis->images + soon + column);
            }
            add_scaled(sum, table->residuals[cell],
                       analysis->vectors + (size_t)table->arms[cell] * WIDTH);
        }
        scale_row(sum, analysis->task_weights[task]);
        for (size_t cell = table->starts[task]; cell < table->starts[task + 1]; cell++) {
            add_scaled(analysis->images + (size_t)table->arms[cell] * WIDTH, table->residuals[cell],
                       sum);
        }
    }
    whiten(analysis, analysis->images);
}

/* Leaves the vectors orthonormal or zero. The values are right if they were so before. */
static bool power_steps(FactorAnalysis *analysis, int steps, Error *error) {
    const size_t arms = analysis->table->arm_count;
    double *const values = analysis->values;
    for (int step = 0; step < steps; step++) {
        double rotation[WIDTH * WIDTH];
        multiply_by_covariance(analysis);
        linalg_syrk(arms, WIDTH, 1, analysis->images, 0, rotation);
        if (!work_is_wanted(error) || !linalg_eigen(WIDTH, rotation, values, error)) {
            return false;
        }
        const double negligible = fmax(1e-13 * values[0], 1e-100);
        for (size_t factor = 0; factor < WIDTH; factor++) {
            values[factor] = values[factor] > negligible ? sqrt(values[factor]) : 0;
            scale_row(rotation + factor * WIDTH, values[factor] > 0 ? 1 / values[factor] : 0);
        }
        linalg_gemm(AS_IS, TRANSPOSED, arms, WIDTH, WIDTH, 1, analysis->images, rotation, 0,
                    analysis->vectors);
    }
    return true;
}

/* The Marchenko–Pastur edge (1 + √(arms / tasks))², written so as to suit any pattern of gaps. */
static void measure_shape(FactorAnalysis *analysis) {
    const TwoWayTable *const table = analysis->table;
    double loads = 0;
    double squared_loads = 0;
    double met_pairs = 0;
    for (size_t task = 0; task < table->task_count; task++) {
        double load = 0;
        for (size_t cell = table->starts[task]; cell < table->starts[task + 1]; cell++) {
            load += 1 / (table->counts[table->arms[cell]] + IMAGINED_COUNT);
        }
        const double size = (double)(table->starts[task + 1] - table->starts[task]);
        loads += load;
        squared_loads += load * load;
        met_pairs += size * (size - 1);
    }
    const double cells = (double)table->starts[table->task_count];
    const double pairs = cells * cells - linalg_dot(table->arm_count, table->counts, table->counts);
    analysis->usual_load = squared_loads / loads;
    analysis->edge = EDGE_MARGIN * pow(1 + sqrt(analysis->usual_load), 2);
    analysis->tasks = met_pairs > 0 ? pairs / met_pairs : 1;
    /* Beyond these, factors would fit the table exactly and say nothing of a new task. */
    const double identifiable =
        fmin((double)table->arm_count, analysis->tasks - 1) / LINES_PER_FACTOR;
    analysis->max_rank = (size_t)fmax(0, fmin((double)analysis->max_rank, identifiable + 1e-9));
}

/* The edge takes the tasks to be alike. One with larger residuals than the rest, or with far more
 * arms, would pass it alone, as a factor of its own. So it is weighed down to the load at which
 * that begins. */
static void weigh_tasks(const FactorAnalysis *analysis) {
    const TwoWayTable *const table = analysis->table;
    const double most_load = analysis->usual_load + sqrt(analysis->usual_load);
    for (size_t task = 0; task < table->task_count; task++) {
        double load = 0;
        for (size_t cell = table->starts[task]; cell < table->starts[task + 1]; cell++) {
            const size_t arm = table->arms[cell];
            load += table->residuals[cell] * table->residuals[cell] /
                    (analysis->own[arm] * (table->counts[arm] + IMAGINED_COUNT));
        }
        analysis->task_weights[task] = load > most_load ? most_load / load : 1;
    }
}

/* Sets the rank and the loadings, which go in `images`. */
static void take_loadings(FactorAnalysis *analysis) {
    analysis->rank = 0;
    while (analysis->rank < analysis->max_rank &&
           analysis->values[analysis->rank] > analysis->edge) {
        analysis->rank++;
    }
    for (size_t arm = 0; arm < analysis->table->arm_count; arm++) {
        for (size_t factor = 0; factor < analysis->rank; factor++) {
            const size_t cell = arm * WIDTH + factor;
            analysis->images[cell] =
                analysis->vectors[cell] * sqrt(analysis->own[arm] * (analysis->values[factor] - 1));
        }
    }
}

static double shared_variance(const FactorAnalysis *analysis, size_t arm) {
    const double *const loadings = analysis->images + arm * WIDTH;
    return linalg_dot(analysis->rank, loadings, loadings);
}

static void refit_own_variances(FactorAnalysis *analysis) {
    const TwoWayTable *const table = analysis->table;
    const double overfit = analysis->tasks / (analysis->tasks - (double)analysis->rank);
    for (size_t arm = 0; arm < table->arm_count; arm++) {
        const double whole = table->residual_variances[arm];
        const double left = (whole - shared_variance(analysis, arm)) * overfit;
        const double own = fmin(fmax(left, LEAST_OWN_SHARE * whole), whole);
        scale_row(analysis->vectors + arm * WIDTH, sqrt(analysis->own[arm] / own));
        analysis->own[arm] = own;
    }
}

/* An arm seen on a tenth of the tasks shows a tenth of its shared variance. One with few cells has
 * mostly noise for loadings, and gets less of it back. */
static void restore_thinned_loadings(FactorAnalysis *analysis) {
    const TwoWayTable *const table = analysis->table;
    for (size_t arm = 0; arm < table->arm_count; arm++) {
        const double shown = shared_variance(analysis, arm);
        const double count = table->counts[arm];
        if (shown > 0 && count < analysis->tasks) {
            const double trust = count / (count + CELLS_FOR_A_LOADING + (double)analysis->rank);
            const double hidden = fmin(shown * trust * (analysis->tasks / count - 1),
                                       MOST_RESTORED_SHARE * analysis->own[arm]);
            scale_row(analysis->images + arm * WIDTH, sqrt(1 + hidden / shown));
            analysis->own[arm] -= hidden;
        }
    }
}

/* The weights would also shrink the true factors, so they only decide how many there are. */
static void settle_rank(FactorAnalysis *analysis) {
    for (size_t task = 0; task < analysis->table->task_count; task++) {
        if (analysis->task_weights[task] < 1) {
            analysis->task_weights[task] = 1;
            analysis->max_rank = analysis->rank;
        }
    }
}

static bool analyse(FactorAnalysis *analysis, Error *error) {
    weigh_tasks(analysis);
    Random random = random_keyed(0, 0);
    for (size_t cell = 0; cell < analysis->table->arm_count * WIDTH; cell++) {
        analysis->vectors[cell] = random_uniform(&random) - 0.5;
    }
    for (int refit = 0; refit < REFITS && analysis->max_rank > 0; refit++) {
        if (!power_steps(analysis, STEPS_PER_REFIT + (refit == 0 ? OPENING_STEPS : 0), error)) {
            return false;
        }
        take_loadings(analysis);
        refit_own_variances(analysis);
        if (refit + 1 == REFITS_FOR_RANK) {
            settle_rank(analysis);
        }
    }
    restore_thinned_loadings(analysis);
    return true;
}

bool factor_analysis_fit(FactorModel *factors, const TwoWayTable *table, size_t max_rank,
                         Arena *arena, Error *error) {
    FactorAnalysis analysis = {
        .table = table,
        .own = ARENA_NEW(arena, double, table->arm_count),
        .vectors = ARENA_NEW(arena, double, WIDTH * table->arm_count),
        .images = ARENA_NEW(arena, double, WIDTH * table->arm_count),
        .task_weights = ARENA_NEW(arena, double, table->task_count),
        .max_rank = max_rank,
    };
    if (!arena_ok(arena, error)) {
        return false;
    }
    memcpy(analysis.own, table->residual_variances, table->arm_count * sizeof(double));
    measure_shape(&analysis);
    if (analysis.max_rank > 0 && !analyse(&analysis, error)) {
        return false;
    }
    *factors = (FactorModel){analysis.rank, analysis.images, analysis.own};
    return true;
}

void factor_analysis_of_task(const FactorModel *factors, const TwoWayTable *table, size_t task,
                             double *values) {
    for (size_t factor = 0; factor < factors->rank; factor++) {
        double weighted_sum = 0;
        double precision = 1;
        for (size_t cell = table->starts[task]; cell < table->starts[task + 1]; cell++) {
            const size_t arm = table->arms[cell];
            const double loading = factors->loadings[arm * WIDTH + factor];
            weighted_sum += loading * table->residuals[cell] / factors->own_variances[arm];
            precision += loading * loading / factors->own_variances[arm];
        }
        values[factor] = weighted_sum / precision;
    }
}
