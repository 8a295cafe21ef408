#include "common/estimate/summary/round_list.h"

#include "common/base/array.h"
#include "common/base/memory.h"

#include <stdatomic.h>

enum {
    /* The latest rewards, one in so many, stay out of the statistics. Those of trials that run side
     * by side come out of order, and one among the settled ones starts the statistics again. */
    UNSETTLED_ONE_IN = 32,
    /* With fewer rewards for each arm, the statistics are not worth their memory. */
    LEAST_SETTLED_PER_ARM = 8
};

struct RoundList {
    atomic_size_t holders;
    CountedReward *items;
    size_t count;
    size_t capacity;
    RunningStatistics settled; /* without arms where there are none */
};

static void unsettle(RoundList *list) {
    free(list->settled.arms);
    list->settled = (RunningStatistics){0};
}

static bool settle(RoundList *list, size_t arm_count, Error *error) {
    const size_t count = list->count - list->count / UNSETTLED_ONE_IN;
    if (list->settled.arm_count != arm_count) {
        unsettle(list);
    }
    if (count <= LEAST_SETTLED_PER_ARM * arm_count || count <= list->settled.count) {
        return true;
    }
    if (list->settled.arms == NULL) {
        Moments *const arms = memory_new(arm_count, sizeof *arms, error);
        if (arms == NULL) {
            return false;
        }
        list->settled = statistics_start(arms, arm_count);
    }
    statistics_advance(&list->settled, list->items, count);
    return true;
}

static bool relist(RoundList *list, const RoundRewards *rounds, const ScheduleLog *log,
                   Error *error) {
    if (!ARRAY_RESERVE(list->items, list->capacity, rounds->count + 1, error)) {
        return false;
    }
    CountedReward *const items = list->items;
    size_t count = list->count;
    while (count > 0 && items[count - 1].round > rounds->unchanged) {
        count--;
    }
    if (count < list->settled.count) {
        unsettle(list);
    }
    for (uint32_t round = count > 0 ? items[count - 1].round + 1 : 1; round <= rounds->round_count;
         round++) {
        const Round *const entry = &log->rounds[round - 1];
        if (!isnan(rounds->rewards[round - 1])) {
            items[count++] =
                (CountedReward){entry->arm, entry->task, round, rounds->rewards[round - 1]};
        }
    }
    list->count = count;
    return settle(list, log->arm_count, error);
}

bool round_list_update(RoundList **kept, RoundRewards *rounds, const ScheduleLog *log,
                       RewardList *list, Error *error) {
    if (*kept == NULL || rounds->unchanged < rounds->round_count) {
        /* Only the owner gives shares, so a count of 1 cannot rise meanwhile. */
        if (*kept == NULL || atomic_load(&(*kept)->holders) > 1) {
            round_list_release(*kept);
            *kept = memory_new(1, sizeof **kept, error);
            if (*kept == NULL) {
                return false;
            }
            atomic_init(&(*kept)->holders, 1);
        }
        if (!relist(*kept, rounds, log, error)) {
            round_list_release(*kept);
            *kept = NULL;
            return false;
        }
        rounds->unchanged = rounds->round_count;
    }
    list->items = (*kept)->items;
    list->count = (*kept)->count;
    list->settled = (*kept)->settled.arms == NULL ? NULL : &(*kept)->settled;
    return true;
}

RoundList *round_list_share(RoundList *list) {
    atomic_fetch_add(&list->holders, 1);
    return list;
}

void round_list_release(RoundList *list) {
    if (list != NULL && atomic_fetch_sub(&list->holders, 1) == 1) {
        free(list->items);
        free(list->settled.arms);
        free(list);
    }
}

size_t round_list_memory(const RoundList *list) {
    return list == NULL ? 0
                        : sizeof *list + list->count * sizeof *list->items +
                              list->settled.arm_count * sizeof *list->settled.arms;
}
