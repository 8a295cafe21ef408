#include "common/design/history/two_way_table.h"

#include "common/design/constants.h"

#include <math.h>
#include <string.h>

enum {
    MAX_SWEEPS = 100
};

static const double SETTLED = 1e-7;
/* Of the total variance. It keeps a history without noise from dividing by zero. */
static const double LEAST_VARIANCE = 1e-6;

double moderated_variance(double scatter, double freedom, double pooled) {
    return (scatter + IMAGINED_COUNT * pooled) / (fmax(freedom, 0) + IMAGINED_COUNT);
}

static void find_units(TwoWayTable *table, const History *history) {
    double scatter = 0;
    for (size_t index = 0; index < history->score_count; index++) {
        const double score = history->scores[index].score;
        const double step = score - table->centre;
        table->centre += step / (double)(index + 1);
        scatter += step * (score - table->centre);
    }
    table->scale = scatter > 0 ? sqrt(scatter / (double)history->score_count) : 0;
}

static void group_by_task(TwoWayTable *table, const History *history) {
    size_t *const ends = table->starts + 1;
    for (size_t index = 0; index < history->score_count; index++) {
        ends[history->scores[index].task]++;
    }
    size_t total = 0;
    for (size_t task = 0; task < table->task_count; task++) {
        const size_t size = ends[task];
        ends[task] = total;
        total += size;
    }
    for (size_t index = 0; index < history->score_count; index++) {
        const Score score = history->scores[index];
        const size_t cell = ends[score.task]++;
        table->arms[cell] = score.arm;
        table->residuals[cell] = (score.score - table->centre) / table->scale;
    }
}

/* `sums` and `repeats` have one an arm, zero before and after. */
static void merge_repeats(TwoWayTable *table, double *sums, double *repeats) {
    size_t kept = 0;
    size_t first = 0;
    for (size_t task = 0; task < table->task_count; task++) {
        const size_t end = table->starts[task + 1];
        for (size_t cell = first; cell < end; cell++) {
            sums[table->arms[cell]] += table->residuals[cell];
            repeats[table->arms[cell]]++;
        }
        for (size_t cell = first; cell < end; cell++) {
            const uint32_t arm = table->arms[cell];
            if (repeats[arm] > 0) {
                table->arms[kept] = arm;
                table->residuals[kept++] = sums[arm] / repeats[arm];
                table->counts[arm]++;
                sums[arm] = repeats[arm] = 0;
            }
        }
        first = end;
        table->starts[task + 1] = kept;
    }
}

/* Sets each arm's mean given the task effects, and returns the largest change. */
static double update_means(TwoWayTable *table, double *sums) {
    memset(sums, 0, table->arm_count * sizeof *sums);
    for (size_t task = 0; task < table->task_count; task++) {
        for (size_t cell = table->starts[task]; cell < table->starts[task + 1]; cell++) {
            sums[table->arms[cell]] += table->residuals[cell] - table->effects[task];
        }
    }
    double change = 0;
    for (size_t arm = 0; arm < table->arm_count; arm++) {
        const double mean = sums[arm] / fmax(table->counts[arm], 1);
        change = fmax(change, fabs(mean - table->means[arm]));
        table->means[arm] = mean;
    }
    return change;
}

/* Sets the two pooled variances, and then each task's effect, given the arms' means. */
static void update_effects(TwoWayTable *table, double scored_arms) {
    double scatter = 0;
    double between_tasks = 0;
    double scored_tasks = 0;
    for (size_t task = 0; task < table->task_count; task++) {
        double sum = 0;
        for (size_t cell = table->starts[task]; cell < table->starts[task + 1]; cell++) {
            const double deviation = table->residuals[cell] - table->means[table->arms[cell]];
            sum += deviation;
            scatter += deviation * deviation;
        }
        const double size = (double)(table->starts[task + 1] - table->starts[task]);
        table->effects[task] = sum;
        between_tasks += size > 0 ? sum * sum / size : 0;
        scored_tasks += size > 0;
    }
    const double freedom = (double)table->starts[table->task_count] - scored_arms;
    const double noise =
        fmax((scatter + IMAGINED_FREEDOM) / (freedom + IMAGINED_FREEDOM), LEAST_VARIANCE);
    const double within = (scatter - between_tasks + IMAGINED_FREEDOM * noise) /
                          (fmax(freedom - scored_tasks + 1, 0) + IMAGINED_FREEDOM);
    table->noise_variance = noise;
    table->residual_variance = fmin(fmax(within, LEAST_VARIANCE), noise);

    const double effect_variance = noise - table->residual_variance;
    double total = 0;
    for (size_t task = 0; task < table->task_count; task++) {
        const double size = (double)(table->starts[task + 1] - table->starts[task]);
        table->effects[task] *=
            effect_variance / (size * effect_variance + table->residual_variance);
        total += table->effects[task];
    }
    /* The sweeps would take long to move a common shift from the effects to the means. */
    for (size_t task = 0; task < table->task_count; task++) {
        table->effects[task] -=
            table->starts[task + 1] > table->starts[task] ? total / scored_tasks : 0;
    }
}

static void leave_residuals(TwoWayTable *table) {
    for (size_t task = 0; task < table->task_count; task++) {
        for (size_t cell = table->starts[task]; cell < table->starts[task + 1]; cell++) {
            const uint32_t arm = table->arms[cell];
            const double deviation = table->residuals[cell] - table->means[arm];
            const double residual = deviation - table->effects[task];
            table->residuals[cell] = residual;
            table->noise_variances[arm] += deviation * deviation;
            table->residual_variances[arm] += residual * residual;
        }
    }
    for (size_t arm = 0; arm < table->arm_count; arm++) {
        const double freedom = table->counts[arm] - 1;
        table->noise_variances[arm] =
            moderated_variance(table->noise_variances[arm], freedom, table->noise_variance);
        table->residual_variances[arm] =
            moderated_variance(table->residual_variances[arm], freedom, table->residual_variance);
    }
}

bool two_way_table_fit(TwoWayTable *table, size_t arm_count, const History *history, Arena *arena,
                       Error *error) {
    *table = (TwoWayTable){
        .arm_count = arm_count,
        .task_count = history->task_count,
        .starts = ARENA_NEW(arena, size_t, history->task_count + 1),
        .arms = ARENA_NEW(arena, uint32_t, history->score_count),
        .residuals = ARENA_NEW(arena, double, history->score_count),
        .effects = ARENA_NEW(arena, double, history->task_count),
        .counts = ARENA_NEW(arena, double, arm_count),
        .means = ARENA_NEW(arena, double, arm_count),
        .noise_variances = ARENA_NEW(arena, double, arm_count),
        .residual_variances = ARENA_NEW(arena, double, arm_count),
    };
    double *const scratch = ARENA_NEW(arena, double, 2 * arm_count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    find_units(table, history);
    if (table->scale == 0) {
        return true;
    }
    group_by_task(table, history);
    merge_repeats(table, scratch, scratch + arm_count);
    double scored_arms = 0;
    for (size_t arm = 0; arm < arm_count; arm++) {
        scored_arms += table->counts[arm] > 0;
    }
    update_means(table, scratch);
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        update_effects(table, scored_arms);
        if (update_means(table, scratch) < SETTLED) {
            break;
        }
    }
    leave_residuals(table);
    return true;
}
