/* Equations 5 and 7 of the paper: an arm's mean row times the mean of A⁺u · reward. */
#include "common/estimate/classic/regression.h"
#include "common/linalg/linalg.h"

#include <math.h>

static void estimate_arms(const Question *question, const Rows *features, const double *seed,
                          double *estimates) {
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        if (features->width == 0) {
            estimates[arm] = seed[arm];
        } else if (arm_has_row(question->log, arm)) {
            estimates[arm] = linalg_dot(features->width, rows_at(features, arm), seed);
        } else {
            estimates[arm] = NAN;
        }
    }
}

/* The rank of the marked arms' rows. */
static bool rank_of(const Question *question, const Rows *features, const bool *marked,
                    size_t *rank, Error *error) {
    uint32_t *const index = ARENA_NEW(question->arena, uint32_t, question->log->arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    Rows rows = {.data = features->data, .width = features->width, .index = index};
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        if (marked[arm]) {
            index[rows.count++] = arm;
        }
    }
    if (features->width == 0 || rows.count == 0) {
        *rank = rows.count;
        return true;
    }
    RowSpace space;
    const bool ok = row_space_find(&rows, &space, error);
    *rank = ok ? space.rank : 0;
    row_space_free(&space);
    return ok;
}

/* Marks the arms that were active in every round so far. `absent_since` starts as zeros. */
static void find_steady_arms(const Question *question, uint32_t *absent_since, bool *steady) {
    const ScheduleLog *const log = question->log;
    const uint64_t last = question->query->has_through ? question->query->through : UINT64_MAX;
    uint32_t rounds = 0;
    for (uint64_t position = 0; position < log->revision; position++) {
        const EntryIndex entry = log->entries[position];
        if (entry.kind == ENTRY_ROUND) {
            rounds += rounds < last;
        } else if (entry.kind == ENTRY_ARM) {
            steady[entry.subject] = rounds == 0;
        } else if (entry.kind == ENTRY_RETIRE) {
            absent_since[entry.subject] = rounds;
        } else if (entry.kind == ENTRY_RESTORE && absent_since[entry.subject] < rounds) {
            steady[entry.subject] = false;
        }
    }
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        steady[arm] = steady[arm] && !(log->arms[arm].retired && absent_since[arm] < rounds);
    }
}

/* Whether the ranked arms add a direction to those of the arms that were there all along. */
static bool changed_arms_bias(const Question *question, const Rows *features, bool *biased,
                              Error *error) {
    const ScheduleLog *const log = question->log;
    if (log->arms_revision == log->arm_count || log_row_width(log) > 0) {
        return true;
    }
    uint32_t *const absent_since = ARENA_NEW(question->arena, uint32_t, log->arm_count);
    bool *const marked = ARENA_NEW(question->arena, bool, log->arm_count);
    size_t steady_rank = 0;
    size_t joint_rank = 0;
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    find_steady_arms(question, absent_since, marked);
    if (!rank_of(question, features, marked, &steady_rank, error)) {
        return false;
    }
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        marked[arm] = marked[arm] || question->eligible[arm];
    }
    if (!rank_of(question, features, marked, &joint_rank, error)) {
        return false;
    }
    *biased = *biased || joint_rank > steady_rank;
    return true;
}

/* The log holds neither A nor `available`. But uᵀA⁺u has the rank of A as its expectation, so a
 * mean that falls clearly short of the ranked rows' rank shows that some trials missed a direction.
 * The extra `rank` in the variance allows for a rare large term that has not come up yet. */
static bool narrow_rounds_bias(const Question *question, const Rows *features, Moments leverage,
                               bool *biased, Error *error) {
    size_t rank = 0;
    if (!rank_of(question, features, question->eligible, &rank, error)) {
        return false;
    }
    const double standard_error =
        sqrt(leverage.scatter + (double)(rank * rank)) / (double)leverage.count;
    *biased = *biased || leverage.mean + 5 * standard_error < (double)rank;
    return true;
}

static bool answer_from(const Question *question, const Regression *fit, Recommendation *answer,
                        Error *error) {
    double *const estimates = ARENA_NEW(question->arena, double, question->log->arm_count);
    bool biased = false;
    DualMoments duals;
    if (!statistics_duals(question->statistics, question->log, question->arena, &duals, error)) {
        return false;
    }
    estimate_arms(question, &fit->features, duals.mean, estimates);
    if (!rank_arms(question, estimates, answer, error) ||
        !changed_arms_bias(question, &fit->features, &biased, error) ||
        !narrow_rounds_bias(question, &fit->features, duals.leverage, &biased, error)) {
        return false;
    }
    if (regression_warn(question, fit, answer) > 0) {
        answer->selected_count = 0;
    }
    if (biased) {
        add_finding(answer, FINDING_BIASED_ESTIMATES, NULL, 0,
                    "The estimates are biased: some trials were drawn from arms whose rows do not "
                    "span every ranked row, as happens when only some arms are available. "
                    "Estimators 'least_squares' and 'bayes' are not affected.");
    }
    return true;
}

bool unbiased_recommend(const Question *question, Recommendation *answer, Error *error) {
    Regression fit;
    const bool ok =
        regression_fit(question, &fit, error) && answer_from(question, &fit, answer, error);
    regression_free(&fit);
    return ok;
}
