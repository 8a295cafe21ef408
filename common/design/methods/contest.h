/* Whose place among the best is in doubt. An arm's chance p of such a place is taken as its chance
 * of passing a bar, which is set so that `select` arms are expected to pass. Its doubt is p·(1 −
 * p).
 */
#ifndef BLINDPICK_DESIGN_METHODS_CONTEST_H
#define BLINDPICK_DESIGN_METHODS_CONTEST_H

#include "common/base/arena.h"

#include <stdint.h>

typedef struct {
    size_t count;
    double select; /* below `count` */
    /* One an arm. The caller fills in the first two. */
    double *merits;
    double *deviations; /* above 0 */
    double *doubts;
    uint32_t *hopefuls; /* private */
} Contest;

/* The arrays are the arena's. */
bool contest_start(Contest *contest, size_t count, size_t select, Arena *arena, Error *error);

/* Sets the doubts, scaled to sum to 1, with the deviations multiplied by `stretch`, or by more
 * where that leaves too little doubt. */
void contest_hold(const Contest *contest, double stretch);

#endif
