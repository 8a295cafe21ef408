#include "common/estimate/model/draws.h"

#include "common/base/random.h"
#include "common/estimate/model/constants.h"
#include "common/estimate/model/marginals.h"
#include "common/linalg/linalg.h"

#include <math.h>
#include <string.h>

enum {
    BATCH = 32,
    FINEST_DRAWS = 4096,
    LEAST_DRAWS = 256,
    LEAST_COMPONENT_DRAWS = 16,
    /* Draws times contenders, for a few contenders and for very many. */
    USUAL_WORK = 1 << 17,
    USUAL_DRAWS = 1024,
    MOST_WORK = 1 << 22,
    LEAST_POOL = 4096
};

_Static_assert(FINEST_DRAWS + LEAST_COMPONENT_DRAWS * MAX_COMPONENTS <= MOST_DRAWS, "room for all");

typedef struct {
    uint32_t slot;
    uint32_t member; /* of its block */
} LinkedSlot;

/* Fresh normal numbers would cost more than all the rest. So a draw reads a window, at a random
 * place, of a pool that is longer than any window: within a draw they are independent. */
typedef struct {
    const Question *question;
    const Posterior *posterior;
    const Outcomes *outcomes;
    const Contenders *contenders;
    bool is_sceptical;
    Outcome *of_contenders;
    double *widenings; /* one a contender */
    Random random;
    size_t pool_size;
    double *pool; /* and then the same again, so that a window never wraps */
    LinkedSlot *linked;
    size_t *linked_starts; /* one a block, and the end */

    /* Of one component. */
    double *root; /* of θ's covariance */
    double
        *block_roots; /* of the linked contenders' own parts, each where its block's cells start */
    double *rows;     /* contenders x width */
    double *centres;  /* one a contender, as is the next */
    double *deviations; /* of the own part; 0 where that is linked */

    double *scratch;
    double *normals;    /* BATCH rows */
    double *correlated; /* likewise */
    double *merits;     /* BATCH x contenders */
} Drawing;

static const double *window(Drawing *drawing) {
    return drawing->pool + random_below(&drawing->random, drawing->pool_size);
}

/* Box–Muller on a lattice, shuffled: the pool has the normal distribution's moments and tails. */
static void fill_pool(Drawing *drawing) {
    const size_t size = drawing->pool_size;
    double *const pool = drawing->pool;
    for (size_t index = 0; index < size; index += 4) {
        const double radius = sqrt(-2 * log(((double)index + 2) / (double)size));
        const double angle = (double)index * M_PI_2 * (sqrt(5) - 1) / 8;
        pool[index] = radius * cos(angle);
        pool[index + 1] = radius * sin(angle);
        pool[index + 2] = -pool[index];
        pool[index + 3] = -pool[index + 1];
    }
    for (size_t index = size - 1; index > 0; index--) {
        const size_t other = random_below(&drawing->random, index + 1);
        const double value = pool[other];
        pool[other] = pool[index];
        pool[index] = value;
    }
    memcpy(pool + size, pool, size * sizeof *pool);
}

/* A covariance may be singular, or by rounding a little less. */
static void take_root(size_t width, const double *covariance, double *root) {
    for (int exponent = -14; exponent <= 0; exponent += 2) {
        memcpy(root, covariance, width * width * sizeof *root);
        for (size_t axis = 0; axis < width; axis++) {
            double *const diagonal = &root[axis * (width + 1)];
            *diagonal = fabs(*diagonal) * (1 + pow(10, exponent)) + 1e-100;
        }
        if (linalg_cholesky(width, root)) {
            return;
        }
    }
    memset(root, 0, width * width * sizeof *root);
}

/* Close fits to the mean and the deviation of the largest of `size` standard normal numbers. */
static double expected_largest(double size) {
    const double quantile = (size - 0.375) / (size + 0.25);
    return 4.91 * (pow(quantile, 0.14) - pow(1 - quantile, 0.14));
}

static double deviation_of_largest(double size) {
    return pow(1 + 0.9 * log(size), -0.5);
}

static bool is_linked(const Drawing *drawing, size_t slot) {
    const Observations *const observations = drawing->posterior->observations;
    const uint32_t position = observations->teams.positions[drawing->contenders->arms[slot]];
    return position != NO_INDEX && blocks_has(&observations->blocks, position) &&
           drawing->contenders->sizes[slot] == 1;
}

