/* The cells, the tasks' effects and the variances depend on each other, so they are found in turn,
 * a few times over. */
#include "common/estimate/model/groups/group_parts.h"

#include "common/estimate/model/groups/group_variance.h"

#include <math.h>
#include <string.h>

enum {
    FIT_STEPS = 4,
    PREFETCH_DISTANCE = 24
};

/* Of the clipped values, all causes together. No one cause has more. */
static const double WHOLE_VARIANCE = 1;

typedef struct {
    double count;     /* of its rewards */
    double precision; /* p, with which they give its mean */
    double mean;      /* as fitted so far */
    /* Sums over its rewards, of their weights and of those times their residuals. */
    double weight;
    double gradient;
} Cell;

typedef struct {
    GroupParts *parts;
    TaskEffects tasks;
    Teams by_cell;    /* the tasks' teams, with cells sitting in place of arms */
    uint32_t *groups; /* one a task's team: its team in `parts` */
    Cell *cells;
    double *values;      /* one a cell: x */
    double *task_errors; /* one a group: L, the variance of its tasks' mean effect */
    double *arm_means;   /* one a position, as is the next */
    double *arm_weights;
    double noise; /* s, as in group_variance.h */
    double noise_freedom;
} Fit;

/* Gives each task's team its group's, and chains them: `firsts` and `nexts` count from 1. */
static void chain_tasks(Fit *fit, const Question *question, uint32_t *firsts, uint32_t *nexts) {
    const Teams *const teams = fit->tasks.teams;
    const GroupList *const list = &question->all_rewards->groups;
    GroupParts *const parts = fit->parts;
    memset(parts->of_groups, 0xFF, list->count * sizeof *parts->of_groups);
    for (uint32_t team = 0; team < teams->count; team++) {
        const uint32_t group = group_of(list, seat_reward(teams, question, teams->starts[team]));
        uint32_t alone = NO_INDEX;
        uint32_t *const number = group == NO_INDEX ? &alone : &parts->of_groups[group];
        *number = *number == NO_INDEX ? (uint32_t)parts->teams.count++ : *number;
        fit->groups[team] = *number;
        nexts[team] = firsts[*number];
        firsts[*number] = team + 1;
    }
}

/* `latest` has one a position, all zero: its last cell, from 1. */
static void form_cells(Fit *fit, const uint32_t *firsts, const uint32_t *nexts, uint32_t *latest) {
    const Teams *const teams = fit->tasks.teams;
    Teams *const groups = &fit->parts->teams;
    for (size_t group = 0; group < groups->count; group++) {
        for (uint32_t link = firsts[group]; link != 0; link = nexts[link - 1]) {
            for (size_t seat = teams->starts[link - 1]; seat < teams->starts[link]; seat++) {
                const uint32_t position = teams->sitters[seat];
                if (latest[position] <= groups->starts[group]) {
                    groups->sitters[groups->seat_count++] = position;
                    latest[position] = (uint32_t)groups->seat_count;
                }
                fit->by_cell.sitters[seat] = latest[position] - 1;
            }
        }
        groups->starts[group + 1] = (uint32_t)groups->seat_count;
    }
}

/* Shared tasks make the errors of a group's cells go together. They are taken as independent but
 * for one that all share, sized so that each cell, and their mean, is as well known as it is.
 * `seats` has one a cell, all zero. */
static void weigh_cells(Fit *fit, double *seats) {
    const Teams *const teams = &fit->by_cell;
    const Teams *const groups = &fit->parts->teams;
    for (size_t team = 0; team < teams->count; team++) {
        const SeatWeights weights = team_weights(&fit->tasks, team);
        double total = 0;
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            total += seat_weight(weights, seat);
        }
        const double known = fit->tasks.effect_precisions[team];
        fit->task_errors[fit->groups[team]] += 1 / (1 / known + 1 / total);
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            Cell *const cell = &fit->cells[teams->sitters[seat]];
            const double kept = 1 - seat_weight(weights, seat) / (known + total);
            cell->count++;
            cell->weight += seat_weight(weights, seat);
            cell->precision += kept * seat_weight(weights, seat);
            seats[teams->sitters[seat]] += kept;
        }
    }
    for (size_t group = 0; group < groups->count; group++) {
        double total = 0;
        for (size_t cell = groups->starts[group]; cell < groups->starts[group + 1]; cell++) {
            total += fit->cells[cell].weight;
        }
        const double shared = fmax(1 / fit->task_errors[group] - 1 / total, 0);
        fit->task_errors[group] = shared;
        for (size_t index = groups->starts[group]; index < groups->starts[group + 1]; index++) {
            Cell *const cell = &fit->cells[index];
            cell->precision =
                fmin(cell->weight, cell->precision / (1 - cell->weight / (1 / shared + total)));
            fit->noise_freedom += seats[index] * (1 - 1 / cell->count);
        }
    }
}

