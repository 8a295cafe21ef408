/* Let z ≥ 0 have the mean m. For a stake λ in (0, 1), the wealth Π (1 − λ + λ·z/m) is a martingale,
 * so it ever reaches W with a chance of at most 1/W (Ville). An m that would have made it so rich
 * is ruled out, and every smaller one too. With scores x scaled to [0, 1], z is x for a pick, 1 − x
 * for a rival, and 1 + the pick's x − the rival's on the tasks that they share. */
#include "common/estimate/verdict/regret_bound.h"

#include <math.h>
#include <string.h>

enum {
    /* The smallest suits about a million rewards. */
    STAKE_COUNT = 11,
    /* Only so many picks, the weakest, are compared task by task, since each costs a pass. */
    MOST_PAIRED_PICKS = 16
};

static const double LARGEST_STAKE = 0.9;
static const double STAKE_RATIO = 0.6;
/* Of the risk. Shared tasks get most, since only they bring the bound low enough to act on. */
static const double PAIRED_SHARE = 0.8;

/* Of z. */
typedef struct {
    double count;
    double sum;
    double squares;
} PowerSums;

typedef struct {
    const Question *question;
    double worst; /* end of the range */
    double width;
    double stakes[STAKE_COUNT];
    double log_losses[STAKE_COUNT]; /* −ln(1 − stake) */
    /* Each task's rewards, by their index from 1; 0 ends a chain. Unless tasks are shared, none. */
    size_t chain_count;
    uint32_t *first_of_task;
    uint32_t *next_of_task;
    /* One an arm. */
    PowerSums *scores;
    PowerSums *shared; /* with one pick */
    double *ceilings;  /* on a rival's mean x; NaN for an arm that is no rival */
} Bets;

static void add_value(PowerSums *sums, double z) {
    sums->count++;
    sums->sum += z;
    sums->squares += z * z;
}

static PowerSums complement(PowerSums x) {
    return (PowerSums){x.count, x.count - x.sum, x.count - 2 * x.sum + x.squares};
}

static double score_of(const Bets *bets, double reward) {
    return bets->question->sign * (reward - bets->worst) / bets->width;
}

/* The logarithm of the wealth at which each of so many claims may be made, for that risk in all.
 * Tasks that are drawn without replacement give no martingale, but at each count the wealth's
 * expectation is still at most 1 (Maclaurin), so there the counts share the risk too. */
static double log_target(const Bets *bets, double claims, double risk) {
    return log(claims * STAKE_COUNT * fmax((double)bets->question->query->task_count, 1) / risk);
}

/* Of all samples with these sums, the poorest has only 0 and one other value, since the logarithm's
 * third derivative is positive. So its wealth stands for theirs, and gives m in closed form. */
static double least_mean(const Bets *bets, PowerSums z, double target) {
    if (z.sum <= 0 || z.squares <= 0) {
        return 0;
    }
    const double prize = z.squares / z.sum;
    const double wins = fmin(z.sum / prize, z.count);
    const double fixed_tasks = (double)bets->question->query->task_count;
    double least = z.count <= fixed_tasks ? z.sum / fixed_tasks : 0;
    for (size_t index = 0; index < STAKE_COUNT; index++) {
        const double growth = expm1((target + (z.count - wins) * bets->log_losses[index]) / wins);
        least = fmax(least, prize * bets->stakes[index] / (bets->stakes[index] + growth));
    }
    return least;
}

static void sum_all_scores(const Bets *bets) {
    for (size_t arm = 0; arm < bets->question->log->arm_count; arm++) {
        const Moments *const own = &bets->question->statistics->arms[arm];
        const double count = (double)own->count;
        const double mean = score_of(bets, own->mean);
        bets->scores[arm] = (PowerSums){
            count, count * mean, count * mean * mean + own->scatter / bets->width / bets->width};
    }
}

static void chain_tasks(const Bets *bets) {
    const Question *const question = bets->question;
    for (uint32_t link = (uint32_t)question->reward_count; link > 0; link--) {
        const CountedReward *const reward = &question->rewards[link - 1];
        if (reward->task == NO_INDEX) {
            add_value(&bets->scores[reward->arm], score_of(bets, reward->reward));
        } else {
            bets->next_of_task[link] = bets->first_of_task[reward->task];
            bets->first_of_task[reward->task] = link;
        }
    }
}

/* An arm's further rewards on one task are no new draws, and are taken off the chain. */
static void sum_first_tries(const Bets *bets, uint32_t *last_task_of_arm) {
    for (uint32_t task = 0; task < bets->chain_count; task++) {
        for (uint32_t *link = &bets->first_of_task[task]; *link != 0;) {
            const CountedReward *const reward = &bets->question->rewards[*link - 1];
            if (last_task_of_arm[reward->arm] == task + 1) {
                *link = bets->next_of_task[*link];
            } else {
                last_task_of_arm[reward->arm] = task + 1;
                add_value(&bets->scores[reward->arm], score_of(bets, reward->reward));
                link = &bets->next_of_task[*link];
            }
        }
    }
}

