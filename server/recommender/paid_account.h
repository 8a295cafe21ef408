/* What the requester says that it has paid. The schedule cannot tell: it has rounds that were drawn
 * and never run, and prices in place of costs. */
#ifndef BLINDPICK_RECOMMENDER_PAID_ACCOUNT_H
#define BLINDPICK_RECOMMENDER_PAID_ACCOUNT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool is_given;
    uint64_t trials;
    double spent; /* NaN where it was not said, like the next */
    double max_spend;
} PaidAccount;

#endif
