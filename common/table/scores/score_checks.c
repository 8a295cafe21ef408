#include "common/table/scores/score_checks.h"

#include "common/base/arena.h"
#include "common/table/cells/column_names.h"
#include "common/table/scores/column_checks.h"
#include "common/table/scores/grid.h"
#include "common/table/scores/id_list.h"

#include <math.h>

enum {
    MOST_SCORES_SORTED = 2000000, /* a larger table is checked for totals alone */
    LEAST_TO_JUDGE = 3,
    LEAST_RANKS_BY_VALUE = 4,
    LEAST_COUNTED_ROWS = 8 /* scores hardly run 1 to 8 down a table by chance */
};

/* A task whose scores differ this many times more than usual outweighs the rest of a small table.
 */
static const double DOMINANT_SPREAD = 10;
/* Scores this many times the usual ones are on another scale. */
static const double OTHER_SCALE = 3;
/* How close a mean without a telling name must be, as a share of the range of what it averages. */
static const double MEAN_TOLERANCE = 0.01;

typedef struct {
    Sorted scores; /* empty for a task without any */
    bool counts_rows;
    bool is_explained; /* a finding names it already */
} TaskProfile;

typedef struct {
    ScoreTable *table;
    bool tasks_are_columns;
    TaskProfile *tasks;
    double *values; /* under every task's scores */
    /* The lower medians over the tasks. */
    double usual_size;
    double usual_high;
    double usual_spread;
    OptionList *sizes;
    Error *error;
} Inspection;

static Text task_name(const Inspection *inspection, size_t task) {
    return ids_get(&inspection->table->tasks, (uint32_t)task);
}

static bool report(const Inspection *inspection, bool is_certain, const Error *finding) {
    Reading *const reading = &inspection->table->reading;
    if (is_certain && reading->columns.size > 0) {
        *inspection->error = *finding;
        return false;
    }
    return reading_warn(reading, finding, inspection->error);
}

static bool report_lines(const Inspection *inspection, bool of_arms, IdSample *lines,
                         bool is_certain, const char *what) {
    const bool are_columns =
        of_arms ? inspection->table->arms_are_columns : inspection->tasks_are_columns;
    Error finding;
    error_set(&finding, ERROR_INVALID, "%s %s %s",
              are_columns ? "column"
              : of_arms   ? "arm"
                          : "task",
              id_sample_finish(lines), what);
    error_advise(&finding, is_certain ? "; " : "; if it holds no scores, ");
    error_advise(&finding,
                 are_columns ? "name it in the option {drop}" : "remove it from the file");
    return lines->count == 0 || report(inspection, is_certain, &finding);
}

/* What crosses the lines that may be totals: tasks for arms, and arms for tasks. */
typedef struct {
    double sum;
    double count;
    double low;
    double high;
} Crossing;

typedef struct {
    uint32_t compared;
    uint32_t
        telling; /* cells that would not fit by chance: not 0 or 1, beside several that differ */
    bool misses_either; /* within rounding */
    bool misses_sum;
    bool misses_mean;
} TotalEvidence;

static void weigh_total(double value, const Crossing *all, TotalEvidence *evidence) {
    const double sum = all->sum - value;
    const double count = all->count - 1;
    if (count > 0) {
        evidence->compared++;
        evidence->telling +=
            count >= LEAST_TO_JUDGE && all->low < all->high && value != 0 && value != 1;
        evidence->misses_either |= !grid_is_summary(value, sum, count);
        evidence->misses_sum |= fabs(value - sum) > 1e-3 * fabs(sum);
        evidence->misses_mean |=
            fabs(value - sum / count) > MEAN_TOLERANCE * (all->high - all->low);
    }
}

