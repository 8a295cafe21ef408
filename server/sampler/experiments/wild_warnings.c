#include "server/sampler/experiments/wild_warnings.h"

#include "common/design/history/taming.h"

static void warn_of_tasks(ExperimentInput *input, const WildScores *wild) {
    Error warning;
    error_set(&warning, ERROR_INVALID,
              "'history': task '%s' is far out of line with the others, as if in other units, so "
              "the fit brings it to their scale",
              ids_get(&input->history_tasks, wild->first_task).data);
    if (wild->task_count > 1) {
        error_append(&warning, ". Other such tasks: %zu", wild->task_count - 1);
    }
    read_report_warn(&input->report, warning.detail);
}

static void warn_of_cells(ExperimentInput *input, const WildScores *wild) {
    const Score *const cell = &wild->furthest;
    Error warning;
    error_set(&warning, ERROR_INVALID,
              "'history': the score %.6g of arm '%s' on task '%s' lies far beyond all the rest, so "
              "the fit moves it in toward them",
              cell->score, ids_get(&input->arms, cell->arm).data,
              ids_get(&input->history_tasks, cell->task).data);
    if (wild->score_count > 1) {
        error_append(&warning, ". Other such scores: %zu", wild->score_count - 1);
    }
    read_report_warn(&input->report, warning.detail);
}

bool warn_of_wild_scores(ExperimentInput *input, Error *error) {
    Arena arena = {0};
    History tamed;
    WildScores wild;
    const bool ok = history_tame(&input->history, &tamed, &wild, &arena, error);
    arena_free(&arena);
    if (ok && wild.task_count > 0) {
        warn_of_tasks(input, &wild);
    }
    if (ok && wild.score_count > 0) {
        warn_of_cells(input, &wild);
    }
    return ok;
}
