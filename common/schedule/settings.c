#include "common/schedule/settings.h"

#include "common/base/limits.h"
#include "common/base/memory.h"

const char *const SCHEDULE_NAMES[] = {"auto",   "optimal",     "john", "spanner",
                                      "random", "round_robin", NULL};
const char *const GOAL_NAMES[] = {"maximize", "minimize", NULL};
const char *const KERNEL_NAMES[] = {"none", "fixed", "per_round", NULL};

#define SETTING(member, its_type)                                                                  \
    .name = #member, .type = (its_type), .offset = offsetof(Settings, member)

const SettingSpec SETTING_SPECS[] = {
    {SETTING(schedule, SETTING_CHOICE), .choices = SCHEDULE_NAMES},
    {SETTING(spanner_c, SETTING_NUMBER)},
    {SETTING(select, SETTING_COUNT), .least = 1, .most = LIMIT_ARMS},
    {SETTING(max_rounds, SETTING_COUNT), .least = 1, .optional = true},
    {SETTING(seed, SETTING_COUNT)},
    {SETTING(goal, SETTING_CHOICE), .choices = GOAL_NAMES},
    {SETTING(reward_range, SETTING_RANGE), .flag_offset = offsetof(Settings, has_reward_range),
     .optional = true},
    {SETTING(kernel, SETTING_CHOICE), .choices = KERNEL_NAMES, .derived = true},
    {SETTING(dimension, SETTING_SIZE), .most = LIMIT_DIMENSION, .derived = true},
    {SETTING(prior, SETTING_PRIOR), .optional = true, .derived = true},
    {SETTING(priced, SETTING_FLAG), .derived = true, .since_format = 2},
    {SETTING(max_spend, SETTING_NUMBER), .optional = true, .since_format = 2},
    {SETTING(price_weight, SETTING_WEIGHT), .flag_offset = offsetof(Settings, price_weight_unknown),
     .since_format = 2},
    {SETTING(capped, SETTING_FLAG), .derived = true, .since_format = 2},
    {SETTING(max_pulls, SETTING_COUNT), .least = 1, .most = LIMIT_ROUNDS, .optional = true,
     .derived = true, .since_format = 2},
    {SETTING(pooled, SETTING_FLAG), .optional = true, .derived = true, .since_format = 3},
    {.name = NULL},
};

_Static_assert(COUNT_OF(SETTING_SPECS) <= MOST_SETTINGS, "readers have room for every setting");
_Static_assert(_Generic((Goal)0, unsigned : true, default : false), "a choice is an unsigned");

static bool is_within_bounds(const SettingSpec *spec, const void *value) {
    switch (spec->type) {
    case SETTING_CHOICE: {
        unsigned count = 0;
        while (spec->choices[count] != NULL) {
            count++;
        }
        return *(const unsigned *)value < count;
    }
    case SETTING_COUNT:
        return spec->most == 0 || *(const uint64_t *)value <= spec->most;
    case SETTING_SIZE:
        return spec->most == 0 || *(const size_t *)value <= spec->most;
    case SETTING_PRIOR:
        return ((const PriorSummary *)value)->rank <= PRIOR_MAX_RANK;
    case SETTING_NUMBER:
    case SETTING_RANGE:
    case SETTING_FLAG:
    case SETTING_WEIGHT:
        break;
    }
    return true;
}

bool settings_within_bounds(const Settings *settings) {
    bool ok = true;
    for (const SettingSpec *spec = SETTING_SPECS; ok && spec->name != NULL; spec++) {
        ok = is_within_bounds(spec, setting_of(settings, spec->offset));
    }
    return ok;
}

static bool priors_equal(const PriorSummary *a, const PriorSummary *b) {
    for (size_t index = 0; index < PRIOR_PARAMETER_COUNT; index++) {
        if (a->parameters[index] != b->parameters[index]) {
            return false;
        }
    }
    return a->from_history == b->from_history && a->from_prior_mean == b->from_prior_mean &&
           a->rank == b->rank;
}

static bool ranges_equal(const double *a, const double *b) {
    return a[0] == b[0] && a[1] == b[1];
}

static bool flags_equal(const Settings *a, const Settings *b, size_t offset) {
    return *(const bool *)setting_of(a, offset) == *(const bool *)setting_of(b, offset);
}

static bool setting_equal(const SettingSpec *spec, const Settings *one, const Settings *other) {
    const void *const a = setting_of(one, spec->offset);
    const void *const b = setting_of(other, spec->offset);
    switch (spec->type) {
    case SETTING_CHOICE:
        return *(const unsigned *)a == *(const unsigned *)b;
    case SETTING_NUMBER:
        return *(const double *)a == *(const double *)b;
    case SETTING_COUNT:
        return *(const uint64_t *)a == *(const uint64_t *)b;
    case SETTING_SIZE:
        return *(const size_t *)a == *(const size_t *)b;
    case SETTING_RANGE:
        return ranges_equal(a, b) && flags_equal(one, other, spec->flag_offset);
    case SETTING_FLAG:
        return flags_equal(one, other, spec->offset);
    case SETTING_WEIGHT:
        return *(const double *)a == *(const double *)b &&
               flags_equal(one, other, spec->flag_offset);
    case SETTING_PRIOR:
        return priors_equal(a, b);
    }
    return false;
}

unsigned settings_format(const Settings *settings) {
    const Settings defaults = settings_default();
    unsigned format = 1;
    for (const SettingSpec *spec = SETTING_SPECS; spec->name != NULL; spec++) {
        if (spec->since_format > format && !setting_equal(spec, settings, &defaults)) {
            format = spec->since_format;
        }
    }
    return format;
}

bool settings_equal(const Settings *a, const Settings *b) {
    bool same = true;
    for (const SettingSpec *spec = SETTING_SPECS; same && spec->name != NULL; spec++) {
        same = setting_equal(spec, a, b);
    }
    return same;
}
