/* The address that opens an experiment's results page on a question, which may be NULL. */
#ifndef BLINDPICK_CLIENT_HTTP_PAGE_ADDRESS_H
#define BLINDPICK_CLIENT_HTTP_PAGE_ADDRESS_H

#include "client/http/connection.h"

#include <stdio.h>

/* Fills the empty `address`, which is to be written to `stream`. The token of the command's own
 * recommender is in it only for a terminal: a log gets the address of a private file, which leads
 * on to the page. The token of another's recommender never is. */
bool page_address(const ClientConnection *connection, const char *experiment,
                  const Parameters *question, FILE *stream, Buffer *address, Error *error);

#endif
