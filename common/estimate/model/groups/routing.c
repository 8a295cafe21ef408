/* Each group is answered as if it alone had been asked about, from one set of draws of μ. */
#include "common/estimate/model/groups/routing.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/base/work.h"
#include "common/estimate/model/constants.h"
#include "common/estimate/model/draws.h"
#include "common/linalg/wide.h"

#include <string.h>

enum {
    /* A group's chances get this many times fewer draws than the answer's own. */
    COARSENESS = 8
};

typedef struct {
    const Question *question;
    Outcomes outcomes; /* on one group after another */
    Draws draws;
    double *means;     /* one a draw, arm by arm: of μ */
    double *estimates; /* one an arm, group by group */
    double *results;   /* one a draw, as are the next two */
    double *pick;
    double *best;
} Router;

static void keep_means(void *context, uint32_t arm, double *means) {
    const Router *const router = context;
    memcpy(router->means + arm * router->draws.count, means, router->draws.count * sizeof *means);
}

/* Of the arms that may be picked, the first of the best. */
static uint32_t best_arm(const Question *question, const double *estimates) {
    uint32_t best = NO_INDEX;
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        if (may_be_picked(question, arm) &&
            (best == NO_INDEX ||
             merit_of(question, arm, estimates[arm]) > merit_of(question, best, estimates[best]))) {
            best = arm;
        }
    }
    return best;
}

/* Raises `best` to the arm's merit, in each draw. */
WIDE_LOOPS static void raise_to_merits(const Router *router, uint32_t arm, double *restrict best) {
    const size_t count = router->draws.count;
    double *const results =
        memcpy(router->results, router->means + arm * count, count * sizeof *best);
    draws_finish(&router->draws, arm, results);
    const double sign = router->question->sign;
    const double of_nothing = merit_of(router->question, arm, 0);
    for (size_t draw = 0; draw < count; draw++) {
        const double merit = sign * results[draw] + of_nothing;
        best[draw] = merit > best[draw] ? merit : best[draw];
    }
}

static GroupPick answer_group(Router *router, uint32_t group) {
    const Question *const question = router->question;
    const Outcomes *const outcomes = &router->outcomes;
    const size_t count = router->draws.count;
    outcomes_focus(&router->outcomes, &group, 1);
    draws_start_focus(&router->draws);
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        draws_pull_focus(&router->draws, arm, router->means + arm * count);
    }
    const uint32_t pick = best_arm(question, outcomes->estimates);
    for (size_t draw = 0; draw < count; draw++) {
        router->pick[draw] = -INFINITY;
    }
    raise_to_merits(router, pick, router->pick);
    memcpy(router->best, router->pick, count * sizeof *router->best);
    for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
        const double lag = merit_of(question, pick, outcomes->estimates[pick]) -
                           merit_of(question, arm, outcomes->estimates[arm]);
        const double deviation = fmax(outcomes->deviations[pick], outcomes->deviations[arm]);
        if (arm == pick || !question->eligible[arm] || lag > OUT_OF_REACH * deviation) {
            continue;
        }
        raise_to_merits(router, arm, router->best);
    }
    GroupPick row = {.group = group, .arm = pick};
    for (size_t draw = 0; draw < count; draw++) {
        row.probability_best += (router->best[draw] == router->pick[draw]) / (double)count;
        row.expected_regret += (router->best[draw] - router->pick[draw]) / (double)count;
    }
    return row;
}

/* The one arm for all, then those that are picked for most groups, then the next best. `wins` and
 * `means` have one an arm. */
static void choose_compared(const Question *question, const double *means, double *wins,
                            Routing *routing) {
    wins[best_arm(question, means)] = INFINITY;
    while (routing->compared_count < MOST_COMPARED_ARMS) {
        uint32_t next = NO_INDEX;
        for (uint32_t arm = 0; arm < question->log->arm_count; arm++) {
            if (may_be_picked(question, arm) && wins[arm] >= 0 &&
                (next == NO_INDEX || wins[arm] > wins[next] ||
                 (wins[arm] == wins[next] &&
                  merit_of(question, arm, means[arm]) > merit_of(question, next, means[next])))) {
                next = arm;
            }
        }
        if (next == NO_INDEX) {
            return;
        }
        wins[next] = -1;
        routing->compared[routing->compared_count++] = next;
    }
}

