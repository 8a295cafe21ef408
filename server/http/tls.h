/* The daemon's certificate, which can be replaced while it serves. One thread loads; any may use.
 */
#ifndef BLINDPICK_HTTP_TLS_H
#define BLINDPICK_HTTP_TLS_H

#include "common/base/error.h"

#include <gnutls/gnutls.h>

#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

typedef struct {
    const char *certificate_file; /* both NULL without TLS */
    const char *key_file;
    /* private */
    struct Certificate *_Atomic newest;
} Tls;

/* Reads the files, for the connections to come. On failure the old certificate stays. */
bool tls_load(Tls *tls, Error *error);

/* Gives the newest certificate to a session that has not yet shaken hands. */
void tls_equip(const Tls *tls, gnutls_session_t session);

/* After the last session has ended. */
void tls_free(Tls *tls);

#endif
