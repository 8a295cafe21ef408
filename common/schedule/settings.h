/* What is fixed when an experiment is created. All of it is published to the recommender. */
#ifndef BLINDPICK_SCHEDULE_SETTINGS_H
#define BLINDPICK_SCHEDULE_SETTINGS_H

#include "common/schedule/prior.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These enums are stored by number: add at the end only. */
typedef enum {
    SCHEDULE_AUTO,
    SCHEDULE_OPTIMAL,
    SCHEDULE_JOHN,
    SCHEDULE_SPANNER,
    SCHEDULE_RANDOM,
    SCHEDULE_ROUND_ROBIN
} ScheduleKind;

typedef enum {
    GOAL_MAXIMIZE,
    GOAL_MINIMIZE
} Goal;

typedef enum {
    KERNEL_NONE,
    KERNEL_FIXED,
    KERNEL_PER_ROUND
} KernelKind;

/* The names that users see, by enum value. Each list ends with NULL. */
extern const char *const SCHEDULE_NAMES[];
extern const char *const GOAL_NAMES[];
extern const char *const KERNEL_NAMES[];

typedef struct {
    ScheduleKind schedule;
    double spanner_c;
    uint64_t select;
    uint64_t max_rounds; /* 0 for no budget */
    uint64_t seed;
    /* Rewards, history and prior are all kept as given. Code that ranks applies goal_sign. */
    Goal goal;
    bool has_reward_range;
    double reward_range[2];
    KernelKind kernel;
    size_t dimension; /* columns of the kernel; 0 with KERNEL_NONE */
    PriorSummary prior;
    bool priced;      /* every arm has a price */
    double max_spend; /* 0 for no budget */
    /* The score that one unit of price is worth. It is 0 where it is unknown. */
    double price_weight;
    bool price_weight_unknown;
    bool capped;        /* arms may have a `max_pulls` */
    uint64_t max_pulls; /* what an arm gets that is given none of its own; 0 for no limit */
    bool pooled;        /* its arms serve other experiments too */
} Settings;

static inline Settings settings_default(void) {
    return (Settings){.spanner_c = 1, .select = 1};
}

/* What a setting's member of Settings is. */
typedef enum {
    SETTING_CHOICE, /* an enum */
    SETTING_NUMBER, /* a double */
    SETTING_COUNT,  /* a uint64_t */
    SETTING_SIZE,   /* a size_t below 2^32 */
    SETTING_RANGE,  /* two doubles, low below high, with a bool that says whether they are set */
    SETTING_PRIOR,  /* a PriorSummary */
    SETTING_FLAG,   /* a bool */
    SETTING_WEIGHT  /* a double of at least 0, with a bool that says that it is unknown */
} SettingType;

/* One setting, for everything that reads, writes, stores or compares them. */
typedef struct {
    const char *name;
    SettingType type;
    size_t offset;      /* in Settings */
    size_t flag_offset; /* of a range's or a weight's bool */
    const char *const *choices;
    uint64_t least;
    uint64_t most; /* 0 for none. Creation does not apply it, and must have a check of its own. */
    bool optional; /* it may be unset, which is 0 here and null in JSON; a flag is left out */
    bool derived;  /* from the inputs, so that no request gives it as a setting */
    /* The first format of the stored records that has it, where that is not 1. Its default is all
     * zero. */
    unsigned since_format;
} SettingSpec;

enum {
    MOST_SETTINGS = 32
};

/* In the order in which they are stored and published. Ends with a NULL name. */
extern const SettingSpec SETTING_SPECS[];

static inline void *setting_at(Settings *settings, size_t offset) {
    return (char *)settings + offset;
}

static inline const void *setting_of(const Settings *settings, size_t offset) {
    return (const char *)settings + offset;
}

/* Whether every choice is one of its names, and no whole number is above its bound. */
bool settings_within_bounds(const Settings *settings);

bool settings_equal(const Settings *a, const Settings *b);

/* The oldest format that can say these settings: 1 to 3. */
unsigned settings_format(const Settings *settings);

static inline bool setting_is_in_format(const SettingSpec *spec, unsigned format) {
    return format >= spec->since_format;
}

static inline double goal_sign(Goal goal) {
    return goal == GOAL_MAXIMIZE ? 1 : -1;
}

#endif
