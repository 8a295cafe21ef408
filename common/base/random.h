/* Repeatable random numbers. A generator is keyed rather than carried along, so what round 11 draws
 * does not depend on whether this process drew rounds 1 to 10. */
#ifndef BLINDPICK_BASE_RANDOM_H
#define BLINDPICK_BASE_RANDOM_H

#include "common/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t seed;
    uint64_t key;
    uint64_t draws;
} Random;

static inline Random random_keyed(uint64_t seed, uint64_t key) {
    return (Random){seed, key, 0};
}

uint64_t random_bits(Random *random);
double random_uniform(Random *random);             /* in [0, 1) */
size_t random_below(Random *random, size_t bound); /* in [0, bound); bound > 0 */
double random_normal(Random *random);

/* Fills `order` with 0 to count - 1, shuffled. */
void random_permutation(Random *random, uint32_t *order, size_t count);

/* Unpredictable bytes from the operating system; at most 256. */
bool random_entropy(void *bytes, size_t size, Error *error);

#endif
