/* Rewards on their way to the recommender, and its latest answer, for the commands that hold both
 * sides. Start with the first four members set and the rest 0. */
#ifndef BLINDPICK_HTTP_SCOREBOARD_H
#define BLINDPICK_HTTP_SCOREBOARD_H

#include "client/http/connection.h"
#include "common/base/answers/answer_set.h"
#include "common/json/json_write.h"

typedef struct {
    ClientConnection *connection;
    const char *experiment;
    const Parameters *query;  /* of the recommendation; may be NULL */
    const AnswerSet *answers; /* for the rewards that are answers; may be NULL without any */
    json_t *answer;           /* NULL before the first update */
    Buffer unsent;
} Scoreboard;

/* The reward may be REWARD_FAILED, and the group NULL. */
void scoreboard_add(Scoreboard *scoreboard, uint64_t round, double reward, const char *group);

bool scoreboard_send(Scoreboard *scoreboard, Error *error);

/* At once, in place of the reward that the recommender has. */
bool scoreboard_replace(const Scoreboard *scoreboard, uint64_t round, double reward, Error *error);

bool scoreboard_ask(Scoreboard *scoreboard, Error *error);

/* Carries the schedule over, sends the rewards and asks again. */
bool scoreboard_update(Scoreboard *scoreboard, Error *error);

void scoreboard_free(Scoreboard *scoreboard);

/* Writes the reward into an open row for the recommender. */
void scoreboard_put_reward(JsonWriter *json, const AnswerSet *answers, double reward);

/* Of a row of the export. Every answer reads as the same one. */
double scoreboard_reward_of(const json_t *row);

#endif
