#include "server/sampler/experiments/arm_patch.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/documents/arm_amounts.h"
#include "common/json/json_read.h"
#include "common/table/scores/id_list.h"

#include <math.h>

static bool read_score(const json_t *value, uint32_t task, Score *scores, size_t *count,
                       Error *error) {
    if (json_is_null(value)) {
        return true;
    }
    Score *const score = &scores[(*count)++];
    score->task = task;
    return value_read_number(value, &score->score, error);
}

/* `history` is an array by the original columns, or an object by task. */
static bool read_scores(json_t *history, const IdTable *tasks, Score *scores, size_t *count,
                        Error *error) {
    if (!json_is_object(history) && json_array_size(history) != tasks->count) {
        return FAIL(error, ERROR_INVALID,
                    "it must be an object of scores by task, or an array with a score or null for "
                    "each of the history's %zu tasks",
                    tasks->count);
    }
    for (uint32_t task = 0; task < json_array_size(history); task++) {
        if (!read_score(json_array_get(history, task), task, scores, count, error)) {
            return FAIL_AT(error, "item %u", task);
        }
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(history, name, value) {
        const uint32_t task = ids_find(tasks, text_of(name));
        if (task == NO_INDEX) {
            return FAIL(error, ERROR_INVALID,
                        "task '%.256s' was not in the history that created the experiment", name);
        }
        if (!read_score(value, task, scores, count, error)) {
            return FAIL_AT(error, "task '%s'", name);
        }
    }
    return true;
}

static bool place_newcomer(const SamplerState *experiment, json_t *history, double prior_mean,
                           double *row, Error *error) {
    const PriorSummary *const prior = &experiment->schedule.log.settings.prior;
    if (history != NULL && !prior->from_history) {
        return FAIL(error, ERROR_INVALID, "'history' needs an experiment created with a history");
    }
    if (!isnan(prior_mean) && !prior->from_prior_mean) {
        return FAIL(error, ERROR_INVALID, "'prior_mean' needs an experiment created with one");
    }
    if (prior_width(prior) == 0) {
        return true;
    }
    size_t count = 0;
    Score *const scores =
        memory_new(json_array_size(history) + json_object_size(history), sizeof *scores, error);
    const bool ok =
        scores != NULL &&
        (history == NULL ||
         read_scores(history, &experiment->history_tasks, scores, &count, error) ||
         FAIL_AT(error, "history")) &&
        prior_place_newcomer(prior, &experiment->task_model, scores, count, prior_mean, row, error);
    free(scores);
    return ok;
}

static bool read_kernel_row(const ScheduleLog *log, const json_t *kernel, double *row,
                            Error *error) {
    const size_t width = log_kernel_width(log);
    if (width == 0) {
        return kernel == NULL ||
               FAIL(error, ERROR_INVALID, "'kernel' needs an experiment with a fixed kernel");
    }
    if (kernel == NULL) {
        return FAIL(error, ERROR_INVALID, "'kernel' is missing: a row of %zu numbers", width);
    }
    return value_read_row(kernel, row, width, error) || FAIL_AT(error, "kernel");
}

static bool has_these_rows(const ScheduleLog *log, uint32_t arm, const Entry *entry) {
    const size_t kernel_columns = log_kernel_width(log);
    const size_t prior_columns = log_prior_width(log);
    return (kernel_columns == 0 || memcmp(log->kernel + arm * kernel_columns, entry->kernel,
                                          kernel_columns * sizeof(double)) == 0) &&
           (prior_columns == 0 || memcmp(log->prior + arm * prior_columns, entry->prior,
                                         prior_columns * sizeof(double)) == 0);
}

static bool check_priced(const ScheduleLog *log, Error *error) {
    return log->settings.priced ||
           FAIL(error, ERROR_INVALID, "'price' needs an experiment created with prices");
}

static bool read_amounts(const ScheduleLog *log, const json_t *price, const json_t *max_pulls,
                         Entry *entry, Error *error) {
    if (max_pulls != NULL && !log->settings.capped) {
        return FAIL(error, ERROR_INVALID, "'max_pulls' needs an experiment created with it");
    }
    double most = (double)log->settings.max_pulls;
    const bool ok =
        (price == NULL || check_priced(log, error)) &&
        (!log->settings.priced ||
         amount_read(AMOUNT_PRICE, price, entry->id, &entry->price, error) ||
         FAIL_AT(error, "price")) &&
        (max_pulls == NULL || amount_read(AMOUNT_MAX_PULLS, max_pulls, entry->id, &most, error) ||
         FAIL_AT(error, "max_pulls"));
    entry->max_pulls = ok ? (uint32_t)most : 0;
    return ok;
}

/* Any price that it has had will do, so that a patch can be repeated after a change of price. */
static bool has_had_price(const ScheduleLog *log, uint32_t arm, double price) {
    bool found = !log->settings.priced || log->prices[arm] == price;
    for (size_t index = 0; !found && index < log->price_entry_count; index++) {
        const PriceEntry *const given = &log->price_entries[index];
        found = given->price == price && log->entries[given->revision - 1].subject == arm;
    }
    return found;
}

static bool check_same_arm(const ScheduleLog *log, uint32_t arm, const Entry *entry, Error *error) {
    if (log->arms[arm].retired) {
        return FAIL(error, ERROR_ARM_EXISTS, "arm '%.*s' exists and is retired; restore it instead",
                    TEXT_ARGS(entry->id));
    }
    if (!has_these_rows(log, arm, entry) || log->arms[arm].max_pulls != entry->max_pulls) {
        return FAIL(
            error, ERROR_ARM_EXISTS,
            "arm '%.*s' exists with another kernel row, prior or max_pulls, and those never change",
            TEXT_ARGS(entry->id));
    }
    return has_had_price(log, arm, entry->price) ||
           FAIL(error, ERROR_ARM_EXISTS, "arm '%.*s' exists with another price; 'price' changes it",
                TEXT_ARGS(entry->id));
}

static bool add_arm(Change *change, const json_t *item, Error *error) {
    SamplerState *const experiment = change->state;
    const ScheduleLog *const log = &experiment->schedule.log;
    Id id = {0};
    json_t *kernel = NULL;
    json_t *history = NULL;
    json_t *price = NULL;
    json_t *max_pulls = NULL;
    double prior_mean = NAN;
    const Field fields[] = {
        {"arm", .required = true, .id = &id}, {"kernel", .array = &kernel},
        {"history", .value = &history},       {"prior_mean", .number = &prior_mean},
        {"price", .value = &price},           {"max_pulls", .value = &max_pulls},
    };
    double kernel_row[LIMIT_DIMENSION] = {0};
    double prior_row[PRIOR_FIELD_COUNT + PRIOR_MAX_RANK] = {0};
    if (!fields_read(item, fields, COUNT_OF(fields), error) ||
        !read_kernel_row(log, kernel, kernel_row, error) ||
        !place_newcomer(experiment, history, prior_mean, prior_row, error)) {
        return false;
    }
    Entry entry = {.kind = ENTRY_ARM, .id = id.text, .kernel = kernel_row, .prior = prior_row};
    const uint32_t known = ids_find(&log->arm_ids, id.text);
    return read_amounts(log, price, max_pulls, &entry, error) &&
           (known == NO_INDEX ? experiment_publish(experiment, &entry, change, error)
                              : check_same_arm(log, known, &entry, error));
}

static bool visit_newcomer(void *change, size_t index, json_t *item, Error *error) {
    return add_arm(change, item, error) || FAIL_AT(error, "add[%zu]", index);
}

/* Marks each arm of a list with the entry that it is to get. */
static bool mark_arms(const SamplerState *experiment, const json_t *list, EntryKind kind,
                      EntryKind *marks, Error *error) {
    for (size_t index = 0; index < json_array_size(list); index++) {
        Id id = {0};
        uint32_t arm = 0;
        if (!value_read_id(json_array_get(list, index), &id, error) ||
            !experiment_find_arm(experiment, id.text, &arm, error)) {
            return FAIL_AT(error, "%s[%zu]", kind == ENTRY_RETIRE ? "retire" : "restore", index);
        }
        if (marks[arm] != ENTRY_ARM && marks[arm] != kind) {
            return FAIL(error, ERROR_INVALID, "arm '%.*s' is in both 'retire' and 'restore'",
                        TEXT_ARGS(id.text));
        }
        marks[arm] = kind;
    }
    return true;
}

static bool retire_and_restore(const ArmPatch *patch, Change *change, Error *error) {
    SamplerState *const experiment = change->state;
    const ScheduleLog *const log = &experiment->schedule.log;
    EntryKind *const marks = memory_new(log->arm_count, sizeof *marks, error);
    bool ok = marks != NULL && mark_arms(experiment, patch->retire, ENTRY_RETIRE, marks, error) &&
              mark_arms(experiment, patch->restore, ENTRY_RESTORE, marks, error);
    for (uint32_t arm = 0; ok && arm < log->arm_count; arm++) {
        if (marks[arm] == (log->arms[arm].retired ? ENTRY_RESTORE : ENTRY_RETIRE)) {
            const Entry entry = {.kind = marks[arm], .arm = arm};
            ok = experiment_publish(experiment, &entry, change, error);
        }
    }
    free(marks);
    return ok;
}

typedef struct {
    Change *change;
    IdTable seen;
} Repricing;

static bool visit_price(void *context, Text id, json_t *value, Error *error) {
    Repricing *const repricing = context;
    SamplerState *const experiment = repricing->change->state;
    Entry entry = {.kind = ENTRY_PRICE};
    return id_list_add(&repricing->seen, id, error) &&
           experiment_find_arm(experiment, id, &entry.arm, error) &&
           amount_read(AMOUNT_PRICE, value, id, &entry.price, error) &&
           (experiment->schedule.log.prices[entry.arm] == entry.price ||
            experiment_publish(experiment, &entry, repricing->change, error));
}

static bool change_prices(Text prices, Change *change, Error *error) {
    Repricing repricing = {.change = change};
    const bool ok =
        check_priced(&((const SamplerState *)change->state)->schedule.log, error) &&
        (json_read_members(prices, visit_price, &repricing, error) || FAIL_AT(error, "'price'"));
    ids_free(&repricing.seen);
    return ok;
}

bool arm_patch_apply(const ArmPatch *patch, Change *change, Error *error) {
    return (patch->add.data == NULL ||
            json_read_items(patch->add, visit_newcomer, change, error)) &&
           (patch->price.data == NULL || change_prices(patch->price, change, error)) &&
           retire_and_restore(patch, change, error);
}

bool arm_patch_read(Text body, ArmPatch *patch, Error *error) {
    *patch = (ArmPatch){0};
    LargeMember large[] = {{.name = "add"}, {.name = "price"}};
    const Field fields[] = {
        {"retire", .array = &patch->retire},
        {"restore", .array = &patch->restore},
    };
    if (!json_read_object(body, large, COUNT_OF(large), &patch->body, error) ||
        !fields_read(patch->body, fields, COUNT_OF(fields), error)) {
        return false;
    }
    patch->add = large[0].text;
    patch->price = large[1].text;
    if (patch->price.data != NULL && !json_text_is_object(patch->price)) {
        return FAIL(error, ERROR_INVALID, "'price' must be an object of prices by arm id");
    }
    if (patch->add.data == NULL) {
        return patch->retire != NULL || patch->restore != NULL || patch->price.data != NULL ||
               FAIL(error, ERROR_INVALID, "give 'add', 'retire', 'restore' or 'price'");
    }
    return json_text_is_array(patch->add) || FAIL(error, ERROR_INVALID, "'add' must be an array");
}

void arm_patch_free(ArmPatch *patch) {
    json_decref(patch->body);
}
