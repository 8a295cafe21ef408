#include "common/design/scheduler.h"

#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/design/eligibility.h"
#include "common/design/planner.h"
#include "common/design/solvers/g_optimal.h"

#include <math.h>
#include <string.h>

/* In the unit of MethodWork: of any round, of passing over one taken arm, of comparing one byte of
 * `available` or of the limits, and of putting one arm in a pool. */
static const double ROUND_WORK = 1500;
static const double TAKEN_WORK = 20;
static const double BYTE_WORK = 0.2;
static const double POOL_WORK = 20;

/* Beside the planner, all is dropped when the arms change. */
struct Scheduler {
    Planner planner;
    Eligibility eligibility;
    bool *is_taken; /* one an arm; NULL until the rest is for the planner's arms */
    /* Those of the last request. The next is mostly for the same task, and adds one. */
    uint32_t *taken;
    size_t taken_count;
    size_t taken_capacity;
    uint64_t releases; /* see Situation */
};

Scheduler *scheduler_new(Error *error) {
    return memory_new(1, sizeof(Scheduler), error);
}

static void forget_requests(Scheduler *scheduler) {
    eligibility_free(&scheduler->eligibility);
    free(scheduler->is_taken);
    scheduler->is_taken = NULL;
    scheduler->taken_count = 0;
    scheduler->releases++;
}

void scheduler_free(Scheduler *scheduler) {
    if (scheduler != NULL) {
        forget_requests(scheduler);
        planner_free(&scheduler->planner);
        free(scheduler->taken);
        free(scheduler);
    }
}

size_t scheduler_memory(const Scheduler *scheduler) {
    return sizeof *scheduler + scheduler->taken_capacity * sizeof *scheduler->taken +
           planner_memory(&scheduler->planner) + eligibility_memory(&scheduler->eligibility);
}

static bool follow_arms(Scheduler *scheduler, const ScheduleLog *log, Error *error) {
    if (scheduler->is_taken != NULL && planner_is_current(&scheduler->planner, log)) {
        return true;
    }
    forget_requests(scheduler);
    if (planner_follow(&scheduler->planner, log, error) &&
        eligibility_start(&scheduler->eligibility, log, &scheduler->planner.active, error)) {
        scheduler->is_taken = memory_new(log->arm_count, sizeof(bool), error);
    }
    return scheduler->is_taken != NULL;
}

bool scheduler_prepare(Scheduler *scheduler, const ScheduleLog *log, Error *error) {
    return follow_arms(scheduler, log, error) && planner_prepare(&scheduler->planner, log, error);
}

static bool check_offer(const Scheduler *scheduler, const ScheduleLog *log, Error *error) {
    const char *const name = SCHEDULE_NAMES[log->settings.schedule];
    if (scheduler->planner.method == &DRAWN_METHOD) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "schedule '%s' cannot take 'offer': it must draw the arm itself, with known "
                    "chances; send 'available' instead",
                    name);
    }
    return !scheduler->planner.policy->is_exclusive ||
           FAIL(error, ERROR_UNSUPPORTED,
                "schedule '%s' cannot take 'offer': it uses only a few arms, and would wait for "
                "ever if one did not ask; send 'available' instead",
                name);
}

static bool start_situation(Scheduler *scheduler, const ScheduleLog *log,
                            const RoundRequest *request, Situation *situation, Error *error) {
    if (!scheduler_prepare(scheduler, log, error) ||
        (request->is_offer && !check_offer(scheduler, log, error))) {
        return false;
    }
    *situation = planner_situation(&scheduler->planner, log);
    situation->is_taken = scheduler->is_taken;
    situation->is_full = scheduler->eligibility.is_full;
    situation->request = request;
    if (log->settings.kernel == KERNEL_PER_ROUND) {
        situation->features.data = request->kernel;
    }
    Eligibility *const eligibility = &scheduler->eligibility;
    if (!eligibility_update(eligibility, log, request, error)) {
        return false;
    }
    situation->pool = scheduler->planner.method->passes_over_full && !request->is_offer
                          ? eligibility->listed
                          : eligibility_open_pool(eligibility, log, error);
    return situation->pool != NULL;
}

static double work_of(const Scheduler *scheduler, const Situation *situation, size_t rounds) {
    if (scheduler->planner.plan == NULL) {
        return 0;
    }
    const RoundRequest *const request = situation->request;
    const double arms = (double)situation->log->arm_count;
    const double filled =
        scheduler->planner.method->passes_over_full
            ? 0
            : (double)eligibility_most_filled(&scheduler->eligibility, situation->log, rounds);
    const MethodWork work =
        scheduler->planner.method->work(scheduler->planner.plan, situation, rounds,
                                        situation->pool != situation->active || filled > 0);
    const size_t bytes = (request->available == NULL ? 0 : sizeof *request->available) +
                         (request->pull_limits == NULL ? 0 : sizeof *request->pull_limits);
    return work.once +
           (double)rounds *
               (ROUND_WORK + work.per_round + TAKEN_WORK * (double)request->arms_per_task +
                BYTE_WORK * (double)bytes * arms) +
           filled * (work.per_pool + POOL_WORK * arms);
}

