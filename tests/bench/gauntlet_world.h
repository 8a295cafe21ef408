/* A made-up experiment whose true means are known exactly. */
#ifndef BLINDPICK_TESTS_BENCH_GAUNTLET_WORLD_H
#define BLINDPICK_TESTS_BENCH_GAUNTLET_WORLD_H

#include "common/base/random.h"
#include "common/trials/simulation.h"

typedef enum {
    KNOWS_NOTHING,
    KNOWS_EXACT_KERNEL,
    KNOWS_WEAK_KERNEL,
    KNOWS_TRUE_HISTORY,
    KNOWS_MISLEADING_HISTORY,
    KNOWLEDGE_COUNT
} Knowledge;

typedef enum {
    REWARDS_NORMAL,
    REWARDS_BINARY,
    REWARDS_CEILING,
    REWARDS_LONG_TAILED, /* a loss, to be minimized */
    REWARDS_UNEQUAL_NOISE,
    REWARDS_RARE_FAILURES, /* the arms are alike but for how often they score 0 */
    REWARD_KIND_COUNT
} RewardKind;

typedef struct {
    Knowledge knowledge;
    RewardKind rewards;
    size_t arm_count;
} WorldKind;

typedef struct {
    WorldKind kind;
    double *skills;
    double *noises;     /* for the kinds of reward in which they differ */
    double *means;      /* of the rewards, over all tasks */
    double *shortfalls; /* of each mean from the best */
    double gap;         /* the average shortfall */
    double task;        /* the ease of the current one, which the caller draws: standard normal */
    Arena arena;
} World;

/* Draws a world, and starts `simulation` with what the platform knows of it. Free both, also after
 * a failure. */
bool world_draw(World *world, WorldKind kind, size_t arms_per_task, Random *random,
                Simulation *simulation, Error *error);
void world_free(World *world);

double world_reward(const World *world, uint32_t arm, Random *random);

#endif
