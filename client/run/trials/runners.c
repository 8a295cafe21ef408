#include "client/run/trials/runners.h"

#include "client/http/reply.h"
#include "common/base/clock.h"

#include <math.h>

enum {
    MISHAPS_SHOWN = 10
};

static const double LONGEST_SLEEP_SECONDS = 0.25;

bool runners_open(Runners *runners, Sitting *sitting, TrialQueue *queue, Error *error) {
    const Rules *const rules = &sitting->request->rules;
    *runners = (Runners){sitting,
                         queue,
                         {rules->has_budget ? (double)rules->budget : INFINITY,
                          isnan(rules->max_spend) ? INFINITY : rules->max_spend},
                         .items = memory_new(queue->pacing->jobs, sizeof(Runner), error),
                         .last_number = sitting->state->journal.last_number,
                         .status = status_start(sitting)};
    return runners->items != NULL;
}

void runners_close(Runners *runners) {
    progress_clear(&runners->status.bar);
    free(runners->items);
}

static double most_cost(const Runners *runners, uint32_t slot) {
    const Slot *const round = &runners->queue->plan->slots[slot];
    return ledger_most_cost(&runners->sitting->ledger, round->arm, round->price);
}

/* Beside the running trials and the first `waiting` of the queue, each at the most that it may
 * cost. */
static bool can_afford(const Runners *runners, uint32_t slot, size_t waiting) {
    if (isinf(runners->limits.spend)) {
        return true;
    }
    double total = fmax(runners->sitting->ledger.spent, 0) + most_cost(runners, slot);
    for (size_t i = 0; i < runners->queue->pacing->jobs; i++) {
        total += runners->items[i].job.guard == 0 ? 0 : most_cost(runners, runners->items[i].slot);
    }
    for (size_t i = 0; i < waiting; i++) {
        total += most_cost(runners, runners->queue->waiting[i]);
    }
    return trial_limits_allow(&runners->limits, 0, total);
}

static bool has_free_job(const Runners *runners) {
    const bool is_cost_unknown =
        isfinite(runners->limits.spend) && runners->queue->plan->log->prices == NULL;
    return runners->running < runners->queue->pacing->jobs &&
           (!is_cost_unknown || runners->running < ledger_most_running(&runners->sitting->ledger));
}

/* Lets one more trial into the queue, if there is one and the limits have room for it. */
static bool admit_next(Runners *runners, bool *needs_rounds) {
    TrialQueue *const queue = runners->queue;
    const size_t taken = runners->sitting->ledger.trials + runners->running + queue->waiting_count;
    if (!trial_limits_allow(&runners->limits, (double)taken + 1, 0) ||
        queue->waiting_count >= MOST_WAITING_TRIALS ||
        (queue->waiting_count > 0 && !trial_queue_has_free_arm(queue))) {
        return false;
    }
    const uint32_t slot = trial_queue_peek(queue);
    *needs_rounds = slot == NO_INDEX;
    runners->is_short_of_money = !*needs_rounds && !can_afford(runners, slot, queue->waiting_count);
    if (*needs_rounds || runners->is_short_of_money) {
        return false;
    }
    trial_queue_admit(queue, slot);
    return true;
}

static bool start_trial(Runners *runners, uint32_t slot, Error *error) {
    const Plan *const plan = runners->queue->plan;
    Trial trial = plan_trial(plan, &plan->slots[slot]);
    trial.at_most = most_cost(runners, slot);
    trial.number = ++runners->last_number;
    while (runners->items[trial.place].job.guard != 0) {
        trial.place++;
    }
    Runner *const runner = &runners->items[trial.place];
    *runner = (Runner){.slot = slot, .started = clock_seconds()};
    if (!job_start(&runner->job, &runners->sitting->request->command, &trial, error)) {
        return false;
    }
    trial_queue_start(runners->queue, slot);
    runners->running++;
    return true;
}

static bool is_stopping(const Runners *runners) {
    return runners->has_given_up || signals_stop_request() != STOP_NOT_ASKED;
}

static bool start_trials(Runners *runners, bool *needs_rounds, Error *error) {
    TrialQueue *const queue = runners->queue;
    while (has_free_job(runners) && !is_stopping(runners)) {
        const uint32_t slot = trial_queue_find_ready(queue);
        if (slot == NO_INDEX) {
            if (!admit_next(runners, needs_rounds)) {
                break;
            }
        } else if (!can_afford(runners, slot, 0)) {
            /* Trials have turned out dearer since it was let in. */
            runners->is_short_of_money = true;
            queue->waiting_count = runners->running == 0 ? 0 : queue->waiting_count;
            break;
        } else if (!start_trial(runners, slot, error)) {
            return false;
        }
    }
    return true;
}

