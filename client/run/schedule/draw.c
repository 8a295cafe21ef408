#include "client/run/schedule/draw.h"

#include "client/http/reply.h"
#include "client/terminal/signals.h"

#include <math.h>

enum {
    MOST_ROUNDS_AT_ONCE = 10000
};

/* How one task goes out. Tasks whose orders are alike share a request. */
typedef struct {
    uint32_t task;
    uint64_t copy;
    size_t has;      /* arms that the sampler has under that name, to be topped up */
    size_t gets;     /* 0 if the task can take no more */
    bool names_arms; /* the sampler does not know all the arms that have had it */
} TaskOrder;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool takes_part(const Draw *draw, uint32_t arm) {
    return draw->plan->arms[arm].is_wanted && (draw->listed == NULL || draw->listed[arm]);
}

static bool lacks(const Draw *draw, uint32_t arm, uint32_t task) {
    const Pair *const pair = plan_find_pair(draw->plan, arm, task);
    return pair == NULL || draw->plan->allows_repeats ||
           (pair->tries == 0 && !(draw->avoids_observed && pair->is_observed));
}

/* Up to `most`, the arms that the task can still go to. */
static size_t count_takers(const Draw *draw, uint32_t task, size_t most) {
    const Plan *const plan = draw->plan;
    size_t count = 0;
    for (uint32_t arm = 0; arm < plan->log->arm_count && count < most; arm++) {
        const uint32_t cap = plan->log->arms[arm].max_pulls;
        count += takes_part(draw, arm) && (cap == 0 || plan->arms[arm].rounds < cap) &&
                 lacks(draw, arm, task);
    }
    return count;
}

/* These schedules use only some arms, but a team that needs every arm gets the others too. */
static bool can_top_up(const Draw *draw) {
    const ScheduleKind schedule = draw->plan->log->settings.schedule;
    return draw->listed != NULL || (schedule != SCHEDULE_SPANNER && schedule != SCHEDULE_JOHN);
}

/* A task keeps its name where it can, since the recommender learns its difficulty by name. */
static TaskOrder order_for(const Draw *draw, uint32_t task, size_t team) {
    const PlanTask *const known = &draw->plan->tasks[task];
    const bool repeats = draw->plan->allows_repeats;
    TaskOrder order = {task, 1, known->first_copy_rounds, count_takers(draw, task, team), false};
    if (order.has > 0 &&
        (repeats || !can_top_up(draw) || order.has + order.gets > LIMIT_ARMS_PER_TASK)) {
        order.copy = known->copies + 1;
        order.has = 0;
    }
    order.names_arms =
        !repeats && (known->rounds > order.has || (draw->avoids_observed && known->has_observed));
    return order;
}

/* The next order of this pass from `position` on, with `gets` 0 if there is none. */
static TaskOrder find_order(Draw *draw, size_t *position, size_t team) {
    const Plan *const plan = draw->plan;
    for (; *position < plan->names->lines->count; ++*position) {
        const uint32_t task = plan->names->order[*position];
        if (!draw->is_closed[task] && plan->tasks[task].rounds <= draw->level) {
            const TaskOrder order = order_for(draw, task, team);
            if (order.gets > 0) {
                return order;
            }
            draw->is_closed[task] = true;
        }
    }
    return (TaskOrder){0};
}

static bool start_pass(Draw *draw) {
    const Plan *const plan = draw->plan;
    draw->position = 0;
    draw->level = UINT32_MAX;
    for (size_t task = 0; task < plan->names->lines->count; task++) {
        if (!draw->is_closed[task] && plan->tasks[task].rounds < draw->level) {
            draw->level = plan->tasks[task].rounds;
        }
    }
    return draw->level < UINT32_MAX;
}

static void write_name(const Draw *draw, uint32_t task, uint64_t copy, JsonWriter *json) {
    Buffer name = {0};
    task_names_write(draw->plan->names, task, copy, &name);
    json_put_text(json, NULL, buffer_text(&name));
    json->out->failed |= name.failed;
    buffer_free(&name);
}

