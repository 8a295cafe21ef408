#include "server/sampler/experiments/arm_patch.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/documents/arm_amounts.h"
#include "common/json/json_read.h"
#include "common/table/scores/id_list.h"

#include <math.h>

static bool visit_score(Text task, const json_t *value, NewcomerScoreVisitor visit, void *context,
                        Error *error) {
    double score = 0;
    return json_is_null(value) ||
           (value_read_number(value, &score, error) && visit(context, task, score, error));
}

static bool visit_scores(json_t *history, const IdTable *tasks, NewcomerScoreVisitor visit,
                         void *context, Error *error) {
    if (!json_is_object(history) && json_array_size(history) != tasks->count) {
        return FAIL(error, ERROR_INVALID,
                    "it must be an object of scores by task, or an array with a score or null for "
                    "each of the history's %zu tasks",
                    tasks->count);
    }
    for (uint32_t task = 0; task < json_array_size(history); task++) {
        if (!visit_score(ids_get(tasks, task), json_array_get(history, task), visit, context,
                         error)) {
            return FAIL_AT(error, "item %u", task);
        }
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(history, name, value) {
        if (!id_check(text_of(name), error)) {
            return false;
        }
        if (!visit_score(text_of(name), value, visit, context, error)) {
            return FAIL_AT(error, "task '%s'", name);
        }
    }
    return true;
}

bool newcomer_visit_scores(const Newcomer *newcomer, const IdTable *tasks,
                           NewcomerScoreVisitor visit, void *context, Error *error) {
    return newcomer->history == NULL ||
           visit_scores(newcomer->history, tasks, visit, context, error) ||
           FAIL_AT(error, "history");
}

static bool read_kernel_row(const ScheduleLog *log, const json_t *kernel, double *row,
                            Error *error) {
    const size_t width = log_kernel_width(log);
    if (width == 0) {
        return kernel == NULL ||
               FAIL(error, ERROR_INVALID, "'kernel' needs arms that were created with one");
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
           FAIL(error, ERROR_INVALID, "'price' needs arms that were created with prices");
}

static bool read_amounts(const ScheduleLog *log, const json_t *price, const json_t *max_pulls,
                         Entry *entry, Error *error) {
    if (max_pulls != NULL && !log->settings.capped) {
        return FAIL(error, ERROR_INVALID, "'max_pulls' needs arms that were created with it");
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

static bool add_arm(const ArmOwner *owner, const json_t *item, Error *error) {
    const ScheduleLog *const log = &owner->schedule->log;
    Id id = {0};
    Newcomer newcomer = {.prior_mean = NAN};
    json_t *kernel = NULL;
    json_t *price = NULL;
    json_t *max_pulls = NULL;
    const Field fields[] = {
        {"arm", .required = true, .id = &id},
        {"kernel", .array = &kernel},
        {"history", .value = &newcomer.history},
        {"prior_mean", .number = &newcomer.prior_mean},
        {"price", .value = &price},
        {"max_pulls", .value = &max_pulls},
    };
    double kernel_row[LIMIT_DIMENSION] = {0};
    if (!fields_read(item, fields, COUNT_OF(fields), error) ||
        !read_kernel_row(log, kernel, kernel_row, error)) {
        return false;
    }
    newcomer.id = id.text;
    Entry entry = {.kind = ENTRY_ARM, .id = id.text, .kernel = kernel_row, .prior = newcomer.row};
    const uint32_t known = ids_find(&log->arm_ids, id.text);
    return owner->place(owner, &newcomer, error) &&
           read_amounts(log, price, max_pulls, &entry, error) &&
           (known == NO_INDEX ? schedule_publish(owner->schedule, &entry, owner->change, error)
                              : check_same_arm(log, known, &entry, error));
}

static bool visit_newcomer(void *owner, size_t index, json_t *item, Error *error) {
    return add_arm(owner, item, error) || FAIL_AT(error, "add[%zu]", index);
}

/* Marks each arm of a list with the entry that it is to get. */
static bool mark_arms(const ScheduleLog *log, const json_t *list, EntryKind kind, EntryKind *marks,
                      Error *error) {
    for (size_t index = 0; index < json_array_size(list); index++) {
        Id id = {0};
        uint32_t arm = 0;
        if (!value_read_id(json_array_get(list, index), &id, error) ||
            !schedule_find_arm(log, id.text, &arm, error)) {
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

static bool set_retired(const ArmOwner *owner, const Entry *entry, Error *error) {
    const ScheduleLog *const log = &owner->schedule->log;
    const bool retires = entry->kind == ENTRY_RETIRE;
    if (!log->settings.pooled) {
        return log->arms[entry->arm].retired == retires ||
               schedule_publish(owner->schedule, entry, owner->change, error);
    }
    if (!retires && (experiment_absences(owner->change->state, entry->arm) & ABSENCE_LEFT_POOL)) {
        return FAIL(error, ERROR_INVALID, "arm '%s' has left the pool; restore it there first",
                    ids_get(&log->arm_ids, entry->arm).data);
    }
    return experiment_set_absence(entry->arm, ABSENCE_RETIRED_HERE, retires, owner->change, error);
}

static bool retire_and_restore(const ArmPatch *patch, const ArmOwner *owner, Error *error) {
    const ScheduleLog *const log = &owner->schedule->log;
    EntryKind *const marks = memory_new(log->arm_count, sizeof *marks, error);
    bool ok = marks != NULL && mark_arms(log, patch->retire, ENTRY_RETIRE, marks, error) &&
              mark_arms(log, patch->restore, ENTRY_RESTORE, marks, error);
    for (uint32_t arm = 0; ok && arm < log->arm_count; arm++) {
        ok = marks[arm] == ENTRY_ARM ||
             set_retired(owner, &(Entry){.kind = marks[arm], .arm = arm}, error);
    }
    free(marks);
    return ok;
}

typedef struct {
    const ArmOwner *owner;
    IdTable seen;
} Repricing;

static bool visit_price(void *context, Text id, json_t *value, Error *error) {
    Repricing *const repricing = context;
    StoredSchedule *const schedule = repricing->owner->schedule;
    Entry entry = {.kind = ENTRY_PRICE};
    return id_list_add(&repricing->seen, id, error) &&
           schedule_find_arm(&schedule->log, id, &entry.arm, error) &&
           amount_read(AMOUNT_PRICE, value, id, &entry.price, error) &&
           (schedule->log.prices[entry.arm] == entry.price ||
            schedule_publish(schedule, &entry, repricing->owner->change, error));
}

static bool change_prices(Text prices, const ArmOwner *owner, Error *error) {
    Repricing repricing = {.owner = owner};
    const bool ok =
        check_priced(&owner->schedule->log, error) &&
        (json_read_members(prices, visit_price, &repricing, error) || FAIL_AT(error, "'price'"));
    ids_free(&repricing.seen);
    return ok;
}

bool arm_patch_apply(const ArmPatch *patch, ArmOwner *owner, Error *error) {
    if (owner->schedule->log.settings.pooled &&
        (patch->add.data != NULL || patch->price.data != NULL)) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "this experiment's arms and prices are its pool's; change them there");
    }
    return (patch->add.data == NULL || json_read_items(patch->add, visit_newcomer, owner, error)) &&
           (patch->price.data == NULL || change_prices(patch->price, owner, error)) &&
           retire_and_restore(patch, owner, error);
}

typedef struct {
    const IdTable *tasks;
    Score *scores;
    size_t count;
} KnownScores;

static bool add_known_score(void *context, Text task, double score, Error *error) {
    KnownScores *const known = context;
    const uint32_t number = ids_find(known->tasks, task);
    known->scores[known->count++] = (Score){.task = number, .score = score};
    return number != NO_INDEX ||
           FAIL(error, ERROR_INVALID,
                "it was not in the history that created the experiment; a pool takes new tasks");
}

static bool place_newcomer(const ArmOwner *owner, Newcomer *newcomer, Error *error) {
    const SamplerState *const experiment = owner->change->state;
    const PriorSummary *const prior = &experiment->schedule.log.settings.prior;
    if (newcomer->history != NULL && !prior->from_history) {
        return FAIL(error, ERROR_INVALID, "'history' needs an experiment created with a history");
    }
    if (!isnan(newcomer->prior_mean) && !prior->from_prior_mean) {
        return FAIL(error, ERROR_INVALID, "'prior_mean' needs an experiment created with one");
    }
    if (prior_width(prior) == 0) {
        return true;
    }
    const size_t most = json_array_size(newcomer->history) + json_object_size(newcomer->history);
    KnownScores known = {&experiment->history_tasks, memory_new(most, sizeof(Score), error), 0};
    const bool ok = known.scores != NULL &&
                    newcomer_visit_scores(newcomer, known.tasks, add_known_score, &known, error) &&
                    prior_place_newcomer(prior, &experiment->task_model, known.scores, known.count,
                                         newcomer->prior_mean, newcomer->row, error);
    free(known.scores);
    return ok;
}

bool arm_patch_apply_to_experiment(const ArmPatch *patch, Change *change, Error *error) {
    ArmOwner owner = {&((SamplerState *)change->state)->schedule, change, place_newcomer, NULL};
    return arm_patch_apply(patch, &owner, error);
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
