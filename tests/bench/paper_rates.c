/* Worst-case simple regret against n, d and N. The worst case is over the size of v: too small and
 * no mistake costs much, too large and none is made. */
#include "client/replay/parallel.h"
#include "client/replay/plot.h"
#include "client/replay/running_mean.h"
#include "client/terminal/files.h"
#include "common/base/cores.h"
#include "common/base/memory.h"
#include "tests/bench/paper.h"

#include <stdio.h>

enum {
    POINTS = 5,
    METHODS = 4,
    RATES = 3,
    SIZES = 10,   /* of v: the largest mean is 1, 1/1.5, 1/1.5², ... */
    KERNELS = 25, /* for each point, each with a schedule of its own */
    DRAWS = 8     /* of v and the rewards, for each kernel and size */
};

static const struct {
    const char *label;
    ScheduleKind schedule;
    Estimator estimator;
} METHOD[METHODS] = {
    {"round robin", SCHEDULE_ROUND_ROBIN, ESTIMATOR_EMPIRICAL},
    {"Algorithm 1", SCHEDULE_RANDOM, ESTIMATOR_UNBIASED},
    {"Algorithm 2", SCHEDULE_SPANNER, ESTIMATOR_LEAST_SQUARES},
    {"optimal", SCHEDULE_OPTIMAL, ESTIMATOR_LEAST_SQUARES},
};

/* N^arms · d^dimension · (ln N)^log_arms / √n. The paper gives no constants, so each is scaled to
 * touch one method's curve: from above, or for the lower bound from below. */
typedef struct {
    const char *label;
    double arms;
    double dimension;
    double log_arms;
    size_t method;
} Rate;

static const Rate THEOREM_1 = {"√(N ln N / n), Theorem 1", 0.5, 0, 0.5, 0};
static const Rate THEOREMS_3_AND_5 = {"d √(ln N / n), Theorems 3 and 5", 0, 1, 0.5, 2};
static const Rate G_OPTIMAL = {"√(d ln N / n), G-optimal design", 0, 0.5, 0.5, 3};
static const Rate THEOREM_6 = {"d / √n, Theorem 6", 0, 1, 0, 3};

typedef enum {
    VARY_ROUNDS,
    VARY_DIMENSION,
    VARY_ARMS
} Varied;

typedef struct {
    const char *file;
    const char *title;
    const char *x_label;
    Family family;
    Varied varied;
    size_t x[POINTS];
} Sweep;

static const Sweep SWEEPS[] = {
    {"paper-rounds",
     "Worst-case regret against n, at d = 8 and N = 128",
     "rounds n",
     FAMILY_SPHERE,
     VARY_ROUNDS,
     {1024, 2048, 4096, 8192, 16384}},
    {"paper-dimension",
     "Worst-case regret against d, at n = 4096 and N = 128",
     "dimension d",
     FAMILY_SPHERE,
     VARY_DIMENSION,
     {2, 4, 8, 16, 32}},
    {"paper-arms",
     "Worst-case regret against N, at n = 4096 and d = 8",
     "arms N",
     FAMILY_SPHERE,
     VARY_ARMS,
     {32, 64, 128, 256, 512}},
    {"paper-hypercube",
     "Worst-case regret on the hypercube of Theorem 6, at n = 4096",
     "dimension d, with 2^d arms",
     FAMILY_HYPERCUBE,
     VARY_DIMENSION,
     {2, 3, 4, 6, 9}},
};

typedef struct {
    const Sweep *sweep;
    double regrets[POINTS][METHODS][KERNELS][SIZES];
} Results;

static Instance instance_at(const Sweep *sweep, size_t point) {
    const size_t x = sweep->x[point];
    const size_t usual_arms = sweep->family == FAMILY_HYPERCUBE ? (size_t)1 << x : 128;
    return (Instance){.family = sweep->family,
                      .arms = sweep->varied == VARY_ARMS ? x : usual_arms,
                      .dimension = sweep->varied == VARY_DIMENSION ? x : 8,
                      .rounds = sweep->varied == VARY_ROUNDS ? x : 4096};
}

/* The sampler is oblivious, so one schedule serves any rewards. */
static bool pick_arm(const ScheduleLog *log, Estimator estimator, const double *means, double size,
                     Random *random, uint32_t *pick, Error *error) {
    Evidence *const evidence = evidence_new(error);
    bool ok = evidence != NULL;
    for (uint32_t round = 1; ok && round <= log->round_count; round++) {
        const double reward = draw_reward(random, size * means[log->rounds[round - 1].arm]);
        ok = evidence_set(evidence, log, round, reward, error);
    }
    const Query query = {.estimator = estimator, .select = 1, .tolerance = NAN};
    Recommendation answer = {0};
    ok = ok && recommend(log, evidence, &query, &answer, error) &&
         (answer.selected_count == 1 ||
          FAIL(error, ERROR_INTERNAL, "%s", answer.findings[0].detail));
    *pick = ok ? answer.selected[0] : 0;
    recommendation_free(&answer);
    evidence_free(evidence);
    return ok;
}

