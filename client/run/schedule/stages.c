#include "client/run/schedule/stages.h"

#include "client/http/reply.h"
#include "client/run/answer.h"

#include <math.h>

/* NaN unless both the limit and the prices are known. */
static double money_left(const Ledger *ledger) {
    return ledger->draw->plan->log->prices == NULL
               ? NAN
               : ledger->request->rules.max_spend - ledger->totals.spent;
}

/* `task_count` is 0 for a plan that takes no account of the tasks' end. */
static bool ask_for_stage(Ledger *ledger, size_t task_count, json_t **stage, Error *error) {
    RunRequest *const request = ledger->request;
    const size_t revealed = json_array_size(ledger->state->shortlists);
    Parameters query = {0};
    verdict_add_goal(ledger, FAILURES_TO_RULE_OUT, &query);
    if (task_count > 0) {
        parameters_add_count(&query, "task_count", task_count);
    }
    if (request->rules.has_budget) {
        parameters_add_count(&query, "rounds", request->rules.budget - ledger_paid(ledger));
    }
    if (!isnan(money_left(ledger))) {
        char digits[32];
        snprintf(digits, sizeof digits, "%.17g", fmax(0, money_left(ledger)));
        parameters_add(&query, "spend", text_of(digits));
    }
    if (request->shortlists > 0) {
        parameters_add_count(&query, "shortlists", request->shortlists - revealed);
    }
    const RemoteCall call = {"GET", ledger->state->name, "/shortlist", .query = &query};
    const bool ok = verdict_update(ledger, error) &&
                    remote_call_json(&request->connection.recommender, &call, stage, error);
    parameters_free(&query);
    return ok;
}

/* Without repeats, no stage can learn more than these tasks tell, so the lists are planned to make
 * them last. Once all have gone out, an arm that is new or back on the list may still lack some. */
static bool plan_stage(Ledger *ledger, json_t **stage, Error *error) {
    const Plan *const plan = ledger->draw->plan;
    if (!plan->allows_repeats && plan_has_unused_task(plan)) {
        if (!ask_for_stage(ledger, plan->names->lines->count, stage, error)) {
            return false;
        }
        if (reply_count(*stage, "tasks") > 0) {
            return true;
        }
        json_decref(*stage);
        *stage = NULL;
    }
    return ask_for_stage(ledger, 0, stage, error);
}

/* Returns the price of one task for all of them, or NaN. */
static double mark_listed(Stages *stages, const json_t *list, size_t *count) {
    const Plan *const plan = stages->ledger->draw->plan;
    const json_t *const arms = json_object_get(list, "arms");
    memset(stages->listed, 0, plan->log->arm_count * sizeof *stages->listed);
    double price = 0;
    *count = 0;
    for (size_t i = 0; i < json_array_size(arms); i++) {
        const Text id = text_of(json_string_value(json_array_get(arms, i)));
        const uint32_t arm = id.data == NULL ? NO_INDEX : ids_find(&plan->log->arm_ids, id);
        if (arm != NO_INDEX && plan->arms[arm].is_wanted) {
            stages->listed[arm] = true;
            price += plan_price(plan, arm);
            ++*count;
        }
    }
    return price;
}

static bool draw_stage(Stages *stages, size_t team, const bool *listed, uint64_t tasks,
                       Error *error) {
    Draw *const draw = stages->ledger->draw;
    const size_t before = draw->plan->slot_count;
    const bool ok = tasks == 0 || team == 0 ||
                    (draw_aim(draw, team, listed, error) && draw_tasks(draw, tasks, error) &&
                     draw_carry(draw, error));
    stages->is_over = draw->plan->slot_count == before;
    return ok;
}

static bool draw_list(Stages *stages, const json_t *list, Error *error) {
    size_t count = 0;
    mark_listed(stages, list, &count);
    return draw_stage(stages, count, stages->listed, reply_count(list, "tasks"), error);
}

/* No further list may be revealed, so the last takes all that is left. */
static bool prolong(Stages *stages, const json_t *list, Error *error) {
    const Ledger *const ledger = stages->ledger;
    size_t count = 0;
    const double price = mark_listed(stages, list, &count);
    const double trials = (double)(ledger->request->rules.budget - ledger_paid(ledger));
    const double tasks = count == 0 ? 0 : fmin(trials / (double)count, money_left(ledger) / price);
    return draw_stage(stages, count, stages->listed, (uint64_t)fmax(0, tasks), error);
}

static bool reveal(Stages *stages, const json_t *stage, Error *error) {
    const Ledger *const ledger = stages->ledger;
    size_t count = 0;
    mark_listed(stages, stage, &count);
    if (!draw_aim(ledger->draw, count, stages->listed, error)) {
        return false;
    }
    if (!draw_has_room(ledger->draw)) {
        stages->is_over = true;
        return true;
    }
    json_t *const list = json_pack("{sO sI sI sI}", "arms", json_object_get(stage, "arms"), "tasks",
                                   (json_int_t)reply_count(stage, "tasks"), "after_trials",
                                   (json_int_t)ledger_paid(ledger), "after_round",
                                   (json_int_t)ledger->draw->plan->last_round);
    return (json_array_append_new(ledger->state->shortlists, list) == 0 ||
            FAIL(error, ERROR_NO_MEMORY, "out of memory")) &&
           state_save(ledger->state, error) && draw_list(stages, list, error);
}

bool stages_draw_next(Stages *stages, Error *error) {
    Ledger *const ledger = stages->ledger;
    const Plan *const plan = ledger->draw->plan;
    if (stages->listed == NULL) {
        stages->listed = memory_new(plan->log->arm_count, sizeof *stages->listed, error);
    }
    if (stages->listed == NULL) {
        return false;
    }
    const size_t revealed = json_array_size(ledger->state->shortlists);
    const json_t *const last = json_array_get(ledger->state->shortlists, revealed - 1);
    if (last != NULL && reply_count(last, "after_round") == plan->last_round) {
        /* It is on record, but the sitting ended before the sampler gave its rounds. */
        const bool ok = draw_list(stages, last, error);
        if (!ok || !stages->is_over) {
            return ok;
        }
    }
    if (ledger->request->shortlists > 0 && revealed >= ledger->request->shortlists) {
        return prolong(stages, last, error);
    }
    json_t *stage = NULL;
    bool ok = plan_stage(ledger, &stage, error);
    const uint64_t tasks = reply_count(stage, "tasks");
    if (ok && tasks > 0 && json_is_true(json_object_get(stage, "reveals"))) {
        ok = reveal(stages, stage, error);
    } else if (ok) {
        ok = draw_stage(stages, reply_count(stage, "arms_per_task"), NULL, tasks, error);
    }
    json_decref(stage);
    return ok;
}

void stages_free(Stages *stages) {
    free(stages->listed);
}
