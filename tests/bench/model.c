/* `make bench-model`. Times are CPU time, and each part is a process so that its peak memory is its
 * own. Usage: model history|answer|exact */
#include "common/base/arena.h"
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/design/history/history.h"
#include "common/linalg/linalg.h"
#include "common/trials/simulation.h"

#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

enum {
    TIMINGS = 5,
    BUDGETS = 4,
    RUNS = 2000
};

static Error error;
static Arena arena;

static void require(bool ok) {
    if (!ok) {
        fprintf(stderr, "model: %s\n", error.detail);
        exit(EXIT_FAILURE);
    }
}

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static double *normals(size_t count, Random *random) {
    double *const values = ARENA_NEW(&arena, double, count);
    require(arena_ok(&arena, &error));
    for (size_t index = 0; index < count; index++) {
        values[index] = random_normal(random);
    }
    return values;
}

static void time_history(void) {
    enum {
        ARMS = 5000,
        TASKS = 200000,
        SCORES = 2000000,
        RANK = 3
    };
    Random random = random_keyed(1, 0);
    const double *const skills = normals(ARMS, &random);
    const double *const leanings = normals(ARMS * RANK, &random);
    const double *const topics = normals(TASKS * (RANK + 1), &random);
    const History history = {ARMS, TASKS, SCORES, ARENA_NEW(&arena, Score, SCORES), 0, NULL};
    require(arena_ok(&arena, &error));
    for (size_t index = 0; index < SCORES; index++) {
        const size_t arm = random_below(&random, ARMS);
        const size_t task = random_below(&random, TASKS);
        const double *const topic = topics + task * (RANK + 1);
        const double mean =
            skills[arm] + topic[RANK] + linalg_dot(RANK, leanings + arm * RANK, topic);
        history.scores[index] =
            (Score){(uint32_t)arm, (uint32_t)task, mean + random_normal(&random)};
    }
    PriorFit fit;
    const double start = cpu_seconds();
    require(prior_fit(ARMS, &history, NULL, &fit, &error));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("History of %d arms, %d tasks and %d scores, of rank %d:\n"
           "  %.1f s, %ld MB at the peak with the scores, rank %zu found\n",
           ARMS, TASKS, SCORES, RANK, cpu_seconds() - start, usage.ru_maxrss / 1024,
           fit.summary.rank);
    prior_fit_free(&fit);
}

typedef struct {
    size_t arms;
    size_t width;
    double *kernel;
    double *means;
} Instance;

/* The means have a deviation of about 1. */
static void draw_means(const Instance *instance, Random *random) {
    const double *const theta = normals(instance->width, random);
    linalg_gemv(AS_IS, instance->arms, instance->width, 1 / sqrt((double)instance->width),
                instance->kernel, theta, 0, instance->means);
}

static Instance gaussian_instance(size_t arms, size_t width, Random *random) {
    const Instance instance = {arms, width, normals(arms * width, random), normals(arms, random)};
    draw_means(&instance, random);
    return instance;
}

static void start(Simulation *simulation, const Instance *instance, ScheduleKind schedule) {
    Settings settings = settings_default();
    settings.schedule = schedule;
    settings.kernel = KERNEL_FIXED;
    settings.dimension = instance->width;
    require(simulation_start(simulation, &settings, 1, &error));
    for (size_t arm = 0; arm < instance->arms; arm++) {
        require(
            simulation_add_arm(simulation, instance->kernel + arm * instance->width, NULL, &error));
    }
}

static void play(Simulation *simulation, const Instance *instance, size_t rounds, Random *random) {
    while (simulation->log.round_count < rounds) {
        uint32_t arm = 0;
        require(
            simulation_assign(simulation, &arm, &error) &&
            simulation_reward(simulation, instance->means[arm] + random_normal(random), &error));
    }
}

static uint32_t pick(const ScheduleLog *log, Evidence *evidence, Estimator estimator) {
    const Query query = {.estimator = estimator, .top = 10, .select = 1, .tolerance = NAN};
    Recommendation answer;
    require(recommend(log, evidence, &query, &answer, &error));
    const uint32_t arm = answer.selected_count > 0 ? answer.selected[0] : 0;
    recommendation_free(&answer);
    return arm;
}

/* Each answer comes after one more reward. */
static double answer_seconds(Simulation *simulation, const Instance *instance, Random *random) {
    double least = INFINITY;
    for (int timing = 0; timing < TIMINGS; timing++) {
        play(simulation, instance, simulation->log.round_count + 1, random);
        const double begun = cpu_seconds();
        pick(&simulation->log, simulation->evidence, ESTIMATOR_BAYES);
        least = fmin(least, cpu_seconds() - begun);
    }
    return least;
}

static double product_seconds(const Instance *instance, Random *random) {
    const size_t width = instance->width;
    const double *const square = normals(width * width, random);
    double *const product = normals(instance->arms * width, random);
    double least = INFINITY;
    for (int timing = 0; timing < TIMINGS; timing++) {
        const double begun = cpu_seconds();
        linalg_gemm(AS_IS, AS_IS, instance->arms, width, width, 1, instance->kernel, square, 0,
                    product);
        least = fmin(least, cpu_seconds() - begun);
    }
    return least;
}

