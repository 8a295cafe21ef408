/* The report: the results page's cards for one answer, as an HTML file that stands alone. It is
 * made from the recommender's replies only, and holds no token or address. */
#ifndef BLINDPICK_REPORT_REPORT_H
#define BLINDPICK_REPORT_REPORT_H

#include "client/http/connection.h"

/* `query` is the recommendation's, whose `top` is ignored. `notes` are sentences on how the scores
 * came about, as an array or NULL. The path "-" is standard output. */
bool report_write(ClientConnection *connection, const char *name, const Parameters *query,
                  const json_t *notes, const char *path, Error *error);

#endif