static void sum_shared_tasks(const Bets *bets, uint32_t pick) {
    const CountedReward *const rewards = bets->question->rewards;
    memset(bets->shared, 0, bets->question->log->arm_count * sizeof *bets->shared);
    for (size_t task = 0; task < bets->chain_count; task++) {
        uint32_t own = bets->first_of_task[task];
        while (own != 0 && rewards[own - 1].arm != pick) {
            own = bets->next_of_task[own];
        }
        for (uint32_t link = bets->first_of_task[task]; own != 0 && link != 0;
             link = bets->next_of_task[link]) {
            add_value(&bets->shared[rewards[link - 1].arm],
                      1 + score_of(bets, rewards[own - 1].reward) -
                          score_of(bets, rewards[link - 1].reward));
        }
    }
}

/* The most merit by which a rival can lead the pick, whose mean x is at least `own_floor`. */
static double paired_shortfall(const Bets *bets, uint32_t pick, double own_floor, double target) {
    const Question *const question = bets->question;
    sum_shared_tasks(bets, pick);
    double most = 0;
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        if (!isnan(bets->ceilings[arm])) {
            const double lead = fmin(bets->ceilings[arm] - own_floor,
                                     1 - least_mean(bets, bets->shared[arm], target));
            most =
                fmax(most, bets->width * lead + (cost_of(question, pick) - cost_of(question, arm)));
        }
    }
    return most;
}

/* Only claims that set a truly best arm against another can put the bound under the regret. The
 * risk is split between those pairs, the former's ceilings and the latter's floors. Each pick that
 * is not among the best then stands for one rival that is. */
static double bound_selection(const Bets *bets, const Recommendation *answer) {
    const Question *const question = bets->question;
    const double best = (double)answer->selected_count;
    const double others = fmax((double)question->log->arm_count - best, 1);
    const double lone_risk = (1 - PAIRED_SHARE) * REGRET_BOUND_RISK / 2;
    const double pair_target = log_target(bets, best * others, PAIRED_SHARE * REGRET_BOUND_RISK);
    const double ceiling_target = log_target(bets, best, lone_risk);
    const double floor_target = log_target(bets, others, lone_risk);

    for (size_t place = 0; place < answer->selected_count; place++) {
        bets->ceilings[answer->selected[place]] = NAN;
    }
    double highest_merit = -INFINITY;
    for (size_t arm = 0; arm < question->log->arm_count; arm++) {
        const bool is_rival = question->eligible[arm] && !isnan(bets->ceilings[arm]);
        bets->ceilings[arm] =
            is_rival ? 1 - least_mean(bets, complement(bets->scores[arm]), ceiling_target) : NAN;
        highest_merit =
            fmax(highest_merit, bets->width * bets->ceilings[arm] - cost_of(question, arm));
    }
    double total = 0;
    for (size_t place = 0; place < answer->selected_count; place++) {
        const uint32_t pick = answer->selected[place];
        const double own_floor = least_mean(bets, bets->scores[pick], floor_target);
        const double shortfall =
            fmax(highest_merit - (bets->width * own_floor - cost_of(question, pick)), 0);
        const bool is_paired = shortfall > 0 && answer->selected_count - place <= MOST_PAIRED_PICKS;
        total += is_paired ? paired_shortfall(bets, pick, own_floor, pair_target) : shortfall;
    }
    return total / best;
}

bool add_regret_bound(const Question *question, Recommendation *answer, Error *error) {
    const Settings *const settings = &question->log->settings;
    const Moments overall = statistics_overall(question->statistics);
    const bool is_in_range = overall.count == 0 || (reward_is_in_range(settings, overall.lowest) &&
                                                    reward_is_in_range(settings, overall.highest));
    if (!settings->has_reward_range || !is_in_range || settings->kernel == KERNEL_PER_ROUND ||
        answer->selected_count == 0) {
        return true;
    }
    Arena arena = {0};
    const size_t arms = question->log->arm_count;
    const bool by_task = question->statistics->may_share_tasks;
    const size_t chain_count = by_task ? question->task_numbers : 0;
    Bets bets = {
        .question = question,
        .worst = settings->reward_range[question->sign < 0],
        .width = settings->reward_range[1] - settings->reward_range[0],
        .chain_count = chain_count,
        .first_of_task = ARENA_NEW(&arena, uint32_t, chain_count),
        .next_of_task = ARENA_NEW(&arena, uint32_t, by_task ? question->reward_count + 1 : 0),
        .scores = ARENA_NEW(&arena, PowerSums, arms),
        .shared = ARENA_NEW(&arena, PowerSums, arms),
        .ceilings = ARENA_NEW(&arena, double, arms),
    };
    uint32_t *const last_task_of_arm = ARENA_NEW(&arena, uint32_t, arms);
    for (size_t index = 0; index < STAKE_COUNT; index++) {
        bets.stakes[index] = LARGEST_STAKE * pow(STAKE_RATIO, (double)index);
        bets.log_losses[index] = -log1p(-bets.stakes[index]);
    }
    const bool ok = arena_ok(&arena, error);
    if (ok) {
        if (by_task) {
            chain_tasks(&bets);
            sum_first_tries(&bets, last_task_of_arm);
        } else {
            sum_all_scores(&bets);
        }
        answer->regret_bound = bound_selection(&bets, answer);
    }
    arena_free(&arena);
    return ok;
}