/* `sums` has two an arm, all zero. */
static void compare_with_one_arm(const Router *router, double *sums, Routing *routing) {
    const Question *const question = router->question;
    const size_t arm_count = question->log->arm_count;
    const double centre = router->outcomes.posterior->likelihood->clipped.centre;
    for (size_t index = 0; index < routing->count; index++) {
        for (size_t arm = 0; arm < arm_count; arm++) {
            sums[arm] += router->estimates[index * arm_count + arm] / (double)routing->count;
        }
        sums[arm_count + routing->picks[index].arm]++;
    }
    choose_compared(question, sums, sums + arm_count, routing);
    const uint32_t single = routing->compared[0];
    routing->gain = 0;
    for (size_t index = 0; index < routing->count; index++) {
        const double *const estimates = router->estimates + index * arm_count;
        GroupPick *const row = &routing->picks[index];
        row->estimate = centre + estimates[row->arm];
        row->gain = merit_of(question, row->arm, estimates[row->arm]) -
                    merit_of(question, single, estimates[single]);
        routing->gain += row->gain / (double)routing->count;
        for (size_t place = 0; place < routing->compared_count; place++) {
            row->compared[place] = centre + estimates[routing->compared[place]];
        }
    }
}

/* Those that were asked about or, if none was, all that have a reward. */
static size_t list_groups(const Question *question, const GroupParts *parts, uint32_t *groups) {
    const Query *const query = question->query;
    size_t count = 0;
    for (; count < query->group_count && query->groups[count] != NO_INDEX; count++) {
        groups[count] = query->groups[count];
    }
    for (uint32_t group = 0; query->group_count == 0 && group < question->all_rewards->groups.count;
         group++) {
        groups[count] = group;
        count += parts->of_groups[group] != NO_INDEX;
    }
    return count;
}

bool routing_add(const Question *question, const Outcomes *outcomes, Recommendation *answer,
                 Error *error) {
    Arena *const arena = question->arena;
    const Likelihood *const likelihood = outcomes->posterior->likelihood;
    const size_t arm_count = question->log->arm_count;
    uint32_t *const groups = ARENA_NEW(arena, uint32_t, question->all_rewards->groups.count);
    if (!arena_ok(arena, error) || !likelihood->has_groups) {
        return arena_ok(arena, error);
    }
    const size_t count = list_groups(question, &likelihood->groups, groups);
    if (count == 0) {
        return true;
    }
    if (arm_count > LIMIT_ROUTED_ARMS || arm_count * count > LIMIT_ROUTED_PAIRS) {
        return FAIL(error, ERROR_OVER_LIMIT,
                    "an answer by group is for at most %zu arms, and %zu pairs of an arm and a "
                    "group; ask about some groups at a time",
                    LIMIT_ROUTED_ARMS, LIMIT_ROUTED_PAIRS);
    }
    Router router = {.question = question, .outcomes = *outcomes};
    router.outcomes.estimates = ARENA_NEW(arena, double, arm_count);
    router.outcomes.deviations = ARENA_NEW(arena, double, arm_count);
    router.outcomes.focus.arms = NULL;
    if (!draws_start(&router.draws, &router.outcomes, COARSENESS * arm_count * count, arena,
                     error)) {
        return false;
    }
    router.outcomes.focus.arms = ARENA_NEW(arena, FocusedArm, arm_count);
    router.means = ARENA_NEW(arena, double, (arm_count * router.draws.count));
    router.estimates = ARENA_NEW(arena, double, (arm_count * count));
    router.results = ARENA_NEW(arena, double, router.draws.count);
    router.pick = ARENA_NEW(arena, double, router.draws.count);
    router.best = ARENA_NEW(arena, double, router.draws.count);
    double *const sums = ARENA_NEW(arena, double, 2 * arm_count);
    Routing *const routing = &answer->routing;
    routing->picks = memory_new(count, sizeof *routing->picks, error);
    if (!arena_ok(arena, error) || routing->picks == NULL ||
        !draws_visit_means(&router.draws, keep_means, &router, error)) {
        return false;
    }
    for (; routing->count < count; routing->count++) {
        if (!work_is_wanted(error)) {
            return false;
        }
        routing->picks[routing->count] = answer_group(&router, groups[routing->count]);
        memcpy(router.estimates + routing->count * arm_count, router.outcomes.estimates,
               arm_count * sizeof(double));
    }
    compare_with_one_arm(&router, sums, routing);
    return true;
}
