/* Who the pick is, and how it compares. */
#ifndef BLINDPICK_DISPLAY_PICK_WORDS_H
#define BLINDPICK_DISPLAY_PICK_WORDS_H

#include "server/recommender/display/shown.h"

/* Its first paragraph is the headline. */
void say_pick(const Shown *shown, Passage *passage);

/* Nothing, unless the query names an arm to compare with. */
void say_versus(const Shown *shown, Passage *passage);

#endif