/* Returns how many it wrote: `first`, and up to `most` in all that go out in the same way. */
static size_t write_tasks(Draw *draw, const TaskOrder *first, size_t team, size_t most,
                          JsonWriter *json) {
    const bool is_only_task = draw->plan->allows_repeats && draw->plan->names->lines->count == 1;
    size_t position = draw->position;
    size_t count = 0;
    json_begin_array(json, "tasks");
    for (TaskOrder next = *first; next.gets == first->gets && next.has == first->has;) {
        write_name(draw, next.task, next.copy, json);
        if (++count == most || first->names_arms) {
            break;
        }
        position++;
        next.copy++;
        next = is_only_task ? next : find_order(draw, &position, team);
        next.gets = next.names_arms ? 0 : next.gets;
    }
    json_end_array(json);
    return count;
}

static Narrowing write_arms(const Draw *draw, const TaskOrder *order, JsonWriter *json) {
    const Plan *const plan = draw->plan;
    json_put_count(json, "arms_per_task", order->has + order->gets);
    if (order->has > 0) {
        json_put_flag(json, "top_up", true);
    }
    if (draw->listed != NULL) {
        json_put_flag(json, "shortlist", true);
    } else if (!order->names_arms && plan->wanted_count == plan->log->active_count) {
        return NARROWED_NOT;
    }
    json_begin_array(json, "available");
    for (uint32_t arm = 0; arm < plan->log->arm_count; arm++) {
        if (takes_part(draw, arm) && (!order->names_arms || lacks(draw, arm, order->task))) {
            json_put_text(json, NULL, ids_get(&plan->log->arm_ids, arm));
        }
    }
    json_end_array(json);
    return draw->listed != NULL ? NARROWED_BY_SHORTLIST : NARROWED_BY_LIST;
}

/* A task that is topped up comes back with its old rounds too. */
static bool take_rounds(Plan *plan, const json_t *reply, Error *error) {
    const json_t *const rounds = json_object_get(reply, "rounds");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(rounds); i++) {
        const json_t *const round = json_array_get(rounds, i);
        const uint32_t number = (uint32_t)reply_count(round, "round");
        ok = number <= plan->last_round ||
             plan_add_round(plan, number, text_of(reply_string(round, "arm")),
                            text_of(reply_string(round, "task")), error);
    }
    return ok;
}

/* Sets `count` to the number of tasks in the request, also if it is refused. */
static bool send_order(Draw *draw, const TaskOrder *order, size_t team, size_t *count,
                       Error *error) {
    Buffer body = {0};
    JsonWriter json = json_writer(&body);
    json_begin_object(&json, NULL);
    *count = write_tasks(draw, order, team, *count, &json);
    const Narrowing narrowing = write_arms(draw, order, &json);
    json_end_object(&json);
    const RemoteCall call = {"POST", draw->experiment, "/rounds", .body = buffer_text(&body)};
    const size_t slots_before = draw->plan->slot_count;
    json_t *reply = NULL;
    const bool ok = buffer_ok(&body, error) &&
                    remote_call_json(&draw->connection->sampler, &call, &reply, error) &&
                    terms_note_rounds(draw->terms, reply, narrowing, error) &&
                    take_rounds(draw->plan, reply, error);
    /* Others who share the experiment may have given it out meanwhile. */
    draw->is_closed[order->task] |= ok && draw->plan->slot_count == slots_before;
    json_decref(reply);
    buffer_free(&body);
    return ok;
}

/* The sampler refuses a request whole, so a smaller one may still fit. False for any other error.
 */
static bool give_way(Draw *draw, const TaskOrder *order, size_t count, size_t *team, Error *error) {
    const ErrorKind kind = error->kind;
    const bool is_about_task = order->has > 0 || order->names_arms;
    if (kind != ERROR_NO_ARM_AVAILABLE && kind != ERROR_BUDGET_SPENT && kind != ERROR_OVER_LIMIT &&
        kind != ERROR_STOPPED) {
        return false;
    }
    if (count > 1 && kind != ERROR_STOPPED) {
        draw->most_tasks = count / 2;
    } else if (order->gets > 1 && kind != ERROR_STOPPED) {
        *team = order->gets - 1;
        draw->team = is_about_task ? draw->team : *team;
    } else if (kind == ERROR_NO_ARM_AVAILABLE && is_about_task) {
        draw->is_closed[order->task] = true;
        *team = draw->team;
    } else {
        draw->end = kind == ERROR_NO_ARM_AVAILABLE ? DRAW_NO_PAIRS : DRAW_REFUSED;
        return kind != ERROR_OVER_LIMIT;
    }
    return true;
}

