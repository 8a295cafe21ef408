#include "server/recommender/answer/question_fields.h"

#include <stdlib.h>

const char *const PRIOR_CHOICES[] = {"platform", "none", NULL};

bool question_fields_check(const QuestionFields *asked, Error *error) {
    const Query *const query = &asked->query;
    if (query->tolerance < 0) {
        return FAIL(error, ERROR_INVALID, "'tolerance' cannot be negative");
    }
    if (asked->has_confidence && (query->confidence <= 0 || query->confidence >= 1)) {
        return FAIL(error, ERROR_INVALID, "'confidence' must be above 0 and below 1, as in 0.95");
    }
    if (asked->query.price_weight < 0 || asked->query.good_enough < 0) {
        return FAIL(error, ERROR_INVALID, "'%s' cannot be negative",
                    asked->query.price_weight < 0 ? "price_weight" : "good_enough");
    }
    return !asked->has_max_price || asked->query.max_price > 0 ||
           FAIL(error, ERROR_INVALID, "'max_price' must be above 0");
}

/* An id may hold commas, so the whole value is tried first. */
static bool exclude_listed(const IdTable *arms, const char *list, bool *excluded, Error *error) {
    const bool is_one_id = ids_find(arms, text_of(list)) != NO_INDEX;
    while (*list != '\0') {
        const Text id = {list, is_one_id ? strlen(list) : strcspn(list, ",")};
        const uint32_t arm = ids_find(arms, id);
        if (arm == NO_INDEX) {
            return FAIL(error, ERROR_INVALID, "exclude: there is no arm '%.*s'", TEXT_ARGS(id));
        }
        excluded[arm] = true;
        list += id.size + (list[id.size] == ',' ? 1 : 0);
    }
    return true;
}

static bool exclude_arms(const IdTable *arms, const json_t *exclude, bool *excluded, Error *error) {
    bool ok = !json_is_string(exclude) ||
              exclude_listed(arms, json_string_value(exclude), excluded, error);
    for (size_t index = 0; ok && index < json_array_size(exclude); index++) {
        ok = exclude_listed(arms, json_string_value(json_array_get(exclude, index)), excluded,
                            error);
    }
    return ok;
}

static int compare_groups(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static bool find_groups(QuestionFields *asked, const GroupList *known, Arena *arena, Error *error) {
    const json_t *const names = asked->groups;
    const size_t count = json_is_array(names) ? json_array_size(names) : 1;
    uint32_t *const groups = ARENA_NEW(arena, uint32_t, count);
    IdTable seen = {0};
    bool ok = arena_ok(arena, error);
    for (size_t index = 0; ok && index < count; index++) {
        const char *const name =
            json_string_value(json_is_array(names) ? json_array_get(names, index) : names);
        uint32_t place = 0;
        ok = (id_check(text_of(name), error) || FAIL_AT(error, "'group'")) &&
             ids_intern(&seen, text_of(name), &place, error);
        groups[place] = group_list_find(known, name);
        asked->new_group = groups[place] == NO_INDEX ? name : asked->new_group;
    }
    if (ok) {
        qsort(groups, seen.count, sizeof *groups, compare_groups);
        asked->query.groups = groups;
        asked->query.group_count = seen.count;
    }
    ids_free(&seen);
    return ok;
}

bool question_fields_resolve(QuestionFields *asked, const ScheduleLog *log, const GroupList *groups,
                             Arena *arena, Error *error) {
    Query *const query = &asked->query;
    query->ignore_prior = asked->prior == 1;
    query->omits_voided = asked->has_include_voided && !asked->include_voided;
    const uint64_t usual_select = query->has_good_enough ? 1 : log->settings.select;
    query->select = asked->select > 0 ? asked->select : usual_select;
    if (asked->groups != NULL && !find_groups(asked, groups, arena, error)) {
        return false;
    }
    if (asked->exclude == NULL) {
        return true;
    }
    bool *const excluded = ARENA_NEW(arena, bool, log->arm_count);
    query->excluded = excluded;
    return arena_ok(arena, error) && exclude_arms(&log->arm_ids, asked->exclude, excluded, error);
}
