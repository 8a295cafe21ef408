#include "common/estimate/model/blocks.h"

#include "common/estimate/model/constants.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Arms times the square of the largest block, which the work of a fit follows. */
    BLOCK_WORK = 1 << 26
};

/* The least doubt about the level of a block of contests, so that S can be inverted. */
static const double LEAST_LEVEL_DOUBT = 1e-6;

typedef struct {
    uint32_t root;
    uint32_t position;
    double count;
} Linked;

/* Within a linked set, the arms with most rewards come first: the schedule took them for the
 * contenders. */
static int compare_linked(const void *left, const void *right) {
    const Linked *const a = left;
    const Linked *const b = right;
    if (a->root != b->root) {
        return a->root < b->root ? -1 : 1;
    }
    if (a->count != b->count) {
        return a->count > b->count ? -1 : 1;
    }
    return (a->position > b->position) - (a->position < b->position);
}

/* Returns whether some linked arm was left out. */
static bool partition(Blocks *blocks, const TaskEffects *effects, Linked *linked) {
    const Teams *const teams = effects->teams;
    uint32_t *const owners = blocks->owners;
    const size_t count = teams->arm_count;
    const size_t most = (size_t)fmin(LARGEST_BLOCK, sqrt(BLOCK_WORK / (double)count));
    for (uint32_t position = 0; position < count; position++) {
        linked[position] = (Linked){effects->roots[position], position, teams->counts[position]};
        blocks->places[position] = owners[position] = NO_INDEX;
    }
    qsort(linked, count, sizeof *linked, compare_linked);
    bool is_cut = false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && linked[end].root == linked[first].root) {
            end++;
        }
        is_cut |= end - first > most;
        const size_t size = end - first > most ? most : end - first;
        if (size == 1) {
            continue;
        }
        /* The contenders go last, where a draw mixes the fewest streams and so errs least. */
        for (size_t index = first + size; index-- > first;) {
            owners[linked[index].position] = (uint32_t)blocks->count;
            blocks->places[linked[index].position] = (uint32_t)blocks->member_count;
            blocks->members[blocks->member_count++] = linked[index].position;
        }
        blocks->blocks[blocks->count++] =
            (Block){size, blocks->member_count - size, blocks->cell_count, NULL, NULL};
        blocks->cell_count += size * size;
        blocks->largest = size > blocks->largest ? size : blocks->largest;
    }
    return is_cut;
}

/* What is needed to add one team to the precisions. */
typedef struct {
    const TaskEffects *effects;
    const Blocks *blocks;
    double *precisions; /* of the arms outside blocks */
    double *weights;    /* one a position: of its seats in this team; zero between teams */
    uint32_t *inside;   /* the team's arms in its one block */
} Assembly;

static void add_to_block(const Assembly *assembly, size_t count, double variance) {
    const Blocks *const blocks = assembly->blocks;
    const Block *const block = &blocks->blocks[blocks->owners[assembly->inside[0]]];
    size_t members[LARGEST_BLOCK];
    double weights[LARGEST_BLOCK];
    for (size_t i = 0; i < count; i++) {
        members[i] = blocks->places[assembly->inside[i]] - block->first;
        weights[i] = assembly->weights[assembly->inside[i]];
    }
    for (size_t i = 0; i < count; i++) {
        double *const row = block->precision + members[i] * block->size;
        const double factor = variance * weights[i];
        row[members[i]] += weights[i];
        for (size_t j = 0; j < count; j++) {
            row[members[j]] -= factor * weights[j];
        }
    }
}

/* Λ of (7). Team mates outside the block tell less about the task, as their means are in doubt. */
static void add_team(const Assembly *assembly, size_t team) {
    const TaskEffects *const effects = assembly->effects;
    const Teams *const teams = effects->teams;
    double *const weights = assembly->weights;
    double total = 0;
    const SeatWeights of_seats = team_weights(effects, team);
    double total_inside = 0;
    size_t count = 0;
    for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
        const uint32_t position = teams->sitters[seat];
        if (assembly->blocks->owners[position] != NO_INDEX) {
            assembly->inside[count] = position;
            count += weights[position] == 0;
            total_inside += seat_weight(of_seats, seat);
        }
        weights[position] += seat_weight(of_seats, seat);
        total += seat_weight(of_seats, seat);
    }
    const double known = effects->effect_precisions[team];
    const double variance = 1 / (known + total_inside + (total - total_inside) / ELSEWHERE_NOISE);
    if (count > 0) {
        add_to_block(assembly, count, variance);
    }
    for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
        const uint32_t position = teams->sitters[seat];
        const double own = weights[position];
        if (own > 0 && assembly->blocks->owners[position] == NO_INDEX) {
            assembly->precisions[position] +=
                1 / (1 / own + 1 / (known + fmax(total - own, 0) / ELSEWHERE_NOISE));
        }
        weights[position] = 0;
    }
}

