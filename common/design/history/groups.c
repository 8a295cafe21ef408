/* A one-way analysis of variance of each arm's residuals, pooled over the arms. Each arm's are in
 * units of its own deviation, so that a few noisy arms do not decide. */
#include "common/design/history/groups.h"

#include "common/design/constants.h"
#include "common/schedule/prior_columns.h"

#include <math.h>

/* Of one arm. */
typedef struct {
    double count;
    double sum;
    double squares;
    double groups;
    double squared_counts; /* Σ over groups of count² */
    double explained;      /* Σ over groups of sum² / count */
    double count_in_group; /* 0 between groups, like the next */
    double sum_in_group;
} GroupSums;

/* `next` links each task, counted from 1, to another of its group. Returns the group's tasks. */
static double add_group(const TwoWayTable *table, const size_t *next, size_t first,
                        GroupSums *arms) {
    double tasks = 0;
    for (size_t task = first; task > 0; task = next[task - 1]) {
        tasks += table->starts[task] > table->starts[task - 1];
        for (size_t cell = table->starts[task - 1]; cell < table->starts[task]; cell++) {
            GroupSums *const arm = &arms[table->arms[cell]];
            const double residual =
                table->residuals[cell] / sqrt(table->residual_variances[table->arms[cell]]);
            arm->count_in_group++;
            arm->sum_in_group += residual;
            arm->squares += residual * residual;
        }
    }
    for (size_t task = first; task > 0; task = next[task - 1]) {
        for (size_t cell = table->starts[task - 1]; cell < table->starts[task]; cell++) {
            GroupSums *const arm = &arms[table->arms[cell]];
            if (arm->count_in_group > 0) {
                arm->groups++;
                arm->count += arm->count_in_group;
                arm->sum += arm->sum_in_group;
                arm->squared_counts += arm->count_in_group * arm->count_in_group;
                arm->explained += arm->sum_in_group * arm->sum_in_group / arm->count_in_group;
                arm->count_in_group = arm->sum_in_group = 0;
            }
        }
    }
    return tasks;
}

/* The share of a residual's variance that its group's other tasks have too, or NaN. */
static double intraclass_correlation(const GroupSums *arms, size_t count) {
    double between = 0;
    double between_freedom = 0;
    double within = 0;
    double within_freedom = 0;
    double sizes = 0;
    for (const GroupSums *arm = arms; arm < arms + count; arm++) {
        if (arm->count > 0) {
            between += arm->explained - arm->sum * arm->sum / arm->count;
            between_freedom += arm->groups - 1;
            within += arm->squares - arm->explained;
            within_freedom += arm->count - arm->groups;
            sizes += arm->count - arm->squared_counts / arm->count;
        }
    }
    if (between_freedom == 0 || within_freedom == 0) {
        return NAN;
    }
    const double of_tasks = fmax(within, 0) / within_freedom;
    const double of_groups = fmax(between - between_freedom * of_tasks, 0) / sizes;
    return of_groups / (of_groups + of_tasks);
}

bool groups_share(const TwoWayTable *table, const History *history, double *share, Arena *arena,
                  Error *error) {
    *share = USUAL_SHARE;
    if (history->group_count < 2) {
        return true;
    }
    size_t *const firsts = ARENA_NEW(arena, size_t, history->group_count);
    size_t *const next = ARENA_NEW(arena, size_t, table->task_count);
    GroupSums *const arms = ARENA_NEW(arena, GroupSums, table->arm_count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (size_t task = 0; task < table->task_count; task++) {
        if (history->task_groups[task] < history->group_count) {
            next[task] = firsts[history->task_groups[task]];
            firsts[history->task_groups[task]] = task + 1;
        }
    }
    double groups = 0;
    double inverse_sizes = 0;
    for (size_t group = 0; group < history->group_count; group++) {
        const double tasks = add_group(table, next, firsts[group], arms);
        groups += tasks > 0;
        inverse_sizes += tasks > 0 ? 1 / tasks : 0;
    }
    const double common = intraclass_correlation(arms, table->arm_count);
    if (!isnan(common)) {
        /* The further group is taken to be as large as these, and the history's mean errs too. */
        const double measured = (common + (1 - common) * inverse_sizes / groups) * (1 + 1 / groups);
        *share = ((groups - 1) * measured + IMAGINED_FREEDOM * USUAL_SHARE) /
                 (groups - 1 + IMAGINED_FREEDOM);
    }
    return true;
}
