#include "server/sampler/experiments/round_order.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/json/json_read.h"
#include "common/table/scores/id_list.h"

#include <math.h>

static bool read_tasks(const json_t *tasks, RoundOrder *order, Error *error) {
    order->task_order = ARENA_NEW(&order->arena, uint32_t, order->task_count);
    if (!arena_ok(&order->arena, error)) {
        return false;
    }
    for (size_t index = 0; index < order->task_count; index++) {
        Id id = {0};
        if (!value_read_id(json_array_get(tasks, index), &id, error) ||
            !ids_intern(&order->tasks, id.text, &order->task_order[index], error)) {
            return FAIL_AT(error, "tasks[%zu]", index);
        }
    }
    return true;
}

/* A sum over the rows, so that the order of an object's keys does not matter. */
static Digest digest_kernel(const LabelledMatrix *kernel) {
    Digest sum = 0;
    for (uint32_t row = 0; row < kernel->arm_count; row++) {
        Digest digest = row;
        if (kernel->arms.count > 0) {
            const Text arm = ids_get(&kernel->arms, row);
            digest = digest_add(0, arm.data, arm.size);
        }
        for (size_t column = 0; column < kernel->width; column++) {
            const double value = kernel->values[row * kernel->width + column] + 0.0;
            digest = digest_add(digest, &value, sizeof value);
        }
        sum += digest;
    }
    return sum;
}

static bool read_kernel(Text text, RoundOrder *order, Error *error) {
    if (!matrix_read_json(text, &order->kernel, error)) {
        return FAIL_AT(error, "'kernel'");
    }
    order->kernel_digest = digest_kernel(&order->kernel);
    return true;
}

static bool check_available(const RoundOrder *order, Error *error) {
    if (order->available == NULL) {
        return !order->is_shortlist ||
               FAIL(error, ERROR_INVALID, "'shortlist' needs its arms in 'available'");
    }
    return json_is_array(order->available) || json_is_object(order->available) ||
           FAIL(error, ERROR_INVALID,
                "'available': expected an array of arms, or an object of counts by arm");
}

static bool check_size(const RoundOrder *order, Error *error) {
    if (order->task_count == 0) {
        return FAIL(error, ERROR_INVALID, "'tasks' is empty");
    }
    if (order->arms_per_task > LIMIT_ARMS_PER_TASK) {
        return FAIL(error, ERROR_OVER_LIMIT, "'arms_per_task' is at most %zu", LIMIT_ARMS_PER_TASK);
    }
    if (order->task_count * order->arms_per_task > LIMIT_ROUNDS_PER_REQUEST) {
        return FAIL(error, ERROR_OVER_LIMIT,
                    "one request publishes at most %zu rounds, and this one asks for %zu",
                    LIMIT_ROUNDS_PER_REQUEST, order->task_count * order->arms_per_task);
    }
    if (order->has_kernel && order->task_count * order->arms_per_task > 1) {
        return FAIL(error, ERROR_INVALID,
                    "a 'kernel' makes one round, so it takes one task and no 'arms_per_task'");
    }
    if (order->is_offer && order->task_count > 1) {
        return FAIL(error, ERROR_INVALID, "an 'offer' makes one round, so it takes one task");
    }
    return true;
}

