#include "common/estimate/model/contenders.h"

#include "common/estimate/model/constants.h"
#include "common/estimate/model/marginals.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SINGLE_RIVALS = 1536,
    MOST_GROUPS = 512
};

typedef struct {
    double lag;
    uint32_t arm;
} Rival;

static int compare_nearest_first(const void *left, const void *right) {
    const Rival *const a = left;
    const Rival *const b = right;
    if (a->lag != b->lag) {
        return a->lag < b->lag ? -1 : 1;
    }
    return (a->arm > b->arm) - (a->arm < b->arm);
}

static void enter(Contenders *contenders, uint32_t arm, size_t size) {
    contenders->slots[arm] = (uint32_t)contenders->count;
    contenders->sizes[contenders->count] = (uint32_t)size;
    contenders->arms[contenders->count++] = arm;
}

static void enter_in_groups(Contenders *contenders, const Rival *rivals, size_t count) {
    const size_t singles = MOST_SINGLE_RIVALS;
    const double growth = pow((double)count / (double)singles, 1.0 / MOST_GROUPS);
    size_t first = singles;
    for (size_t group = 1; group <= MOST_GROUPS && first < count; group++) {
        const double bound = round((double)singles * pow(growth, (double)group));
        const size_t end = (size_t)fmin(fmax(bound, (double)first + 1), (double)count);
        for (size_t place = first; place < end; place++) {
            contenders->slots[rivals[place].arm] = (uint32_t)contenders->count;
        }
        enter(contenders, rivals[(first + end) / 2].arm, end - first);
        first = end;
    }
}

static void enter_rivals(Contenders *contenders, Rival *rivals, size_t count) {
    const bool is_crowded = count > MOST_SINGLE_RIVALS + MOST_GROUPS;
    if (is_crowded) {
        qsort(rivals, count, sizeof *rivals, compare_nearest_first);
    }
    for (size_t place = 0; place < (is_crowded ? MOST_SINGLE_RIVALS : count); place++) {
        enter(contenders, rivals[place].arm, 1);
    }
    if (is_crowded) {
        enter_in_groups(contenders, rivals, count);
    }
}

bool contenders_find(Contenders *contenders, const Question *question, const Outcomes *outcomes,
                     const uint32_t *selected, double slack, Error *error) {
    Arena *const arena = question->arena;
    const size_t arm_count = question->log->arm_count;
    const size_t most = question->select + 1 + MOST_SINGLE_RIVALS + MOST_GROUPS;
    *contenders = (Contenders){
        .arms = ARENA_NEW(arena, uint32_t, most),
        .sizes = ARENA_NEW(arena, uint32_t, most),
        .slots = ARENA_NEW(arena, uint32_t, arm_count),
    };
    double *const variances = ARENA_NEW(arena, double, arm_count);
    Rival *const rivals = ARENA_NEW(arena, Rival, arm_count);
    const uint32_t last = selected[question->select - 1];
    if (!arena_ok(arena, error) ||
        !posterior_rough_variances(outcomes->posterior, last, variances, arena, error)) {
        return false;
    }
    for (size_t arm = 0; arm < arm_count; arm++) {
        contenders->slots[arm] = NO_INDEX;
    }
    for (size_t place = 0; place < question->select; place++) {
        enter(contenders, selected[place], 1);
    }
    const Query *const query = question->query;
    if (query->has_versus && contenders->slots[query->versus] == NO_INDEX) {
        enter(contenders, query->versus, 1);
    }
    const double bar = merit_from(question, last, outcomes->estimates[last]) - slack;
    const double scale = outcomes->posterior->observations->cores.scale;
    const double of_last = outcomes_rough_deviation(outcomes, last);
    size_t count = 0;
    for (uint32_t arm = 0; arm < arm_count; arm++) {
        const double gap = bar - merit_from(question, arm, outcomes->estimates[arm]);
        const double lag = gap / (scale * sqrt(variances[arm]) + of_last +
                                  outcomes_rough_deviation(outcomes, arm) + 1e-300);
        if (question->eligible[arm] && contenders->slots[arm] == NO_INDEX && lag < OUT_OF_REACH) {
            rivals[count++] = (Rival){lag, arm};
        }
    }
    enter_rivals(contenders, rivals, count);
    return true;
}
