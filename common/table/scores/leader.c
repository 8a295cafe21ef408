#include "common/table/scores/leader.h"

#include "common/base/arena.h"

#include <math.h>

bool reread_start(Rereading *other) {
    const History *const history = &other->table->history;
    if (other->scores != NULL) {
        return true;
    }
    other->scores = memory_new(history->score_count, sizeof *other->scores, other->error);
    for (size_t index = 0; other->scores != NULL && index < history->score_count; index++) {
        other->scores[index] = history->scores[index].score;
    }
    return other->scores != NULL;
}

typedef struct {
    double mean;
    double count;
} Mean;

/* Each arm's mean lead over the others on its tasks. Gives the best arm, or NO_INDEX. */
static uint32_t rank_arms(const Rereading *reading, Mean *arms, Mean *tasks) {
    const History *const history = &reading->table->history;
    const double sign = reading->options->minimizes ? -1 : 1;
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t index = 0; index < history->score_count; index++) {
            Mean *const task = &tasks[history->scores[index].task];
            Mean *const mean = pass == 0 ? task : &arms[history->scores[index].arm];
            const double value = sign * reread_score(reading, index) - (pass == 0 ? 0 : task->mean);
            if (!isnan(value)) {
                mean->mean += (value - mean->mean) / ++mean->count;
            }
        }
    }
    uint32_t best = NO_INDEX;
    for (uint32_t arm = 0; arm < history->arm_count; arm++) {
        if (arms[arm].count > 0 && (best == NO_INDEX || arms[arm].mean > arms[best].mean)) {
            best = arm;
        }
    }
    return best;
}

static bool leads(const Mean *arms, uint32_t arm, uint32_t best) {
    return arms[arm].count > 0 &&
           arms[best].mean - arms[arm].mean <= 1e-9 * fmax(fabs(arms[best].mean), 1e-3);
}

bool reread_settle(const Rereading *other, bool is_certain, Error *doubt) {
    ScoreTable *const table = other->table;
    const size_t count = table->history.arm_count;
    const size_t task_count = table->history.task_count;
    Arena arena = {0};
    Mean *const arms = ARENA_NEW(&arena, Mean, 2 * count);
    Mean *const tasks = ARENA_NEW(&arena, Mean, 2 * task_count);
    const bool ok = arena_ok(&arena, other->error);
    if (ok && !is_certain && count > 1) {
        const uint32_t best =
            rank_arms(&(Rereading){table, other->options, NULL, NULL}, arms, tasks);
        const uint32_t rival = rank_arms(other, arms + count, tasks + task_count);
        for (uint32_t arm = 0; !is_certain && rival != NO_INDEX && arm < count; arm++) {
            is_certain = leads(arms, arm, best) && !leads(arms + count, arm, rival);
            if (is_certain) {
                error_append(
                    doubt, ". It matters: as the file stands '%.60s' leads, and otherwise '%.60s'",
                    ids_get(&table->arms, arm).data, ids_get(&table->arms, rival).data);
            }
        }
    }
    arena_free(&arena);
    if (ok && is_certain && table->is_table) {
        *other->error = *doubt;
        return false;
    }
    return ok && reading_warn(&table->reading, doubt, other->error);
}
