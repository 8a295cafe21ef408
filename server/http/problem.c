#include "server/http/problem.h"

#include "common/json/json_write.h"

typedef struct {
    unsigned status;
    const char *type;
    const char *title;
} Problem;

#define TYPE(name) "urn:blindpick:problem:" name

static const Problem PROBLEMS[ERROR_KIND_COUNT] = {
    [ERROR_UNREADABLE] = {400, TYPE("unreadable"), "The request cannot be read"},
    [ERROR_UNAUTHORIZED] = {401, TYPE("unauthorized"), "A valid token is needed"},
    [ERROR_FORBIDDEN] = {403, TYPE("forbidden"), "The request is not allowed"},
    [ERROR_NOT_FOUND] = {404, TYPE("not-found"), "Not found"},
    [ERROR_METHOD_NOT_ALLOWED] = {405, TYPE("method-not-allowed"), "The path has no such method"},
    [ERROR_EXPERIMENT_EXISTS] = {409, TYPE("experiment-exists"), "The name is taken"},
    [ERROR_ARM_EXISTS] = {409, TYPE("arm-exists"), "The arm exists"},
    [ERROR_STOPPED] = {409, TYPE("stopped"), "The experiment is stopped"},
    [ERROR_BUDGET_SPENT] = {409, TYPE("budget-spent"), "The budget is spent"},
    [ERROR_NO_ARM_AVAILABLE] = {409, TYPE("no-arm-available"), "No arm is available"},
    [ERROR_TASK_CONFLICT] = {409, TYPE("task-conflict"), "The task was assigned differently"},
    [ERROR_IDEMPOTENCY_CONFLICT] = {409, TYPE("idempotency-conflict"),
                                    "The key was used for another request"},
    [ERROR_SCHEDULE_GAP] = {409, TYPE("schedule-gap"), "The schedule has a gap"},
    [ERROR_SCHEDULE_REWRITTEN] = {409, TYPE("schedule-rewritten"), "A schedule entry has changed"},
    [ERROR_SCHEDULE_OTHER_ID] = {409, TYPE("schedule-other-id"),
                                 "The schedule belongs to another experiment"},
    [ERROR_DELETED] = {409, TYPE("experiment-deleted"), "The experiment was deleted for ever"},
    [ERROR_ROUND_NOT_IMPORTED] = {409, TYPE("round-not-imported"), "The round is not imported yet"},
    [ERROR_ROUND_VOIDED] = {409, TYPE("round-voided"), "The round was voided"},
    [ERROR_REWARD_CONFLICT] = {409, TYPE("reward-conflict"), "The round has another reward"},
    [ERROR_OVER_LIMIT] = {413, TYPE("over-limit"), "The request is over a limit"},
    [ERROR_INVALID] = {422, TYPE("invalid"), "A value is wrong"},
    [ERROR_UNKNOWN_FIELD] = {422, TYPE("unknown-field"), "A field is unknown"},
    [ERROR_UNSUPPORTED] = {422, TYPE("unsupported"), "The experiment does not support this"},
    [ERROR_NUMERICAL] = {422, TYPE("numerical"), "The numbers cannot be worked with"},
    [ERROR_INTERNAL] = {500, TYPE("internal"), "Internal error"},
    [ERROR_NO_MEMORY] = {503, TYPE("no-memory"), "Out of memory"},
    [ERROR_STORAGE] = {503, TYPE("storage"), "The database is unavailable"},
    [ERROR_BUSY] = {503, TYPE("busy"), "The daemon is busy"},
};

/* What only a program can do about it. A detail is for people too, and so has none of this. */
static const char *const ADVICE[ERROR_KIND_COUNT] = {
    [ERROR_ROUND_NOT_IMPORTED] = "carry the schedule over and retry, or use hold=true",
    [ERROR_REWARD_CONFLICT] = "PUT in place of POST sets a new one",
};

static const Problem *problem_of(ErrorKind kind) {
    return &PROBLEMS[PROBLEMS[kind].type == NULL ? ERROR_INTERNAL : kind];
}

const char *problem_type(ErrorKind kind) {
    return problem_of(kind)->type;
}

unsigned problem_status(ErrorKind kind) {
    return problem_of(kind)->status;
}

bool problem_is_transient(ErrorKind kind) {
    return kind == ERROR_ROUND_NOT_IMPORTED || problem_status(kind) == 503;
}

void problem_write(Buffer *out, const Error *error) {
    const Problem *const problem = problem_of(error->kind);
    JsonWriter json = json_writer(out);
    json_begin_object(&json, NULL);
    json_put_string(&json, "type", problem->type);
    json_put_string(&json, "title", problem->title);
    json_put_count(&json, "status", problem->status);
    json_put_string(&json, "detail", error->detail);
    if (ADVICE[error->kind] != NULL) {
        json_put_string(&json, "advice", ADVICE[error->kind]);
    }
    if (error->option_count > 0) {
        json_begin_array(&json, "options");
        for (size_t i = 0; i < error->option_count; i++) {
            json_begin_object(&json, NULL);
            json_put_string(&json, "name", error->options[i].name);
            json_put_count(&json, "start", error->options[i].start);
            json_put_count(&json, "length", error->options[i].length);
            json_end_object(&json);
        }
        json_end_array(&json);
    }
    json_end_object(&json);
}
