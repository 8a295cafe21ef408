/* The parameters that say what is looked for, which the recommendation and the shortlist share. */
#ifndef BLINDPICK_ANSWER_QUESTION_FIELDS_H
#define BLINDPICK_ANSWER_QUESTION_FIELDS_H

#include "common/base/arena.h"
#include "common/estimate/query.h"
#include "common/estimate/summary/grouping.h"
#include "common/json/fields.h"
#include "common/schedule/log.h"

/* Start with query.tolerance NaN, and the rest 0. It borrows from the request. */
typedef struct {
    Query query;
    uint64_t select; /* 0 for the experiment's */
    unsigned prior;
    bool has_max_price;
    bool has_confidence;
    bool has_include_voided;
    bool include_voided;
    json_t *exclude;
    json_t *groups;
    const char *new_group; /* one of those that no score has named, once they are resolved */
} QuestionFields;

extern const char *const PRIOR_CHOICES[];

/* To be listed among a route's own fields. */
// clang-format off
#define QUESTION_FIELDS(asked)                                                                     \
    {.name = "select", .count = &(asked).select, .least = 1},                                      \
    {.name = "prior", .choice = &(asked).prior, .choices = PRIOR_CHOICES},                         \
    {.name = "exclude", .value = &(asked).exclude},                                                \
    {.name = "group", .value = &(asked).groups},                                                   \
    {.name = "since", .count = &(asked).query.since, .least = 1},                                  \
    {.name = "include_voided", .flag = &(asked).include_voided,                                    \
     .given = &(asked).has_include_voided},                                                        \
    {.name = "price_weight", .number = &(asked).query.price_weight,                                \
     .given = &(asked).query.has_price_weight},                                                    \
    {.name = "max_price", .number = &(asked).query.max_price, .given = &(asked).has_max_price},    \
    {.name = "good_enough", .number = &(asked).query.good_enough,                                  \
     .given = &(asked).query.has_good_enough},                                                     \
    {.name = "threshold", .number = &(asked).query.threshold,                                      \
     .given = &(asked).query.has_threshold},                                                       \
    {.name = "tolerance", .number = &(asked).query.tolerance},                                     \
    {.name = "confidence", .number = &(asked).query.confidence, .given = &(asked).has_confidence}, \
    {.name = "failure_score", .number = &(asked).query.failure_score,                              \
     .given = &(asked).query.has_failure_score},                                                   \
    {.name = "task_count", .count = &(asked).query.task_count, .least = 1}
// clang-format on

/* What can be refused before the experiment is looked at. */
bool question_fields_check(const QuestionFields *asked, Error *error);

/* Completes `asked->query` with the experiment's defaults, arms and groups. It borrows from the
 * arena. */
bool question_fields_resolve(QuestionFields *asked, const ScheduleLog *log, const GroupList *groups,
                             Arena *arena, Error *error);

#endif
