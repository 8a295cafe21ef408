/* The methods and budgets of a replay, from the lists on its command line. */
#ifndef BLINDPICK_CLIENT_REPLAY_METHOD_LIST_H
#define BLINDPICK_CLIENT_REPLAY_METHOD_LIST_H

#include "client/replay/playthrough.h"
#include "common/base/options.h"

enum {
    MAX_METHODS = 32
};

/* As they were typed. An empty list stands for the daemons' default. */
typedef struct {
    OptionList schedules;
    OptionList estimators;
    OptionList sampler_weights;
    const char *arms_per_task; /* NULL to have it chosen */
    const char *shortlists;    /* NULL for no steering */
} MethodChoices;

typedef struct {
    ReplayMethod items[MAX_METHODS + 1];
    size_t count;
} MethodList;

/* Every combination, each followed by its steered forms, and then the baseline. */
bool method_list_make(const MethodChoices *choices, MethodList *list, Error *error);

typedef enum {
    RISING_COUNTS,     /* from 1 to `most` */
    RISING_CHECKS,     /* from 0 */
    RISING_SHORTLISTS, /* counts, or "unlimited", which reads as INFINITY */
    RISING_AMOUNTS     /* above 0, and up to `most` */
} RisingKind;

/* At most MAX_BUDGETS numbers with commas between them, each above the one before. */
bool rising_list_read(const char *list, RisingKind kind, double most, double *numbers,
                      size_t *count, Error *error);

#endif