static bool find_totals(const Inspection *inspection, bool of_arms, Arena *arena) {
    const History *const history = &inspection->table->history;
    const IdTable *const ids = of_arms ? &inspection->table->arms : &inspection->table->tasks;
    Crossing *const crossings =
        ARENA_NEW(arena, Crossing, of_arms ? history->task_count : history->arm_count);
    TotalEvidence *const lines = ARENA_NEW(arena, TotalEvidence, ids->count);
    if (!arena_ok(arena, inspection->error)) {
        return false;
    }
    const Score *const end = history->scores + history->score_count;
    for (const Score *score = history->scores; score < end; score++) {
        Crossing *const all = &crossings[of_arms ? score->task : score->arm];
        all->low = all->count == 0 || score->score < all->low ? score->score : all->low;
        all->high = all->count == 0 || score->score > all->high ? score->score : all->high;
        all->sum += score->score;
        all->count++;
    }
    for (const Score *score = history->scores; score < end; score++) {
        TotalEvidence *const line = &lines[of_arms ? score->arm : score->task];
        if (!(line->misses_either && line->misses_sum && line->misses_mean)) {
            weigh_total(score->score, &crossings[of_arms ? score->task : score->arm], line);
        }
    }
    IdSample certain = {0};
    IdSample likely = {0};
    for (uint32_t index = 0; index < ids->count; index++) {
        const TotalEvidence *const line = &lines[index];
        const Text id = ids_get(ids, index);
        const bool is_named =
            line->compared > 0 && !line->misses_either && column_name_role(id) == HOLDS_TOTALS;
        if (is_named ||
            (line->telling >= LEAST_TO_JUDGE &&
             (!line->misses_sum || (!line->misses_mean && line->telling > LEAST_TO_JUDGE)))) {
            /* A mean changes little, and a baseline may be called Mean. */
            const bool is_last = index + 1 == ids->count && !inspection->table->repeats_ids;
            id_sample_add(is_named && (is_last || (!line->misses_sum && line->misses_mean))
                              ? &certain
                              : &likely,
                          id);
            if (!of_arms && inspection->tasks != NULL) {
                inspection->tasks[index].is_explained = true;
            }
        }
    }
    return report_lines(inspection, of_arms, &certain, true, "sums up the others") &&
           report_lines(inspection, of_arms, &likely, false,
                        "is the sum or the mean of the others");
}

static double spread_of(Sorted scores) {
    return sorted_last(scores) - scores.values[0];
}

static double largest_size(Sorted scores) {
    return fmax(fabs(scores.values[0]), fabs(sorted_last(scores)));
}

static bool is_whole(double value) {
    return value == round(value);
}

/* A task's name is taken at its word only as the heading of a column. */
static NameFit hints(const Inspection *inspection, size_t task, ColumnHint hint) {
    const NameFit fit = column_name_hints(task_name(inspection, task), hint);
    return inspection->tasks_are_columns || fit == FITS_WHOLE ? fit : FITS_NOT;
}

static bool is_off_scale(const Inspection *inspection, Sorted scores) {
    return sorted_usual_size(scores) > OTHER_SCALE * inspection->usual_high;
}

static bool is_rank_by_name(const Inspection *inspection, size_t task) {
    const Sorted scores = inspection->tasks[task].scores;
    return hints(inspection, task, HINT_RANK) == FITS_WHOLE && sorted_are_ranks(scores, true) &&
           sorted_last(scores) > 1 && inspection->tasks_are_columns;
}

static bool counts_the_rows(const Inspection *inspection, size_t task) {
    const TaskProfile *const profile = &inspection->tasks[task];
    return profile->counts_rows && profile->scores.count >= LEAST_COUNTED_ROWS &&
           sorted_are_ranks(profile->scores, false) && inspection->tasks_are_columns &&
           !is_whole(inspection->usual_size);
}

/* Ratings from 1 to 5 of five arms are all different often enough. */
static bool may_be_rank(const Inspection *inspection, size_t task) {
    const Sorted scores = inspection->tasks[task].scores;
    const bool is_among_ratings = is_whole(inspection->usual_size) && inspection->usual_high > 1 &&
                                  inspection->usual_high <= 10 && sorted_last(scores) <= 10;
    if (hints(inspection, task, HINT_RANK) != FITS_NOT) {
        return scores.values[0] >= 0 && sorted_last(scores) > 1 &&
               (is_whole(sorted_last(scores)) || scores.values[0] >= 1);
    }
    return scores.count >= LEAST_RANKS_BY_VALUE && sorted_are_ranks(scores, false) &&
           !is_among_ratings;
}

static bool is_named_total(const Inspection *inspection, size_t task) {
    return hints(inspection, task, HINT_TOTAL) != FITS_NOT;
}

static bool is_named_size(const Inspection *inspection, size_t task) {
    const Sorted scores = inspection->tasks[task].scores;
    const NameFit fit = hints(inspection, task, HINT_NO_SCORE);
    return fit >= FITS_LAST_WORD ||
           (fit != FITS_NOT && OTHER_SCALE * largest_size(scores) < inspection->usual_size) ||
           ((fit != FITS_NOT || hints(inspection, task, HINT_AMOUNT) != FITS_NOT) &&
            is_off_scale(inspection, scores));
}

/* Its name and its values agree, and it would decide who leads. Where most tasks are so named, as
 * in a table of latencies, they are the scores. */
