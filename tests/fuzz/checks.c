#include "common/base/limits.h"
#include "common/base/words.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <unistr.h>

bool explained(bool ok, Error *error) {
    if (!ok) {
        REQUIRE(error->kind != ERROR_NONE && error->kind < ERROR_NUMERICAL);
        REQUIRE(error->detail[0] != '\0');
        REQUIRE(u8_check((const uint8_t *)error->detail, strlen(error->detail)) == NULL);
    }
    error->kind = ERROR_NONE;
    return ok;
}

static void check_id(Text id) {
    Error error;
    REQUIRE(id_check(id, &error));
}

static void check_ids(const IdTable *ids) {
    for (uint32_t index = 0; index < ids->count; index++) {
        check_id(ids_get(ids, index));
    }
}

static void check_values(const double *values, size_t count, bool may_be_missing) {
    for (size_t index = 0; index < count; index++) {
        REQUIRE(fabs(values[index]) <= LIMIT_MAGNITUDE || (may_be_missing && isnan(values[index])));
    }
}

static void check_history(const History *history, const IdTable *arms, const IdTable *tasks) {
    REQUIRE(history->arm_count == arms->count && history->task_count == tasks->count);
    REQUIRE(history->score_count > 0);
    check_ids(arms);
    check_ids(tasks);
    for (size_t index = 0; index < history->score_count; index++) {
        const Score *const score = &history->scores[index];
        REQUIRE(score->arm < arms->count && score->task < tasks->count);
        check_values(&score->score, 1, false);
    }
}

static bool try_matrix(Text file, const TableOptions *options, bool is_column) {
    Error error = {0};
    LabelledMatrix matrix;
    const bool ok = explained(
        (is_column ? matrix_read_column : matrix_read)(file, options, &matrix, &error), &error);
    if (ok) {
        REQUIRE(matrix.arm_count > 0 && matrix.width > 0);
        REQUIRE(matrix.width <= (is_column ? 1 : LIMIT_DIMENSION));
        REQUIRE(matrix.arms.count == 0 || matrix.arms.count == matrix.arm_count);
        check_ids(&matrix.arms);
        check_values(matrix.values, matrix.arm_count * matrix.width, is_column);
    }
    matrix_free(&matrix);
    return ok;
}

bool try_matrices(Text file, const TableOptions *options) {
    const bool is_kernel = try_matrix(file, options, false);
    return try_matrix(file, options, true) || is_kernel;
}

bool try_scores(Text file, const TableOptions *options) {
    Error error = {0};
    ScoreTable table;
    const bool ok = explained(scores_read_files(&file, 1, options, &table, &error), &error);
    if (ok) {
        check_history(&table.history, &table.arms, &table.tasks);
    }
    scores_free(&table);
    return ok;
}

static bool check_row(const FeedbackRow *row) {
    if (row->problem != ERROR_NONE) {
        REQUIRE(row->detail[0] != '\0');
        return false;
    }
    REQUIRE(row->round < LIMIT_SAFE_INTEGER && (row->round > 0 || row->task.data != NULL));
    REQUIRE(!row->observed || (row->round == 0 && row->arm.data != NULL));
    check_values(&row->reward, 1, false);
    check_id(row->task.data == NULL ? text_of("none") : row->task);
    check_id(row->arm.data == NULL ? text_of("none") : row->arm);
    return true;
}

/* A real post must succeed exactly when the dry run finds nothing wrong. */
bool try_feedback(FeedbackSource source) {
    Error error = {0};
    FeedbackRows rows;
    source.keep_bad_rows = true;
    bool is_clean = explained(feedback_rows_read(&source, &rows, &error), &error);
    for (size_t index = 0; index < rows.count; index++) {
        is_clean = check_row(&rows.rows[index]) && is_clean;
    }
    feedback_rows_free(&rows);
    source.keep_bad_rows = false;
    REQUIRE(explained(feedback_rows_read(&source, &rows, &error), &error) == is_clean);
    feedback_rows_free(&rows);
    return is_clean;
}

bool check_experiment(bool ok, ExperimentInput *input, Error *error) {
    if (explained(ok, error) && input->pool[0] != '\0') {
        REQUIRE(name_is_valid(text_of(input->pool)) && input->arms.count == 0);
    } else if (ok) {
        const Settings *const settings = &input->settings;
        const size_t arms = input->arms.count;
        REQUIRE(settings->select >= 1 && settings->select <= arms && settings->spanner_c >= 1);
        REQUIRE((settings->kernel == KERNEL_FIXED) == (input->kernel != NULL));
        REQUIRE((settings->kernel == KERNEL_NONE) == (settings->dimension == 0));
        check_ids(&input->arms);
        check_values(input->kernel, input->kernel == NULL ? 0 : arms * settings->dimension, false);
        check_values(input->prior_mean, input->prior_mean == NULL ? 0 : arms, true);
        if (input->has_history) {
            check_history(&input->history, &input->arms, &input->history_tasks);
        }
        for (size_t task = 0; input->groups.of_task != NULL && task < input->history.task_count;
             task++) {
            const uint32_t group = input->history.task_groups[task];
            REQUIRE(group < input->history.group_count || group == NO_INDEX);
        }
    }
    experiment_input_free(input);
    return ok;
}
