/* POST /rounds. No request pays twice: a known key or task gets back the rounds that it has. */
#include "common/base/array.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/base/work.h"
#include "common/documents/schedule_document.h"
#include "common/schedule/budget.h"
#include "server/daemon/compute.h"
#include "server/sampler/experiments/room.h"
#include "server/sampler/experiments/round_order.h"
#include "server/sampler/handlers.h"
#include "server/sampler/pools/following.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    RoundOrder order;
    Text key;
    Buffer *out;
    Receipt answer;
    size_t answer_capacity;

    Change *change;
    SamplerState *experiment;
    const ScheduleLog *log;
    RoundRequest request;
    RequestProgress progress;
    uint32_t taken[LIMIT_ARMS_PER_TASK];
} Assignment;

/* A task's rounds that stand, newest first. */
typedef struct {
    size_t count;
    uint32_t rounds[LIMIT_ARMS_PER_TASK];
    bool has_voided;
} TaskRounds;

static void find_rounds(const ScheduleLog *log, Text task, TaskRounds *found) {
    found->count = 0;
    found->has_voided = false;
    for (uint32_t round = log_last_round_of(log, task); round != 0;
         round = log->rounds[round - 1].previous_of_task) {
        if (log->rounds[round - 1].voided) {
            found->has_voided = true;
        } else {
            found->rounds[found->count++] = round;
        }
    }
}

static uint32_t round_of_offered_arm(const Assignment *assignment, const TaskRounds *found) {
    for (size_t index = 0; assignment->order.is_offer && index < found->count; index++) {
        const uint32_t round = found->rounds[index];
        const Text arm = ids_get(&assignment->log->arm_ids, assignment->log->rounds[round - 1].arm);
        if (text_equal(arm, assignment->order.offer.text)) {
            return round;
        }
    }
    return 0;
}

/* A known task gets more arms only in place of voided ones, as they come offering, or by `top_up`.
 */
static size_t rounds_wanted(const Assignment *assignment, const TaskRounds *found) {
    const RoundOrder *const order = &assignment->order;
    if (found->count >= order->arms_per_task) {
        return 0;
    }
    if (order->is_offer) {
        return round_of_offered_arm(assignment, found) == 0 ? 1 : 0;
    }
    return found->count == 0 || found->has_voided || order->tops_up
               ? order->arms_per_task - found->count
               : 0;
}

static bool count_new_rounds(const Assignment *assignment, size_t *wanted, Error *error) {
    const RoundOrder *const order = &assignment->order;
    *wanted = order->task_order == NULL ? order->task_count * order->arms_per_task : 0;
    for (uint32_t task = 0; task < order->tasks.count; task++) {
        const Text id = ids_get(&order->tasks, task);
        TaskRounds found;
        find_rounds(assignment->log, id, &found);
        if (order->has_kernel && found.count > 0 &&
            assignment->experiment->kernel_digests[found.rounds[0] - 1] != order->kernel_digest) {
            return FAIL(error, ERROR_TASK_CONFLICT,
                        "task '%s' is round %" PRIu32 ", which had another kernel", id.data,
                        found.rounds[0]);
        }
        *wanted += rounds_wanted(assignment, &found);
    }
    return true;
}

static bool check_kernel_presence(const Assignment *assignment, Error *error) {
    const Settings *const settings = &assignment->log->settings;
    if (settings->kernel != KERNEL_PER_ROUND) {
        return !assignment->order.has_kernel ||
               FAIL(error, ERROR_INVALID, "'kernel' needs an experiment created with 'dimension'");
    }
    return assignment->order.has_kernel ||
           FAIL(error, ERROR_INVALID,
                "'kernel' is missing: this experiment takes a row of %zu numbers for each active "
                "arm with every round",
                settings->dimension);
}

