#include "client/run/loop.h"

#include "client/http/reply.h"
#include "client/run/answer.h"
#include "client/run/schedule/stages.h"
#include "client/run/status.h"
#include "client/terminal/signals.h"
#include "common/base/clock.h"

#include <math.h>

enum {
    LEAST_SCORES_TO_BE_SURE = 10,
    CHECKS_PER_DOUBLING = 14, /* so the scores grow by about 5% between looks at the tolerance */
    MISHAPS_SHOWN = 10
};

static const double LONGEST_SLEEP_SECONDS = 0.25;
static const double SPEND_ROUNDING = 1e-9; /* costs that add up to the limit on paper fit */

typedef struct {
    TrialJob job;
    uint32_t slot;
    double started;
} Runner;

typedef struct {
    const RunRequest *request;
    Ledger *ledger;
    Plan *plan;
    TrialQueue *queue;
    LoopResult *result;
    Stages stages;
    RunStatus status;

    Runner *runners;
    size_t running;

    size_t next_check; /* of the tolerance, in scores */
    bool is_sure;
    bool has_given_up;
    bool is_short_of_money;
    StopRequest heeded;
    size_t failures_shown;
    size_t waits_shown;
    bool has_shown_bad_cost;
} Loop;

/* It looks at set counts of scores, so where a run stops does not depend on the machine's speed.
 * Scores that come in after a yes are looked at too. */
static bool check_tolerance(Loop *loop, Error *error) {
    const size_t scores = loop->ledger->totals.scored + loop->ledger->totals.observed;
    if (!loop->request->rules.has_tolerance || (scores < loop->next_check && !loop->is_sure)) {
        return true;
    }
    loop->next_check = (size_t)ceil((double)scores * exp2(1.0 / CHECKS_PER_DOUBLING));
    return verdict_is_sure(loop->ledger, &loop->is_sure, error);
}

static double expected_cost(const Loop *loop, uint32_t slot) {
    return ledger_expected_cost(loop->ledger, loop->plan->slots[slot].arm);
}

/* Beside the running trials and the first `waiting` of the queue. Until a cost is known, trials run
 * one at a time. */
static bool can_afford(const Loop *loop, uint32_t slot, size_t waiting) {
    const double limit = loop->request->rules.max_spend;
    if (isnan(limit)) {
        return true;
    }
    double total = loop->ledger->totals.spent + expected_cost(loop, slot);
    for (size_t i = 0; i < loop->request->pacing.jobs; i++) {
        total += loop->runners[i].job.guard == 0 ? 0 : expected_cost(loop, loop->runners[i].slot);
    }
    for (size_t i = 0; i < waiting; i++) {
        total += expected_cost(loop, loop->queue->waiting[i]);
    }
    return isnan(total) ? loop->running + waiting == 0 : total <= limit * (1 + SPEND_ROUNDING);
}

static bool can_draw(const Loop *loop) {
    if (signals_stop_request() != STOP_NOT_ASKED) {
        return false;
    }
    if (loop->request->steer) {
        return !loop->stages.is_over && loop->running + loop->queue->waiting_count == 0;
    }
    return loop->ledger->state->has_own_daemons && loop->ledger->draw->end == DRAW_OPEN;
}

/* Lets one more trial into the queue, if there is one and the budget has room for it. */
static bool admit_next(Loop *loop, bool *has_admitted, Error *error) {
    TrialQueue *const queue = loop->queue;
    const size_t taken = ledger_paid(loop->ledger) + loop->running + queue->waiting_count;
    *has_admitted = false;
    if (taken >= loop->request->rules.budget || queue->waiting_count >= MOST_WAITING_TRIALS ||
        (queue->waiting_count > 0 && !trial_queue_has_free_arm(queue))) {
        return true;
    }
    while (trial_queue_peek(queue) == NO_INDEX && can_draw(loop)) {
        if (!(loop->request->steer ? stages_draw_next(&loop->stages, error)
                                   : draw_tasks(loop->ledger->draw, 1, error)) ||
            !ledger_settle(loop->ledger, error)) {
            return false;
        }
    }
    const uint32_t slot = trial_queue_peek(queue);
    *has_admitted = slot != NO_INDEX && can_afford(loop, slot, queue->waiting_count);
    loop->is_short_of_money = slot != NO_INDEX && !*has_admitted;
    if (*has_admitted) {
        trial_queue_admit(queue, slot);
    }
    return true;
}

