/* How often the verdict stops on a wrong pick, in every kind of world. docs/results.md has the
 * method.
 *
 * A run draws a world and a tolerance, and the loop of `blindpick run` plays it until the verdict
 * says stop. So claims are independent, and each is one on which a requester would have acted. */
#include "common/base/options.h"
#include "common/linalg/linalg.h"
#include "tests/bench/gauntlet_world.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

static const char *const KNOWLEDGE_NAMES[] = {"nothing", "exact",      "weak",
                                              "history", "misleading", NULL};
static const char *const REWARD_NAMES[] = {"normal",  "binary", "ceiling", "tailed",
                                           "unequal", "rare",   NULL};
static const char *const SIZE_NAMES[] = {"3", "20", "100", "1000", NULL};
static const char *const SHARING_NAMES[] = {"alone", "shared", "steered", NULL};

static const struct {
    size_t arms;
    size_t runs; /* at --size 100 */
} SIZES[] = {{3, 60}, {20, 30}, {100, 12}, {1000, 4}};

enum {
    ROUNDS_PER_ARM = 25, /* a run gives up after these, and SPARE_ROUNDS more */
    SPARE_ROUNDS = 6200,
    RECHECK_RUNS = 150
};

typedef enum {
    AXIS_KNOWLEDGE,
    AXIS_SIZE,
    AXIS_REWARDS,
    AXIS_SHARING,
    AXIS_COUNT
} Axis;

typedef enum {
    SHARING_ALONE,
    SHARING_TEAMS,   /* of 2 to 4 */
    SHARING_STEERED, /* by three shortlists, or by unlimited ones; on a half to an eighth of the
                        budget */
    SHARING_COUNT
} Sharing;

enum {
    MOST_LEVELS = 6
};

static const char *const *const AXIS_LEVELS[AXIS_COUNT] = {KNOWLEDGE_NAMES, SIZE_NAMES,
                                                           REWARD_NAMES, SHARING_NAMES};

static const double MOST_WRONG_IN_A_CELL = 0.1;
static const double MOST_WRONG_IN_ALL = 0.05;
/* A run's tolerance is between these shares of the gap, evenly in its logarithm. */
static const double LEAST_TOLERANCE = 0.03;
static const double MOST_TOLERANCE = 0.5;

typedef struct {
    size_t levels[AXIS_COUNT];
    uint64_t number;
} Cell;

typedef struct {
    double runs;
    double claims;
    double wrong;
    double log_rounds; /* summed over the claims */
    double seconds;
} Claims;

typedef struct {
    OptionList only[AXIS_COUNT];
    uint64_t size;
    uint64_t seed;
    bool quick;
    bool no_recheck;
    bool summary;
} GauntletOptions;

typedef struct {
    World world;
    Random *random;
    uint32_t pick; /* at the last look */
} Contest;

static double score(void *context, uint32_t arm, bool starts_task) {
    Contest *const contest = context;
    if (starts_task) {
        contest->world.task = random_normal(contest->random);
    }
    return world_reward(&contest->world, arm, contest->random);
}

static void look(void *context, const Recommendation *answer) {
    ((Contest *)context)->pick = answer->selected_count > 0 ? answer->selected[0] : 0;
}

