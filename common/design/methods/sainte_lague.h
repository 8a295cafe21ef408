/* Follows weights so that every prefix is near them: the next arm is the one with the least
 * (pulls + ½) / weight, which is Sainte-Laguë's rule for seats. Ties go in a seeded order. Arms of
 * weight 0 come after all others. The answer depends on the pulls, not on how they came about.
 * Where tasks are shared, each arm's stagger stands for the ½ after its first pull. */
#ifndef BLINDPICK_DESIGN_METHODS_SAINTE_LAGUE_H
#define BLINDPICK_DESIGN_METHODS_SAINTE_LAGUE_H

#include "common/design/situation.h"

typedef struct TournamentNode TournamentNode;

/* Zeroed at first. Set `generation` to 0 when the weights change. */
typedef struct {
    uint64_t generation; /* of the pool that the tree holds */
    uint64_t revision;
    bool is_staggered;
    size_t capacity;
    TournamentNode *tree;
    /* Taken arms that were put last in the tree, until the situation's `releases` is another. */
    uint32_t *benched;
    size_t benched_count;
    size_t benched_capacity;
    uint64_t releases;
} Apportionment;

/* The first arm of the situation's pool that is free. `weights` has one for each arm of the
 * log, or is NULL for even weights. O(log N) once it is up to date. */
bool sainte_lague_next(Apportionment *apportionment, const Situation *situation,
                       const double *weights, uint32_t *arm, Error *error);
void sainte_lague_free(Apportionment *apportionment);
size_t sainte_lague_memory(const Apportionment *apportionment);

/* Of one call, once it is up to date, in the unit of MethodWork. */
double sainte_lague_work(size_t count);

/* Where an arm with these pulls stands in the queue: less is sooner. */
double sainte_lague_priority(uint32_t pulls, double weight);

#endif
