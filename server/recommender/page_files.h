/* The results page, served from inside the binary. Its files hold no data, so they need no token:
 * the page reads everything through the ordinary routes, with the token that its reader gives. */
#ifndef BLINDPICK_RECOMMENDER_PAGE_FILES_H
#define BLINDPICK_RECOMMENDER_PAGE_FILES_H

#include "server/http/route.h"

bool page_index(void *context, const Request *request, Reply *reply, Error *error);

/* The script, style sheet or icon that {name} names. */
bool page_asset(void *context, const Request *request, Reply *reply, Error *error);

/* clang-format off */
#define PAGE_ROUTES                                                                                \
    {"GET", "/", ROLE_PUBLIC, page_index, 0, 0},                                                   \
    {"GET", "/page/{name}", ROLE_PUBLIC, page_asset, 0, 0}
/* clang-format on */

#endif
