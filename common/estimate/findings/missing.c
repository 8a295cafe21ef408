/* A trial that fails often leaves no reward, and failures are seldom a fair sample. Each arm's
 * share of missing rewards is set against the others' in the same periods, by a likelihood-ratio
 * test. */
#include "common/estimate/findings/checks.h"
#include "common/estimate/findings/constants.h"
#include "common/estimate/findings/suspects.h"

#include <math.h>

typedef struct {
    uint32_t rounds;
    uint32_t missing;
} Turnout;

typedef struct {
    Turnout due;   /* up to the last round with a reward */
    Turnout later; /* those are only pending */
    /* Had the arm been like the others, it would lack so many, and their overall share of so many.
     */
    double expected;
    double usual_rounds;
} ArmTurnout;

typedef struct {
    const Question *question;
    uint32_t first, last_due, last; /* rounds */
    bool *scored;                   /* by round */
    ArmTurnout *arms;
    Turnout due;
    Turnout later;
    Turnout *in_period; /* one an arm, zero between periods */
    uint32_t *present;  /* the arms that have a round in the period, and room for one more */
} Census;

static void count_round(Turnout *turnout, bool scored) {
    turnout->rounds++;
    turnout->missing += !scored;
}

/* A round need not be tried if its pair was observed. */
static void mark_scored(Census *census, uint32_t *last_task_of_arm) {
    const ScheduleLog *const log = census->question->log;
    const RewardList *const all = census->question->all_rewards;
    for (size_t index = 0; index < all->count; index++) {
        const CountedReward *const item = &all->items[index];
        if (item->round > 0) {
            census->scored[item->round] = true;
            continue;
        }
        last_task_of_arm[item->arm] = item->task + 1;
        const bool ends_task = index + 1 == all->count || item[1].task != item->task;
        if (ends_task && item->task < log->task_ids.count) {
            for (uint32_t round = log->last_round_of_task[item->task]; round != 0;
                 round = log->rounds[round - 1].previous_of_task) {
                census->scored[round] |=
                    last_task_of_arm[log->rounds[round - 1].arm] == item->task + 1;
            }
        }
    }
}

static Turnout others_of(Turnout all, Turnout own) {
    return (Turnout){all.rounds - own.rounds, all.missing - own.missing};
}

static Turnout together(Turnout one, Turnout other) {
    return (Turnout){one.rounds + other.rounds, one.missing + other.missing};
}

static void count_period(Census *census, uint32_t first, uint32_t end) {
    const Round *const rounds = census->question->log->rounds;
    Turnout period = {0};
    size_t present = 0;
    for (uint32_t round = first; round < end; round++) {
        if (!rounds[round - 1].voided) {
            Turnout *const own = &census->in_period[rounds[round - 1].arm];
            census->present[present] = rounds[round - 1].arm;
            present += own->rounds == 0;
            count_round(own, census->scored[round]);
            count_round(&period, census->scored[round]);
        }
    }
    census->due = together(census->due, period);
    for (const uint32_t *each = census->present; each < census->present + present; each++) {
        ArmTurnout *const arm = &census->arms[*each];
        const Turnout own = census->in_period[*each];
        const Turnout others = others_of(period, own);
        const double weight = own.rounds / (others.rounds + PERIOD_PRIOR_ROUNDS);
        arm->expected += weight * others.missing;
        arm->usual_rounds += weight * PERIOD_PRIOR_ROUNDS;
        arm->due = together(arm->due, own);
        census->in_period[*each] = (Turnout){0};
    }
}

static void count_rounds(Census *census) {
    const uint32_t span = (census->last_due - census->first) / MISSING_PERIODS + 1;
    for (uint32_t first = census->first; first <= census->last_due; first += span) {
        count_period(census, first,
                     first + span <= census->last_due ? first + span : census->last_due + 1);
    }
    for (uint32_t round = census->last_due + 1; round <= census->last; round++) {
        const Round *const entry = &census->question->log->rounds[round - 1];
        if (!entry->voided) {
            count_round(&census->arms[entry->arm].later, census->scored[round]);
            count_round(&census->later, census->scored[round]);
        }
    }
}

