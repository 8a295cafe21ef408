#include "common/base/random.h"

#include <math.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t random_bits(Random *random) {
    const uint64_t counter[3] = {random->seed, random->key, random->draws++};
    return XXH64(counter, sizeof counter, 0);
}

double random_uniform(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

size_t random_below(Random *random, size_t bound) {
    /* The bias is below bound / 2^64. */
    return random_bits(random) % bound;
}

double random_normal(Random *random) {
    const double radius = sqrt(-2 * log(1 - random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}

void random_permutation(Random *random, uint32_t *order, size_t count) {
    for (uint32_t filled = 0; filled < count; filled++) {
        const size_t place = random_below(random, (size_t)filled + 1);
        order[filled] = place == filled ? filled : order[place];
        order[place] = filled;
    }
}

bool random_entropy(void *bytes, size_t size, Error *error) {
    return getentropy(bytes, size) == 0 ||
           FAIL(error, ERROR_INTERNAL, "the operating system gave no random bytes");
}
