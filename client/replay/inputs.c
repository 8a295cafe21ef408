#include "client/replay/inputs.h"

#include "client/terminal/answer_files.h"
#include "client/terminal/files.h"
#include "client/terminal/reading_print.h"
#include "client/terminal/score_files.h"
#include "common/base/memory.h"
#include "common/documents/arm_amounts.h"
#include "common/table/scores/id_list.h"
#include "common/table/scores/matrix.h"

#include <stdio.h>

static bool read_scores(const InputFiles *files, Inputs *inputs, Error *error) {
    TableOptions options = files->score_options;
    options.minimizes = files->goal == GOAL_MINIMIZE;
    const bool ok =
        files->gold == NULL
            ? score_file_read(files->scores, &options, &inputs->table, error)
            : answer_files_grade(&files->scores, 1, &options, files->gold, &inputs->table, error);
    reading_print_warnings(&inputs->table.reading);
    return ok;
}

static bool read_groups(const char *path, const Inputs *inputs, TaskGroups *groups, Error *error) {
    Buffer content = {0};
    const bool ok = file_read(path, &content, error) &&
                    (groups_read(buffer_text(&content), &inputs->table.tasks, groups, error) ||
                     FAIL_AT(error, "%s", file_label(path)));
    buffer_free(&content);
    return ok;
}

static bool deal_folds(const InputFiles *files, Inputs *inputs, Error *error) {
    const size_t tasks = inputs->table.history.task_count;
    const size_t folds = files->folds < tasks ? files->folds : tasks;
    TaskGroups *const groups = &inputs->groups;
    groups->of_task = memory_new(tasks, sizeof *groups->of_task, error);
    if (groups->of_task == NULL) {
        return false;
    }
    Random random = random_keyed(files->seed, UINT64_MAX);
    random_permutation(&random, groups->of_task, tasks);
    for (size_t task = 0; task < tasks; task++) {
        groups->of_task[task] %= (uint32_t)folds;
    }
    for (size_t fold = 1; fold <= folds; fold++) {
        char name[32];
        snprintf(name, sizeof name, "fold%zu", fold);
        if (!id_list_add(&groups->names, text_of(name), error)) {
            return false;
        }
    }
    return true;
}

/* By id where both files have ids, and otherwise by position. Further rows are ignored. */
static bool join_rows(const LabelledMatrix *matrix, const Inputs *inputs, double **rows,
                      Error *error) {
    const size_t arms = inputs->table.history.arm_count;
    const bool by_id = matrix->arms.count > 0 && !inputs->table.by_position;
    if (!by_id && matrix->arm_count != arms) {
        return FAIL(error, ERROR_INVALID, "it has %zu rows, but the scores have %zu arms",
                    matrix->arm_count, arms);
    }
    *rows = memory_new(arms * matrix->width, sizeof **rows, error);
    if (*rows == NULL) {
        return false;
    }
    IdSample missing = {0};
    for (uint32_t arm = 0; arm < arms; arm++) {
        const Text id = ids_get(&inputs->table.arms, arm);
        const uint32_t row = by_id ? ids_find(&matrix->arms, id) : arm;
        if (row == NO_INDEX) {
            id_sample_add(&missing, id);
        } else {
            memcpy(*rows + arm * matrix->width, matrix->values + row * matrix->width,
                   matrix->width * sizeof **rows);
        }
    }
    return missing.count == 0 ||
           FAIL(error, ERROR_INVALID, "it has no row for %s", id_sample_finish(&missing));
}

static bool read_kernel(const InputFiles *files, Inputs *inputs, Error *error) {
    Buffer content = {0};
    LabelledMatrix matrix = {0};
    const bool ok = file_read(files->kernel, &content, error) &&
                    ((matrix_read(buffer_text(&content), &files->kernel_options, &matrix, error) &&
                      join_rows(&matrix, inputs, &inputs->kernel, error)) ||
                     FAIL_AT(error, "%s", file_label(files->kernel)));
    if (!ok) {
        error_qualify_options(error, "kernel");
    }
    inputs->set.kernel = inputs->kernel;
    inputs->set.dimension = matrix.width;
    matrix_free(&matrix);
    buffer_free(&content);
    return ok;
}

static bool settle_prices(Inputs *inputs, Reading *reading, Error *error) {
    const IdTable *const arms = &inputs->table.arms;
    if (!amounts_settle(AMOUNT_PRICE, arms, inputs->prices, reading, error)) {
        return false;
    }
    reading_print_warnings(reading);
    for (size_t arm = 0; arm < arms->count; arm++) {
        inputs->set.mean_price += inputs->prices[arm] / (double)arms->count;
    }
    inputs->set.prices = inputs->prices;
    return true;
}

static bool read_prices(const InputFiles *files, Inputs *inputs, Error *error) {
    Buffer content = {0};
    LabelledMatrix matrix = {0};
    const bool ok = file_read(files->prices, &content, error) &&
                    ((matrix_read_amounts(buffer_text(&content), &files->price_options, "price",
                                          inputs->table.by_position ? NULL : &inputs->table.arms,
                                          &matrix, error) &&
                      join_rows(&matrix, inputs, &inputs->prices, error) &&
                      settle_prices(inputs, &matrix.reading, error)) ||
                     FAIL_AT(error, "%s", file_label(files->prices)));
    if (!ok) {
        error_qualify_options(error, "price");
    }
    matrix_free(&matrix);
    buffer_free(&content);
    return ok;
}

bool inputs_read(const InputFiles *files, Inputs *inputs, Error *error) {
    *inputs = (Inputs){.set = {.scores = &inputs->table.history, .goal = files->goal}};
    const bool ok =
        read_scores(files, inputs, error) &&
        (files->groups == NULL ? deal_folds(files, inputs, error)
                               : read_groups(files->groups, inputs, &inputs->groups, error)) &&
        (files->history_groups == NULL ||
         read_groups(files->history_groups, inputs, &inputs->history_groups, error)) &&
        (files->kernel == NULL || read_kernel(files, inputs, error)) &&
        (files->prices == NULL || read_prices(files, inputs, error));
    const TaskGroups *const told = files->history_groups == NULL && files->groups != NULL
                                       ? &inputs->groups
                                       : &inputs->history_groups;
    inputs->table.history.task_groups = told->of_task;
    inputs->table.history.group_count = told->names.count;
    inputs->set.group_of_task = inputs->groups.of_task;
    inputs->set.group_count = inputs->groups.names.count;
    return ok;
}

void inputs_free(Inputs *inputs) {
    scores_free(&inputs->table);
    groups_free(&inputs->groups);
    groups_free(&inputs->history_groups);
    free(inputs->kernel);
    free(inputs->prices);
}
