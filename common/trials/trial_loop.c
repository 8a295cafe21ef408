#include "common/trials/trial_loop.h"

#include "common/base/limits.h"

#include <math.h>

enum {
    FIRST_LOOK = 10,
    COSTS_TO_PLAN_BY = 8,
    INFORMED_TEAM_SIZE = 2,
    LARGEST_TEAM_SIZE = 8,
    SPANNED_TASKS = 4
};

/* Between two looks the results grow by at least this share. */
static const double LEAST_GROWTH = 0.1;

size_t trial_team_size(const ScheduleLog *log, size_t arm_count, double trials) {
    const double wanted = log_prior_width(log) > 0 ? INFORMED_TEAM_SIZE : trials / SPANNED_TASKS;
    return (size_t)fmax(fmin(fmin(wanted, LARGEST_TEAM_SIZE), (double)arm_count), 1);
}

static TrialTally tally_of(const TrialLoop *loop) {
    return loop->steps->tally(loop->driver);
}

/* Looks come at set counts of results, so where the trials stop does not depend on the machine's
 * speed, and at the end of a task, so that its whole team is compared. */
static uint64_t look_due_at(const TrialLoop *loop) {
    if (!loop->has_question || loop->has_newcomers) {
        return UINT64_MAX;
    }
    const uint64_t earliest = loop->next_look > FIRST_LOOK ? loop->next_look : FIRST_LOOK;
    const uint64_t team = loop->stage_team > 0 ? loop->stage_team : 1;
    const uint64_t ahead = earliest > loop->stage_start ? earliest - loop->stage_start : 0;
    return loop->stage_start + (ahead + team - 1) / team * team;
}

static bool settle(const TrialLoop *loop, Error *error) {
    return loop->steps->settle == NULL || loop->steps->settle(loop->driver, error);
}

/* A stop holds only once the trials that were still running have been looked at too. The further
 * off it is, the longer the wait for the next look. */
static bool look(TrialLoop *loop, bool *is_sure, Error *error) {
    while (loop->has_question && tally_of(loop).results != loop->looked_at) {
        Verdict verdict;
        loop->looked_at = tally_of(loop).results;
        if (!loop->steps->ask(loop->driver, &verdict, error) ||
            (verdict.stop && !settle(loop, error))) {
            return false;
        }
        const double growth =
            loop->looks_seldom ? 1 : fmax(LEAST_GROWTH, (1 - verdict.probability) / 2);
        loop->next_look = loop->looked_at + (uint64_t)ceil(growth * (double)loop->looked_at);
        *is_sure = verdict.stop;
    }
    return true;
}

/* Without prices, money is planned as the trials that it buys at the mean cost so far. */
static Remaining find_remaining(const TrialLoop *loop) {
    const TrialTally tally = tally_of(loop);
    const double money = fmax(loop->limits.spend - tally.spent, 0);
    double trials = fmax(loop->limits.trials - (double)tally.trials, 0);
    if (loop->prices == NULL && tally.spent > 0) {
        trials = fmin(trials, round(money / tally.spent * (double)tally.trials));
    }
    const bool has_spend = loop->prices != NULL && isfinite(money);
    return (Remaining){
        .has_rounds = isfinite(trials) || !has_spend,
        .rounds = (uint64_t)fmin(trials, (double)LIMIT_ROUNDS),
        .has_spend = has_spend,
        .spend = has_spend ? money : 0,
        .shortlists = loop->revealed < loop->shortlists ? loop->shortlists - loop->revealed : 0};
}

/* How many tasks, each for `team` of the list's arms, all that is left would buy. */
static double affordable_tasks(const TrialLoop *loop, const Remaining *remaining,
                               const Shortlist *list, size_t team) {
    double price = 0;
    for (size_t place = 0; remaining->has_spend && place < list->arm_count; place++) {
        price += loop->prices[list->arms[place]] * (double)team / (double)list->arm_count;
    }
    return fmin(ceil((double)remaining->rounds / (double)team),
                remaining->has_spend ? remaining->spend / price : INFINITY);
}

