#include "common/estimate/steering/shortlist.h"

#include "common/base/memory.h"
#include "common/estimate/steering/constants.h"
#include "common/estimate/steering/undecided.h"
#include "common/schedule/budget.h"

#include <math.h>

typedef struct {
    const ScheduleLog *log;
    const Query *query;
    const double *prices; /* or NULL */
    /* What is left; INFINITY where there is no such limit. */
    double rounds;
    double spend;
    double tasks;
    double progress; /* the share of the budget that is spent */
    double stages;   /* that may still reveal a list */
    bool *eligible;  /* one an arm. It depends on no score. */
    size_t eligible_count;
    bool follows_prior; /* there is one, and the rewards have not contradicted it */
    Arena arena;
} StagePlan;

static double price_of(const StagePlan *plan, uint32_t arm) {
    return plan->prices == NULL ? 0 : plan->prices[arm];
}

static void measure_budget(StagePlan *plan, const Remaining *remaining) {
    const ScheduleLog *const log = plan->log;
    const double played = (double)(log->round_count - log->voided_count);
    plan->rounds = remaining->has_rounds ? (double)remaining->rounds : INFINITY;
    plan->spend = remaining->has_spend ? remaining->spend : INFINITY;
    plan->tasks = plan->query->task_count == 0
                      ? INFINITY
                      : fmax((double)plan->query->task_count - (double)log->task_ids.count, 0);
    plan->progress = fmax(played > 0 ? played / (played + plan->rounds) : 0,
                          log->spent > 0 ? log->spent / (log->spent + plan->spend) : 0);
    plan->stages =
        fmin((double)remaining->shortlists, fmax(round((1 - plan->progress) * MOST_STAGES), 1));
}

static bool find_eligible(StagePlan *plan, Error *error) {
    const Query *const query = plan->query;
    plan->eligible = ARENA_NEW(&plan->arena, bool, plan->log->arm_count);
    if (!arena_ok(&plan->arena, error)) {
        return false;
    }
    for (uint32_t arm = 0; arm < plan->log->arm_count; arm++) {
        plan->eligible[arm] = !plan->log->arms[arm].retired &&
                              budget_pulls_left(plan->log, arm) > 0 &&
                              (query->excluded == NULL || !query->excluded[arm]) &&
                              !(query->max_price > 0 && price_of(plan, arm) > query->max_price);
        plan->eligible_count += plan->eligible[arm];
    }
    return true;
}

/* How many tasks of that size and cost the whole of the budgets would buy. */
static double affordable(const StagePlan *plan, double arms, double cost) {
    return fmin(plan->rounds / arms, cost > 0 ? plan->spend / cost : INFINITY);
}

static uint64_t tasks_for(const StagePlan *plan, double share, double arms, double cost) {
    const double most = affordable(plan, arms, cost);
    const double tasks = fmin(fmax(round(share * most), 1), fmin(floor(most), plan->tasks));
    return (uint64_t)fmin(tasks, floor((double)LIMIT_ROUNDS / arms));
}

static bool list_arms(const bool *is_listed, size_t arm_count, size_t listed, Shortlist *shortlist,
                      Error *error) {
    shortlist->arms = memory_new(listed, sizeof *shortlist->arms, error);
    for (uint32_t arm = 0; shortlist->arms != NULL && arm < arm_count; arm++) {
        if (is_listed[arm]) {
            shortlist->arms[shortlist->arm_count++] = arm;
        }
    }
    return shortlist->arms != NULL;
}

/* Otherwise the sampler gives the arms that it may choose from equal shares. */
static bool is_informed(const ScheduleLog *log) {
    return prior_is_informative(&log->settings.prior) || log->settings.kernel != KERNEL_NONE;
}

/* A stage without a list. Nothing here may read a reward: the sampler sees the stage's size. */
static bool plan_open_stage(const StagePlan *plan, Shortlist *shortlist, Error *error) {
    const ScheduleLog *const log = plan->log;
    if (!list_arms(plan->eligible, log->arm_count, plan->eligible_count, shortlist, error)) {
        return false;
    }
    const double arms = (double)plan->eligible_count;
    if (arms == 0) {
        return true;
    }
    double price = 0;
    for (size_t place = 0; place < shortlist->arm_count; place++) {
        price += price_of(plan, shortlist->arms[place]) / arms;
    }
    const double share = 1 / (plan->stages + 1);
    const double trials = affordable(plan, 1, price);
    const double wanted = is_informed(log) || plan->query->has_threshold
                              ? fmin(SMALL_TEAM, share * trials)
                              : trials * fmax(share, MOST_OPENING_SHARE);
    /* Few tasks call for large teams, or the opening would use up more than its share of them. */
    const double team = fmin(fmax(floor(fmax(wanted, trials / fmax(plan->tasks, 1))), 1),
                             fmin(arms, (double)LIMIT_ARMS_PER_TASK));
    shortlist->arms_per_task = (size_t)team;
    shortlist->tasks = tasks_for(plan, share, team, team * price);
    return true;
}