static bool is_stopping(const Loop *loop) {
    return loop->is_sure || loop->has_given_up || signals_stop_request() != STOP_NOT_ASKED;
}

static bool start_trials(Loop *loop, Error *error) {
    Runner *runner = loop->runners;
    while (loop->running < loop->request->pacing.jobs && !is_stopping(loop)) {
        const uint32_t slot = trial_queue_find_ready(loop->queue);
        if (slot == NO_INDEX) {
            bool has_admitted = false;
            const bool ok = admit_next(loop, &has_admitted, error);
            if (!has_admitted) {
                return ok;
            }
            continue;
        }
        /* Trials may have turned out dearer since it was let in. */
        if (!can_afford(loop, slot, 0)) {
            loop->is_short_of_money = true;
            loop->queue->waiting_count = loop->running == 0 ? 0 : loop->queue->waiting_count;
            return true;
        }
        while (runner->job.guard != 0) {
            runner++;
        }
        const Trial trial = plan_trial(loop->plan, &loop->plan->slots[slot]);
        *runner = (Runner){.slot = slot, .started = clock_seconds()};
        if (!job_start(&runner->job, &loop->request->command, &trial, error)) {
            return false;
        }
        trial_queue_start(loop->queue, slot);
        loop->running++;
    }
    return true;
}

static void count_failures(Loop *loop, const Trial *trial, const TrialOutcome *outcome) {
    const bool has_failed = isnan(outcome->score);
    if (has_failed && ++loop->failures_shown <= MISHAPS_SHOWN + 1) {
        progress_clear(&loop->status.bar);
        if (loop->failures_shown <= MISHAPS_SHOWN) {
            terminal_note("%s on %s failed: %s", trial->arm, trial->task, outcome->failure.detail);
        } else {
            terminal_note("further failures are only recorded");
        }
    }
    if (!loop->has_given_up) {
        const uint64_t asked = loop->request->rules.max_failures;
        const uint64_t usual =
            loop->ledger->totals.scored == 0 ? FIRST_FAILURES_ALLOWED : LATER_FAILURES_ALLOWED;
        loop->result->failed_in_a_row = has_failed ? loop->result->failed_in_a_row + 1 : 0;
        loop->has_given_up = loop->result->failed_in_a_row >= (asked > 0 ? asked : usual);
    }
}

static bool check_cost(Loop *loop, const Trial *trial, const TrialOutcome *outcome, Error *error) {
    if (outcome->has_bad_cost && !loop->has_shown_bad_cost) {
        loop->has_shown_bad_cost = true;
        progress_clear(&loop->status.bar);
        terminal_note("warning: %s on %s printed a \"cost\" that is not a number of at least 0",
                      trial->arm, trial->task);
    }
    return isnan(loop->request->rules.max_spend) || isnan(outcome->score) ||
           !isnan(outcome->cost) || !isnan(trial->price) ||
           FAIL(error, ERROR_INVALID,
                "--max-spend needs --price, or a last line such as {\"score\": 1, \"cost\": 0.02}, "
                "and %s on %s printed no cost",
                trial->arm, trial->task);
}

static void defer(Loop *loop, const Runner *runner) {
    trial_queue_defer(loop->queue, runner->slot, runner->started);
    const ArmPace *const pace = &loop->queue->arms[loop->plan->slots[runner->slot].arm];
    if (pace->is_given_up || ++loop->waits_shown <= MISHAPS_SHOWN) {
        progress_clear(&loop->status.bar);
        terminal_note(pace->is_given_up ? "%s still exits with 75, so it rests for this sitting"
                                        : "%s exited with 75; it is tried again in %g s",
                      runner->job.trial.arm, pace->last_wait);
    }
}

/* After an error it goes on, and keeps the first. */
static bool collect_trials(Loop *loop, bool ok, Error *error) {
    for (Runner *runner = loop->runners; runner < loop->runners + loop->request->pacing.jobs;
         runner++) {
        Error later;
        Error *const problem = ok ? error : &later;
        TrialOutcome outcome;
        const JobState state =
            runner->job.guard == 0 ? JOB_RUNNING : job_poll(&runner->job, &outcome, problem);
        if (state == JOB_RUNNING) {
            continue;
        }
        loop->running--;
        ok = ok && state != JOB_BROKEN;
        if (state == JOB_DEFERRED) {
            defer(loop, runner);
            continue;
        }
        trial_queue_finish(loop->queue, runner->slot);
        if (state == JOB_FINISHED) {
            ok = ledger_record(loop->ledger, &loop->plan->slots[runner->slot], &outcome, problem) &&
                 check_cost(loop, &runner->job.trial, &outcome, problem) && ok;
            count_failures(loop, &runner->job.trial, &outcome);
        }
    }
    return ok;
}

