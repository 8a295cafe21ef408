#include "client/run/schedule/stages.h"

#include "client/http/reply.h"

/* `stage` is a reply of /shortlist, or a list of the run's record. */
static bool read_shortlist(const Plan *plan, const json_t *stage, Shortlist *shortlist,
                           Error *error) {
    const json_t *const arms = json_object_get(stage, "arms");
    *shortlist = (Shortlist){.reveals = json_is_true(json_object_get(stage, "reveals")),
                             .arms = memory_new(json_array_size(arms), sizeof(uint32_t), error),
                             .arms_per_task = reply_count(stage, "arms_per_task"),
                             .tasks = reply_count(stage, "tasks")};
    for (size_t i = 0; shortlist->arms != NULL && i < json_array_size(arms); i++) {
        const Text id = text_of(json_string_value(json_array_get(arms, i)));
        const uint32_t arm = id.data == NULL ? NO_INDEX : ids_find(&plan->log->arm_ids, id);
        if (arm != NO_INDEX && plan->arms[arm].is_wanted) {
            shortlist->arms[shortlist->arm_count++] = arm;
        }
    }
    return shortlist->arms != NULL;
}

/* At a bar each arm stands alone, so one that has had every task gives way to the others, as long
 * as any of those is undecided. */
static bool exclude_finished(Sitting *sitting, Parameters *query, Error *error) {
    const ScheduleLog *const log = sitting->draw->plan->log;
    Parameters finished = {0};
    for (uint32_t arm = 0; arm < log->arm_count; arm++) {
        if (draw_is_through(sitting->draw, arm)) {
            parameters_add(&finished, "exclude", ids_get(&log->arm_ids, arm));
        }
    }
    Parameters asked = {0};
    parameters_add_all(&asked, query);
    parameters_add_all(&asked, &finished);
    Scoreboard others = {&sitting->request->connection, sitting->state->name, .query = &asked};
    const bool ok = finished.count == 0 || scoreboard_ask(&others, error);
    if (reply_count(json_object_get(others.answer, "threshold"), "undecided") > 0) {
        parameters_add_all(query, &finished);
    }
    scoreboard_free(&others);
    parameters_free(&asked);
    parameters_free(&finished);
    return ok;
}

/* `task_count` is 0 for a plan that takes no account of the tasks' end. */
static bool ask_for_stage(Sitting *sitting, const Remaining *remaining, size_t task_count,
                          Shortlist *shortlist, Error *error) {
    RunRequest *const request = sitting->request;
    Parameters query = {0};
    sitting_add_goal(sitting, &query);
    bool ok = sitting_send(sitting, error) &&
              (!request->has_threshold || exclude_finished(sitting, &query, error));
    if (task_count > 0) {
        parameters_add_count(&query, "task_count", task_count);
    }
    if (remaining->has_rounds) {
        parameters_add_count(&query, "rounds", remaining->rounds);
    }
    if (remaining->has_spend) {
        char digits[32];
        snprintf(digits, sizeof digits, "%.17g", remaining->spend);
        parameters_add(&query, "spend", text_of(digits));
    }
    if (request->shortlists != SHORTLISTS_UNLIMITED) {
        parameters_add_count(&query, "shortlists", remaining->shortlists);
    }
    const RemoteCall call = {"GET", sitting->state->name, "/shortlist", .query = &query};
    json_t *stage = NULL;
    shortlist_free(shortlist);
    ok = ok && remote_call_json(&request->connection.recommender, &call, &stage, error) &&
         read_shortlist(sitting->draw->plan, stage, shortlist, error);
    json_decref(stage);
    parameters_free(&query);
    return ok;
}

/* Without repeats, no stage can learn more than these tasks tell, so the lists are planned to make
 * them last. Once all have gone out, an arm that is new or back on the list may still lack some.
 * Named groups are about tasks to come, which have no count. */
