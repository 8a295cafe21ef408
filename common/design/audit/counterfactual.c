#include "common/design/audit/counterfactual.h"

#include "common/base/memory.h"
#include "common/design/scheduler.h"

#include <math.h>

enum {
    MOST_SEEDS = 32
};

/* The multiplications for all seeds together: a second or two. */
static const double SEEDS_WORK = 1e10;

typedef struct {
    ScheduleLog log;
    Scheduler *scheduler;
    RoundRequest request;
    uint32_t taken[LIMIT_ARMS_PER_TASK];
    double work;
} Rerun;

/* A team that came with a list was sized for that list, so it stands for single rounds. */
static size_t team_size_of(const ScheduleLog *source, uint32_t round) {
    uint32_t first_round = 0;
    const LoggedRequest request = requests_find(&source->requests, round, &first_round);
    return request.available.base == AVAILABLE_NOT_GIVEN ? request.arms_per_task : 1;
}

/* A round for which no arm is left is skipped. */
static bool rerun_round(Rerun *rerun, size_t team_size, Error *error) {
    RoundRequest *const request = &rerun->request;
    if (team_size != request->arms_per_task || request->taken_count >= team_size) {
        *request =
            (RoundRequest){.taken = rerun->taken, .arms_per_task = team_size, .skips_dual = true};
    }
    Choice choice;
    if (!scheduler_choose(rerun->scheduler, &rerun->log, request, &choice, error)) {
        request->taken_count = 0;
        return error->kind == ERROR_NO_ARM_AVAILABLE || error->kind == ERROR_UNSUPPORTED;
    }
    rerun->taken[request->taken_count++] = choice.arm;
    return log_append(&rerun->log,
                      &(Entry){.kind = ENTRY_ROUND, .arm = choice.arm, .dual = choice.dual}, error);
}

/* At the dear end, and with the plan that follows a change of arms. */
static double work_of_next_round(const ScheduleLog *log) {
    const double arms = (double)log->arm_count;
    const double width = (double)log_feature_width(log) + 8;
    const double plan = log->arms_revision == log->revision ? 40 * (arms + 500) * width * width : 0;
    const bool is_greedy = log->settings.schedule == SCHEDULE_OPTIMAL;
    return plan + 2000 + (is_greedy ? fmin(arms, width * width) + 10 * width : 0) * width;
}

static bool rerun_log(Rerun *rerun, const ScheduleLog *source, Error *error) {
    bool ok = true;
    for (uint64_t revision = 1; ok && revision <= source->revision; revision++) {
        const EntryIndex index = source->entries[revision - 1];
        if (index.kind == ENTRY_ARM || index.kind == ENTRY_PRICE) {
            const Entry entry = log_entry(source, revision);
            ok = log_append(&rerun->log, &entry, error);
        } else if (index.kind == ENTRY_ROUND && !source->rounds[index.subject - 1].voided) {
            rerun->work += work_of_next_round(&rerun->log);
            ok = rerun_round(rerun, team_size_of(source, index.subject), error);
        }
    }
    return ok;
}

static void count_seed(Counterfactual *counterfactual, const ScheduleLog *unsteered) {
    const bool is_own = counterfactual->seeds_tried++ == 0;
    for (size_t index = 0; index < unsteered->arm_count; index++) {
        const uint32_t pulls = unsteered->arms[index].pulls;
        UnsteeredArm *const arm = &counterfactual->arms[index];
        arm->pulls = is_own ? pulls : arm->pulls;
        arm->least_pulls = is_own || pulls < arm->least_pulls ? pulls : arm->least_pulls;
        arm->most_pulls = pulls > arm->most_pulls ? pulls : arm->most_pulls;
    }
}

/* Adds to *work. */
static bool try_seed(const ScheduleLog *source, Counterfactual *counterfactual, double *work,
                     Error *error) {
    Rerun rerun = {.log = log_start(&source->settings), .scheduler = scheduler_new(error)};
    rerun.log.settings.seed += counterfactual->seeds_tried;
    const bool ok = rerun.scheduler != NULL && rerun_log(&rerun, source, error);
    count_seed(counterfactual, &rerun.log);
    *work += rerun.work;
    scheduler_free(rerun.scheduler);
    log_free(&rerun.log);
    return ok;
}

/* Elsewhere the arms take turns by weights that the seed has no part in, so it only decides whose
 * turn has come when the log ends. */
static bool seed_moves_shares(const ScheduleLog *log) {
    return log_dual_width(log) > 0 || log->settings.pooled ||
           log->settings.schedule == SCHEDULE_OPTIMAL;
}

bool counterfactual_find(const ScheduleLog *log, bool is_unsteered, Counterfactual *counterfactual,
                         Error *error) {
    *counterfactual = (Counterfactual){.seed_draws_arms = log_dual_width(log) > 0};
    if (log->settings.kernel == KERNEL_PER_ROUND) {
        return true;
    }
    counterfactual->arms = memory_new(log->arm_count, sizeof *counterfactual->arms, error);
    bool ok = counterfactual->arms != NULL;
    if (ok && is_unsteered) {
        count_seed(counterfactual, log);
    }
    const size_t seeds = seed_moves_shares(log) ? MOST_SEEDS : 1;
    for (double work = 0; ok && work < SEEDS_WORK && counterfactual->seeds_tried < seeds;) {
        ok = try_seed(log, counterfactual, &work, error);
    }
    return ok;
}
