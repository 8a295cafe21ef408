#include "common/estimate/model/tails.h"

#include "common/estimate/model/constants.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    double count;
    double sum;
    double squares;
} ExcessSums;

/* Of one arm, on one side. */
typedef struct {
    ExcessSums tame;
    ExcessSums wild;
} Excesses;

static void add_sums(ExcessSums *total, ExcessSums part, double weight) {
    total->count += weight * part.count;
    total->sum += weight * part.sum;
    total->squares += weight * part.squares;
}

/* Returns how many are wild. `side` is 1 for those above, and −1 for those below. */
static double sum_excesses(Excesses *sums, const Question *question, const Teams *teams,
                           const Cores *cores, double side) {
    double wild_count = 0;
    for (size_t seat = 0; seat < teams->seat_count; seat++) {
        const double excess = side * cores->excesses[seat];
        if (excess > 0) {
            Excesses *const own = &sums[teams->sitters[seat]];
            const bool is_wild =
                cores_is_wild(cores, question->rewards[teams->rewards[seat]].reward);
            add_sums(is_wild ? &own->wild : &own->tame, (ExcessSums){1, excess, excess * excess},
                     1);
            wild_count += is_wild;
        }
    }
    return wild_count;
}

/* κ of (4). An arm that is always beyond the fence has no tail there: it is just unlike the rest.
 */
static double likeness(const Excesses *own, double rewards) {
    const double share = fmax(own->tame.count + own->wild.count - 1, 0) / fmax(rewards, 1);
    return (1 - share) * (1 - share);
}

/* (5): the mean and variance of a Bayesian bootstrap of `count` rewards. */
static Tail bootstrap(ExcessSums sums, double count) {
    const double mean = sums.sum / count;
    if (!(mean > 1e-150)) {
        return (Tail){0};
    }
    const double variance = fmax(sums.squares / count - mean * mean, 0) / (count + 1);
    return (Tail){mean, sqrt(log1p(variance / mean / mean))};
}

static void find_side(Tails *tails, const Question *question, const Teams *teams,
                      const Cores *cores, double side, Excesses *sums) {
    const bool are_freaks = sum_excesses(sums, question, teams, cores, side) <= MOST_FREAKS;
    ExcessSums pooled = {0};
    for (size_t position = 0; position < teams->arm_count; position++) {
        const double weight =
            likeness(&sums[position], teams->counts[position]) / (double)teams->seat_count;
        add_sums(&pooled, sums[position].tame, weight);
        add_sums(&pooled, sums[position].wild, are_freaks ? 0 : weight);
    }
    for (size_t position = 0; position <= teams->arm_count; position++) {
        const Excesses *const own = &sums[position];
        const double rewards = position < teams->arm_count ? teams->counts[position] : 0;
        const double borrowed = BORROWED_REWARDS * likeness(own, rewards);
        const bool is_doubted = are_freaks && own->wild.count == 1;
        ExcessSums counted = own->tame;
        add_sums(&counted, pooled, borrowed);
        add_sums(&counted, own->wild, is_doubted ? 0 : 1);
        Tail *const tail = side > 0 ? &tails[position].above : &tails[position].below;
        *tail = bootstrap(counted, rewards + borrowed);
        if (is_doubted) {
            tails[position].doubted += own->wild.sum / rewards;
            tails[position].charged += side == question->sign ? 0 : own->wild.sum / rewards;
        }
    }
}

bool tails_find(Tails *tails, const Question *question, const Teams *teams, const Cores *cores,
                Error *error) {
    const size_t count = teams->arm_count + 1;
    Excesses *const sums = ARENA_NEW(question->arena, Excesses, 2 * count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    find_side(tails, question, teams, cores, -1, sums);
    find_side(tails, question, teams, cores, 1, sums + count);
    return true;
}

enum {
    NAMED_ROUNDS = 5,
    ROUND_BYTES = 24
};

bool tails_report(const Question *question, const Teams *teams, const Cores *cores,
                  Recommendation *answer, Error *error) {
    if (teams->seat_count == 0 || isinf(cores->fences.wild_distance)) {
        return true;
    }
    uint32_t *const wild_counts = ARENA_NEW(question->arena, uint32_t, teams->arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    const CountedReward *const end = question->rewards + question->reward_count;
    for (const CountedReward *each = question->rewards; each < end; each++) {
        wild_counts[teams->positions[each->arm]] += cores_is_wild(cores, each->reward);
    }
    char places[NAMED_ROUNDS * ROUND_BYTES] = "";
    uint32_t arms[NAMED_ROUNDS];
    size_t arm_count = 0;
    size_t count = 0;
    uint32_t first_round = 0;
    int length = 0;
    for (const CountedReward *each = question->rewards; each < end; each++) {
        const uint32_t position = teams->positions[each->arm];
        const bool is_usual_for_it = 2 * wild_counts[position] > teams->counts[position] + 1;
        if (!cores_is_wild(cores, each->reward) || is_usual_for_it || count++ >= NAMED_ROUNDS) {
            continue;
        }
        first_round = count == 1 ? each->round : first_round;
        const char *const comma = count > 1 ? ", " : "";
        const size_t room = sizeof places - (size_t)length;
        length += each->round > 0
                      ? snprintf(places + length, room, "%sround %u", comma, each->round)
                      : snprintf(places + length, room, "%san observation", comma);
        size_t known = 0;
        while (known < arm_count && arms[known] != each->arm) {
            known++;
        }
        arms[known] = each->arm;
        arm_count += known == arm_count;
    }
    if (count > 0) {
        add_finding(answer, FINDING_WILD_REWARD, arms, arm_count,
                    "%zu %s far outside all the others: %s%s. If that is a slip, correct or "
                    "retract it. Until then the answer allows for both cases.",
                    count, count == 1 ? "reward is" : "rewards are", places,
                    count > NAMED_ROUNDS ? ", and more" : "");
        finding_set_round(answer, first_round);
    }
    return true;
}