static bool is_size(const Inspection *inspection, size_t task) {
    return hints(inspection, task, HINT_NO_SCORE) >= FITS_LAST_WORD &&
           largest_size(inspection->tasks[task].scores) > OTHER_SCALE * inspection->usual_high;
}

static void find_sizes(const Inspection *inspection) {
    const size_t task_count = inspection->table->history.task_count;
    size_t named = 0;
    for (size_t task = 0; task < task_count; task++) {
        named += hints(inspection, task, HINT_NO_SCORE) != FITS_NOT;
    }
    OptionList *const sizes = inspection->sizes;
    for (size_t task = 0; 2 * named <= task_count && task < task_count; task++) {
        if (inspection->tasks[task].scores.count > 0 && is_size(inspection, task) &&
            sizes->count < OPTION_MOST_REPEATS) {
            sizes->items[sizes->count++] = task_name(inspection, task).data;
        }
    }
}

static bool outweighs_the_rest(const Inspection *inspection, size_t task) {
    const Sorted scores = inspection->tasks[task].scores;
    return is_off_scale(inspection, scores) &&
           spread_of(scores) > DOMINANT_SPREAD * inspection->usual_spread;
}

/* In order: a task is named by the first that fits. What most tasks share is no fault in them. */
static const struct {
    bool (*fits)(const Inspection *inspection, size_t task);
    bool is_certain;
    const char *what;
} TASK_RULES[] = {
    {is_rank_by_name, true, "holds ranks or row numbers, which would count as scores"},
    {counts_the_rows, true, "counts the rows, which would count as scores"},
    {may_be_rank, false, "seems to hold ranks or row numbers, and counts as a task"},
    {is_named_total, false, "is named like a total, and counts as one more task"},
    {is_named_size, false,
     "is named like a size, a cost or a standard error, and counts as a task"},
    {outweighs_the_rest, false, "is on a far larger scale than most tasks, and may outweigh them"},
};

static bool apply_task_rule(const Inspection *inspection, size_t rule) {
    const size_t task_count = inspection->table->history.task_count;
    size_t fitting = 0;
    for (size_t task = 0; task < task_count; task++) {
        fitting +=
            inspection->tasks[task].scores.count > 0 && TASK_RULES[rule].fits(inspection, task);
    }
    IdSample found = {0};
    for (size_t task = 0; fitting > 0 && 2 * fitting <= task_count + 1 && task < task_count;
         task++) {
        TaskProfile *const profile = &inspection->tasks[task];
        if (profile->scores.count > 0 && !profile->is_explained &&
            TASK_RULES[rule].fits(inspection, task)) {
            profile->is_explained = true;
            id_sample_add(&found, task_name(inspection, task));
        }
    }
    return report_lines(inspection, false, &found, TASK_RULES[rule].is_certain && task_count > 1,
                        TASK_RULES[rule].what);
}

static bool find_constant(const Inspection *inspection) {
    const History *const history = &inspection->table->history;
    size_t compared = 0;
    for (size_t task = 0; task < history->task_count; task++) {
        const Sorted scores = inspection->tasks[task].scores;
        if (scores.count > 0 && spread_of(scores) > 0) {
            return true;
        }
        compared +=
            scores.count > 1 || scores.values[0] == history->scores[0].score ? scores.count : 0;
    }
    Error finding;
    error_set(&finding, ERROR_INVALID, "%s",
              "no task tells one arm from another, as if the scores were a fixed pay");
    if (inspection->table->repeats_ids) {
        error_advise(&finding, "; the option {score_column} names another column");
    }
    return history->arm_count < 2 || compared < LEAST_TO_JUDGE ||
           2 * compared <= history->score_count || report(inspection, false, &finding);
}

/* `task` is NO_INDEX where it may be any. */
static bool report_strays(const Inspection *inspection, const Strays *strays, uint32_t task,
                          size_t other_tasks) {
    const ScoreTable *const table = inspection->table;
    const Score *score = table->history.scores;
    while (score->score != strays->value || (task != NO_INDEX && score->task != task)) {
        score++;
    }
    Error finding;
    error_set(&finding, ERROR_INVALID, "on task '%s', arm '%s' has ",
              task_name(inspection, score->task).data, ids_get(&table->arms, score->arm).data);
    strays_describe(strays, &finding);
    if (other_tasks > 0) {
        error_append(&finding, " Other tasks with such a score: %zu", other_tasks);
    }
    return report(inspection, false, &finding);
}

