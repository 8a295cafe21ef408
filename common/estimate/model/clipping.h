/* Clips each reward at two fences (1 to 3). The normal model sees only what is within them, so one
 * wild reward cannot disturb the other arms. tails.h gives each arm back what was cut off. */
#ifndef BLINDPICK_MODEL_CLIPPING_H
#define BLINDPICK_MODEL_CLIPPING_H

#include "common/base/order.h"
#include "common/estimate/model/teams.h"

typedef enum {
    SIDE_BELOW,
    SIDE_ABOVE,
    SIDE_COUNT
} Side;

static inline double side_sign(size_t side) {
    return side == SIDE_ABOVE ? 1 : -1;
}

typedef enum {
    EXCESS_COMMON,   /* it could have been any arm's */
    EXCESS_PECULIAR, /* orders of magnitude off, as only one arm's rewards are */
    EXCESS_SLIP      /* the only reward that is so far off, so it may be a mistake */
} ExcessKind;

/* What was cut off one reward. */
typedef struct {
    uint32_t position;
    ExcessKind kind;
    double amount;
} Excess;

/* One arm's clipped rewards, in the units of `values`. */
typedef struct {
    double mean;
    double scatter;
    double extremes[SIDE_COUNT];
    double likeness; /* κ of (4): near 0 for an arm that says nothing about the better ones */
} ArmSummary;

/* A reward is centre + scale·value + its team's shift + its excess. */
typedef struct {
    Fences fences;
    double centre;
    double scale;
    bool is_scale_guessed; /* no two clipped rewards differ */
    /* All the values, or a sample of very many, in no order. */
    size_t sample_count;
    double *sample;
    /* Both NULL where the teams have no `sitters`. */
    double *values; /* one a seat */
    double *shifts; /* one a team: not 0 where the task as a whole is beyond the fences */
    double mean_shift;
    double shift_variance; /* of that mean */
    size_t excess_count;
    Excess *excesses;
    ArmSummary *arms;            /* one a position */
    double spread;               /* G of (5): how far the values vary, but for hopeless arms */
    double extremes[SIDE_COUNT]; /* of the values, likewise */
} Clipping;

/* The arrays are the question's arena's. */
bool clipping_apply(Clipping *clipped, const Question *question, const Teams *teams, bool has_prior,
                    Error *error);

static inline bool clipping_is_wild(const Clipping *clipped, double reward) {
    const double distance = reward - clipped->fences.median;
    return distance > clipped->fences.wild_distance || -distance > clipped->fences.wild_distance;
}

#endif