bool draw_tasks(Draw *draw, uint64_t count, Error *error) {
    size_t team = draw->team;
    while (count > 0 && draw->end == DRAW_OPEN && signals_stop_request() == STOP_NOT_ASKED) {
        const TaskOrder order = find_order(draw, &draw->position, team);
        if (order.gets == 0) {
            draw->end = start_pass(draw) ? DRAW_OPEN : DRAW_NO_PAIRS;
            continue;
        }
        size_t sent = smaller(smaller(count, draw->most_tasks),
                              MOST_ROUNDS_AT_ONCE / (order.has + order.gets));
        if (send_order(draw, &order, team, &sent, error)) {
            count -= sent;
            team = draw->team;
            draw->most_tasks = smaller(2 * draw->most_tasks, MOST_ROUNDS_AT_ONCE);
        } else if (!give_way(draw, &order, sent, &team, error)) {
            return false;
        }
    }
    return true;
}

bool draw_aim(Draw *draw, size_t team, const Shortlist *list, Error *error) {
    const size_t task_count = draw->plan->names->lines->count;
    free(draw->is_closed);
    draw->is_closed = memory_new(task_count, sizeof *draw->is_closed, error);
    draw->team = smaller(team, LIMIT_ARMS_PER_TASK);
    free(draw->listed);
    draw->listed =
        list == NULL ? NULL : memory_new(draw->plan->log->arm_count, sizeof(bool), error);
    for (size_t place = 0; draw->listed != NULL && place < list->arm_count; place++) {
        draw->listed[list->arms[place]] = true;
    }
    draw->position = task_count;
    draw->most_tasks = MOST_ROUNDS_AT_ONCE;
    draw->end = DRAW_OPEN;
    return draw->is_closed != NULL && (list == NULL || draw->listed != NULL);
}

bool draw_has_room(const Draw *draw) {
    bool found = false;
    for (uint32_t task = 0; !found && task < draw->plan->names->lines->count; task++) {
        found = count_takers(draw, task, 1) > 0;
    }
    return found;
}

bool draw_is_through(const Draw *draw, uint32_t arm) {
    uint32_t task = 0;
    while (task < draw->plan->names->lines->count && !lacks(draw, arm, task)) {
        task++;
    }
    return task == draw->plan->names->lines->count;
}

bool draw_until(Draw *draw, uint64_t rounds, double spend, Error *error) {
    const Plan *const plan = draw->plan;
    double dearest = NAN;
    for (uint32_t arm = 0; arm < plan->log->arm_count; arm++) {
        dearest = takes_part(draw, arm) ? fmax(dearest, plan_price(plan, arm)) : dearest;
    }
    while (plan->usable_count < rounds && !(plan->usable_price >= spend) &&
           draw->end == DRAW_OPEN && signals_stop_request() == STOP_NOT_ASKED) {
        const double sure_to_fit =
            fmin((double)(rounds - plan->usable_count), (spend - plan->usable_price) / dearest);
        if (!draw_tasks(draw, (uint64_t)ceil(sure_to_fit / (double)draw->team), error)) {
            return false;
        }
    }
    return true;
}

void draw_skip_carry(Draw *draw) {
    draw->carried_through = (uint64_t)draw->plan->last_round + 1;
}

bool draw_carry(Draw *draw, Error *error) {
    if (draw->carried_through > draw->plan->last_round) {
        return true;
    }
    if (!terms_carry(draw->terms, error)) {
        return false;
    }
    draw_skip_carry(draw);
    return true;
}

void draw_free(Draw *draw) {
    free(draw->listed);
    free(draw->is_closed);
}