static bool answer_with(Assignment *assignment, uint32_t round, Error *error) {
    Receipt *const answer = &assignment->answer;
    if (answer->round_count == LIMIT_ROUNDS_PER_REQUEST) {
        return FAIL(error, ERROR_OVER_LIMIT, "these tasks have over %zu rounds; ask for fewer",
                    LIMIT_ROUNDS_PER_REQUEST);
    }
    if (!ARRAY_RESERVE(answer->rounds, assignment->answer_capacity, answer->round_count + 1,
                       error)) {
        return false;
    }
    answer->rounds[answer->round_count++] = round;
    return true;
}

static bool choose(Assignment *assignment, Choice *choice, Error *error) {
    SamplerState *const experiment = assignment->experiment;
    if (!scheduler_choose(experiment->scheduler, assignment->log, &assignment->request, choice,
                          error)) {
        if (error->kind == ERROR_NO_ARM_AVAILABLE && assignment->progress.published > 0) {
            room_say_what_fits(&assignment->progress, error);
        }
        return false;
    }
    if (choice->declined) {
        experiment_count_decline(experiment);
        return true;
    }
    return room_for_price(assignment->log, choice->arm, &assignment->progress, error);
}

static LoggedRequest logged_request(const Assignment *assignment) {
    const RoundOrder *const order = &assignment->order;
    return (LoggedRequest){.method = SCHEDULER_METHOD_VERSION,
                           .rounds = (uint32_t)assignment->progress.wanted,
                           .arms_per_task = (uint32_t)order->arms_per_task,
                           .is_offer = order->is_offer,
                           .declines = (uint32_t)assignment->request.declines,
                           .is_shortlist = order->is_shortlist,
                           .available = order->list};
}

static bool publish_round(Assignment *assignment, Text task, Error *error) {
    RoundRequest *const request = &assignment->request;
    Choice choice = {0};
    if (!work_is_wanted(error) || !choose(assignment, &choice, error)) {
        return false;
    }
    if (choice.declined) {
        return true;
    }
    assignment->experiment->declines = 0;
    const bool is_first = assignment->progress.published++ == 0;
    assignment->taken[request->taken_count++] = choice.arm;
    const size_t width = log_row_width(assignment->log);
    const Entry entry = {.kind = ENTRY_ROUND,
                         .arm = choice.arm,
                         .id = task,
                         .kernel = width == 0 ? NULL : request->kernel + choice.arm * width,
                         .dual = choice.dual,
                         .request = is_first ? logged_request(assignment) : (LoggedRequest){0}};
    return experiment_publish(assignment->experiment, &entry, assignment->change, error) &&
           (width == 0 ||
            experiment_keep_kernel(assignment->experiment, request->kernel,
                                   assignment->order.kernel_digest, assignment->change, error)) &&
           answer_with(assignment, (uint32_t)assignment->log->round_count, error);
}

static bool assign_task(Assignment *assignment, Text task, Error *error) {
    TaskRounds found;
    find_rounds(assignment->log, task, &found);
    const uint32_t own_round = round_of_offered_arm(assignment, &found);
    if (own_round != 0) {
        return answer_with(assignment, own_round, error);
    }
    const size_t wanted = rounds_wanted(assignment, &found);
    const bool repeats_old_rounds = !assignment->order.is_offer || wanted == 0;
    assignment->request.taken = assignment->taken;
    assignment->request.taken_count = found.count;
    bool ok = true;
    for (size_t index = 0; ok && index < found.count; index++) {
        const uint32_t round = found.rounds[found.count - 1 - index];
        assignment->taken[index] = assignment->log->rounds[round - 1].arm;
        ok = !repeats_old_rounds || answer_with(assignment, round, error);
    }
    for (size_t index = 0; ok && index < wanted; index++) {
        ok = publish_round(assignment, task, error);
    }
    assignment->progress.tasks_done += wanted > 0;
    return ok;
}

/* Rounds that share an unnamed task need a name to say so. It is "#" and its first round. */
static bool assign_unnamed_task(Assignment *assignment, Error *error) {
    if (assignment->order.arms_per_task == 1) {
        return assign_task(assignment, text_of(NULL), error);
    }
    const size_t first_round = assignment->log->round_count + 1;
    char name[48];
    snprintf(name, sizeof name, "#%zu", first_round);
    for (size_t copy = 2; log_last_round_of(assignment->log, text_of(name)) != 0; copy++) {
        snprintf(name, sizeof name, "#%zu.%zu", first_round, copy);
    }
    return assign_task(assignment, text_of(name), error);
}

