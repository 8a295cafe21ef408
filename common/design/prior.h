/* The published form of what the platform knows beyond the kernel: a summary for the experiment and
 * a row for each arm. history.h fits it. Values are in the history's units and direction. */
#ifndef BLINDPICK_DESIGN_PRIOR_H
#define BLINDPICK_DESIGN_PRIOR_H

#include <stdbool.h>
#include <stddef.h>

/* An arm's row is these fields, then `rank` factor loadings. All are finite. */
typedef enum {
    PRIOR_MEAN,
    PRIOR_FIELD_COUNT
} PriorField;

typedef enum {
    PRIOR_LEVEL,
    PRIOR_PARAMETER_COUNT
} PriorParameter;

/* Their names in the schedule document. */
extern const char *const PRIOR_FIELD_NAMES[PRIOR_FIELD_COUNT];
extern const char *const PRIOR_PARAMETER_NAMES[PRIOR_PARAMETER_COUNT];

enum {
    PRIOR_MAX_RANK = 32
};

typedef struct {
    bool from_history;
    bool from_prior_mean;
    size_t rank; /* 0 without a history */
    double parameters[PRIOR_PARAMETER_COUNT];
} PriorSummary;

/* Doubles in an arm's row; 0 where there is no prior. */
static inline size_t prior_width(const PriorSummary *prior) {
    return prior->from_history || prior->from_prior_mean ? PRIOR_FIELD_COUNT + prior->rank : 0;
}

#endif