static void heed_signals(Loop *loop) {
    const StopRequest request = signals_stop_request();
    if (request == loop->heeded || loop->running == 0) {
        return;
    }
    loop->heeded = request;
    if (request == STOP_SOON) {
        progress_clear(&loop->status.bar);
        terminal_note("letting %zu running trial%s finish; Ctrl-C again ends %s now", loop->running,
                      plural(loop->running), loop->running == 1 ? "it" : "them");
        return;
    }
    for (size_t i = 0; i < loop->request->pacing.jobs; i++) {
        if (loop->runners[i].job.guard != 0) {
            job_abandon(&loop->runners[i].job);
        }
    }
}

/* After an error the running trials still finish, since they are being paid for. */
static bool run_trials(Loop *loop, Error *error) {
    bool ok = verdict_update(loop->ledger, error);
    while (true) {
        ok = ok && check_tolerance(loop, error) && start_trials(loop, error);
        const double wait = trial_queue_next_wait(loop->queue);
        if (loop->running == 0 && (!ok || is_stopping(loop) || isinf(wait))) {
            loop->ledger->has_news = true; /* rounds, at least */
            return ok && verdict_update(loop->ledger, error);
        }
        heed_signals(loop);
        ok = ok && status_show(&loop->status, error);
        signals_wait(wait > 0 || loop->running == 0 ? fmin(wait, LONGEST_SLEEP_SECONDS)
                                                    : LONGEST_SLEEP_SECONDS);
        ok = collect_trials(loop, ok, error);
    }
}

static bool has_every_pair(const Plan *plan) {
    return !plan->allows_repeats &&
           plan->usable_count >= plan->wanted_count * plan->names->lines->count;
}

static Ending ending_of(Loop *loop) {
    const Ledger *const ledger = loop->ledger;
    const Rules *const rules = &loop->request->rules;
    const bool is_spent = ledger_paid(ledger) >= rules->budget;
    if (loop->has_given_up) {
        return ENDED_BY_FAILURES;
    }
    if (signals_stop_request() == STOP_NOW) {
        return ENDED_BY_SIGNAL;
    }
    if (loop->is_sure) {
        return ENDED_BY_TOLERANCE;
    }
    if (signals_stop_request() == STOP_SOON && !is_spent) {
        return ENDED_BY_SIGNAL;
    }
    if (loop->queue->waiting_count > 0) {
        return ENDED_BY_RATE_LIMIT;
    }
    if (loop->is_short_of_money) {
        return ENDED_BY_SPEND;
    }
    if (trial_queue_peek(loop->queue) != NO_INDEX) {
        return ENDED_BY_BUDGET;
    }
    if (has_every_pair(loop->plan) ||
        (!is_spent && (ledger->draw->end == DRAW_NO_PAIRS ||
                       (loop->request->steer && !loop->plan->allows_repeats &&
                        !plan_has_unused_task(loop->plan))))) {
        return ENDED_BY_TASKS;
    }
    if (!is_spent && ledger->draw->end == DRAW_REFUSED) {
        return ENDED_BY_SAMPLER;
    }
    /* Drawing ahead, or a stage, has gone as far as the nearer limit allows. */
    const double share_spent =
        fmax(ledger->totals.spent, loop->plan->usable_price) / rules->max_spend;
    return !is_spent && share_spent > (double)loop->plan->usable_count / (double)rules->budget
               ? ENDED_BY_SPEND
               : ENDED_BY_BUDGET;
}

bool loop_run(Ledger *ledger, TrialQueue *queue, LoopResult *result, Error *error) {
    Loop loop = {ledger->request,
                 ledger,
                 ledger->draw->plan,
                 queue,
                 result,
                 .stages = {ledger},
                 .status = status_start(ledger),
                 .runners = memory_new(ledger->request->pacing.jobs, sizeof(Runner), error),
                 .next_check = LEAST_SCORES_TO_BE_SURE};
    const bool ok = loop.runners != NULL && run_trials(&loop, error);
    progress_clear(&loop.status.bar);
    result->ending = ending_of(&loop);
    stages_free(&loop.stages);
    free(loop.runners);
    return ok;
}