/* The fewest arms, taken in order, that hold all but a negligible part of the doubt. */
static size_t count_in_doubt(const ArmInDoubt *order, size_t count) {
    double total = 0;
    for (size_t place = 0; place < count; place++) {
        total += order[place].doubt;
    }
    double left_out = 0;
    while (count > 0 && (left_out += order[count - 1].doubt) < NEGLIGIBLE_DOUBT * total) {
        count--;
    }
    return count;
}

/* The tasks that the stages would take, if the lists shrank from `size` arms toward `last`. */
static double tasks_needed(const StagePlan *plan, double size, double last, double price) {
    double tasks = 0;
    for (size_t stage = 0; (double)stage < plan->stages; stage++) {
        const double arms = size * pow(last / size, (double)stage / plan->stages);
        tasks += affordable(plan, arms, arms * price) / plan->stages;
    }
    return tasks;
}

static double total_price(const StagePlan *plan, const ArmInDoubt *order, size_t count) {
    double cost = 0;
    for (size_t place = 0; place < count; place++) {
        cost += price_of(plan, order[place].arm);
    }
    return cost;
}

/* A prior has already done the work of the first, long lists, and what is left to learn is how the
 * requester's tasks differ from its own. That takes many tasks, and so few arms on each. */
static double longest_under_prior(const StagePlan *plan, const ArmInDoubt *order, size_t count) {
    const double trials = affordable(plan, 1, total_price(plan, order, count) / (double)count);
    return (double)plan->query->select + INFORMED_RIVALS + trials / TRIALS_PER_RIVAL;
}

/* One task must not cost the later stages their turn. */
static size_t cut_to_budget(const StagePlan *plan, const ArmInDoubt *order, size_t kept) {
    const double least_tasks = fmin(plan->stages, 2);
    while (kept > 2 &&
           affordable(plan, (double)kept, total_price(plan, order, kept)) < least_tasks) {
        kept--;
    }
    return kept;
}

/* The lists shrink geometrically with the spending, from all arms toward one more than `select`. */
static size_t choose_size(const StagePlan *plan, const ArmInDoubt *order, size_t count) {
    const double all = (double)count;
    const double most = fmin(all, (double)LIMIT_ARMS_PER_TASK);
    const size_t doubted = count_in_doubt(order, count);
    const double useful = plan->follows_prior && doubted > 0
                              ? fmin((double)doubted, longest_under_prior(plan, order, doubted))
                              : (double)doubted;
    size_t kept = 0;
    /* Under `good_enough` the pick may be another arm than the leader, and both are listed. */
    const size_t fewest_rivals = count > 1 && order[1].worth == INFINITY && doubted > 2 ? 2 : 1;
    /* Where the tasks would run out before the budget, the lists stay longer. Under `good_enough`
     * the budget is not there to be used up, so they take no arm that is beyond doubt. */
    const double longest = plan->query->has_good_enough ? fmin((double)doubted, most) : most;
    for (size_t rivals = fewest_rivals;; rivals++) {
        const double last = fmin((double)(plan->query->select + rivals), most);
        const double planned = all * pow(last / all, plan->progress);
        const double size = round(fmin(fmax(fmin(planned, useful), last), most));
        kept = (size_t)size;
        if (last >= longest ||
            tasks_needed(plan, size, last, total_price(plan, order, kept) / size) <= plan->tasks) {
            break;
        }
    }
    return cut_to_budget(plan, order, kept);
}

/* Eligible, and not one whose rounds the platform only ever voids. */
static bool *find_usable(StagePlan *plan, const Recommendation *answer, Error *error) {
    const ScheduleLog *const log = plan->log;
    bool *const usable = ARENA_NEW(&plan->arena, bool, log->arm_count);
    size_t *const voids = ARENA_NEW(&plan->arena, size_t, log->arm_count);
    if (!arena_ok(&plan->arena, error)) {
        return NULL;
    }
    for (size_t round = 0; log->voided_count > 0 && round < log->round_count; round++) {
        voids[log->rounds[round].arm] += log->rounds[round].voided;
    }
    for (size_t place = 0; place < answer->ranking_count; place++) {
        const RankedArm *const row = &answer->ranking[place];
        usable[row->arm] =
            plan->eligible[row->arm] && (row->reward_count > 0 || voids[row->arm] < HOPELESS_VOIDS);
    }
    return usable;
}