static void count_failures(Runners *runners, const Trial *trial, const TrialOutcome *outcome) {
    const bool has_failed = isnan(outcome->score);
    if (has_failed && ++runners->failures_shown <= MISHAPS_SHOWN + 1) {
        progress_clear(&runners->status.bar);
        if (runners->failures_shown <= MISHAPS_SHOWN) {
            terminal_note("%s on %s failed: %s", trial->arm, trial->task, outcome->failure.detail);
        } else {
            terminal_note("further failures are only recorded");
        }
    }
    if (!runners->has_given_up) {
        const uint64_t asked = runners->sitting->request->rules.max_failures;
        const uint64_t usual =
            runners->sitting->ledger.scored == 0 ? FIRST_FAILURES_ALLOWED : LATER_FAILURES_ALLOWED;
        runners->failed_in_a_row = has_failed ? runners->failed_in_a_row + 1 : 0;
        runners->has_given_up = runners->failed_in_a_row >= (asked > 0 ? asked : usual);
    }
}

static bool check_cost(Runners *runners, const Trial *trial, const TrialOutcome *outcome,
                       Error *error) {
    if (outcome->has_bad_cost && !runners->has_shown_bad_cost) {
        runners->has_shown_bad_cost = true;
        progress_clear(&runners->status.bar);
        terminal_note("warning: %s on %s printed a \"cost\" that is not a number of at least 0",
                      trial->arm, trial->task);
    }
    return isnan(runners->sitting->request->rules.max_spend) || isnan(outcome->score) ||
           !isnan(outcome->cost) || !isnan(trial->price) ||
           FAIL(error, ERROR_INVALID,
                "--max-spend needs --price, or a last line such as {\"score\": 1, \"cost\": 0.02}, "
                "and %s on %s printed no cost",
                trial->arm, trial->task);
}

static void defer(Runners *runners, const Runner *runner) {
    trial_queue_defer(runners->queue, runner->slot, runner->started);
    const ArmPace *const pace =
        &runners->queue->arms[runners->queue->plan->slots[runner->slot].arm];
    if (pace->is_given_up || ++runners->waits_shown <= MISHAPS_SHOWN) {
        progress_clear(&runners->status.bar);
        terminal_note(pace->is_given_up ? "%s still exits with 75, so it rests for this sitting"
                                        : "%s exited with 75; it is tried again in %g s",
                      runner->job.trial.arm, pace->last_wait);
    }
}

static bool collect(Runners *runners, Runner *runner, Error *error) {
    Sitting *const sitting = runners->sitting;
    const Trial *const trial = &runner->job.trial;
    TrialOutcome outcome;
    const JobState state = job_poll(&runner->job, &sitting->request->command, &outcome, error);
    if (state == JOB_RUNNING) {
        return true;
    }
    runners->running--;
    const bool ok = sitting_record(sitting, &sitting->draw->plan->slots[runner->slot], trial,
                                   &outcome, state == JOB_ENDED ? error : &(Error){0}) &&
                    state == JOB_ENDED;
    if (ok && outcome.end == TRIAL_DEFERRED) {
        defer(runners, runner);
        return true;
    }
    trial_queue_finish(runners->queue, runner->slot);
    if (outcome.end == TRIAL_SCORED || outcome.end == TRIAL_FAILED) {
        count_failures(runners, trial, &outcome);
    }
    return ok && check_cost(runners, trial, &outcome, error);
}

static void heed_signals(Runners *runners) {
    const StopRequest request = signals_stop_request();
    if (request == runners->heeded || runners->running == 0) {
        return;
    }
    runners->heeded = request;
    if (request == STOP_SOON) {
        progress_clear(&runners->status.bar);
        terminal_note("letting %zu running trial%s finish; Ctrl-C again ends %s now",
                      runners->running, plural(runners->running),
                      runners->running == 1 ? "it" : "them");
        return;
    }
    for (size_t i = 0; i < runners->sitting->request->pacing.jobs; i++) {
        if (runners->items[i].job.guard != 0) {
            job_abandon(&runners->items[i].job);
        }
    }
}

/* After an error it goes on, and keeps the first. */
static bool await_trials(Runners *runners, double seconds, bool ok, Error *error) {
    heed_signals(runners);
    ok = ok && status_show(&runners->status, error);
    signals_wait(fmin(seconds, LONGEST_SLEEP_SECONDS));
    for (size_t i = 0; i < runners->sitting->request->pacing.jobs; i++) {
        Error later;
        if (runners->items[i].job.guard != 0) {
            ok = collect(runners, &runners->items[i], ok ? error : &later) && ok;
        }
    }
    return ok;
}

bool runners_score(Runners *runners, uint64_t results, bool waits, Scoring *scoring, Error *error) {
    *scoring = SCORING_PAUSED;
    while (sitting_results(runners->sitting) < results) {
        bool needs_rounds = false;
        if (!start_trials(runners, &needs_rounds, error)) {
            return false;
        }
        if (needs_rounds && (!waits || runners->running + runners->queue->waiting_count == 0)) {
            *scoring = SCORING_NEEDS_ROUNDS;
            break;
        }
        const double wait = trial_queue_next_wait(runners->queue);
        if (is_stopping(runners) || (runners->running == 0 && isinf(wait))) {
            *scoring = SCORING_HALTED;
            break;
        }
        if (!await_trials(runners, wait > 0 || runners->running == 0 ? wait : INFINITY, true,
                          error)) {
            return false;
        }
    }
    return true;
}

bool runners_settle(Runners *runners, bool ok, Error *error) {
    while (runners->running > 0) {
        ok = await_trials(runners, INFINITY, ok, error);
    }
    return ok;
}