bool scheduler_estimate_work(Scheduler *scheduler, const ScheduleLog *log,
                             const RoundRequest *request, size_t rounds, double *work,
                             Error *error) {
    Situation situation;
    const bool ok = start_situation(scheduler, log, request, &situation, error);
    *work = ok ? work_of(scheduler, &situation, rounds) : 0;
    return ok;
}

bool scheduler_check_work(Scheduler *scheduler, const ScheduleLog *log, const RoundRequest *request,
                          size_t rounds, Error *error) {
    Situation situation;
    if (!start_situation(scheduler, log, request, &situation, error)) {
        return false;
    }
    if (rounds <= 1 || work_of(scheduler, &situation, rounds) <= LIMIT_REQUEST_WORK) {
        return true;
    }
    size_t fitting = 1;
    for (size_t too_many = rounds; too_many - fitting > 1;) {
        const size_t middle = (fitting + too_many) / 2;
        *(work_of(scheduler, &situation, middle) <= LIMIT_REQUEST_WORK ? &fitting : &too_many) =
            middle;
    }
    return FAIL(error, ERROR_OVER_LIMIT,
                "with these arms, 'available' and 'arms_per_task', one request may ask for at most "
                "%zu rounds, not %zu",
                fitting, rounds);
}

static bool mark_taken(Scheduler *scheduler, const RoundRequest *request, Error *error) {
    const size_t kept = scheduler->taken_count;
    if (kept > request->taken_count ||
        (kept > 0 && memcmp(scheduler->taken, request->taken, kept * sizeof(uint32_t)) != 0)) {
        while (scheduler->taken_count > 0) {
            scheduler->is_taken[scheduler->taken[--scheduler->taken_count]] = false;
        }
        scheduler->releases++;
    }
    if (!ARRAY_RESERVE(scheduler->taken, scheduler->taken_capacity, request->taken_count, error)) {
        return false;
    }
    for (; scheduler->taken_count < request->taken_count; scheduler->taken_count++) {
        const uint32_t arm = request->taken[scheduler->taken_count];
        scheduler->taken[scheduler->taken_count] = arm;
        scheduler->is_taken[arm] = true;
    }
    return true;
}

/* A log under audit may have one arm twice on a task. */
static size_t count_free(const Eligibility *eligibility, const Situation *situation) {
    const RoundRequest *const request = situation->request;
    const size_t open = eligibility->open_count;
    size_t taken = request->taken_count;
    for (size_t index = 0; open < situation->log->arm_count && index < request->taken_count;
         index++) {
        const uint32_t arm = request->taken[index];
        taken -= situation->pool->positions[arm] == NO_INDEX || situation->is_full[arm];
    }
    return open > taken ? open - taken : 0;
}

static size_t arms_needed(const RoundRequest *request) {
    return request->arms_per_task > request->taken_count
               ? request->arms_per_task - request->taken_count
               : 1;
}

static bool check_enough_arms(const Eligibility *eligibility, const RoundRequest *request,
                              size_t left, Error *error) {
    if (eligibility->listed->count == 0) {
        return FAIL(error, ERROR_NO_ARM_AVAILABLE,
                    eligibility->active->count == 0 ? "every arm is retired"
                                                    : "no arm in 'available' is active");
    }
    if (eligibility->open_count == 0) {
        return FAIL(error, ERROR_NO_ARM_AVAILABLE,
                    "every arm that can be had has reached its 'max_pulls' or its count in "
                    "'available'");
    }
    return left >= arms_needed(request) ||
           FAIL(
               error, ERROR_NO_ARM_AVAILABLE,
               "'arms_per_task' needs %zu more for this task, and only %zu other arms can be had%s",
               arms_needed(request), left,
               eligibility->open_count < eligibility->listed->count
                   ? " within 'max_pulls' and the counts in 'available'"
                   : "");
}

/* Where a task needs every free arm there is nothing to choose, unless chances are published. */
static bool choose_freely(Scheduler *scheduler, const Situation *situation, Choice *choice,
                          Error *error) {
    if (!situation->takes_all || scheduler->planner.method == &DRAWN_METHOD) {
        return scheduler->planner.method->choose(scheduler->planner.plan, situation, choice, error);
    }
    const uint32_t *arm = situation->pool->arms;
    while (!situation_is_free(situation, *arm)) {
        arm++;
    }
    choice->arm = *arm;
    return true;
}

