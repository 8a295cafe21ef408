#include "client/demo/crowd.h"

#include "client/replay/score_order.h"
#include "client/terminal/reading_print.h"
#include "client/terminal/score_files.h"
#include "common/base/limits.h"
#include "common/json/json_write.h"
#include "common/json/number.h"

#include <csv.h>
#include <math.h>

enum {
    WORKERS = 60,
    KINDS = 5,
    PAST_TASKS = 300,
    OWN_TASKS = 300,
    EQUAL_SHARES_RUNS = 400
};

static const uint64_t CROWD_KEY = UINT64_MAX;

static bool measure(DemoCrowd *crowd, Error *error) {
    const size_t arms = crowd->table.arms.count;
    crowd->means = memory_new(arms, sizeof *crowd->means, error);
    if (crowd->means == NULL) {
        return false;
    }
    double best = -INFINITY;
    double total = 0;
    for (uint32_t arm = 0; arm < arms; arm++) {
        const ScoreRun run = score_order_of_arm(&crowd->own, arm);
        double sum = 0;
        for (size_t i = 0; i < run.count; i++) {
            sum += run.scores[i].score;
        }
        crowd->means[arm] = run.count == 0 ? NAN : sum / (double)run.count;
        if (run.count > 0) {
            crowd->entrants++;
            total += crowd->means[arm];
            best = fmax(best, crowd->sign * crowd->means[arm]);
        }
    }
    crowd->best_mean = crowd->sign * best;
    crowd->average_mean = total / (double)crowd->entrants;
    return crowd->entrants >= 2 ||
           FAIL(error, ERROR_INVALID,
                "the demo needs two arms with scores on the tasks that it plays");
}

/* A task whose place is below `past_tasks` is in the history. NULL leaves the tasks in order. */
static bool split(DemoCrowd *crowd, const uint32_t *places, Error *error) {
    const History *const all = &crowd->table.history;
    size_t past = 0;
    for (size_t i = 0; i < all->score_count; i++) {
        const Score score = all->scores[i];
        if ((places == NULL ? score.task : places[score.task]) < crowd->past_tasks) {
            all->scores[i] = all->scores[past];
            all->scores[past++] = score;
        }
    }
    crowd->past = (History){.score_count = past, .scores = all->scores};
    crowd->own = (History){.score_count = all->score_count - past, .scores = all->scores + past};
    score_order_sort(&crowd->own);
    return measure(crowd, error);
}

bool crowd_read(DemoCrowd *crowd, const char *path, const TableOptions *options, uint64_t seed,
                Error *error) {
    bool ok = score_file_read(path, options, &crowd->table, error);
    reading_print_warnings(&crowd->table.reading);
    const size_t tasks = crowd->table.tasks.count;
    ok = ok &&
         (tasks >= 2 || FAIL(error, ERROR_INVALID, "the demo needs scores on two tasks or more"));
    uint32_t *const places = ok ? memory_new(tasks, sizeof *places, error) : NULL;
    if (places == NULL) {
        return false;
    }
    Random random = random_keyed(seed, CROWD_KEY);
    random_permutation(&random, places, tasks);
    crowd->past_tasks = tasks / 2;
    ok = split(crowd, places, error);
    free(places);
    return ok;
}

static bool name_all(IdTable *ids, const char *stem, size_t count, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s-%02zu", stem, i + 1);
        uint32_t unused = 0;
        ok = ids_intern(ids, text_of(name), &unused, error);
    }
    return ok;
}

bool crowd_generate(DemoCrowd *crowd, uint64_t seed, Error *error) {
    ScoreTable *const table = &crowd->table;
    Random random = random_keyed(seed, CROWD_KEY);
    double skills[WORKERS][KINDS]; /* in log odds of being right, as is a task's ease */
    for (size_t worker = 0; worker < WORKERS; worker++) {
        const double general = 0.6 * random_normal(&random);
        for (size_t kind = 0; kind < KINDS; kind++) {
            skills[worker][kind] = general + 0.8 * random_normal(&random);
        }
    }
    bool ok = name_all(&table->arms, "worker", WORKERS, error) &&
              name_all(&table->tasks, "task", PAST_TASKS + OWN_TASKS, error);
    for (uint32_t task = 0; ok && task < PAST_TASKS + OWN_TASKS; task++) {
        const size_t kind = task < PAST_TASKS ? task % KINDS : 0;
        const double ease = 0.7 * random_normal(&random);
        for (uint32_t worker = 0; ok && worker < WORKERS; worker++) {
            const double chance = 1 / (1 + exp(-ease - skills[worker][kind]));
            ok = scores_add(table, worker, task, random_uniform(&random) < chance, error);
        }
    }
    crowd->past_tasks = PAST_TASKS;
    return ok && split(crowd, NULL, error);
}