/* What is left goes to the last list, where no other may be revealed or none would fit. */
static TrialStage spend_the_rest(const TrialLoop *loop, const Remaining *remaining) {
    const Shortlist *const list = &loop->last_list;
    if (list->arm_count == 0) {
        return (TrialStage){.team = 1, .tasks = remaining->rounds > 0};
    }
    return (TrialStage){list, false, list->arm_count,
                        (uint64_t)ceil(affordable_tasks(loop, remaining, list, list->arm_count))};
}

/* To keep the jobs busy a stage may grow, but to about half of what is left. */
static TrialStage stage_of(const TrialLoop *loop, const Remaining *remaining,
                           const Shortlist *planned) {
    const size_t team = planned->arms_per_task;
    const double busy = fmin(ceil((double)loop->jobs / (double)team),
                             ceil(affordable_tasks(loop, remaining, planned, team) / 2));
    return (TrialStage){planned->reveals ? &loop->last_list : NULL, planned->reveals, team,
                        (uint64_t)fmax((double)planned->tasks, busy)};
}

static bool plan_stage(TrialLoop *loop, TrialStage *stage, Error *error) {
    const TrialTally tally = tally_of(loop);
    if (loop->prices == NULL && isfinite(loop->limits.spend) &&
        (tally.trials < COSTS_TO_PLAN_BY || (tally.spent == 0 && isinf(loop->limits.trials)))) {
        /* Nothing can be planned before some trials have shown what one costs. */
        *stage = (TrialStage){.team = 1, .tasks = 1};
        return true;
    }
    const Remaining remaining = find_remaining(loop);
    Shortlist planned = {0};
    const bool ok =
        remaining.shortlists == 0 || loop->steps->plan(loop->driver, &remaining, &planned, error);
    *stage = planned.tasks == 0 ? spend_the_rest(loop, &remaining)
                                : stage_of(loop, &remaining, &planned);
    if (stage->is_new_list) {
        shortlist_free(&loop->last_list);
        loop->last_list = planned;
    } else {
        shortlist_free(&planned);
    }
    return ok;
}

static bool draw_stage(TrialLoop *loop, bool *has_drawn, Error *error) {
    TrialStage stage = {.team = loop->team, .tasks = 1};
    if (loop->shortlists > 0) {
        loop->stage_start = tally_of(loop).results;
        if (!plan_stage(loop, &stage, error)) {
            return false;
        }
    }
    loop->stage_team = stage.team;
    *has_drawn = false;
    const bool ok = stage.tasks == 0 || loop->steps->draw(loop->driver, &stage, has_drawn, error);
    loop->revealed += *has_drawn && stage.is_new_list;
    return ok;
}

bool trial_loop_run(TrialLoop *loop, bool *is_sure, Error *error) {
    *is_sure = false;
    bool has_drawn = true;
    Scoring scoring = SCORING_PAUSED;
    while (scoring != SCORING_HALTED) {
        if (tally_of(loop).results >= look_due_at(loop) && !look(loop, is_sure, error)) {
            return false;
        }
        if (*is_sure) {
            return true;
        }
        /* A stage is planned from all the scores of the one before. */
        const bool waits = loop->shortlists > 0 || !has_drawn;
        if (!loop->steps->score(loop->driver, look_due_at(loop), waits, &scoring, error)) {
            return false;
        }
        if (scoring == SCORING_NEEDS_ROUNDS && !has_drawn) {
            break;
        }
        if (scoring == SCORING_NEEDS_ROUNDS && loop->has_newcomers && loop->stage_team > 0) {
            loop->has_newcomers = false;
        } else if (scoring == SCORING_NEEDS_ROUNDS && !draw_stage(loop, &has_drawn, error)) {
            return false;
        }
    }
    return settle(loop, error) && look(loop, is_sure, error);
}

void trial_loop_free(TrialLoop *loop) {
    shortlist_free(&loop->last_list);
}