/* Last of all, since where tasks have too few scores to judge apart it sorts them together. */
static bool find_strays(const Inspection *inspection) {
    const History *const history = &inspection->table->history;
    Strays first = {0};
    uint32_t first_task = NO_INDEX;
    size_t others = 0;
    bool any_explained = false;
    for (uint32_t task = 0; task < history->task_count; task++) {
        const TaskProfile *const profile = &inspection->tasks[task];
        const Strays strays = profile->scores.count == 0 || profile->is_explained
                                  ? (Strays){0}
                                  : sorted_strays(profile->scores, inspection->usual_size);
        any_explained = any_explained || profile->is_explained;
        others += strays.count > 0 && first.count > 0;
        if (strays.count > 0 && first.count == 0) {
            first = strays;
            first_task = task;
        }
    }
    if (first.count == 0 && !any_explained &&
        history->score_count < LEAST_TO_JUDGE * history->task_count) {
        const Sorted all = {inspection->values, history->score_count};
        sorted_sort(all);
        first = sorted_strays(all, inspection->usual_size);
    }
    return first.count == 0 || report_strays(inspection, &first, first_task, others);
}

static double usual(const Inspection *inspection, double (*measure)(Sorted), double *space) {
    Sorted all = {space, 0};
    for (size_t task = 0; task < inspection->table->history.task_count; task++) {
        const Sorted scores = inspection->tasks[task].scores;
        space[all.count] = scores.count == 0 ? 0 : measure(scores);
        all.count += scores.count > 0;
    }
    sorted_sort(all);
    return sorted_usual_size(all);
}

static bool profile_tasks(Inspection *inspection, Arena *arena) {
    const History *const history = &inspection->table->history;
    TaskProfile *const tasks = inspection->tasks =
        ARENA_NEW(arena, TaskProfile, history->task_count);
    inspection->values = ARENA_NEW(arena, double, history->score_count + 1);
    double *const space = ARENA_NEW(arena, double, history->task_count);
    if (!arena_ok(arena, inspection->error)) {
        return false;
    }
    const Score *const end = history->scores + history->score_count;
    for (const Score *score = history->scores; score < end; score++) {
        tasks[score->task].scores.count++;
    }
    for (size_t task = 0, start = 0; task < history->task_count; task++) {
        const size_t count = tasks[task].scores.count;
        tasks[task] = (TaskProfile){{inspection->values + start, 0}, .counts_rows = true};
        start += count;
    }
    for (const Score *score = history->scores; score < end; score++) {
        Sorted *const scores = &tasks[score->task].scores;
        tasks[score->task].counts_rows &= scores->count == 0 || score->score > sorted_last(*scores);
        scores->values[scores->count++] = score->score;
    }
    for (size_t task = 0; task < history->task_count; task++) {
        sorted_sort(tasks[task].scores);
    }
    inspection->usual_size = usual(inspection, sorted_usual_size, space);
    inspection->usual_high = usual(inspection, largest_size, space);
    inspection->usual_spread = usual(inspection, spread_of, space);
    return true;
}

static bool find_lookalike_tasks(const Inspection *inspection) {
    const ScoreTable *const table = inspection->table;
    uint32_t pair[2] = {NO_INDEX, NO_INDEX};
    if (table->repeats_ids && !id_list_find_lookalikes(&table->tasks, pair, inspection->error)) {
        return false;
    }
    if (pair[0] == NO_INDEX) {
        return true;
    }
    Error finding;
    error_set(&finding, ERROR_INVALID,
              "'%s' and '%s' count as two tasks; if they are one, spell them alike",
              task_name(inspection, pair[0]).data, task_name(inspection, pair[1]).data);
    return report(inspection, false, &finding);
}

bool score_checks_run(ScoreTable *table, OptionList *sizes, Error *error) {
    Inspection inspection = {
        .table = table,
        .tasks_are_columns =
            !table->repeats_ids && !table->arms_are_columns && table->reading.columns.size > 0,
        .sizes = sizes,
        .error = error,
    };
    const bool is_small = table->history.score_count <= MOST_SCORES_SORTED;
    Arena arena = {0};
    bool ok = (!is_small || profile_tasks(&inspection, &arena)) &&
              find_totals(&inspection, true, &arena) && find_totals(&inspection, false, &arena);
    for (size_t rule = 0; ok && is_small && rule < COUNT_OF(TASK_RULES); rule++) {
        ok = apply_task_rule(&inspection, rule);
    }
    ok = ok && (!is_small || (find_constant(&inspection) && find_lookalike_tasks(&inspection) &&
                              find_strays(&inspection)));
    if (ok && is_small && sizes != NULL && inspection.tasks_are_columns) {
        find_sizes(&inspection);
    }
    arena_free(&arena);
    return ok;
}