static bool prepare_new_rounds(Assignment *assignment, size_t wanted, Error *error) {
    SamplerState *const experiment = assignment->experiment;
    RoundOrder *const order = &assignment->order;
    assignment->progress =
        (RequestProgress){.wanted = wanted, .money_left = budget_money_left(assignment->log)};
    return room_for_rounds(assignment->log, wanted, order->arms_per_task, error) &&
           round_order_resolve(order, experiment, &assignment->request, error) &&
           room_under_limits(assignment->log, &assignment->request, wanted, error) &&
           scheduler_check_work(experiment->scheduler, assignment->log, &assignment->request,
                                wanted, error);
}

static bool assign_tasks(Assignment *assignment, Error *error) {
    const RoundOrder *const order = &assignment->order;
    size_t wanted = 0;
    bool ok = check_kernel_presence(assignment, error) &&
              count_new_rounds(assignment, &wanted, error) &&
              (wanted == 0 || prepare_new_rounds(assignment, wanted, error));
    for (size_t index = 0; ok && index < order->task_count; index++) {
        ok = order->task_order == NULL
                 ? assign_unnamed_task(assignment, error)
                 : assign_task(assignment, ids_get(&order->tasks, order->task_order[index]), error);
    }
    return ok;
}

static bool write_rounds(const Assignment *assignment, const Receipt *receipt, Error *error) {
    JsonWriter json = json_writer(assignment->out);
    json_begin_object(&json, NULL);
    json_begin_array(&json, "rounds");
    for (size_t index = 0; index < receipt->round_count; index++) {
        if (!work_is_wanted(error)) {
            return false;
        }
        json_begin_object(&json, NULL);
        schedule_write_round(&json, assignment->log, receipt->rounds[index]);
        json_end_object(&json);
    }
    json_end_array(&json);
    const bool ok = round_order_write_unknown(&assignment->order, assignment->log, &json, error);
    json_end_object(&json);
    return ok && buffer_ok(assignment->out, error);
}

/* Writing a large reply is heavy work too. */
static bool assign_and_reply(void *context, Error *error) {
    Assignment *const assignment = context;
    return assign_tasks(assignment, error) && write_rounds(assignment, &assignment->answer, error);
}

static bool assign(void *context, Change *change, Error *error) {
    Assignment *const assignment = context;
    assignment->change = change;
    assignment->experiment = change->state;
    assignment->log = &assignment->experiment->schedule.log;
    const bool has_key = assignment->key.data != NULL;
    const Receipt *const receipt =
        has_key ? experiment_receipt(assignment->experiment, assignment->key) : NULL;
    if (receipt != NULL) {
        return receipt->request == assignment->answer.request
                   ? write_rounds(assignment, receipt, error)
                   : FAIL(error, ERROR_IDEMPOTENCY_CONFLICT,
                          "this Idempotency-Key was used with another body");
    }
    return compute_run(assign_and_reply, assignment, error) &&
           (!has_key ||
            experiment_keep_receipt(assignment->key, &assignment->answer, change, error));
}

static bool read_key(Assignment *assignment, Error *error) {
    return assignment->key.data == NULL ||
           ((id_check(assignment->key, error) || FAIL_AT(error, "Idempotency-Key")) &&
            round_order_digest(&assignment->order, &assignment->answer.request, error));
}

bool handle_rounds(void *store, const Request *request, Reply *reply, Error *error) {
    Assignment assignment = {.key = text_of(request->idempotency_key), .out = &reply->body};
    const bool ok = round_order_read(request->body, &assignment.order, error) &&
                    read_key(&assignment, error) &&
                    write_in_line_with_pool(store, request->name, assign, &assignment, error);
    round_order_free(&assignment.order);
    free(assignment.answer.rounds);
    return ok;
}