/* Takes Newton's step from the cells' means to their values. Returns the scatter within cells. */
static double measure_cells(const Fit *fit, double *means) {
    const Teams *const teams = &fit->by_cell;
    const Teams *const groups = &fit->parts->teams;
    TaskEffects tasks = fit->tasks;
    tasks.teams = teams;
    for (size_t cell = 0; cell < groups->seat_count; cell++) {
        means[cell] = fit->cells[cell].mean;
        fit->cells[cell].gradient = 0;
    }
    double scatter = 0;
    for (size_t team = 0; team < teams->count; team++) {
        const SeatWeights weights = team_weights(&tasks, team);
        const double effect = task_effect(&tasks, team, means);
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            if (seat + PREFETCH_DISTANCE < teams->seat_count) {
                __builtin_prefetch(&means[teams->sitters[seat + PREFETCH_DISTANCE]]);
                __builtin_prefetch(&fit->cells[teams->sitters[seat + PREFETCH_DISTANCE]].gradient);
            }
            const double residual = tasks.values[seat] - means[teams->sitters[seat]] - effect;
            fit->cells[teams->sitters[seat]].gradient += seat_weight(weights, seat) * residual;
            scatter += seat_weight(weights, seat) * residual * residual;
        }
    }
    for (size_t group = 0; group < groups->count; group++) {
        double total = 0;
        for (size_t cell = groups->starts[group]; cell < groups->starts[group + 1]; cell++) {
            total += fit->cells[cell].gradient;
        }
        const double level = isinf(fit->task_errors[group]) ? 0 : fit->task_errors[group] * total;
        for (size_t index = groups->starts[group]; index < groups->starts[group + 1]; index++) {
            const Cell *const cell = &fit->cells[index];
            fit->values[index] = cell->mean + cell->gradient / cell->precision + level;
            scatter -= cell->gradient * cell->gradient / cell->weight;
        }
    }
    return fmax(scatter, 0);
}

static void apply_variances(const Fit *fit) {
    const GroupParts *const parts = fit->parts;
    const Teams *const groups = &parts->teams;
    memset(fit->arm_weights, 0, groups->arm_count * sizeof *fit->arm_weights);
    for (size_t cell = 0; cell < groups->seat_count; cell++) {
        const uint32_t position = groups->sitters[cell];
        parts->effects.weights[cell] = 1 / (parts->part_variance * parts->units[position] +
                                            fit->noise / fit->cells[cell].precision);
        fit->arm_weights[position] += parts->effects.weights[cell];
    }
    for (size_t group = 0; group < groups->count; group++) {
        parts->effects.effect_precisions[group] =
            1 / (parts->level_variance + fit->noise * fit->task_errors[group]);
    }
}

/* Moves the cells' means to the fit, and adds what it leaves to `of_parts` and `of_levels`. */
static void fit_group(const Fit *fit, size_t group, Residuals *of_parts, Residuals *of_levels) {
    const GroupParts *const parts = fit->parts;
    const Teams *const groups = &parts->teams;
    const double *const weights = parts->effects.weights;
    const double known = parts->effects.effect_precisions[group];
    const double effect = task_effect(&parts->effects, group, fit->arm_means);
    double total = 0;
    for (size_t cell = groups->starts[group]; cell < groups->starts[group + 1]; cell++) {
        total += weights[cell];
    }
    for (size_t index = groups->starts[group]; index < groups->starts[group + 1]; index++) {
        Cell *const cell = &fit->cells[index];
        const uint32_t position = groups->sitters[index];
        const double unit = parts->units[position];
        const double residual = fit->values[index] - fit->arm_means[position] - effect;
        const double freedom =
            (1 - weights[index] / (known + total)) *
            (1 - weights[index] / (fit->arm_weights[position] + 1 / parts->effects.signal));
        residuals_add(of_parts, residual * residual / unit, freedom, 1 / (cell->precision * unit));
        cell->mean = fit->arm_means[position] + parts->level_variance * known * effect +
                     parts->part_variance * unit * weights[index] * residual;
    }
    if (known > 0) {
        const double level = effect * (known + total) / total;
        residuals_add(of_levels, level * level, 1 - 1 / (double)groups->count,
                      fit->noise * fit->task_errors[group] + 1 / total);
    }
}