/* `claims` starts at 0. */
static bool play_run(const Cell *cell, bool quick, Random *random, Claims *claims, Error *error) {
    const WorldKind kind = {(Knowledge)cell->levels[AXIS_KNOWLEDGE],
                            (RewardKind)cell->levels[AXIS_REWARDS],
                            SIZES[cell->levels[AXIS_SIZE]].arms};
    const Sharing sharing = (Sharing)cell->levels[AXIS_SHARING];
    const size_t team =
        sharing == SHARING_TEAMS ? 2 + random_below(random, kind.arm_count > 3 ? 3 : 2) : 1;
    Contest contest = {.random = random};
    const World *const world = &contest.world;
    Simulation simulation;
    bool ok = world_draw(&contest.world, kind, team, random, &simulation, error);
    const double tolerance = world->gap * LEAST_TOLERANCE *
                             pow(MOST_TOLERANCE / LEAST_TOLERANCE, random_uniform(random));
    SimulatedRequester requester = {
        &contest, {.top = 1, .select = 1, .tolerance = tolerance}, 0, score, look};
    size_t budget = ROUNDS_PER_ARM * kind.arm_count + SPARE_ROUNDS;
    if (sharing == SHARING_STEERED) {
        budget >>= 1 + random_below(random, 3);
        requester.shortlists = random_below(random, 3) > 0 ? 3 : SHORTLISTS_UNLIMITED;
    }
    simulation.loop.looks_seldom = quick;
    bool is_sure = false;
    ok = ok && simulation_play(&simulation, &requester, (TrialLimits){(double)budget, INFINITY},
                               &is_sure, error);
    if (ok && is_sure) {
        claims->claims++;
        claims->wrong += world->shortfalls[contest.pick] > tolerance;
        claims->log_rounds += log((double)simulation.log.round_count);
    }
    claims->runs++;
    simulation_free(&simulation);
    world_free(&contest.world);
    return ok;
}

static void add_claims(Claims *total, const Claims *more) {
    total->runs += more->runs;
    total->claims += more->claims;
    total->wrong += more->wrong;
    total->log_rounds += more->log_rounds;
    total->seconds += more->seconds;
}

/* Run r of a cell is the same whichever other cells and runs are played. */
static Claims play_cell(const Cell *cell, const GauntletOptions *options, size_t first_run,
                        size_t runs) {
    Claims claims = {0};
    const clock_t start = clock();
    for (size_t run = first_run; run < first_run + runs; run++) {
        Random random = random_keyed(options->seed, cell->number << 32 | run);
        Error error;
        Claims one = {0};
        if (!play_run(cell, options->quick, &random, &one, &error)) {
            fprintf(stderr, "cell %zu, run %zu: %s\n", (size_t)cell->number, run, error.detail);
            exit(2);
        }
        add_claims(&claims, &one);
    }
    claims.seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    return claims;
}

static void print_claims(const char *label, const Claims *claims, const char *note) {
    const double count = fmax(claims->claims, 1);
    printf("%-36s %6.0f %6.0f %6.0f %6.1f%% %7.0f %7.1f %s\n", label, claims->runs, claims->claims,
           claims->wrong, 100 * claims->wrong / count, exp(claims->log_rounds / count),
           claims->seconds, note);
    fflush(stdout);
}

static bool is_over(const Claims *claims, double share) {
    return claims->wrong > share * claims->claims;
}

/* A cell has few claims, so one that looks bad is judged on many fresh runs. */
static bool judge_cell(const Cell *cell, const Claims *claims, const GauntletOptions *options) {
    char label[64];
    snprintf(label, sizeof label, "%-10s %4s %-7s %s", KNOWLEDGE_NAMES[cell->levels[0]],
             SIZE_NAMES[cell->levels[1]], REWARD_NAMES[cell->levels[2]],
             SHARING_NAMES[cell->levels[3]]);
    const bool suspect = is_over(claims, MOST_WRONG_IN_A_CELL);
    if (suspect || !options->summary) {
        print_claims(label, claims, suspect ? "?" : "");
    }
    if (!suspect || options->no_recheck) {
        return true;
    }
    const size_t runs = (size_t)claims->runs;
    const Claims again =
        play_cell(cell, options, runs, (size_t)fmin(10.0 * (double)runs, RECHECK_RUNS));
    const bool over = is_over(&again, MOST_WRONG_IN_A_CELL);
    print_claims("  again, on fresh runs", &again, over ? "OVER" : "");
    return !over;
}

