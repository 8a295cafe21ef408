#include "client/http/problem.h"

#include "client/http/reply.h"

/* The problems that a command acts on. Any other only needs its exit code. */
static const struct {
    const char *type;
    ErrorKind kind;
} PROBLEMS[] = {
    {"urn:blindpick:problem:experiment-exists", ERROR_EXPERIMENT_EXISTS},
    {"urn:blindpick:problem:stopped", ERROR_STOPPED},
    {"urn:blindpick:problem:budget-spent", ERROR_BUDGET_SPENT},
    {"urn:blindpick:problem:over-limit", ERROR_OVER_LIMIT},
    {"urn:blindpick:problem:round-voided", ERROR_ROUND_VOIDED},
    {"urn:blindpick:problem:no-arm-available", ERROR_NO_ARM_AVAILABLE},
    {"urn:blindpick:problem:round-not-imported", ERROR_ROUND_NOT_IMPORTED},
    {"urn:blindpick:problem:reward-conflict", ERROR_REWARD_CONFLICT},
    {"urn:blindpick:problem:schedule-gap", ERROR_SCHEDULE_GAP},
    {"urn:blindpick:problem:schedule-rewritten", ERROR_SCHEDULE_REWRITTEN},
    {"urn:blindpick:problem:schedule-other-id", ERROR_SCHEDULE_OTHER_ID},
    {"urn:blindpick:problem:experiment-deleted", ERROR_DELETED},
    {"urn:blindpick:problem:unknown-field", ERROR_UNKNOWN_FIELD},
    {"urn:blindpick:problem:unsupported", ERROR_UNSUPPORTED},
};

void problem_of_transport(const Remote *remote, CURLcode result, const char *cause, Error *error) {
    const char *const why = *cause != '\0' ? cause : curl_easy_strerror(result);
    switch (result) {
    case CURLE_OUT_OF_MEMORY:
        error_set(error, ERROR_NO_MEMORY, "out of memory");
        break;
    case CURLE_SSL_CACERT_BADFILE:
        error_set(error, ERROR_UNREADABLE, "cannot read the certificate authorities: %s", why);
        break;
    case CURLE_PEER_FAILED_VERIFICATION:
        error_set(error, ERROR_UNAUTHORIZED,
                  "the certificate of %s is not trusted (%s); --ca-file names its authority",
                  remote->url, why);
        break;
    case CURLE_COULDNT_CONNECT:
        if (remote->url_given) {
            error_set(error, ERROR_BUSY, "no %s is listening at %s", remote->role, remote->url);
        } else {
            error_set(error, ERROR_BUSY,
                      "no %s is listening at %s; start blindpick-%s, or give its URL with --%s",
                      remote->role, remote->url, remote->role, remote->role);
        }
        break;
    default:
        error_set(error, ERROR_BUSY, "no reply from the %s at %s: %s", remote->role, remote->url,
                  why);
    }
}

static ErrorKind kind_of(long status, const char *type) {
    for (size_t i = 0; i < COUNT_OF(PROBLEMS); i++) {
        if (strcmp(type, PROBLEMS[i].type) == 0) {
            return PROBLEMS[i].kind;
        }
    }
    switch (status) {
    case 400:
    case 413:
    case 422:
        return ERROR_INVALID;
    case 401:
        return ERROR_UNAUTHORIZED;
    case 403:
        return ERROR_FORBIDDEN;
    case 404:
        return ERROR_NOT_FOUND;
    case 409:
        return ERROR_TASK_CONFLICT;
    case 429:
    case 502:
    case 503:
    case 504:
        return ERROR_BUSY;
    default:
        return ERROR_INTERNAL;
    }
}

static void mark_options(const json_t *options, Error *error) {
    for (size_t i = 0; i < json_array_size(options); i++) {
        const json_t *const option = json_array_get(options, i);
        error_mark_option(error, reply_string(option, "name"), reply_count(option, "start"),
                          reply_count(option, "length"));
    }
}

void problem_of_reply(const Remote *remote, Error *error) {
    const Text body = buffer_text(&remote->reply);
    json_t *const problem = json_loadb(body.data, body.size, 0, NULL);
    const char *const detail = reply_string(problem, "detail");
    const ErrorKind kind = kind_of(remote->status, reply_string(problem, "type"));
    if (*detail == '\0') {
        error_set(error, kind == ERROR_NOT_FOUND ? ERROR_INTERNAL : kind,
                  "%s replied with HTTP status %ld, and not as a blindpick %s would", remote->url,
                  remote->status, remote->role);
    } else if (kind == ERROR_UNAUTHORIZED && remote->authorization.size == 0 &&
               remote->token_variable != NULL) {
        error_set(error, kind, "the %s needs a token: set %s, or give --%s-token-file",
                  remote->role, remote->token_variable, remote->role);
    } else {
        error_set(error, kind, "%s", detail);
        mark_options(json_object_get(problem, "options"), error);
        error_locate(error, "the %s says", remote->role);
    }
    json_decref(problem);
}
