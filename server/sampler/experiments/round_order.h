/* The body of POST /rounds: read without the experiment, then resolved against it. */
#ifndef BLINDPICK_EXPERIMENTS_ROUND_ORDER_H
#define BLINDPICK_EXPERIMENTS_ROUND_ORDER_H

#include "common/base/arena.h"
#include "common/json/fields.h"
#include "common/table/scores/matrix.h"
#include "server/sampler/experiments/experiment.h"

typedef struct {
    size_t task_count;    /* `count`, or the length of `tasks` */
    uint32_t *task_order; /* numbers in `tasks`, repeats included; NULL with `count` */
    IdTable tasks;        /* without repeats */
    size_t arms_per_task;
    bool tops_up; /* a known task gets more arms, up to arms_per_task */
    bool is_shortlist;
    bool is_offer;
    Id offer;
    bool has_kernel;
    Digest kernel_digest;
    AvailableList list; /* `available` as the log keeps it */
    /* private */
    Text text;
    json_t *body; /* without the kernel */
    json_t *available;
    LabelledMatrix kernel;
    Arena arena;
} RoundOrder;

/* The order points into `body`. Release it with round_order_free, also after a failure. */
bool round_order_read(Text body, RoundOrder *order, Error *error);
void round_order_free(RoundOrder *order);

/* The same for two bodies that differ only in layout. */
bool round_order_digest(const RoundOrder *order, Digest *digest, Error *error);

/* Turns `available`, `offer` and `kernel` into the scheduler's terms, and fills in `list`. The
 * order and the experiment own the arrays. */
bool round_order_resolve(RoundOrder *order, SamplerState *experiment, RoundRequest *request,
                         Error *error);

/* Adds "unknown_arms" to the open object, if `available` has ids that were passed over. */
bool round_order_write_unknown(const RoundOrder *order, const ScheduleLog *log, JsonWriter *json,
                               Error *error);

#endif
