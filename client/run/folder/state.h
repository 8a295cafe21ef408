/* The folder in which a run keeps what it needs to resume. */
#ifndef BLINDPICK_FOLDER_STATE_H
#define BLINDPICK_FOLDER_STATE_H

#include "client/run/request.h"
#include "common/base/limits.h"
#include "common/documents/schedule_document.h"

#include <limits.h>

/* state_save writes the members from `seed` on. */
typedef struct {
    const char *folder;
    char output_folder[PATH_MAX];
    Journal journal;
    bool has_own_daemons;
    bool has_new_recommender; /* it is not known to be the one that has the scores */
    bool is_moving;           /* to other daemons */
    bool has_changed_files;   /* of the history, the kernel or the prior mean, since last time */
    uint64_t draw_inputs;     /* a hash of all that decides which rounds are to be drawn */

    uint64_t seed;       /* the sampler's */
    uint64_t order_seed; /* of the tasks; only --seed tells the sampler this one */
    char name[LIMIT_NAME_BYTES + 1];
    char id[SCHEDULE_ID_DIGITS + 1]; /* of the experiment; empty until it is known */
    bool has_created;                /* rather than joined it */
    bool hides_tasks;
    uint64_t arms_per_task; /* 0 until it is chosen */
    uint64_t drawn_for;     /* the draw_inputs for which all rounds have been drawn ahead */
    uint64_t drawn_rounds;  /* the last of them */
    unsigned draw_end;      /* the DrawEnd that they came to */
    double failure_score;   /* that release 0.2.0 sent in place of failures, or NaN */
    json_t *shortlists;     /* every one that was revealed */
    json_t *record;         /* the whole file, with the members that only other commands read */
} State;

/* Opens the request's folder, or makes it, and settles which daemons the connection is to use.
 * Where the request would change what a paid score means, the error names what changed; without a
 * score the run starts afresh. Close the state also after a failure. */
bool state_open(State *state, RunRequest *request, const IdTable *tasks, Error *error);

bool state_save(State *state, Error *error);

/* For the commands that take --state: the question as a sitting begins, and the sentences on how it
 * went as it ends. */
bool state_save_question(State *state, const Parameters *question, Error *error);
bool state_save_notes(State *state, const json_t *sentences, Error *error);

void state_close(State *state);

#endif
