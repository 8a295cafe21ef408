/* Holds the sampler's schedule to what the run asked for and was told. The answer rests on that
 * schedule, so nothing of it goes to the recommender, and no trial is paid for, before it has
 * passed here. What earlier sittings accepted is in the recommender's copy, which cannot be
 * rewritten.
 *
 * Each difference is ERROR_SCHEDULE_REWRITTEN, and is named. */
#ifndef BLINDPICK_SCHEDULE_TERMS_H
#define BLINDPICK_SCHEDULE_TERMS_H

#include "client/run/folder/state.h"
#include "common/documents/experiment_input.h"
#include "common/documents/schedule_import.h"

/* What the run asks of the experiment. It borrows all that it points to. */
typedef struct {
    const ExperimentInput *input; /* without arms where the request gives none */
    const char *goal;             /* NULL where any will do */
    bool has_created;             /* so nobody else has a say in its arms */
    const bool *wanted;           /* by the log's arm */
    size_t first_added;           /* of the log's arms: the run has just added those from here on */
} Asked;

/* How a request for rounds narrowed the sampler's choice. */
typedef enum {
    NARROWED_NOT,
    NARROWED_BY_LIST,
    NARROWED_BY_SHORTLIST
} Narrowing;

/* Start from {0}. */
typedef struct {
    /* private */
    ClientConnection *connection;
    State *state;
    ScheduleCopy copy;
    uint64_t checked;   /* the revision up to which the copy has passed */
    uint64_t delivered; /* and that up to which the recommender has agreed to it */
    struct ToldRound *told;
    size_t told_count;
    size_t told_capacity;
} Terms;

/* Whether the log starts as that of an experiment created from `input` with `settings`. With
 * `refits`, the prior is fitted again and compared too. */
bool terms_check_creation(const ScheduleLog *log, const ExperimentInput *input,
                          const Settings *settings, bool refits, Error *error);

/* Whether the log has the goal, arms and prices that are asked for now. */
bool terms_check_request(const ScheduleLog *log, const Asked *asked, Error *error);

/* Takes a copy of the schedule that has passed those checks. It borrows the others. */
bool terms_accept(Terms *terms, ClientConnection *connection, State *state,
                  const ScheduleCopy *schedule, Error *error);

/* Notes the sampler's reply to a request for rounds. */
bool terms_note_rounds(Terms *terms, const json_t *reply, Narrowing narrowing, Error *error);

/* Fetches what is new, checks it, and gives the recommender what it lacks. A round that is not as
 * told goes into the state, so that running the command again does not accept it. */
bool terms_carry(Terms *terms, Error *error);

void terms_free(Terms *terms);

#endif
