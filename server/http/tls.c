#include "server/http/tls.h"

#include "common/base/memory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Open sessions still use older ones. They are small and rare, so all are kept to the end. */
typedef struct Certificate {
    gnutls_certificate_credentials_t credentials;
    struct Certificate *older;
} Certificate;

static void certificate_free(Certificate *certificate) {
    if (certificate->credentials != NULL) {
        gnutls_certificate_free_credentials(certificate->credentials);
    }
    free(certificate);
}

static bool check_readable(const char *flag, const char *path, Error *error) {
    return access(path, R_OK) == 0 ||
           FAIL(error, ERROR_UNREADABLE, "%s %s: %s", flag, path, strerror(errno));
}

bool tls_load(Tls *tls, Error *error) {
    if (tls->certificate_file == NULL) {
        return true;
    }
    if (!check_readable("--tls-cert", tls->certificate_file, error) ||
        !check_readable("--tls-key", tls->key_file, error)) {
        return false;
    }
    Certificate *const certificate = memory_new(1, sizeof *certificate, error);
    if (certificate == NULL) {
        return false;
    }
    int result = gnutls_certificate_allocate_credentials(&certificate->credentials);
    if (result >= 0) {
        result = gnutls_certificate_set_x509_key_file(
            certificate->credentials, tls->certificate_file, tls->key_file, GNUTLS_X509_FMT_PEM);
    }
    if (result < 0) {
        certificate_free(certificate);
        return FAIL(error, ERROR_INVALID, "%s and %s must be a PEM certificate and its key: %s",
                    tls->certificate_file, tls->key_file, gnutls_strerror(result));
    }
    certificate->older = tls->newest;
    tls->newest = certificate;
    return true;
}

void tls_equip(const Tls *tls, gnutls_session_t session) {
    const Certificate *const certificate = tls->newest;
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, certificate->credentials);
}

void tls_free(Tls *tls) {
    while (tls->newest != NULL) {
        Certificate *const certificate = tls->newest;
        tls->newest = certificate->older;
        certificate_free(certificate);
    }
}
