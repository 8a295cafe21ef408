#include "common/estimate/model/kinship.h"

#include "common/estimate/model/constants.h"
#include "common/linalg/linalg.h"

#include <math.h>

/* Writes each member's loadings, scaled so that two rows' product is σᵢ σⱼ ρᵢⱼ / (nᵢ nⱼ). They are
 * taken from the usual seat's, since what all arms share is in the task's effect. `usual` is zero
 * to begin with. */
static void find_loadings(const Blocks *blocks, const TaskEffects *effects, const Columns *columns,
                          double *row, double *usual, double *loadings) {
    const Teams *const teams = effects->teams;
    const size_t rank = columns->log->settings.prior.rank;
    double total = 0;
    for (size_t place = 0; place < blocks->member_count; place++) {
        const uint32_t position = blocks->members[place];
        const double weight = teams->counts[position] / effects->noises[position];
        columns_row(columns, teams->arms[position], row);
        linalg_axpy(rank, 1, row + COLUMN_FIRST_FACTOR, loadings + place * rank);
        linalg_axpy(rank, weight, row + COLUMN_FIRST_FACTOR, usual);
        total += weight;
    }
    for (size_t place = 0; place < blocks->member_count; place++) {
        const uint32_t position = blocks->members[place];
        double *const own = loadings + place * rank;
        linalg_axpy(rank, -1 / total, usual, own);
        const double past = linalg_dot(rank, own, own) + LEAST_PAST_NOISE +
                            columns_variance(columns, teams->arms[position], PRIOR_RESIDUAL);
        const double scale = sqrt(effects->noises[position] / past) / teams->counts[position];
        for (size_t factor = 0; factor < rank; factor++) {
            own[factor] *= scale;
        }
    }
}

/* `shared` is laid out like the blocks' cells. A team's members are all of one block. */
static void count_shared(const Blocks *blocks, const Teams *teams, size_t *last_teams,
                         uint32_t *inside, double *shared) {
    for (size_t team = 0; team < teams->count; team++) {
        const Block *block = NULL;
        size_t count = 0;
        for (size_t seat = teams->starts[team]; seat < teams->starts[team + 1]; seat++) {
            const uint32_t position = teams->sitters[seat];
            if (blocks_has(blocks, position) && last_teams[position] != team + 1) {
                last_teams[position] = team + 1;
                block = &blocks->blocks[blocks->owners[position]];
                inside[count++] = blocks->places[position] - (uint32_t)block->first;
            }
        }
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; j < count; j++) {
                shared[block->first_cell + inside[i] * block->size + inside[j]] += i != j;
            }
        }
    }
}

bool kinship_add(const Blocks *blocks, const TaskEffects *effects, const Columns *columns,
                 Arena *arena, Error *error) {
    const size_t rank = columns->has_prior ? columns->log->settings.prior.rank : 0;
    if (rank == 0 || effects->is_contest) {
        return true;
    }
    double *const row = ARENA_NEW(arena, double, columns->width + rank);
    double *const loadings = ARENA_NEW(arena, double, (blocks->member_count * rank));
    double *const shared = ARENA_NEW(arena, double, blocks->cell_count);
    size_t *const last_teams = ARENA_NEW(arena, size_t, effects->teams->arm_count);
    uint32_t *const inside = ARENA_NEW(arena, uint32_t, blocks->largest);
    if (!arena_ok(arena, error)) {
        return false;
    }
    find_loadings(blocks, effects, columns, row, row + columns->width, loadings);
    count_shared(blocks, effects->teams, last_teams, inside, shared);
    for (const Block *block = blocks->blocks; block < blocks->blocks + blocks->count; block++) {
        const double *const rows = loadings + block->first * rank;
        for (size_t cell = 0; cell < block->size * block->size; cell++) {
            const double tasks = shared[block->first_cell + cell];
            block->covariance[cell] +=
                tasks == 0 ? 0
                           : tasks * linalg_dot(rank, rows + cell / block->size * rank,
                                                rows + cell % block->size * rank);
        }
    }
    return true;
}
