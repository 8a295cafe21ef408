#include "common/estimate/model/tails.h"

#include "common/estimate/model/constants.h"
#include "common/estimate/model/marginals.h"

#include <math.h>
#include <stdio.h>

/* Beyond this, the cube of tail_at is no longer close to a gamma variable. */
static const double MOST_TAIL_SPREAD = 0.55;

typedef struct {
    double sum;
    double squares;
} ExcessSums;

/* What all arms say of one side, in the rewards' units less the centre. */
typedef struct {
    double sign;
    double fence;
    double end;        /* the furthest that a reward is thought to go */
    double far_end;    /* likewise, for an arm that is unlike those tried */
    ExcessSums pooled; /* P and P₂ of (16), for one reward */
    ExcessSums *own;   /* one a position, and one for the arms without rewards */
} Edge;

static void add_excess(ExcessSums *sums, double excess, double weight) {
    sums->sum += weight * excess;
    sums->squares += weight * excess * excess;
}

static Edge find_edge(const Question *question, const Likelihood *likelihood, size_t side,
                      double reach) {
    const Clipping *const clipped = &likelihood->clipped;
    const Settings *const settings = &question->log->settings;
    Edge edge = {
        .sign = side_sign(side),
        .fence =
            (side == SIDE_ABOVE ? clipped->fences.high : clipped->fences.low) - clipped->centre,
        .own = ARENA_NEW(question->arena, ExcessSums, likelihood->teams.arm_count + 1),
    };
    double count = 0;
    for (size_t index = 0; edge.own != NULL && index < clipped->excess_count; index++) {
        const Excess *const each = &clipped->excesses[index];
        const double excess = fmax(edge.sign * each->amount, 0);
        const double shared = sqrt(clipped->arms[each->position].likeness) * excess;
        add_excess(&edge.own[each->position], excess, each->kind != EXCESS_SLIP);
        if (each->kind == EXCESS_COMMON && shared > 0) {
            add_excess(&edge.pooled, shared, 1 / (double)likelihood->teams.seat_count);
            count++;
        }
    }
    const double beyond = edge.pooled.sum * (double)likelihood->teams.seat_count / fmax(count, 1);
    edge.end = settings->has_reward_range
                   ? settings->reward_range[side] - clipped->centre
                   : clipped->scale * clipped->extremes[side] + edge.sign * beyond;
    /* Rewards that have all had one sign, like accuracies or times, are taken to keep it. */
    const double to_zero = -edge.sign * (clipped->centre + edge.end);
    const bool nears_zero = to_zero > -1e-9 * clipped->scale;
    edge.far_end = edge.end + edge.sign * (nears_zero ? fmin(reach, to_zero) : reach);
    return edge;
}

/* What a Tail needs to know of its arm. */
typedef struct {
    size_t position;
    double rewards;
    double likeness;
    double body;
    double lent; /* its own mean less its body, as far as it is unlike the arms that lent that */
    double
        exposure; /* the share of the way to an end that an unseen reward goes, over Nᵢ of (17) */
} TailedArm;

double tails_own_share(const Likelihood *likelihood, size_t position) {
    const Teams *const teams = &likelihood->teams;
    if (teams->shared_count == 0 || position == teams->arm_count) {
        return 1;
    }
    const double alone = (double)(teams->count - teams->shared_count) / (double)teams->seat_count;
    const double within =
        fmin(likelihood->effects.noises[position] / likelihood->noises[position], 1);
    return sqrt(alone + (1 - alone) * within);
}

static TailedArm describe_arm(const Likelihood *likelihood, bool has_range, size_t arm,
                              double body) {
    const Teams *const teams = &likelihood->teams;
    TailedArm tailed = {.position = teams->arm_count, .likeness = 1, .body = body};
    if (teams->positions[arm] != NO_INDEX) {
        tailed.position = teams->positions[arm];
        tailed.rewards = teams->counts[tailed.position];
        const Clipping *const clipped = &likelihood->clipped;
        const ArmSummary *const own = &clipped->arms[tailed.position];
        tailed.likeness = own->likeness;
        tailed.lent =
            (1 - own->likeness) * (clipped->scale * own->mean + clipped->mean_shift - body);
    }
    tailed.exposure = tailed.likeness *
                      (has_range ? 1 : tails_own_share(likelihood, tailed.position)) /
                      (tailed.rewards + sqrt((double)teams->seat_count) +
                       (likelihood->columns.has_prior ? 1 / USUAL_SHARE : 0));
    return tailed;
}

