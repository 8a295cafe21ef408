#include "client/replay/method_list.h"

#include "common/base/limits.h"
#include "common/json/number.h"

#include <math.h>
#include <stdio.h>

static const ReplayMethod BASELINE = {SCHEDULE_ROUND_ROBIN, ESTIMATOR_EMPIRICAL,
                                      .arms_per_task = 1};

static bool read_item(const char *item, RisingKind kind, double most, double *number,
                      Error *error) {
    if (kind == RISING_AMOUNTS) {
        return (number_parse(text_of(item), number) && *number > 0 && *number <= most) ||
               FAIL(error, ERROR_INVALID, "'%s' is not an amount above 0", item);
    }
    if (kind == RISING_SHORTLISTS && strcmp(item, "unlimited") == 0) {
        *number = INFINITY;
        return true;
    }
    uint64_t count = 0;
    const bool ok = options_read_count(item, kind != RISING_CHECKS, (uint64_t)most, &count, error);
    *number = (double)count;
    return ok;
}

bool rising_list_read(const char *list, RisingKind kind, double most, double *numbers,
                      size_t *count, Error *error) {
    for (*count = 0; list != NULL; ++*count) {
        const char *const comma = strchr(list, ',');
        char item[64];
        snprintf(item, sizeof item, "%.*s", (int)strcspn(list, ","), list);
        if (*count == MAX_BUDGETS) {
            return FAIL(error, ERROR_INVALID, "give at most %d numbers", MAX_BUDGETS);
        }
        if (!read_item(item, kind, most, &numbers[*count], error)) {
            return false;
        }
        if (*count > 0 && numbers[*count] <= numbers[*count - 1]) {
            return FAIL(error, ERROR_INVALID, "each number must be above the one before it");
        }
        list = comma == NULL ? NULL : comma + 1;
    }
    return true;
}

static size_t length_of(const OptionList *list) {
    return list->count > 0 ? list->count : 1;
}

/* The place among `names` of the list's item, and for an empty list 0, which is the default. */
static unsigned chosen(const OptionList *list, size_t item, const char *const *names) {
    unsigned index = 0;
    while (list->count > 0 && strcmp(list->items[item % list->count], names[index]) != 0) {
        index++;
    }
    return index;
}

static void add_method(MethodList *list, ReplayMethod method) {
    for (const ReplayMethod *known = list->items; known < list->items + list->count; known++) {
        if (known->schedule == method.schedule && known->estimator == method.estimator &&
            known->arms_per_task == method.arms_per_task &&
            known->sampler_weight == method.sampler_weight &&
            known->shortlists == method.shortlists) {
            return;
        }
    }
    list->items[list->count++] = method;
}

bool method_list_make(const MethodChoices *choices, MethodList *list, Error *error) {
    double sizes[MAX_BUDGETS];
    double shortlists[MAX_BUDGETS];
    size_t size_count = 0;
    size_t steered_count = 0;
    if (!rising_list_read(choices->arms_per_task, RISING_COUNTS, LIMIT_ARMS, sizes, &size_count,
                          error)) {
        return FAIL_AT(error, "--arms-per-task");
    }
    if (!rising_list_read(choices->shortlists, RISING_SHORTLISTS, LIMIT_ROUNDS, shortlists,
                          &steered_count, error)) {
        return FAIL_AT(error, "--shortlists");
    }
    if (size_count == 0) {
        sizes[size_count++] = 0;
    }
    const size_t weights = length_of(&choices->sampler_weights);
    const size_t estimators = length_of(&choices->estimators);
    const size_t families = length_of(&choices->schedules) * estimators * weights;
    if (families * (size_count + steered_count) > MAX_METHODS) {
        return FAIL(error, ERROR_INVALID, "that makes %zu methods; compare at most %d at once",
                    families * (size_count + steered_count), MAX_METHODS);
    }
    for (size_t family = 0; family < families; family++) {
        ReplayMethod method = {
            .schedule = chosen(&choices->schedules, family / weights / estimators, SCHEDULE_NAMES),
            .estimator = chosen(&choices->estimators, family / weights, ESTIMATOR_NAMES),
            .sampler_weight = chosen(&choices->sampler_weights, family, SAMPLER_WEIGHT_NAMES)};
        if (steered_count > 0 && method.estimator != ESTIMATOR_BAYES) {
            return FAIL(error, ERROR_INVALID, "--steer needs the estimator 'bayes', not '%s'",
                        ESTIMATOR_NAMES[method.estimator]);
        }
        for (size_t size = 0; size < size_count; size++) {
            const bool is_fixed =
                sizes[size] > 0 || !trial_team_is_measured(method.schedule, method.estimator);
            method.arms_per_task = is_fixed ? (size_t)fmax(sizes[size], 1) : 0;
            add_method(list, method);
        }
        method.arms_per_task = 1;
        for (size_t steered = 0; steered < steered_count; steered++) {
            method.shortlists =
                isinf(shortlists[steered]) ? SHORTLISTS_UNLIMITED : (uint64_t)shortlists[steered];
            add_method(list, method);
        }
    }
    add_method(list, BASELINE);
    return true;
}