/* The arms that were added after the first round, have not caught up, and may be the best. */
static bool *find_newcomers(StagePlan *plan, const Recommendation *answer) {
    const ScheduleLog *const log = plan->log;
    size_t first_late = 0;
    for (uint64_t index = 0; index < log->revision && log->entries[index].kind != ENTRY_ROUND;
         index++) {
        first_late += log->entries[index].kind == ENTRY_ARM;
    }
    bool *const is_newcomer = ARENA_NEW(&plan->arena, bool, log->arm_count);
    for (size_t place = 0; is_newcomer != NULL && place < answer->ranking_count; place++) {
        const RankedArm *const row = &answer->ranking[place];
        const size_t trials = row->reward_count + row->failed_count;
        const bool is_behind = trials < answer->ranking[0].reward_count;
        is_newcomer[row->arm] =
            row->arm >= first_late &&
            (trials < NEWCOMER_TRIALS ? row->probability_selected > 0
                                      : is_behind && row->probability_selected > NEGLIGIBLE_DOUBT);
    }
    return is_newcomer;
}

/* A newcomer has missed the opening, and by its doubt alone it would lose its place to arms that
 * are close but well known, of which a trial tells far less. So it joins the `size` first of the
 * order, as far as the budget goes. Many newcomers take turns. Returns the new size. */
static size_t add_newcomers(const StagePlan *plan, const bool *is_newcomer, ArmInDoubt *order,
                            size_t count, size_t size) {
    const size_t most = size < LIMIT_ARMS_PER_TASK / 2 ? 2 * size : LIMIT_ARMS_PER_TASK;
    for (size_t place = size; place < count && size < most; place++) {
        const ArmInDoubt arm = order[place];
        const double cost = total_price(plan, order, size) + price_of(plan, arm.arm);
        if (is_newcomer[arm.arm] && affordable(plan, (double)size + 1, cost) >= 1) {
            order[place] = order[size];
            order[size++] = arm;
        }
    }
    return size;
}

/* Each of these two puts the arms to be listed first in `order`, and returns their number. */
static size_t list_contenders(StagePlan *plan, const Recommendation *answer, const bool *usable,
                              const bool *is_newcomer, ArmInDoubt *order) {
    plan->follows_prior = prior_is_informative(&plan->log->settings.prior) &&
                          !plan->query->ignore_prior &&
                          finding_of(answer, FINDING_PRIOR_CONTRADICTED) == NULL;
    const size_t count =
        doubt_order(answer, plan->query, goal_sign(plan->log->settings.goal), usable, order);
    return count == 0
               ? 0
               : add_newcomers(plan, is_newcomer, order, count, choose_size(plan, order, count));
}

static size_t list_undecided(const StagePlan *plan, const Recommendation *answer,
                             const bool *usable, ArmInDoubt *order) {
    double price = 0;
    for (size_t place = 0; place < answer->ranking_count; place++) {
        price += price_of(plan, answer->ranking[place].arm) / (double)answer->ranking_count;
    }
    const TrialsLeft left = {affordable(plan, 1, price), plan->stages, plan->tasks};
    const size_t count = undecided_order(answer, plan->query, usable, &left, order);
    return cut_to_budget(plan, order, count < LIMIT_ARMS_PER_TASK ? count : LIMIT_ARMS_PER_TASK);
}

/* How hard a task is cancels between rivals, but against a bar only over many tasks. So there the
 * listed arms take turns in small teams, as far as the tasks last. */
static size_t choose_team(const StagePlan *plan, size_t size, double cost) {
    if (!plan->query->has_threshold || is_informed(plan->log) || size == 0) {
        return size;
    }
    const double trials = affordable(plan, 1, cost / (double)size);
    return (size_t)fmin(fmax(SMALL_TEAM, ceil(trials / fmax(plan->tasks, 1))), (double)size);
}