/* `scratch` has room for one a cell. */
static bool take_step(Fit *fit, double *scratch, Arena *arena, Error *error) {
    GroupParts *const parts = fit->parts;
    const size_t arm_count = parts->teams.arm_count;
    Residuals of_parts = {.noise_scatter = measure_cells(fit, scratch),
                          .noise_freedom = fit->noise_freedom};
    /* The levels' errors are known, which is as if very many residuals had shown them. */
    Residuals of_levels = {.noise_scatter = 1e9, .noise_freedom = 1e9};
    memset(fit->arm_means, 0, arm_count * sizeof *fit->arm_means);
    memset(scratch, 0, arm_count * sizeof *scratch);
    if (!task_effects_solve(&parts->effects, 1 / parts->effects.signal, fit->arm_means, scratch,
                            arena, error)) {
        return false;
    }
    for (size_t group = 0; group < parts->teams.count; group++) {
        fit_group(fit, group, &of_parts, &of_levels);
    }
    const Variances found = residuals_variances(&of_parts, WHOLE_VARIANCE / parts->usual_unit);
    parts->part_variance = found.signal;
    parts->level_variance =
        parts->effects.is_contest ? 0 : residuals_variances(&of_levels, WHOLE_VARIANCE).signal;
    /* Groups only divide up the noise that was found without them, whose caution is kept. That of
     * a reward alone on its task has the group's level in it. */
    const Teams *const tasks = &fit->by_cell;
    const double alone = (double)(tasks->count - tasks->shared_count) / (double)tasks->seat_count;
    fit->noise =
        fmax(found.noise, 1 - found.signal - alone * parts->level_variance / parts->usual_unit);
    apply_variances(fit);
    return true;
}

/* Shares out what clipping took off. `of_arms` has one a position and `sizes` one a group. */
static void share_clipped(const Fit *fit, const Question *question, const Clipping *clipped,
                          double *of_arms, double *sizes) {
    const Teams *const teams = fit->tasks.teams;
    const GroupParts *const parts = fit->parts;
    for (size_t team = 0; team < teams->count; team++) {
        const uint32_t group = fit->groups[team];
        const double shift = (clipped->shifts[team] - clipped->mean_shift) / clipped->scale;
        parts->shifts[group] += (shift - parts->shifts[group]) / ++sizes[group];
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            const double reward = seat_reward(teams, question, seat)->reward;
            const double excess =
                (reward - clipped->shifts[team] - clipped->centre) / clipped->scale -
                clipped->values[seat];
            parts->excesses[fit->by_cell.sitters[seat]] += excess;
            of_arms[teams->sitters[seat]] += excess / teams->counts[teams->sitters[seat]];
        }
    }
    for (size_t index = 0; index < clipped->excess_count; index++) {
        if (clipped->excesses[index].kind == EXCESS_SLIP) { /* it may be a mistake */
            of_arms[clipped->excesses[index].position] = NAN;
        }
    }
    for (size_t cell = 0; cell < parts->teams.seat_count; cell++) {
        const double usual = of_arms[parts->teams.sitters[cell]];
        parts->excesses[cell] =
            isnan(usual) ? 0 : parts->excesses[cell] / fit->cells[cell].count - usual;
    }
}

/* For teams of one, whose tasks' effects are part of the noise. */
static TaskEffects without_effects(const Teams *teams, const Clipping *clipped,
                                   const double *totals, Arena *arena) {
    const TaskEffects effects = {.teams = teams,
                                 .values = clipped->values,
                                 .weight_keys = teams->sitters,
                                 .lone_weights = ARENA_NEW(arena, double, teams->arm_count),
                                 .effect_precisions = ARENA_NEW(arena, double, teams->count),
                                 .signal = WHOLE_VARIANCE};
    for (size_t position = 0; !arena->failed && position < teams->arm_count; position++) {
        effects.lone_weights[position] = 1 / totals[position];
    }
    for (size_t team = 0; !arena->failed && team < teams->count; team++) {
        effects.effect_precisions[team] = INFINITY;
    }
    return effects;
}

