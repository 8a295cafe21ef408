/* Copies a schedule from the sampler to the recommender, through the schedule routes alone. Pages
 * pass through unread, one at a time, so memory does not grow with the experiment. */
#ifndef BLINDPICK_CLIENT_HTTP_CARRY_H
#define BLINDPICK_CLIENT_HTTP_CARRY_H

#include "client/http/connection.h"
#include "common/documents/schedule_import.h"

/* How much of a schedule the recommender has. */
typedef struct {
    uint64_t revision;
    uint64_t rounds;
} CarriedSoFar;

/* Zero for an experiment that it does not have. */
bool carry_position(ClientConnection *connection, const char *name, CarriedSoFar *position,
                    Error *error);

/* The same, but it fails unless the recommender has a copy, can tell its id, and that is `id`. */
bool carry_position_of_id(ClientConnection *connection, const char *name, const char *id,
                          CarriedSoFar *position, Error *error);

/* Carries one page, or more until `position` reaches `revision` or `most_pages` have gone. It fails
 * where the recommender's copy is not the start of the sampler's schedule. */
bool carry_pages(ClientConnection *connection, const char *name, uint64_t revision,
                 size_t most_pages, CarriedSoFar *position, Error *error);

/* Everything that the sampler has now. Its token must be allowed to read the experiment. */
bool carry_all(ClientConnection *connection, const char *name, Error *error);

/* Gives the recommender the entries of a copy in memory after `*revision`, which it advances. The
 * recommender compares those that it has already. */
bool carry_copy(Remote *recommender, const char *name, const ScheduleCopy *copy, uint64_t *revision,
                Error *error);

#endif