bool scheduler_choose_leaning(Scheduler *scheduler, const ScheduleLog *log,
                              const RoundRequest *request, uint32_t arm, Choice *choice,
                              Error *error) {
    if (log->settings.kernel == KERNEL_PER_ROUND && request->kernel == NULL) {
        return FAIL(error, ERROR_INVALID, "this experiment needs a 'kernel' with every round");
    }
    Situation situation;
    if (!start_situation(scheduler, log, request, &situation, error) ||
        !mark_taken(scheduler, request, error)) {
        return false;
    }
    const Eligibility *const eligibility = &scheduler->eligibility;
    const size_t left = count_free(eligibility, &situation);
    situation.releases = scheduler->releases;
    situation.favoured = arm;
    situation.takes_all = situation_has_teams(&situation) && left == arms_needed(request);
    *choice = (Choice){.arm = request->is_offer ? request->offered : NO_INDEX};
    if (request->is_offer) {
        choice->declined = !situation_is_free(&situation, request->offered);
        return choice->declined || situation.takes_all ||
               scheduler->planner.method->choose(scheduler->planner.plan, &situation, choice,
                                                 error);
    }
    return check_enough_arms(eligibility, request, left, error) &&
           choose_freely(scheduler, &situation, choice, error);
}

bool scheduler_choose(Scheduler *scheduler, const ScheduleLog *log, const RoundRequest *request,
                      Choice *choice, Error *error) {
    return scheduler_choose_leaning(scheduler, log, request, NO_INDEX, choice, error);
}

/* A situation for describing the design. With a kernel every round its features are the mean
 * kernel, and `mean` and `space` hold what it borrows. */
static bool describe_situation(const Scheduler *scheduler, const ScheduleLog *log,
                               Situation *situation, double **mean, RowSpace *space, Error *error) {
    *situation = planner_situation(&scheduler->planner, log);
    if (log->settings.kernel != KERNEL_PER_ROUND) {
        return true;
    }
    if (!rows_of_features(log, &situation->features, mean, error)) {
        return false;
    }
    situation->space = space;
    const Rows rows = pool_rows(situation->active, &situation->features);
    return row_space_find(&rows, space, error);
}

static size_t rank_of(const Situation *situation) {
    return situation->space == NULL ? situation->active->count : situation->space->rank;
}

bool scheduler_rank(Scheduler *scheduler, const ScheduleLog *log, size_t *rank, Error *error) {
    Situation situation;
    double *mean = NULL;
    RowSpace space = {0};
    const bool ok = follow_arms(scheduler, log, error) &&
                    describe_situation(scheduler, log, &situation, &mean, &space, error);
    *rank = ok ? rank_of(&situation) : 0;
    row_space_free(&space);
    free(mean);
    return ok;
}

/* Normalises `weights`, which are the active arms'. */
static bool assess(const Situation *situation, double *weights, DesignReport *report,
                   Error *error) {
    const Pool *const active = situation->active;
    double total = 0;
    double least = INFINITY;
    for (size_t position = 0; position < active->count; position++) {
        total += weights[position];
        least = fmin(least, weights[position]);
    }
    for (size_t position = 0; position < active->count; position++) {
        weights[position] /= total;
        report->weights[active->arms[position]] = weights[position];
    }
    report->rank = rank_of(situation);
    if (situation->space == NULL) {
        report->max_variance = least > 0 ? fmax(total / least, (double)report->rank) : INFINITY;
        return true;
    }
    const Rows rows = pool_rows(active, &situation->features);
    return design_max_variance(&rows, situation->space, weights, &report->max_variance, error);
}

bool scheduler_design(Scheduler *scheduler, const ScheduleLog *log, DesignReport *report,
                      Error *error) {
    *report = (DesignReport){.weights = memory_new(log->arm_count, sizeof(double), error)};
    double *const weights = memory_new(log->active_count, sizeof *weights, error);
    Situation situation;
    double *mean = NULL;
    RowSpace space = {0};
    const bool ok =
        report->weights != NULL && weights != NULL && scheduler_prepare(scheduler, log, error) &&
        (log->active_count == 0 ||
         (describe_situation(scheduler, log, &situation, &mean, &space, error) &&
          scheduler->planner.method->weights(scheduler->planner.plan, &situation, weights, error) &&
          assess(&situation, weights, report, error)));
    row_space_free(&space);
    free(mean);
    free(weights);
    if (!ok) {
        free(report->weights);
        report->weights = NULL;
    }
    return ok;
}