static void time_answer(size_t arms, size_t width) {
    Random random = random_keyed(2, 0);
    const Instance instance = gaussian_instance(arms, width, &random);
    const double product = product_seconds(&instance, &random);
    Simulation simulation;
    start(&simulation, &instance, SCHEDULE_AUTO);
    const double begun = cpu_seconds();
    require(scheduler_prepare(simulation.scheduler, &simulation.log, &error));
    const double plan = cpu_seconds() - begun;
    play(&simulation, &instance, 10000, &random);
    const double early = answer_seconds(&simulation, &instance, &random);
    play(&simulation, &instance, 1000000, &random);
    const double late = answer_seconds(&simulation, &instance, &random);
    printf("Gaussian kernel of %zu x %zu, where one dgemm takes %.1f ms:\n"
           "  planning auto: %.1f ms, %.1f dgemms\n"
           "  answer after 10,000 rewards: %.1f ms, %.1f dgemms\n"
           "  answer after 1,000,000 rewards: %.1f ms, %.2f times that\n",
           arms, width, 1e3 * product, 1e3 * plan, plan / product, 1e3 * early, early / product,
           1e3 * late, late / early);
    simulation_free(&simulation);
}

typedef enum {
    GAUSSIAN,
    SPHERE,
    POSITIVE,
    CLUSTERED
} Family;

static void reshape(const Instance *instance, Family family, Random *random) {
    const size_t width = instance->width;
    for (size_t arm = 0; arm < instance->arms; arm++) {
        double *const row = instance->kernel + arm * width;
        const double length = sqrt(linalg_dot(width, row, row) / (double)width);
        for (size_t column = 0; column < width; column++) {
            if (family == SPHERE) {
                row[column] /= length;
            } else if (family == POSITIVE) {
                row[column] = sqrt(12) * random_uniform(random);
            } else if (family == CLUSTERED && arm >= 2 * width) {
                row[column] = instance->kernel[column] + row[column] / 10;
            }
        }
    }
}

/* Adds up the regret at each budget. Both methods meet the same means and the same noise. */
static void add_regrets(const Instance *instance, double noise, const size_t *budgets,
                        ScheduleKind schedule, Estimator estimator, double *regrets) {
    Simulation simulation;
    Random random = random_keyed(3, 0);
    start(&simulation, instance, schedule);
    play(&simulation, instance, budgets[BUDGETS - 1], &random);
    const ScheduleLog *const log = &simulation.log;
    for (uint64_t run = 0; run < RUNS; run++) {
        random = random_keyed(4, run);
        draw_means(instance, &random);
        double best = -INFINITY;
        for (size_t arm = 0; arm < instance->arms; arm++) {
            best = fmax(best, instance->means[arm]);
        }
        Evidence *const evidence = evidence_new(&error);
        require(evidence != NULL);
        for (uint32_t round = 1, budget = 0; budget < BUDGETS; round++) {
            const double reward =
                instance->means[log->rounds[round - 1].arm] + noise * random_normal(&random);
            require(evidence_set(evidence, log, round, reward, &error));
            if (round == budgets[budget]) {
                regrets[budget++] += best - instance->means[pick(log, evidence, estimator)];
            }
        }
        evidence_free(evidence);
    }
    simulation_free(&simulation);
}

static void compare_on_exact_kernels(void) {
    static const struct {
        const char *name;
        Family family;
        size_t arms;
        size_t width;
        double noise;
    } CASES[] = {
        {"Gaussian", GAUSSIAN, 200, 5, 3},    {"Gaussian", GAUSSIAN, 1000, 20, 2},
        {"Gaussian", GAUSSIAN, 500, 10, 0.5}, {"sphere", SPHERE, 500, 5, 2},
        {"positive", POSITIVE, 300, 10, 2},   {"clustered", CLUSTERED, 500, 10, 3},
    };
    printf("Regret of the defaults over that of optimal with least_squares, %d runs:\n\n"
           "| kernel | arms | d | noise | 3d rounds | 10d | 50d | 250d |\n"
           "| --- | --- | --- | --- | --- | --- | --- | --- |\n",
           RUNS);
    for (size_t index = 0; index < COUNT_OF(CASES); index++) {
        const size_t width = CASES[index].width;
        const size_t budgets[BUDGETS] = {3 * width, 10 * width, 50 * width, 250 * width};
        const double noise = CASES[index].noise;
        Random random = random_keyed(5, index);
        const Instance instance = gaussian_instance(CASES[index].arms, width, &random);
        reshape(&instance, CASES[index].family, &random);
        double defaults[BUDGETS] = {0};
        double classic[BUDGETS] = {0};
        add_regrets(&instance, noise, budgets, SCHEDULE_AUTO, ESTIMATOR_BAYES, defaults);
        add_regrets(&instance, noise, budgets, SCHEDULE_OPTIMAL, ESTIMATOR_LEAST_SQUARES, classic);
        printf("| %s | %zu | %zu | %g |", CASES[index].name, instance.arms, width, noise);
        for (size_t budget = 0; budget < BUDGETS; budget++) {
            printf(" %.2f |", defaults[budget] / classic[budget]);
        }
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    const char *const part = argc == 2 ? argv[1] : "";
    linalg_setup();
    if (strcmp(part, "history") == 0) {
        time_history();
    } else if (strcmp(part, "answer") == 0) {
        time_answer(100000, 50);
        time_answer(10000, 20);
    } else if (strcmp(part, "exact") == 0) {
        compare_on_exact_kernels();
    } else {
        fputs("Usage: model history|answer|exact\n", stderr);
        return EXIT_FAILURE;
    }
    arena_free(&arena);
    return EXIT_SUCCESS;
}