bool round_order_read(Text body, RoundOrder *order, Error *error) {
    *order = (RoundOrder){.text = body};
    LargeMember kernel = {.name = "kernel"};
    json_t *set_aside = NULL; /* never met: the kernel is there for the list of known names */
    uint64_t count = 1;
    uint64_t arms_per_task = 1;
    bool has_count = false;
    json_t *tasks = NULL;
    const Field fields[] = {
        {"count", .count = &count, .least = 1, .given = &has_count},
        {"tasks", .array = &tasks},
        {"arms_per_task", .count = &arms_per_task, .least = 1},
        {"top_up", .flag = &order->tops_up},
        {"available", .value = &order->available},
        {"shortlist", .flag = &order->is_shortlist},
        {"offer", .id = &order->offer, .given = &order->is_offer},
        {"kernel", .value = &set_aside},
    };
    if (!json_read_object(body, &kernel, 1, &order->body, error) ||
        !fields_read(order->body, fields, COUNT_OF(fields), error)) {
        return false;
    }
    order->has_kernel = kernel.text.data != NULL;
    if (has_count && tasks != NULL) {
        return FAIL(error, ERROR_INVALID, "give 'count' or 'tasks', not both");
    }
    if (!has_count && tasks == NULL && !order->is_offer && !order->has_kernel) {
        return FAIL(error, ERROR_INVALID, "give 'count' or 'tasks'");
    }
    if (order->is_offer && arms_per_task > 1 && tasks == NULL) {
        return FAIL(error, ERROR_INVALID, "an 'offer' with 'arms_per_task' needs its task named");
    }
    order->task_count = tasks == NULL ? count : json_array_size(tasks);
    order->arms_per_task = arms_per_task;
    return check_size(order, error) && check_available(order, error) &&
           (!order->has_kernel || read_kernel(kernel.text, order, error)) &&
           (tasks == NULL || read_tasks(tasks, order, error));
}

void round_order_free(RoundOrder *order) {
    ids_free(&order->tasks);
    json_decref(order->body);
    matrix_free(&order->kernel);
    arena_free(&order->arena);
}

static bool digest_tree(const json_t *tree, Digest *digest, Error *error) {
    const size_t flags = JSON_COMPACT | JSON_SORT_KEYS;
    const size_t size = json_dumpb(tree, NULL, 0, flags);
    char *const text = memory_new(size, 1, error);
    if (text == NULL) {
        return false;
    }
    const bool ok = size > 0 && json_dumpb(tree, text, size, flags) == size;
    *digest = digest_add(0, text, size);
    free(text);
    return ok || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

/* Stored receipts have the digest of the whole tree, so only a body too large for one differs. */
bool round_order_digest(const RoundOrder *order, Digest *digest, Error *error) {
    json_t *whole = NULL;
    if (json_read(order->text, &whole, error)) {
        const bool ok = digest_tree(whole, digest, error);
        json_decref(whole);
        return ok;
    }
    const bool ok = error->kind == ERROR_OVER_LIMIT && digest_tree(order->body, digest, error);
    *digest += order->kernel_digest;
    return ok;
}

static bool read_count(const json_t *value, uint32_t *rounds, Error *error) {
    const double count = json_number_value(value);
    if (!json_is_number(value) || count < 0 || count != floor(count)) {
        return FAIL(error, ERROR_INVALID, "expected a whole number of rounds, from 0");
    }
    *rounds = count >= (double)LIMIT_ROUNDS_PER_REQUEST ? ANY_ROUNDS : (uint32_t)count;
    return true;
}

typedef void (*ListedVisitor)(void *context, Text id, uint32_t rounds);

static bool visit_available(json_t *available, ListedVisitor visit, void *context, Error *error) {
    for (size_t index = 0; index < json_array_size(available); index++) {
        Id id = {0};
        if (!value_read_id(json_array_get(available, index), &id, error)) {
            return FAIL_AT(error, "available[%zu]", index);
        }
        visit(context, id.text, ANY_ROUNDS);
    }
    const char *id = NULL;
    json_t *count = NULL;
    json_object_foreach(available, id, count) {
        uint32_t rounds = 0;
        if (!id_check(text_of(id), error) ||
            !(read_count(count, &rounds, error) || FAIL_AT(error, "arm '%s'", id))) {
            return FAIL_AT(error, "'available'");
        }
        visit(context, text_of(id), rounds);
    }
    return true;
}

typedef struct {
    const IdTable *arms;
    uint32_t *allowed;
    bool has_arm;
    IdSample unknown;
} AllowedArms;

static void allow(void *context, Text id, uint32_t rounds) {
    AllowedArms *const found = context;
    const uint32_t arm = ids_find(found->arms, id);
    if (arm == NO_INDEX) {
        id_sample_add(&found->unknown, id);
    } else {
        found->allowed[arm] = rounds;
        found->has_arm = true;
    }
}

static bool read_allowed(json_t *available, AllowedArms *found, Error *error) {
    if (json_array_size(available) + json_object_size(available) == 0) {
        return FAIL(error, ERROR_INVALID, "'available' is empty; leave it out to allow every arm");
    }
    return visit_available(available, allow, found, error) &&
           (found->has_arm || FAIL(error, ERROR_INVALID, "no id in 'available' is an arm: %s",
                                   id_sample_finish(&found->unknown)));
}

typedef struct {
    const IdTable *arms;
    JsonWriter *json;
    bool is_open;
} UnknownArms;

static void write_if_unknown(void *context, Text id, uint32_t rounds) {
    (void)rounds;
    UnknownArms *const list = context;
    if (ids_find(list->arms, id) == NO_INDEX) {
        if (!list->is_open) {
            json_begin_array(list->json, "unknown_arms");
            list->is_open = true;
        }
        json_put_text(list->json, NULL, id);
    }
}

bool round_order_write_unknown(const RoundOrder *order, const ScheduleLog *log, JsonWriter *json,
                               Error *error) {
    UnknownArms list = {&log->arm_ids, json, false};
    const bool ok = visit_available(order->available, write_if_unknown, &list, error);
    if (list.is_open) {
        json_end_array(json);
    }
    return ok;
}

static bool resolve_available(RoundOrder *order, SamplerState *experiment, RoundRequest *request,
                              Error *error) {
    const ScheduleLog *const log = &experiment->schedule.log;
    bool *const available = ARENA_NEW(&order->arena, bool, log->arm_count);
    uint32_t *const limits = ARENA_NEW(&order->arena, uint32_t, log->arm_count);
    if (!arena_ok(&order->arena, error) ||
        !read_allowed(order->available, &(AllowedArms){&log->arm_ids, .allowed = limits}, error) ||
        !request_cursor_describe(&experiment->cursor, log, limits, &order->list, error)) {
        return false;
    }
    bool has_counts = false;
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        available[arm] = limits[arm] > 0;
        has_counts |= available[arm] && limits[arm] != ANY_ROUNDS;
        limits[arm] += limits[arm] == ANY_ROUNDS ? 0 : log->arms[arm].pulls;
    }
    request->available = available;
    request->pull_limits = has_counts ? limits : NULL;
    return true;
}