/* Lists the contenders that are in blocks, block by block. */
static void list_linked(Drawing *drawing) {
    const Observations *const observations = drawing->posterior->observations;
    const Blocks *const blocks = &observations->blocks;
    size_t count = 0;
    for (size_t index = 0; index < blocks->count; index++) {
        const Block *const block = &blocks->blocks[index];
        for (uint32_t member = 0; member < block->size; member++) {
            const uint32_t arm = observations->teams.arms[blocks->members[block->first + member]];
            const uint32_t slot = drawing->contenders->slots[arm];
            if (slot != NO_INDEX && drawing->contenders->sizes[slot] == 1) {
                drawing->linked[count++] = (LinkedSlot){slot, member};
            }
        }
        drawing->linked_starts[index + 1] = count;
    }
}

static void load_blocks(Drawing *drawing, const Component *component) {
    const Blocks *const blocks = &drawing->posterior->observations->blocks;
    for (size_t index = 0; index < blocks->count; index++) {
        const Block *const block = &blocks->blocks[index];
        const LinkedSlot *const linked = drawing->linked + drawing->linked_starts[index];
        const size_t size = drawing->linked_starts[index + 1] - drawing->linked_starts[index];
        const double *const covariance = component->own_covariance + block->first_cell;
        for (size_t i = 0; i < size; i++) {
            for (size_t j = 0; j < size; j++) {
                drawing->scratch[i * size + j] =
                    component->noise *
                    covariance[linked[i].member * block->size + linked[j].member];
            }
        }
        take_root(size, drawing->scratch, drawing->block_roots + block->first_cell);
    }
}

static void load_component(Drawing *drawing, const Component *component) {
    const Observations *const observations = drawing->posterior->observations;
    const size_t width = observations->columns.width;
    const Contenders *const contenders = drawing->contenders;
    const double tried = (double)observations->teams.arm_count;
    const double untried_gain =
        drawing->is_sceptical && observations->columns.has_prior &&
                !component->shape.trusts_prior && tried > 0
            ? component->noise * component->shape.own * CHOSEN_SAMPLE / tried
            : 0;
    take_root(width, component->covariance, drawing->root);
    load_blocks(drawing, component);
    for (size_t slot = 0; slot < contenders->count; slot++) {
        double *const row = drawing->rows + slot * width;
        const OwnPart own =
            posterior_arm(drawing->posterior, component, contenders->arms[slot], row);
        drawing->centres[slot] = linalg_dot(width, row, component->mean) + own.offset;
        const bool is_untried = observations->teams.positions[contenders->arms[slot]] == NO_INDEX;
        drawing->deviations[slot] =
            is_linked(drawing, slot) ? 0 : sqrt(own.variance + (is_untried ? untried_gain : 0));
        if (contenders->sizes[slot] > 1) {
            drawing->centres[slot] += drawing->question->sign * drawing->deviations[slot] *
                                      expected_largest(contenders->sizes[slot]);
            drawing->deviations[slot] *= deviation_of_largest(contenders->sizes[slot]);
        }
    }
}

/* Writes `draws` rows of `size` normal numbers with the covariance of that root. */
static void draw_normals(Drawing *drawing, size_t draws, size_t size, const double *root) {
    for (size_t draw = 0; draw < draws; draw++) {
        memcpy(drawing->normals + draw * size, window(drawing), size * sizeof(double));
    }
    linalg_gemm(AS_IS, TRANSPOSED, draws, size, size, 1, drawing->normals, root, 0,
                drawing->correlated);
}

static void add_linked_parts(Drawing *drawing, size_t draws) {
    const Blocks *const blocks = &drawing->posterior->observations->blocks;
    for (size_t index = 0; index < blocks->count; index++) {
        const LinkedSlot *const linked = drawing->linked + drawing->linked_starts[index];
        const size_t size = drawing->linked_starts[index + 1] - drawing->linked_starts[index];
        if (size > 0) {
            draw_normals(drawing, draws, size,
                         drawing->block_roots + blocks->blocks[index].first_cell);
        }
        for (size_t draw = 0; draw < draws; draw++) {
            for (size_t i = 0; i < size; i++) {
                drawing->merits[draw * drawing->contenders->count + linked[i].slot] +=
                    drawing->correlated[draw * size + i];
            }
        }
    }
}

/* Takes the part of each contender's mean core that is not its own alone, and leaves its merit. The
 * noise is itself uncertain, which stretches all of a draw alike, by Wilson and Hilferty's cube for
 * χ². */