static void write_history(const DemoCrowd *crowd, Buffer *csv) {
    buffer_add_string(csv, "arm,task,score\n");
    for (size_t i = 0; i < crowd->past.score_count; i++) {
        const Score *const score = &crowd->past.scores[i];
        if (!isnan(crowd->means[score->arm])) {
            const Text arm = ids_get(&crowd->table.arms, score->arm);
            char quoted[2 * LIMIT_ID_BYTES + 2];
            buffer_add(csv, quoted, csv_write(quoted, sizeof quoted, arm.data, arm.size));
            buffer_printf(csv, ",t%u,", score->task);
            number_write_exact(csv, score->score);
            buffer_add_string(csv, "\n");
        }
    }
}

void crowd_describe(const DemoCrowd *crowd, Parameters *form) {
    Buffer text = {0};
    JsonWriter json = json_writer(&text);
    json_begin_array(&json, NULL);
    for (uint32_t arm = 0; arm < crowd->table.arms.count; arm++) {
        if (!isnan(crowd->means[arm])) {
            json_put_text(&json, NULL, ids_get(&crowd->table.arms, arm));
        }
    }
    json_end_array(&json);
    parameters_add(form, "arms", buffer_text(&text));
    form->failed |= text.failed;
    buffer_truncate(&text, 0);
    write_history(crowd, &text);
    parameters_add(form, "history", buffer_text(&text));
    form->failed |= text.failed;
    buffer_free(&text);
}

double crowd_draw(const DemoCrowd *crowd, uint32_t arm, Random *random) {
    const ScoreRun run = score_order_of_arm(&crowd->own, arm);
    return run.scores[random_below(random, run.count)].score;
}

size_t crowd_rank(const DemoCrowd *crowd, uint32_t arm) {
    size_t rank = 1;
    for (size_t other = 0; other < crowd->table.arms.count; other++) {
        rank += crowd->sign * crowd->means[other] > crowd->sign * crowd->means[arm];
    }
    return rank;
}

double crowd_regret(const DemoCrowd *crowd, uint32_t arm) {
    return fabs(crowd->best_mean - crowd->means[arm]);
}

/* The random order settles ties, and who gets the trials that are left over. */
static uint32_t pick_by_equal_shares(const DemoCrowd *crowd, uint64_t trials, uint32_t *order,
                                     Random *random) {
    random_permutation(random, order, crowd->table.arms.count);
    uint32_t pick = NO_INDEX;
    double best = -INFINITY;
    for (size_t i = 0, left = crowd->entrants; trials > 0 && left > 0; i++) {
        if (isnan(crowd->means[order[i]])) {
            continue;
        }
        const uint64_t share = (trials + left - 1) / left;
        trials -= share;
        left--;
        double sum = 0;
        for (uint64_t trial = 0; trial < share; trial++) {
            sum += crowd->sign * crowd_draw(crowd, order[i], random);
        }
        if (sum / (double)share > best) {
            best = sum / (double)share;
            pick = order[i];
        }
    }
    return pick;
}

bool crowd_equal_shares_regret(const DemoCrowd *crowd, uint64_t trials, uint64_t seed,
                               double *regret, Error *error) {
    uint32_t *const order = memory_new(crowd->table.arms.count, sizeof *order, error);
    if (order == NULL) {
        return false;
    }
    Random random = random_keyed(seed, CROWD_KEY - 1);
    double sum = 0;
    for (int run = 0; run < EQUAL_SHARES_RUNS; run++) {
        sum += crowd_regret(crowd, pick_by_equal_shares(crowd, trials, order, &random));
    }
    *regret = sum / EQUAL_SHARES_RUNS;
    free(order);
    return true;
}

void crowd_free(DemoCrowd *crowd) {
    scores_free(&crowd->table);
    free(crowd->means);
}