static bool resolve_kernel(RoundOrder *order, const ScheduleLog *log, RoundRequest *request,
                           Error *error) {
    const LabelledMatrix *const given = &order->kernel;
    const size_t dimension = log->settings.dimension;
    if (given->arm_count != log->active_count) {
        return FAIL(error, ERROR_INVALID,
                    "'kernel' needs a row for each of the %zu active arms, and has %zu",
                    log->active_count, given->arm_count);
    }
    if (given->width != dimension) {
        return FAIL(error, ERROR_INVALID, "'kernel': expected %zu numbers in a row, not %zu",
                    dimension, given->width);
    }
    double *const kernel = ARENA_NEW(&order->arena, double, log->arm_count *dimension);
    if (!arena_ok(&order->arena, error)) {
        return false;
    }
    uint32_t place = 0;
    for (uint32_t arm = 0; arm < log->arm_count; arm++) {
        if (log->arms[arm].retired) {
            continue;
        }
        const Text id = ids_get(&log->arm_ids, arm);
        const uint32_t row = given->arms.count > 0 ? ids_find(&given->arms, id) : place++;
        if (row == NO_INDEX) {
            return FAIL(error, ERROR_INVALID, "'kernel' has no row for arm '%s'", id.data);
        }
        memcpy(kernel + arm * dimension, given->values + row * dimension,
               dimension * sizeof *kernel);
    }
    request->kernel = kernel;
    return true;
}

bool round_order_resolve(RoundOrder *order, SamplerState *experiment, RoundRequest *request,
                         Error *error) {
    *request = (RoundRequest){.arms_per_task = order->arms_per_task,
                              .is_offer = order->is_offer,
                              .declines = order->is_offer ? experiment->declines : 0};
    return (order->available == NULL || resolve_available(order, experiment, request, error)) &&
           (!order->is_offer ||
            schedule_find_arm(&experiment->schedule.log, order->offer.text, &request->offered,
                              error) ||
            FAIL_AT(error, "offer")) &&
           (!order->has_kernel || resolve_kernel(order, &experiment->schedule.log, request, error));
}