static bool is_chosen(const Cell *cell, const GauntletOptions *options) {
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        const OptionList *const only = &options->only[axis];
        bool found = only->count == 0;
        for (size_t item = 0; item < only->count; item++) {
            found = found || strcmp(only->items[item], AXIS_LEVELS[axis][cell->levels[axis]]) == 0;
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

static Cell cell_numbered(size_t number) {
    const size_t counts[AXIS_COUNT] = {KNOWLEDGE_COUNT, COUNT_OF(SIZES), REWARD_KIND_COUNT,
                                       SHARING_COUNT};
    Cell cell = {.number = number};
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        cell.levels[axis] = number % counts[axis];
        number /= counts[axis];
    }
    return cell;
}

static bool run_gauntlet(const GauntletOptions *options) {
    printf("%-36s %6s %6s %6s %7s %7s %7s\n", "knowledge  arms rewards tasks", "runs", "claims",
           "wrong", "", "rounds", "CPU s");
    Claims margins[AXIS_COUNT][MOST_LEVELS] = {0};
    Claims all = {0};
    size_t cells_over = 0;
    for (size_t number = 0;
         number < KNOWLEDGE_COUNT * COUNT_OF(SIZES) * REWARD_KIND_COUNT * SHARING_COUNT; number++) {
        const Cell cell = cell_numbered(number);
        if (is_chosen(&cell, options)) {
            const size_t runs = (SIZES[cell.levels[AXIS_SIZE]].runs * options->size + 99) / 100;
            const Claims claims = play_cell(&cell, options, 0, runs);
            cells_over += !judge_cell(&cell, &claims, options);
            add_claims(&all, &claims);
            for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
                add_claims(&margins[axis][cell.levels[axis]], &claims);
            }
        }
    }
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        putchar('\n');
        for (size_t level = 0; level < MOST_LEVELS; level++) {
            if (margins[axis][level].runs > 0) {
                print_claims(AXIS_LEVELS[axis][level], &margins[axis][level], "");
            }
        }
    }
    putchar('\n');
    print_claims("all", &all, is_over(&all, MOST_WRONG_IN_ALL) ? "OVER" : "");
    if (!options->no_recheck) {
        printf("%zu cells are over %.0f%%.\n", cells_over, 100 * MOST_WRONG_IN_A_CELL);
    }
    return cells_over == 0 && !is_over(&all, MOST_WRONG_IN_ALL);
}

int main(int argc, char **argv) {
    GauntletOptions chosen = {.size = 100, .seed = 1};
    const Option options[] = {
        {"knowledge", "KIND", "only these cells; each of the four may be repeated",
         .list = &chosen.only[AXIS_KNOWLEDGE], .choices = KNOWLEDGE_NAMES},
        {"arms", "N", "likewise", .list = &chosen.only[AXIS_SIZE], .choices = SIZE_NAMES},
        {"rewards", "KIND", "likewise", .list = &chosen.only[AXIS_REWARDS],
         .choices = REWARD_NAMES},
        {"tasks", "HOW", "likewise", .list = &chosen.only[AXIS_SHARING], .choices = SHARING_NAMES},
        {"size", "PERCENT", "of the usual runs", .count = &chosen.size, .least = 1},
        {"seed", "N", "other worlds", .count = &chosen.seed},
        {"quick", NULL, "look only when the trials have doubled, not as often as run does",
         .flag = &chosen.quick},
        {"no-recheck", NULL, "judge only the whole", .flag = &chosen.no_recheck},
        {"summary", NULL, "print only the cells that look bad", .flag = &chosen.summary},
    };
    const OptionGroup group = OPTION_GROUP("Options", options);
    OptionsFound found;
    Error error;
    if (!options_read(SYNTAX_COMMAND, argc, argv, &group, 1, &found, &error)) {
        fprintf(stderr, "%s\n", error.detail);
        return 2;
    }
    if (found.wants_help) {
        for (size_t index = 0; index < COUNT_OF(options); index++) {
            printf("--%-12s %s\n", options[index].name, options[index].help);
        }
        return 0;
    }
    linalg_setup();
    return run_gauntlet(&chosen) ? 0 : 1;
}