/* Kullback and Leibler's, of a coin with chance p from one with 0 < q < 1. */
static double divergence(double p, double q) {
    return (p > 0 ? p * log(p / q) : 0) + (p < 1 ? (1 - p) * log((1 - p) / (1 - q)) : 0);
}

static double evidence_against(const Census *census, const ArmTurnout *arm) {
    const double own = arm->due.rounds;
    const double others = census->due.rounds - own;
    if (own == 0 || others == 0) {
        return 0;
    }
    const double expected =
        arm->expected + arm->usual_rounds * (census->due.missing - arm->due.missing) / others;
    if (arm->due.missing - expected < LEAST_MISSING_EXCESS * own) {
        return 0;
    }
    const double share = arm->due.missing / own;
    const double usual = expected / own;
    const double pooled = (own * share + others * usual) / (own + others);
    return own * divergence(share, pooled) + others * divergence(usual, pooled);
}

static void describe(const void *context, const ArmList *arms, const char *others,
                     Recommendation *answer) {
    const Census *const census = context;
    const ArmTurnout *const arm = &census->arms[arms->arms[0]];
    /* Where many rounds are pending, counting them would hide the contrast. */
    const Turnout due_others = others_of(census->due, arm->due);
    const bool is_under_way = census->later.rounds > arm->later.rounds;
    const Turnout own = is_under_way ? arm->due : together(arm->due, arm->later);
    add_finding(
        answer, FINDING_MISSING_REWARDS, arms->arms, arms->count,
        "Arm '%s' has scores for %u of its %u trials%s, where the other arms have %u of %u. "
        "If the missing ones are failures, it is worse than it looks.%s",
        arm_id(census->question, arms->arms[0]), own.rounds - own.missing, own.rounds,
        is_under_way ? " so far" : "", due_others.rounds - due_others.missing, due_others.rounds,
        others);
}

bool check_missing_rewards(const Question *question, Recommendation *answer, Error *error) {
    const ScheduleLog *const log = question->log;
    const Query *const query = question->query;
    const RewardList *const all = question->all_rewards;
    const bool is_cut = query->has_through && query->through < log->round_count;
    const uint32_t last = (uint32_t)(is_cut ? query->through : log->round_count);
    size_t scored = rewards_of_rounds(all->items, all->count);
    while (scored > 0 && all->items[scored - 1].round > last) {
        scored--;
    }
    /* Rounds' rewards are in order, so the last in its own place leaves no gap. */
    const uint32_t last_due = scored == 0 ? 0 : all->items[scored - 1].round;
    if (last_due == scored || query->since > last_due) {
        return true;
    }
    Census census = {
        .question = question,
        .first = query->since > 0 ? (uint32_t)query->since : 1,
        .last_due = last_due,
        .last = last,
        .scored = ARENA_NEW(question->arena, bool, log->round_count + 1),
        .arms = ARENA_NEW(question->arena, ArmTurnout, log->arm_count),
        .in_period = ARENA_NEW(question->arena, Turnout, log->arm_count),
        .present = ARENA_NEW(question->arena, uint32_t, log->arm_count + 1),
    };
    uint32_t *const last_task_of_arm = ARENA_NEW(question->arena, uint32_t, log->arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    mark_scored(&census, last_task_of_arm);
    count_rounds(&census);
    size_t tested = 0;
    for (size_t arm = 0; arm < log->arm_count; arm++) {
        tested += question->eligible[arm] && census.arms[arm].due.rounds > 0;
    }
    Suspects suspects = suspects_start(question, answer, tested);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    for (uint32_t arm = 0; arm < log->arm_count; arm++) {
        if (question->eligible[arm]) {
            suspects_weigh(&suspects, arm, evidence_against(&census, &census.arms[arm]));
        }
    }
    suspects_report(&suspects, describe, &census, answer);
    return true;
}
