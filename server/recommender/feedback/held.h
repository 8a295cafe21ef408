/* Rewards that came before their round. They wait here, and one that does not fit stays, with the
 * reason. Start from {0}. */
#ifndef BLINDPICK_FEEDBACK_HELD_H
#define BLINDPICK_FEEDBACK_HELD_H

#include "common/schedule/log.h"

/* Which round a reward says that it is for. It has a round or a task, or both. */
typedef struct {
    uint64_t round; /* 0 for none */
    Text task;      /* may be absent */
    Text arm;       /* may be absent */
} RewardAddress;

/* Stored by number: add at the end only. */
typedef enum {
    HELD_WAITING,
    HELD_MISFIT, /* rejected for now: a later round of its task may yet fit */
    HELD_REJECTED,
    HELD_RETRACTED, /* while it was waiting */
    HELD_JOINED,
    HELD_STATE_COUNT
} HeldState;

typedef struct {
    HeldState state;
    uint32_t earlier;  /* the one before that waits for the same round or task, or NO_INDEX */
    uint32_t schedule; /* in `schedule_ids`: the one that it said it was for, or NO_INDEX */
    double reward;
    char *reason; /* NULL unless it is a misfit or rejected */
} Held;

typedef struct {
    IdTable addresses; /* as address_write gives them */
    Held *items;       /* by the address's number */
    size_t capacity;
    size_t in_state[HELD_STATE_COUNT];
    size_t reason_bytes;
    IdTable schedule_ids;
    /* Those whose task was in the log when they came. The next import decides them. */
    uint32_t *due;
    size_t due_count;
    /* private */
    size_t due_capacity;
    IdTable awaited;  /* rounds and tasks */
    uint32_t *latest; /* by the number in `awaited` */
    size_t latest_capacity;
} HeldRewards;

/* Appends bytes that are equal exactly when two addresses are. They are stored. */
void address_write(Buffer *out, const RewardAddress *address);

/* Valid until the next reward is held. */
RewardAddress held_address(const HeldRewards *held, uint32_t index);

/* NO_INDEX unless a reward is held at that written address. A joined one is held no longer. */
uint32_t held_find(const HeldRewards *held, Text address);

/* The latest whose address has that round or, for round 0, that task and no round; or NO_INDEX.
 * Follow `earlier` for the others. They may be in any state. */
uint32_t held_latest_for(const HeldRewards *held, uint64_t round, Text task);

/* Holds a reward, in place of any that the address has. */
bool held_add(HeldRewards *held, const ScheduleLog *log, Text address, double reward, Error *error);

bool held_set_schedule(HeldRewards *held, uint32_t index, Text id, Error *error);

/* Copies `reason`, which may be absent. */
bool held_set_state(HeldRewards *held, uint32_t index, HeldState state, Text reason, Error *error);

static inline size_t held_rejected_count(const HeldRewards *held) {
    return held->in_state[HELD_MISFIT] + held->in_state[HELD_REJECTED];
}

size_t held_memory(const HeldRewards *held);
void held_free(HeldRewards *held);

#endif