static void finish_draw(Drawing *drawing, double *merits) {
    const size_t count = drawing->contenders->count;
    const double spread = 2 / (9 * fmax(drawing->posterior->freedom, LEAST_DRAW_FREEDOM));
    const double cube_root = fmax(1 - spread + *window(drawing) * sqrt(spread), LEAST_CUBE_ROOT);
    const double stretch = 1 / (cube_root * sqrt(cube_root));
    const double *const normals = window(drawing);
    for (size_t slot = 0; slot < count; slot++) {
        merits[slot] =
            drawing->centres[slot] + stretch * drawing->widenings[slot] *
                                         (merits[slot] + drawing->deviations[slot] * normals[slot]);
    }
    const double *luck[OUTCOME_NORMALS];
    for (size_t index = 0; index < OUTCOME_NORMALS; index++) {
        luck[index] = window(drawing);
    }
    outcomes_draw(drawing->outcomes, drawing->of_contenders, count, luck, merits);
    for (size_t slot = 0; slot < count; slot++) {
        merits[slot] = merit_from(drawing->question, drawing->contenders->arms[slot], merits[slot]);
    }
}

static void draw_component(Drawing *drawing, size_t index, double all_draws, DrawSink sink,
                           void *context) {
    const Component *const component = &drawing->posterior->components[index];
    const size_t draws = (size_t)fmax(ceil(component->weight * all_draws), LEAST_COMPONENT_DRAWS);
    const size_t width = drawing->posterior->observations->columns.width;
    const size_t count = drawing->contenders->count;
    load_component(drawing, component);
    for (size_t done = 0; done < draws; done += BATCH) {
        const size_t size = draws - done < BATCH ? draws - done : BATCH;
        draw_normals(drawing, size, width, drawing->root);
        linalg_gemm(AS_IS, TRANSPOSED, size, count, width, 1, drawing->correlated, drawing->rows, 0,
                    drawing->merits);
        add_linked_parts(drawing, size);
        for (size_t draw = 0; draw < size; draw++) {
            finish_draw(drawing, drawing->merits + draw * count);
            sink(context, index, drawing->merits + draw * count, component->weight / (double)draws);
        }
    }
}

static double draw_count(double contenders) {
    const double wanted = fmin(fmax(USUAL_WORK / contenders, USUAL_DRAWS), FINEST_DRAWS);
    return fmax(fmin(wanted, MOST_WORK / contenders), LEAST_DRAWS);
}

bool draws_make(const Question *question, const Outcomes *outcomes, const Contenders *contenders,
                bool is_sceptical, DrawSink sink, void *context, Error *error) {
    Arena *const arena = question->arena;
    const Posterior *const posterior = outcomes->posterior;
    const Blocks *const blocks = &posterior->observations->blocks;
    const size_t width = posterior->observations->columns.width;
    const size_t widest = width > blocks->largest ? width : blocks->largest;
    const size_t count = contenders->count;
    const size_t pool_size = 4 * count > LEAST_POOL ? 4 * count : LEAST_POOL;
    Drawing drawing = {
        .question = question,
        .posterior = posterior,
        .outcomes = outcomes,
        .contenders = contenders,
        .is_sceptical = is_sceptical,
        .of_contenders = ARENA_NEW(arena, Outcome, count),
        .widenings = ARENA_NEW(arena, double, count),
        .random = random_keyed(0, 0),
        .pool_size = pool_size,
        .pool = ARENA_NEW(arena, double, 2 * pool_size),
        .linked = ARENA_NEW(arena, LinkedSlot, count),
        .linked_starts = ARENA_NEW(arena, size_t, blocks->count + 1),
        .root = ARENA_NEW(arena, double, (width * width)),
        .block_roots = ARENA_NEW(arena, double, blocks->cell_count),
        .rows = ARENA_NEW(arena, double, (count * width)),
        .centres = ARENA_NEW(arena, double, count),
        .deviations = ARENA_NEW(arena, double, count),
        .scratch = ARENA_NEW(arena, double, (blocks->largest * blocks->largest)),
        .normals = ARENA_NEW(arena, double, (BATCH * widest)),
        .correlated = ARENA_NEW(arena, double, (BATCH * widest)),
        .merits = ARENA_NEW(arena, double, (BATCH * count)),
    };
    if (!arena_ok(arena, error)) {
        return false;
    }
    fill_pool(&drawing);
    list_linked(&drawing);
    for (size_t slot = 0; slot < count; slot++) {
        drawing.of_contenders[slot] = outcome_of(outcomes, contenders->arms[slot]);
        drawing.widenings[slot] =
            is_sceptical ? outcomes_widening(outcomes, contenders->arms[slot]) : 1;
    }
    for (size_t index = 0; index < posterior->count; index++) {
        draw_component(&drawing, index, draw_count((double)count), sink, context);
    }
    return true;
}
