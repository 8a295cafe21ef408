/* Joint draws of the arms' results from the posterior (20). Every chance, interval and regret is
 * counted over these. An arm's draws do not depend on which other arms are drawn, so all figures
 * agree, and they are the same every time. */
#ifndef BLINDPICK_MODEL_DRAWS_H
#define BLINDPICK_MODEL_DRAWS_H

#include "common/estimate/model/outcomes.h"

enum {
    DRAWS_PER_WORD = 64
};

typedef struct {
    size_t count; /* of draws, which weigh alike: a multiple of DRAWS_PER_WORD */

    /* private */
    const Outcomes *outcomes;
    size_t starts[MAX_COMPONENTS + 1]; /* component c has the draws up to starts[c + 1] */
    double *normals;                   /* the pools that streams are read from */
    double *stretches;                 /* one a draw */
    double *thetas;                    /* width a draw: θ less its component's mean */
    double *rows;                      /* scratch space, as are the rest */
    double *root;
    double *owns;
    double *parts;
    double *values;
    double *truths;
    double *focus_errors; /* one a draw: of the fitted effect of the groups in focus */
} Draws;

/* `work` is how many arms are expected to be drawn. The arrays are the arena's. */
bool draws_start(Draws *draws, const Outcomes *outcomes, size_t work, Arena *arena, Error *error);

/* Takes one arm's result in every draw, and may overwrite them. */
typedef void (*DrawSink)(void *context, uint32_t arm, double *results);

/* `wanted` has one flag an arm of the log. It fails only as work_is_wanted does. */
bool draws_visit(const Draws *draws, const bool *wanted, DrawSink sink, void *context,
                 Error *error);

/* The same in steps, for a caller that changes the focus. This gives every arm's μ. */
bool draws_visit_means(const Draws *draws, DrawSink sink, void *context, Error *error);

/* After each change of focus, call the first, and then the second with every arm's μ. */
void draws_start_focus(const Draws *draws);
void draws_pull_focus(const Draws *draws, uint32_t arm, const double *means);

/* Turns the arm's μ into its results. */
void draws_finish(const Draws *draws, uint32_t arm, double *values);

#endif