/* (16, 17): the mean and variance under Dirichlet weights. */
static Tail tail_of(const Edge *edge, const TailedArm *arm, double novelty, bool has_range) {
    const ExcessSums own = edge->own[arm->position];
    const double borrowed = arm->likeness * BORROWED_REWARDS;
    const double count = arm->rewards + borrowed;
    const double seen = (own.sum + borrowed * edge->pooled.sum) / count;
    const double to_end = fmax(edge->sign * (edge->end - arm->body), 0);
    const double unseen =
        arm->exposure * to_end + novelty * fmax(edge->sign * (edge->far_end - arm->body), 0);
    const double returned = fmax(edge->sign * arm->lent, 0) / (arm->rewards + 1);
    const double mean = seen + UNSEEN_REWARDS * unseen + arm->rewards * returned;
    if (!(mean > 1e-150)) {
        return (Tail){0};
    }
    /* A reward beyond the fence has also moved the body, as far as the fence. */
    const double squares = (own.squares + borrowed * edge->pooled.squares) / count +
                           2 * seen * fmax(edge->sign * (edge->fence - arm->body), 0);
    const double variance = fmax(squares - seen * seen, 0) / (count + 1) +
                            UNSEEN_REWARDS * unseen * unseen + arm->rewards * returned * returned;
    return (Tail){mean, fmin(sqrt(variance) / mean / 3, MOST_TAIL_SPREAD),
                  has_range ? edge->sign / fmax(to_end, mean) : 0};
}

bool tails_find(Tails *tails, const Question *question, const Posterior *posterior,
                const double *bodies, double reach, Error *error) {
    const Likelihood *const likelihood = posterior->likelihood;
    const Edge edges[] = {find_edge(question, likelihood, SIDE_BELOW, reach),
                          find_edge(question, likelihood, SIDE_ABOVE, reach)};
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    const bool has_range = question->log->settings.has_reward_range;
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        const TailedArm tailed = describe_arm(likelihood, has_range, arm, bodies[arm]);
        const Columns *const columns = &likelihood->columns;
        const double standing = columns->has_prior ? columns_standing(columns, (uint32_t)arm) : 0;
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            const double novelty = posterior_novelty(posterior, side, standing);
            tails[arm].sides[side] = tail_of(&edges[side], &tailed, novelty, has_range);
        }
    }
    for (size_t index = 0; index < likelihood->clipped.excess_count; index++) {
        const Excess *const each = &likelihood->clipped.excesses[index];
        if (each->kind == EXCESS_SLIP) {
            tails[likelihood->teams.arms[each->position]].slip =
                each->amount / likelihood->teams.counts[each->position];
        }
    }
    return true;
}

enum {
    NAMED_ROUNDS = 5,
    ROUND_BYTES = 24
};

bool tails_report(const Question *question, const Teams *teams, const Clipping *clipped,
                  Recommendation *answer, Error *error) {
    if (teams->seat_count == 0 || isinf(clipped->fences.wild_distance)) {
        return true;
    }
    uint32_t *const wild_counts = ARENA_NEW(question->arena, uint32_t, teams->arm_count);
    if (!arena_ok(question->arena, error)) {
        return false;
    }
    const CountedReward *const end = question->rewards + question->reward_count;
    for (const CountedReward *each = question->rewards; each < end; each++) {
        wild_counts[teams->positions[each->arm]] += clipping_is_wild(clipped, each->reward);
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
        const bool is_failure =
            question->failures.count > 0 && each->reward == question->failures.score;
        if (!clipping_is_wild(clipped, each->reward) || is_usual_for_it || is_failure ||
            count++ >= NAMED_ROUNDS) {
            continue;
        }
        first_round = count == 1 ? each->round : first_round;
        const char *const comma = count > 1 ? ", " : "";
        const size_t room = sizeof places - (size_t)length;
        length += each->round > 0
                      ? snprintf(places + length, room, "%strial %u", comma, each->round)
                      : snprintf(places + length, room, "%sone from elsewhere", comma);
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
                    count, count == 1 ? "score is" : "scores are", places,
                    count > NAMED_ROUNDS ? ", and more" : "");
        finding_set_round(answer, first_round);
    }
    return true;
}
