/* `make bench-paper`: the paper's rates and regret_bound, measured on the daemons' own code. */
#include "tests/bench/paper.h"

#include "common/base/limits.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <stdio.h>

static void draw_direction(Random *random, size_t dimension, double *direction) {
    for (size_t i = 0; i < dimension; i++) {
        direction[i] = random_normal(random);
    }
    const double length = sqrt(linalg_dot(dimension, direction, direction));
    for (size_t i = 0; i < dimension; i++) {
        direction[i] /= length;
    }
}

static void write_corner(uint64_t bits, size_t dimension, double *corner) {
    for (size_t i = 0; i < dimension; i++) {
        corner[i] = (bits >> i & 1) == 1 ? 1 : -1;
    }
}

bool instance_schedule(const Instance *instance, ScheduleKind schedule, Random *random,
                       Simulation *simulation, Error *error) {
    Settings settings = settings_default();
    settings.schedule = schedule;
    settings.seed = random_bits(random) % LIMIT_SAFE_INTEGER;
    settings.kernel = KERNEL_FIXED;
    settings.dimension = instance->dimension;
    settings.has_reward_range = true;
    settings.reward_range[0] = -1;
    settings.reward_range[1] = 1;
    bool ok = simulation_start(simulation, &settings, 1, error);
    for (size_t arm = 0; ok && arm < instance->arms; arm++) {
        double row[LIMIT_DIMENSION];
        if (instance->family == FAMILY_HYPERCUBE) {
            write_corner(arm, instance->dimension, row);
        } else {
            draw_direction(random, instance->dimension, row);
        }
        ok = simulation_add_arm(simulation, row, NULL, error);
    }
    for (size_t round = 0; ok && round < instance->rounds; round++) {
        uint32_t arm = 0;
        ok = simulation_assign(simulation, &arm, error);
    }
    return ok;
}

double instance_means(const Instance *instance, const ScheduleLog *log, Random *random,
                      double *means) {
    double seed[LIMIT_DIMENSION];
    if (instance->family == FAMILY_HYPERCUBE) {
        write_corner(random_bits(random), instance->dimension, seed);
    } else {
        draw_direction(random, instance->dimension, seed);
    }
    linalg_gemv(AS_IS, instance->arms, instance->dimension, 1, log->kernel, seed, 0, means);
    double size = 0;
    for (size_t arm = 0; arm < instance->arms; arm++) {
        size = fmax(size, fabs(means[arm]));
    }
    double best = -1;
    for (size_t arm = 0; arm < instance->arms; arm++) {
        means[arm] /= size;
        best = fmax(best, means[arm]);
    }
    return best;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("Usage: paper FOLDER-FOR-PLOTS\n", stderr);
        return 2;
    }
    linalg_setup();
    Error error;
    if (!report_rates(argv[1], &error) || !report_regret_bound(&error)) {
        fprintf(stderr, "%s\n", error.detail);
        return 1;
    }
    return 0;
}
