#include "client/run/loop.h"

#include "client/http/reply.h"
#include "client/run/schedule/stages.h"
#include "client/run/trials/runners.h"

#include <math.h>

static Sitting *sitting_of(void *driver) {
    return ((Runners *)driver)->sitting;
}

static TrialTally tally(void *driver) {
    const Sitting *const sitting = sitting_of(driver);
    return (TrialTally){sitting->ledger.trials, fmax(sitting->ledger.spent, 0),
                        sitting_results(sitting)};
}

static bool plan(void *driver, const Remaining *remaining, Shortlist *shortlist, Error *error) {
    return stages_plan(sitting_of(driver), remaining, shortlist, error);
}

static bool draw(void *driver, const TrialStage *stage, bool *has_drawn, Error *error) {
    return stages_draw(sitting_of(driver), stage, has_drawn, error);
}

static bool score(void *driver, uint64_t results, bool waits, Scoring *scoring, Error *error) {
    return runners_score(driver, results, waits, scoring, error);
}

static bool settle(void *driver, Error *error) {
    return runners_settle(driver, true, error);
}

static bool ask(void *driver, Verdict *verdict, Error *error) {
    Sitting *const sitting = sitting_of(driver);
    const bool ok = sitting_update(sitting, error);
    const json_t *const given = json_object_get(sitting->scoreboard.answer, "verdict");
    *verdict = (Verdict){.stop = json_is_true(json_object_get(given, "stop")),
                         .probability = reply_number(given, "probability")};
    return ok;
}

static bool has_every_pair(const Plan *drawn) {
    return !drawn->allows_repeats &&
           drawn->usable_count >= drawn->wanted_count * drawn->names->lines->count;
}

static Ending ending_of(const Runners *runners, bool is_sure) {
    const Sitting *const sitting = runners->sitting;
    const Plan *const drawn = sitting->draw->plan;
    const Rules *const rules = &sitting->request->rules;
    const bool is_spent = sitting->ledger.trials >= rules->budget;
    if (runners->has_given_up) {
        return ENDED_BY_FAILURES;
    }
    if (signals_stop_request() == STOP_NOW) {
        return ENDED_BY_SIGNAL;
    }
    if (is_sure) {
        return ENDED_BY_VERDICT;
    }
    if (signals_stop_request() == STOP_SOON && !is_spent) {
        return ENDED_BY_SIGNAL;
    }
    if (runners->queue->waiting_count > 0) {
        return ENDED_BY_RATE_LIMIT;
    }
    if (runners->is_short_of_money) {
        return ENDED_BY_SPEND;
    }
    if (trial_queue_peek(runners->queue) != NO_INDEX) {
        return ENDED_BY_BUDGET;
    }
    if (has_every_pair(drawn) ||
        (!is_spent &&
         (sitting->draw->end == DRAW_NO_PAIRS ||
          (sitting->request->steer && !drawn->allows_repeats && !plan_has_unused_task(drawn))))) {
        return ENDED_BY_TASKS;
    }
    if (!is_spent && sitting->draw->end == DRAW_REFUSED) {
        return ENDED_BY_SAMPLER;
    }
    /* Drawing ahead, or a stage, has gone as far as the nearer limit allows. */
    const double share_spent = fmax(sitting->ledger.spent, drawn->usable_price) / rules->max_spend;
    return !is_spent && share_spent > (double)drawn->usable_count / (double)rules->budget
               ? ENDED_BY_SPEND
               : ENDED_BY_BUDGET;
}

bool loop_run(Sitting *sitting, TrialQueue *queue, LoopResult *result, Error *error) {
    static const TrialSteps STEPS = {tally, plan, draw, score, settle, ask};
    const RunRequest *const request = sitting->request;
    Runners runners;
    bool ok = runners_open(&runners, sitting, queue, error);
    TrialLoop loop = {&STEPS,
                      &runners,
                      runners.limits,
                      queue->plan->log->prices,
                      request_asks_verdict(request),
                      sitting->state->arms_per_task,
                      .shortlists = request->steer ? request->shortlists : 0,
                      .jobs = request->pacing.jobs};
    bool is_sure = false;
    ok = ok && sitting_update(sitting, error) && stages_resume(sitting, &loop, error) &&
         trial_loop_run(&loop, &is_sure, error);
    ok = runners_settle(&runners, ok, error);
    sitting->has_news = true; /* rounds, at least */
    ok = ok && sitting_update(sitting, error);
    *result = (LoopResult){ending_of(&runners, is_sure), runners.failed_in_a_row};
    runners_close(&runners);
    trial_loop_free(&loop);
    return ok;
}