static bool gather_cells(Fit *fit, const Question *question, Error *error) {
    Arena *const arena = question->arena;
    const Teams *const teams = fit->tasks.teams;
    GroupParts *const parts = fit->parts;
    parts->teams = (Teams){.starts = ARENA_NEW(arena, uint32_t, teams->count + 1),
                           .sitters = ARENA_NEW(arena, uint32_t, teams->seat_count),
                           .arm_count = teams->arm_count,
                           .counts = teams->counts};
    parts->of_groups = ARENA_NEW(arena, uint32_t, question->all_rewards->groups.count);
    fit->by_cell = *teams;
    fit->by_cell.sitters = ARENA_NEW(arena, uint32_t, teams->seat_count);
    fit->groups = ARENA_NEW(arena, uint32_t, teams->count);
    uint32_t *const links = ARENA_NEW(arena, uint32_t, 2 * teams->count + teams->arm_count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    chain_tasks(fit, question, links, links + teams->count);
    form_cells(fit, links, links + teams->count, links + 2 * teams->count);
    const size_t cells = parts->teams.seat_count;
    fit->cells = ARENA_NEW(arena, Cell, cells);
    fit->values = ARENA_NEW(arena, double, cells);
    fit->task_errors = ARENA_NEW(arena, double, parts->teams.count);
    fit->arm_means = ARENA_NEW(arena, double, teams->arm_count);
    fit->arm_weights = ARENA_NEW(arena, double, teams->arm_count);
    parts->shifts = ARENA_NEW(arena, double, parts->teams.count);
    parts->excesses = ARENA_NEW(arena, double, cells);
    double *const weights = ARENA_NEW(arena, double, cells);
    uint32_t *const numbers = ARENA_NEW(arena, uint32_t, cells);
    for (uint32_t cell = 0; numbers != NULL && cell < cells; cell++) {
        numbers[cell] = cell;
    }
    parts->effects = (TaskEffects){
        .teams = &parts->teams,
        .values = fit->values,
        .weight_keys = numbers,
        .weights = weights,
        .lone_weights = weights,
        .effect_precisions = ARENA_NEW(arena, double, parts->teams.count),
        .roots = ARENA_NEW(arena, uint32_t, teams->arm_count),
        .signal = fit->tasks.signal,
        .is_contest = fit->tasks.is_contest,
    };
    return arena_ok(arena, error);
}

bool group_parts_fit(GroupParts *parts, const Question *question, const Teams *teams,
                     const Clipping *clipped, const TaskEffects *tasks, const double *totals,
                     Error *error) {
    Arena *const arena = question->arena;
    /* The first step takes the arms' parts and the noise to be as large as each other. */
    *parts = (GroupParts){.units = tasks == NULL ? totals : tasks->noises,
                          .part_variance = 0.5,
                          .level_variance = WHOLE_VARIANCE};
    Fit fit = {.parts = parts,
               .tasks = tasks == NULL ? without_effects(teams, clipped, totals, arena) : *tasks,
               .noise = 0.5};
    if (!gather_cells(&fit, question, error)) {
        return false;
    }
    double *const scratch = ARENA_NEW(arena, double, parts->teams.seat_count);
    double *const sizes = ARENA_NEW(arena, double, parts->teams.count);
    if (!arena_ok(arena, error)) {
        return false;
    }
    for (size_t position = 0; position < teams->arm_count; position++) {
        parts->usual_unit +=
            parts->units[position] * teams->counts[position] / (double)teams->seat_count;
    }
    teams_link(&parts->teams, parts->effects.roots);
    weigh_cells(&fit, scratch);
    share_clipped(&fit, question, clipped, fit.arm_means, sizes);
    apply_variances(&fit);
    bool ok = true;
    for (int step = 0; ok && step < FIT_STEPS; step++) {
        ok = take_step(&fit, scratch, arena, error);
    }
    measure_cells(&fit, scratch);
    return ok;
}
