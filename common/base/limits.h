/* Every size past which a request is refused with 413. docs/api.md lists them for users. */
#ifndef BLINDPICK_BASE_LIMITS_H
#define BLINDPICK_BASE_LIMITS_H

#include <stddef.h>

#define MEBIBYTE ((size_t)1 << 20)

#define LIMIT_ID_BYTES ((size_t)256)
#define LIMIT_NAME_BYTES ((size_t)64)
#define LIMIT_ARMS ((size_t)1000000)
#define LIMIT_DIMENSION ((size_t)512)
#define LIMIT_KERNEL_CELLS ((size_t)20000000)
#define LIMIT_ROUND_KERNEL_CELLS ((size_t)1000000)
#define LIMIT_HISTORY_TASKS ((size_t)2000000)
#define LIMIT_HISTORY_SCORES ((size_t)20000000)
#define LIMIT_POOL_FOLLOWERS ((size_t)1000)
#define LIMIT_ROUNDS ((size_t)20000000)
#define LIMIT_ROUNDS_PER_REQUEST ((size_t)100000)
#define LIMIT_ARMS_PER_TASK ((size_t)1000)
#define LIMIT_FEEDBACK_PER_REQUEST ((size_t)1000000)
#define LIMIT_HELD_REWARDS ((size_t)1000000)
#define LIMIT_OBSERVATIONS ((size_t)5000000)
#define LIMIT_GROUPS ((size_t)100000)
#define LIMIT_ROUTED_ARMS ((size_t)20000)
#define LIMIT_ROUTED_PAIRS ((size_t)1000000)
#define LIMIT_GOLD ((size_t)5000000)
#define LIMIT_ANSWER_BYTES ((size_t)4096)
#define LIMIT_DISTINCT_ANSWERS ((size_t)1000000)
#define LIMIT_DISTINCT_ANSWER_BYTES (64 * MEBIBYTE)
#define LIMIT_CHECKS_PER_REQUEST ((size_t)1000)
#define LIMIT_JSON_DEPTH ((size_t)16)

/* What choosing the rounds of one request may take, as multiplications in a matrix-vector product.
 */
#define LIMIT_REQUEST_WORK 5e10

#define LIMIT_SMALL_BODY_BYTES (MEBIBYTE / 16)
#define LIMIT_BATCH_BODY_BYTES (64 * MEBIBYTE)
#define LIMIT_CREATE_BODY_BYTES (256 * MEBIBYTE)
#define LIMIT_WORD_FILE_BYTES (16 * MEBIBYTE)

/* The entries of a schedule page. With a mean kernel beside them they still fit a batch body. */
#define LIMIT_PAGE_BYTES (24 * MEBIBYTE)

/* A CSV file of labels or of gold, which is not streamed. */
#define LIMIT_LISTING_FILE_BYTES (256 * MEBIBYTE)

/* Sums of squares of numbers up to this size cannot overflow. Larger ones get 422. */
#define LIMIT_MAGNITUDE 1e100

/* Whole numbers below this survive every JSON parser. */
#define LIMIT_SAFE_INTEGER ((unsigned long long)1 << 53)

#endif