static bool play_kernel(void *context, size_t number, Error *error) {
    Results *const results = context;
    const size_t kernel = number % KERNELS;
    const size_t method = number / KERNELS % METHODS;
    const size_t point = number / KERNELS / METHODS;
    const Instance instance = instance_at(results->sweep, point);
    Random random = random_keyed(1, kernel);
    Simulation simulation = {0};
    double *const means = memory_new(instance.arms, sizeof *means, error);
    bool ok = means != NULL &&
              instance_schedule(&instance, METHOD[method].schedule, &random, &simulation, error);
    for (size_t run = 0; ok && run < DRAWS * SIZES; run++) {
        const double size = pow(1.5, -(double)(run % SIZES));
        const double best = instance_means(&instance, &simulation.log, &random, means);
        uint32_t pick = 0;
        ok =
            pick_arm(&simulation.log, METHOD[method].estimator, means, size, &random, &pick, error);
        results->regrets[point][method][kernel][run % SIZES] += size * (best - means[pick]) / DRAWS;
    }
    simulation_free(&simulation);
    free(means);
    return ok;
}

static void find_worst_cases(const Results *results, size_t method, Series *series) {
    snprintf(series->label, sizeof series->label, "%s", METHOD[method].label);
    for (size_t point = 0; point < POINTS; point++) {
        for (size_t size = 0; size < SIZES; size++) {
            RunningMean regret = {0};
            for (size_t kernel = 0; kernel < KERNELS; kernel++) {
                running_mean_add(&regret, results->regrets[point][method][kernel][size]);
            }
            if (regret.mean > series->values[point]) {
                series->values[point] = regret.mean;
                series->errors[point] = running_mean_error(&regret);
            }
        }
    }
}

static double rate_at(const Rate *rate, const Sweep *sweep, size_t point) {
    const Instance instance = instance_at(sweep, point);
    return pow((double)instance.arms, rate->arms) *
           pow((double)instance.dimension, rate->dimension) *
           pow(log((double)instance.arms), rate->log_arms) / sqrt((double)instance.rounds);
}

static void trace_rate(const Rate *rate, const Sweep *sweep, const Series *methods,
                       Series *series) {
    snprintf(series->label, sizeof series->label, "%s", rate->label);
    series->is_reference = true;
    double constant = NAN;
    for (size_t point = 0; point < POINTS; point++) {
        const double ratio = methods[rate->method].values[point] / rate_at(rate, sweep, point);
        constant = rate == &THEOREM_6 ? fmin(constant, ratio) : fmax(constant, ratio);
    }
    for (size_t point = 0; point < POINTS; point++) {
        series->values[point] = constant * rate_at(rate, sweep, point);
    }
}

/* The slope of ln regret on ln x, by least squares, with the error that the points' own give it. */
static void print_series(const Plot *plot, const Series *series) {
    RunningMean x = {0};
    for (size_t point = 0; point < POINTS; point++) {
        running_mean_add(&x, log(plot->x[point]));
    }
    double slope = 0;
    double variance = 0;
    for (size_t point = 0; point < POINTS; point++) {
        const double weight = (log(plot->x[point]) - x.mean) / x.scatter;
        slope += weight * log(series->values[point]);
        variance += pow(weight * series->errors[point] / series->values[point], 2);
        printf("%8.4f", series->values[point]);
    }
    printf("   %+.2f ± %.2f   %s\n", slope, sqrt(variance), series->label);
}

static bool report_sweep(const Results *results, const char *folder, Error *error) {
    const Sweep *const sweep = results->sweep;
    const Rate *const rates[RATES] = {&THEOREM_1, &THEOREMS_3_AND_5,
                                      sweep->family == FAMILY_HYPERCUBE ? &THEOREM_6 : &G_OPTIMAL};
    Series series[METHODS + RATES] = {0};
    Plot plot = {.title = sweep->title,
                 .x_label = sweep->x_label,
                 .y_label = "simple regret",
                 .logarithmic_y = true,
                 .point_count = POINTS,
                 .series_count = COUNT_OF(series),
                 .series = series};
    printf("\n%s\n", sweep->title);
    for (size_t point = 0; point < POINTS; point++) {
        plot.x[point] = (double)sweep->x[point];
        printf("%8zu", sweep->x[point]);
    }
    puts("   exponent");
    for (size_t index = 0; index < COUNT_OF(series); index++) {
        if (index < METHODS) {
            find_worst_cases(results, index, &series[index]);
        } else {
            trace_rate(rates[index - METHODS], sweep, series, &series[index]);
        }
        print_series(&plot, &series[index]);
    }
    Buffer path = {0};
    Buffer svg = {0};
    buffer_printf(&path, "%s/%s.svg", folder, sweep->file);
    plot_write(&plot, &svg);
    const bool ok = buffer_ok(&path, error) && buffer_ok(&svg, error) &&
                    file_write(path.data, buffer_text(&svg), error);
    buffer_free(&path);
    buffer_free(&svg);
    return ok;
}

bool report_rates(const char *folder, Error *error) {
    for (const Sweep *sweep = SWEEPS; sweep < SWEEPS + COUNT_OF(SWEEPS); sweep++) {
        Results results = {.sweep = sweep};
        if (!parallel_run(play_kernel, &results, POINTS * METHODS * KERNELS, cores_available(),
                          sweep->file, error) ||
            !report_sweep(&results, folder, error)) {
            return false;
        }
    }
    return true;
}