static bool plan_listed_stage(StagePlan *plan, const Recommendation *answer, Shortlist *shortlist,
                              Error *error) {
    const size_t arm_count = plan->log->arm_count;
    ArmInDoubt *const order = ARENA_NEW(&plan->arena, ArmInDoubt, answer->ranking_count);
    bool *const is_listed = ARENA_NEW(&plan->arena, bool, arm_count);
    const bool *const is_newcomer = find_newcomers(plan, answer);
    const bool *const usable = find_usable(plan, answer, error);
    if (usable == NULL) {
        return false;
    }
    const size_t size = plan->query->has_threshold
                            ? list_undecided(plan, answer, usable, order)
                            : list_contenders(plan, answer, usable, is_newcomer, order);
    for (size_t place = 0; place < size; place++) {
        is_listed[order[place].arm] = true;
    }
    shortlist->reveals = true;
    const double cost = total_price(plan, order, size);
    shortlist->arms_per_task = choose_team(plan, size, cost);
    const double team = (double)shortlist->arms_per_task;
    shortlist->tasks =
        size == 0 ? 0 : tasks_for(plan, 1 / plan->stages, team, cost * (team / (double)size));
    return list_arms(is_listed, arm_count, size, shortlist, error);
}

static bool plan_stage(StagePlan *plan, const RewardList *rewards, Shortlist *shortlist,
                       Error *error) {
    if (plan->stages == 0 || plan->progress < OPENING_FILLED / (plan->stages + 1) ||
        plan->eligible_count <= (plan->query->has_threshold ? 1 : plan->query->select)) {
        return plan_open_stage(plan, shortlist, error);
    }
    Query query = *plan->query;
    query.top = plan->log->arm_count;
    query.tolerance = query.has_threshold ? query.tolerance : NAN;
    query.skips_checks = true;
    query.include_retired = query.has_versus = false;
    Recommendation answer;
    const bool ok = recommend_from(plan->log, rewards, &query, &answer, error) &&
                    (answer.selected_count > 0 && answer.feedback > 0
                         ? plan_listed_stage(plan, &answer, shortlist, error)
                         : plan_open_stage(plan, shortlist, error));
    recommendation_free(&answer);
    return ok;
}

/* Cuts the tasks down to what `max_pulls` leaves the stage's arms, each on a task at most once. */
static void keep_within_caps(const ScheduleLog *log, Shortlist *shortlist) {
    while (shortlist->tasks > 0) {
        uint64_t rounds = 0;
        for (size_t place = 0; place < shortlist->arm_count; place++) {
            const uint64_t left = budget_pulls_left(log, shortlist->arms[place]);
            rounds += left < shortlist->tasks ? left : shortlist->tasks;
        }
        if (rounds >= shortlist->tasks * shortlist->arms_per_task) {
            return;
        }
        shortlist->tasks = rounds / shortlist->arms_per_task;
    }
}

bool shortlist_plan_from(const ScheduleLog *log, const RewardList *rewards, const Query *query,
                         const Remaining *remaining, Shortlist *shortlist, Error *error) {
    *shortlist = (Shortlist){0};
    StagePlan plan = {.log = log, .query = query, .prices = log->prices};
    if (query->estimator != ESTIMATOR_BAYES) {
        return FAIL(error, ERROR_UNSUPPORTED, "a shortlist needs the estimator 'bayes', not '%s'",
                    ESTIMATOR_NAMES[query->estimator]);
    }
    if (!remaining->has_rounds && !remaining->has_spend) {
        return FAIL(error, ERROR_INVALID,
                    "a shortlist is planned from the budget: say how many rounds, or how much "
                    "money, is left");
    }
    if (remaining->has_spend && plan.prices == NULL) {
        return FAIL(error, ERROR_INVALID, "a budget in money needs an experiment with prices");
    }
    if (remaining->has_spend && !(remaining->spend >= 0 && remaining->spend <= LIMIT_MAGNITUDE)) {
        return FAIL(error, ERROR_INVALID, "the money that is left must be from 0 to %g",
                    LIMIT_MAGNITUDE);
    }
    if (!query_check(log, query, error)) {
        return false;
    }
    measure_budget(&plan, remaining);
    const bool ok = find_eligible(&plan, error) && plan_stage(&plan, rewards, shortlist, error);
    keep_within_caps(log, shortlist);
    arena_free(&plan.arena);
    return ok;
}

bool shortlist_plan(const ScheduleLog *log, Evidence *evidence, const Query *query,
                    const Remaining *remaining, Shortlist *shortlist, Error *error) {
    *shortlist = (Shortlist){0};
    Arena arena = {0};
    const RewardList rewards = evidence_list(evidence, log, &arena);
    const bool ok = arena_ok(&arena, error) &&
                    shortlist_plan_from(log, &rewards, query, remaining, shortlist, error);
    arena_free(&arena);
    return ok;
}

void shortlist_free(Shortlist *shortlist) {
    free(shortlist->arms);
    *shortlist = (Shortlist){0};
}
