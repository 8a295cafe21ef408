/* Gives the recommender the gold that was read here. */
#ifndef BLINDPICK_CLIENT_HTTP_GOLD_UPLOAD_H
#define BLINDPICK_CLIENT_HTTP_GOLD_UPLOAD_H

#include "client/http/remote.h"
#include "common/base/answers/answer_set.h"
#include "common/base/answers/gold.h"

/* It takes the place of what those tasks had. */
bool gold_upload(Remote *recommender, const char *experiment, const Gold *gold,
                 const AnswerSet *labels, Error *error);

#endif
