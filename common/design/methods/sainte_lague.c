#include "common/design/methods/sainte_lague.h"

#include "common/base/array.h"
#include "common/base/memory.h"

#include <math.h>
#include <string.h>

/* A tournament over n arms: leaves are nodes n to 2n − 1, and node i is the winner of 2i and 2i
 * + 1. */
struct TournamentNode {
    uint64_t priority; /* the bits of a positive double, which sort as it does */
    uint64_t order;    /* the arm's place among ties, above its number */
};

static const double MATCH_WORK = 100;
static const double LEAST_WEIGHT = 1e-200;
/* How far, relatively, CPUs may differ in a weight: far less than the step of rounded_weight. */
static const double WEIGHT_ALLOWANCE = 1e-11;

/* Rounding to 24 bits ties the weights that differ only by a solver's noise. */
static double rounded_weight(double weight) {
    const double split = weight * 0x1.00000008p29;
    const double rounded = split - (split - weight);
    return rounded > LEAST_WEIGHT ? rounded : LEAST_WEIGHT;
}

double sainte_lague_priority(uint32_t pulls, double weight) {
    return (pulls + 0.5) / rounded_weight(weight);
}

static bool precedes(TournamentNode a, TournamentNode b) {
    return a.priority < b.priority + (a.order < b.order);
}

/* Without a branch, which would be a coin toss. */
static TournamentNode winner_of(TournamentNode a, TournamentNode b) {
    const uint64_t is_a = -(uint64_t)precedes(a, b);
    return (TournamentNode){a.priority < b.priority ? a.priority : b.priority,
                            b.order ^ ((a.order ^ b.order) & is_a)};
}

static uint64_t bits_of(double priority) {
    uint64_t bits = 0;
    memcpy(&bits, &priority, sizeof bits);
    return bits;
}

static double priority_at(const Situation *situation, uint32_t arm, double weight) {
    if (situation->is_full[arm]) {
        return INFINITY;
    }
    const uint32_t pulls = situation->log->arms[arm].pulls;
    const bool is_staggered = pulls > 0 && situation_has_teams(situation);
    return (pulls + (is_staggered ? situation_stagger(situation, arm) : 0.5)) /
           rounded_weight(weight);
}

static TournamentNode leaf_at(const Situation *situation, uint32_t arm, double weight) {
    return (TournamentNode){bits_of(priority_at(situation, arm, weight)),
                            (uint64_t)situation_tie_order(situation, arm) << 32 | arm};
}

/* Whether the favoured arm comes before every other, if the weights round in its favour. */
static bool favoured_can_lead(const Situation *situation, const double *weights) {
    const uint32_t favoured = situation->favoured;
    if (weights == NULL || !situation_is_free(situation, favoured)) {
        return false;
    }
    const double own = weights[favoured] * (1 + WEIGHT_ALLOWANCE);
    const TournamentNode leaf = leaf_at(situation, favoured, own);
    for (size_t position = 0; position < situation->pool->count; position++) {
        const uint32_t arm = situation->pool->arms[position];
        const bool is_alike = weights[arm] == weights[favoured];
        const TournamentNode other =
            leaf_at(situation, arm, is_alike ? own : weights[arm] * (1 - WEIGHT_ALLOWANCE));
        if (situation_is_free(situation, arm) && precedes(other, leaf)) {
            return false;
        }
    }
    return true;
}

static bool rebuild(Apportionment *apportionment, const Situation *situation, const double *weights,
                    Error *error) {
    const Pool *const pool = situation->pool;
    if (!ARRAY_RESERVE(apportionment->tree, apportionment->capacity, 2 * pool->count, error)) {
        return false;
    }
    for (size_t position = 0; position < pool->count; position++) {
        const uint32_t arm = pool->arms[position];
        apportionment->tree[pool->count + position] =
            leaf_at(situation, arm, weights == NULL ? 1 : weights[arm]);
    }
    for (size_t node = pool->count - 1; node > 0; node--) {
        apportionment->tree[node] =
            winner_of(apportionment->tree[2 * node], apportionment->tree[2 * node + 1]);
    }
    apportionment->benched_count = 0;
    apportionment->generation = pool->generation;
    apportionment->is_staggered = situation_has_teams(situation);
    return true;
}

/* Gives the arm its present place, which is last while it is taken. */
static bool place_arm(Apportionment *apportionment, const Situation *situation,
                      const double *weights, uint32_t arm, Error *error) {
    if (situation->pool->positions[arm] == NO_INDEX) {
        return true;
    }
    double priority = INFINITY;
    if (!situation->is_taken[arm]) {
        priority = priority_at(situation, arm, weights == NULL ? 1 : weights[arm]);
    } else if (ARRAY_RESERVE(apportionment->benched, apportionment->benched_capacity,
                             apportionment->benched_count + 1, error)) {
        apportionment->benched[apportionment->benched_count++] = arm;
    } else {
        return false;
    }
    TournamentNode *const tree = apportionment->tree;
    size_t node = situation->pool->count + situation->pool->positions[arm];
    tree[node].priority = bits_of(priority);
    for (TournamentNode winner = tree[node]; node > 1; node /= 2) {
        tree[node / 2] = winner = winner_of(winner, tree[node ^ 1]);
    }
    return true;
}

static bool catch_up(Apportionment *apportionment, const Situation *situation,
                     const double *weights, Error *error) {
    const ScheduleLog *const log = situation->log;
    if (apportionment->generation != situation->pool->generation ||
        apportionment->is_staggered != situation_has_teams(situation) ||
        log->revision - apportionment->revision > situation->pool->count) {
        return rebuild(apportionment, situation, weights, error);
    }
    bool ok = true;
    if (apportionment->releases != situation->releases) {
        const size_t count = apportionment->benched_count;
        apportionment->benched_count = 0; /* those that are still taken come back, no further on */
        for (size_t index = 0; ok && index < count; index++) {
            ok = place_arm(apportionment, situation, weights, apportionment->benched[index], error);
        }
    }
    for (uint64_t index = apportionment->revision; ok && index < log->revision; index++) {
        const EntryIndex entry = log->entries[index];
        ok =
            (entry.kind != ENTRY_ROUND && entry.kind != ENTRY_VOID) ||
            place_arm(apportionment, situation, weights, log->rounds[entry.subject - 1].arm, error);
    }
    return ok;
}

bool sainte_lague_next(Apportionment *apportionment, const Situation *situation,
                       const double *weights, uint32_t *arm, Error *error) {
    bool ok = catch_up(apportionment, situation, weights, error);
    while (ok && situation->is_taken[(uint32_t)apportionment->tree[1].order]) {
        ok = place_arm(apportionment, situation, weights, (uint32_t)apportionment->tree[1].order,
                       error);
    }
    if (!ok) {
        apportionment->generation = 0;
        return false;
    }
    apportionment->revision = situation->log->revision;
    apportionment->releases = situation->releases;
    *arm = (uint32_t)apportionment->tree[1].order;
    if (situation->favoured != NO_INDEX && favoured_can_lead(situation, weights)) {
        *arm = situation->favoured;
    }
    return true;
}

double sainte_lague_work(size_t count) {
    return MATCH_WORK * log2(2 + (double)count);
}

void sainte_lague_free(Apportionment *apportionment) {
    free(apportionment->tree);
    free(apportionment->benched);
    *apportionment = (Apportionment){0};
}

size_t sainte_lague_memory(const Apportionment *apportionment) {
    return apportionment->capacity * sizeof *apportionment->tree +
           apportionment->benched_capacity * sizeof *apportionment->benched;
}