bool stages_plan(Sitting *sitting, const Remaining *remaining, Shortlist *shortlist, Error *error) {
    const Plan *const plan = sitting->draw->plan;
    *shortlist = (Shortlist){0};
    if (!plan->allows_repeats && sitting->request->groups.count == 0 &&
        plan_has_unused_task(plan) &&
        !ask_for_stage(sitting, remaining, plan->names->lines->count, shortlist, error)) {
        return false;
    }
    return shortlist->tasks > 0 || ask_for_stage(sitting, remaining, 0, shortlist, error);
}

static bool record_list(Sitting *sitting, const TrialStage *stage, Error *error) {
    const Plan *const plan = sitting->draw->plan;
    json_t *const arms = json_array();
    bool ok = true;
    for (size_t place = 0; ok && place < stage->list->arm_count; place++) {
        const Text id = ids_get(&plan->log->arm_ids, stage->list->arms[place]);
        ok = json_array_append_new(arms, json_string(id.data)) == 0;
    }
    json_t *const list = json_pack(
        "{so sI so* sI sI}", "arms", arms, "tasks", (json_int_t)stage->tasks, "arms_per_task",
        stage->team < stage->list->arm_count ? json_integer((json_int_t)stage->team) : NULL,
        "after_trials", (json_int_t)sitting->ledger.trials, "after_round",
        (json_int_t)plan->last_round);
    return ((json_array_append_new(sitting->state->shortlists, list) == 0 && ok) ||
            FAIL(error, ERROR_NO_MEMORY, "out of memory")) &&
           state_save(sitting->state, error);
}

static bool draw_steered(Sitting *sitting, const TrialStage *stage, Error *error) {
    Draw *const draw = sitting->draw;
    if (!draw_aim(draw, stage->team, stage->list, error)) {
        return false;
    }
    if (stage->team == 0 || !draw_has_room(draw)) {
        draw->end = DRAW_NO_PAIRS;
        return true;
    }
    return (!stage->is_new_list || record_list(sitting, stage, error)) &&
           draw_tasks(draw, stage->tasks, error) && draw_carry(draw, error);
}

/* Another's sampler that is not steered has given all its rounds before the first trial. */
bool stages_draw(Sitting *sitting, const TrialStage *stage, bool *has_drawn, Error *error) {
    Draw *const draw = sitting->draw;
    const size_t before = draw->plan->slot_count;
    bool ok = true;
    if (sitting->request->steer) {
        ok = draw_steered(sitting, stage, error);
    } else if (sitting->state->has_own_daemons) {
        ok = draw_tasks(draw, stage->tasks, error);
    }
    *has_drawn = draw->plan->slot_count > before;
    return ok && sitting_settle(sitting, error);
}

bool stages_resume(Sitting *sitting, TrialLoop *loop, Error *error) {
    const Plan *const plan = sitting->draw->plan;
    /* Rounds that are drawn ahead have a share for newcomers already. */
    const bool draws = sitting->request->steer || sitting->state->has_own_daemons;
    for (size_t arm = 0; draws && arm < plan->log->arm_count; arm++) {
        loop->has_newcomers |= plan->arms[arm].is_wanted && plan->arms[arm].is_late;
    }
    loop->revealed = json_array_size(sitting->state->shortlists);
    const json_t *const last = json_array_get(sitting->state->shortlists, loop->revealed - 1);
    if (last == NULL || !sitting->request->steer) {
        return true;
    }
    const Shortlist *const list = &loop->last_list;
    /* It may be on record though the sitting ended before the sampler gave its rounds. */
    return read_shortlist(plan, last, &loop->last_list, error) &&
           (reply_count(last, "after_round") != plan->last_round ||
            stages_draw(
                sitting,
                &(TrialStage){list, false,
                              list->arms_per_task > 0 ? list->arms_per_task : list->arm_count,
                              list->tasks},
                &(bool){false}, error));
}