/* Contests leave a block's level open. It is that of so many arms taken at random. */
static void pin_level(const Block *block, const TaskEffects *effects) {
    const double size = (double)block->size;
    const double apart = 1 - size / (double)effects->teams->arm_count + LEAST_LEVEL_DOUBT;
    for (size_t cell = 0; cell < block->size * block->size; cell++) {
        block->precision[cell] += 1 / (size * effects->signal * apart);
    }
}

/* Finds S, and takes Newton's step from the values that it is given. */
static bool solve_block(const Blocks *blocks, const Block *block, const double *gradient,
                        double *values, double *variances) {
    const uint32_t *const members = blocks->members + block->first;
    memcpy(block->covariance, block->precision, block->size * block->size * sizeof(double));
    if (!linalg_cholesky(block->size, block->covariance)) {
        return false;
    }
    linalg_cholesky_inverse(block->size, block->covariance);
    for (size_t i = 0; i < block->size; i++) {
        const double *const row = block->covariance + i * block->size;
        for (size_t j = 0; j < block->size; j++) {
            values[members[i]] += row[j] * gradient[members[j]];
        }
        variances[members[i]] = row[i];
    }
    return true;
}

/* The variance of the tasks' mean effect. */
static double level_variance(const TaskEffects *effects) {
    const double count = (double)effects->teams->count;
    double total = 0;
    for (size_t team = 0; !effects->is_contest && team < effects->teams->count; team++) {
        total += 1 / effects->effect_precisions[team];
    }
    return total / count / count;
}

bool blocks_form(Blocks *blocks, const TaskEffects *effects, double *values, double *variances,
                 Arena *arena, Error *error) {
    const size_t count = effects->teams->arm_count;
    *blocks = (Blocks){
        .blocks = ARENA_NEW(arena, Block, count / 2),
        .members = ARENA_NEW(arena, uint32_t, count),
        .owners = ARENA_NEW(arena, uint32_t, count),
        .places = ARENA_NEW(arena, uint32_t, count),
    };
    Linked *const linked = ARENA_NEW(arena, Linked, count);
    double *const gradient = ARENA_NEW(arena, double, count);
    const Assembly assembly = {
        .effects = effects,
        .blocks = blocks,
        .precisions = ARENA_NEW(arena, double, count),
        .weights = ARENA_NEW(arena, double, count),
        .inside = ARENA_NEW(arena, uint32_t, LARGEST_BLOCK + 1),
    };
    if (!arena_ok(arena, error)) {
        return false;
    }
    blocks->level_variance = partition(blocks, effects, linked) ? level_variance(effects) : 0;
    double *const cells = ARENA_NEW(arena, double, 2 * blocks->cell_count);
    for (size_t position = 0; position < count; position++) {
        values[position] = 0;
    }
    if (!task_effects_solve(effects, 1 / effects->signal, values, gradient, arena, error)) {
        return false;
    }
    for (Block *block = blocks->blocks; block < blocks->blocks + blocks->count; block++) {
        block->precision = cells + block->first_cell;
        block->covariance = block->precision + blocks->cell_count;
        if (effects->is_contest) {
            pin_level(block, effects);
        }
    }
    for (size_t team = 0; team < effects->teams->count; team++) {
        add_team(&assembly, team);
    }
    for (size_t position = 0; position < count; position++) {
        if (!blocks_has(blocks, position)) {
            variances[position] = 1 / fmax(assembly.precisions[position], 1 / FREE_VARIANCE);
            values[position] += variances[position] * gradient[position];
        }
    }
    for (const Block *block = blocks->blocks; block < blocks->blocks + blocks->count; block++) {
        if (!solve_block(blocks, block, gradient, values, variances)) {
            return FAIL(error, ERROR_NUMERICAL, UNFITTED);
        }
    }
    return true;
}
