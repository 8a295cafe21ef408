#include "client/run/schedule/terms.h"

#include "client/http/carry.h"
#include "client/http/log_fetch.h"
#include "client/http/reply.h"
#include "common/base/array.h"
#include "common/design/history/history.h"
#include "common/documents/settings_json.h"
#include "common/linalg/linalg.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

/* Of a value's own standard deviation. Another release or processor may fit a little otherwise, and
 * a few scores outweigh so much. */
static const double PRIOR_SLACK = 0.25;

enum {
    /* Others who share the experiment may add to it between the schedule and the status. */
    MOST_FETCHES = 3
};

/* In the run's record: the last round that was not as told. */
static const char DISPUTED[] = "disputed";

struct ToldRound {
    uint64_t round;
    uint64_t pair; /* a hash of the arm and the task */
    Narrowing narrowing;
};

#define DIFFERS(error, format, ...)                                                                \
    FAIL(error, ERROR_SCHEDULE_REWRITTEN,                                                          \
         "the sampler's schedule is not what this run asked for or was told: " format              \
         ". No further trial was started",                                                         \
         __VA_ARGS__)

static const char *arm_of(const ScheduleLog *log, uint32_t arm) {
    return ids_get(&log->arm_ids, arm).data;
}

/* The settings and counts of a log, as a daemon shows them. NULL when out of memory. */
static json_t *status_of(const ScheduleLog *log, const char *name, const char *id) {
    Buffer text = {0};
    JsonWriter json = json_writer(&text);
    json_begin_object(&json, NULL);
    schedule_write_status(&json, name, id, log);
    json_end_object(&json);
    json_t *const status = text.failed ? NULL : json_loadb(text.data, text.size, 0, NULL);
    buffer_free(&text);
    return status;
}

static bool check_member(const json_t *found, const json_t *expected, const char *name,
                         Error *error) {
    const json_t *const values[] = {json_object_get(found, name), json_object_get(expected, name)};
    if (values[0] == values[1] || json_equal(values[0], values[1])) {
        return true;
    }
    char shown[2][64] = {"", ""};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        json_dumpb(values[i], shown[i], sizeof shown[i] - 1,
                   JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
    }
    return DIFFERS(error, "its '%s' is %s, not %s", name, shown[0], shown[1]);
}

/* Compares the settings, and with `counts_too` all else that a status says of the log. That takes
 * in the budgets, since an entry may raise them. */
static bool check_status(const ScheduleLog *log, const char *id, const json_t *expected,
                         bool counts_too, Error *error) {
    json_t *const found = status_of(log, reply_string(expected, "name"), id);
    bool ok = (found != NULL && expected != NULL) || FAIL(error, ERROR_NO_MEMORY, "out of memory");
    for (const SettingSpec *spec = SETTING_SPECS; ok && spec->name != NULL; spec++) {
        ok = spec->offset == offsetof(Settings, max_rounds) ||
             spec->offset == offsetof(Settings, max_spend) ||
             check_member(found, expected, spec->name, error);
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(found, name, value) {
        ok = ok && (!counts_too || check_member(found, expected, name, error));
    }
    json_decref(found);
    return ok;
}

/* What an arm keeps for life. */
static bool check_arm(const ScheduleLog *log, uint32_t arm, const ExperimentInput *input,
                      uint32_t given, Error *error) {
    const Entry asked = experiment_input_arm(input, given);
    const size_t width = asked.kernel == NULL ? 0 : log_kernel_width(log);
    for (size_t column = 0; column < width; column++) {
        if (width != input->settings.dimension ||
            log->kernel[arm * width + column] != asked.kernel[column]) {
            return DIFFERS(error, "'%s' has another row of the kernel", arm_of(log, arm));
        }
    }
    return !input->settings.capped || log->arms[arm].max_pulls == asked.max_pulls ||
           DIFFERS(error, "'%s' has another max_pulls", arm_of(log, arm));
}

static bool is_near(double found, double expected, double deviation) {
    return fabs(found - expected) <= PRIOR_SLACK * deviation + 1e-9 * fabs(expected);
}

/* Factors are known only up to a rotation, so they are left out. */
static bool is_same_prior(const double *found, const double *expected) {
    bool is_same = true;
    for (PriorField field = 0; field < PRIOR_FIELD_COUNT; field++) {
        const bool is_of_mean = field == PRIOR_MEAN || field == PRIOR_MEAN_ERROR;
        is_same &= is_near(found[field], expected[field],
                           expected[is_of_mean ? PRIOR_MEAN_ERROR : PRIOR_NOISE]);
    }
    return is_same;
}

static bool check_prior(const ScheduleLog *log, const ExperimentInput *input, Error *error) {
    linalg_setup();
    PriorFit fit = {0};
    bool ok = linalg_reserve(1, error) &&
              prior_fit(input->arms.count, input->has_history ? &input->history : NULL,
                        input->prior_mean, &fit, error);
    const double *const expected = fit.summary.parameters;
    for (size_t i = 0; ok && i < PRIOR_PARAMETER_COUNT; i++) {
        ok = is_near(log->settings.prior.parameters[i], expected[i],
                     expected[PRIOR_TYPICAL_NOISE]) ||
             DIFFERS(error, "its prior has another '%s'", PRIOR_PARAMETER_NAMES[i]);
    }
    for (uint32_t arm = 0; ok && arm < input->arms.count; arm++) {
        ok = is_same_prior(log->prior + arm * log_prior_width(log),
                           fit.rows + arm * prior_width(&fit.summary)) ||
             DIFFERS(error,
                     "the prior of '%s' does not come of the files, as this release fits them",
                     arm_of(log, arm));
    }
    prior_fit_free(&fit);
    return ok;
}

bool terms_check_creation(const ScheduleLog *log, const ExperimentInput *input,
                          const Settings *settings, bool refits, Error *error) {
    ScheduleLog asked = log_start(settings);
    asked.settings.prior = log->settings.prior;
    asked.settings.prior.from_history = input->has_history;
    asked.settings.prior.from_prior_mean = input->prior_mean != NULL;
    json_t *const expected = status_of(&asked, "", "");
    const ScheduleLog begun = log_start(&log->settings);
    bool ok = check_status(&begun, "", expected, true, error);
    json_decref(expected);
    for (uint32_t arm = 0; ok && arm < input->arms.count; arm++) {
        const Text id = ids_get(&input->arms, arm);
        ok = (ids_find(&log->arm_ids, id) == arm ||
              DIFFERS(error, "'%s' is not in its place among the arms", id.data)) &&
             check_arm(log, arm, input, arm, error);
    }
    return ok && (!refits || log_prior_width(log) == 0 || check_prior(log, input, error));
}

static bool check_price(const ScheduleLog *log, uint32_t arm, double price, double expected,
                        Error *error) {
    return price == expected ||
           DIFFERS(error, "'%s' has the price %g, not %g", arm_of(log, arm), price, expected);
}

bool terms_check_request(const ScheduleLog *log, const Asked *asked, Error *error) {
    const ExperimentInput *const input = asked->input;
    const char *const goal = GOAL_NAMES[log->settings.goal];
    bool ok =
        (asked->goal == NULL || strcmp(asked->goal, goal) == 0 ||
         DIFFERS(error, "its goal is %s, not %s", goal, asked->goal)) &&
        (input->prices == NULL || log->prices != NULL || DIFFERS(error, "it has no %s", "prices"));
    for (uint32_t given = 0; ok && given < input->arms.count; given++) {
        const Text id = ids_get(&input->arms, given);
        const uint32_t arm = ids_find(&log->arm_ids, id);
        ok = (arm != NO_INDEX || DIFFERS(error, "it has no arm '%s'", id.data)) &&
             (input->prices == NULL ||
              check_price(log, arm, log->prices[arm], input->prices[given], error)) &&
             (arm < asked->first_added || check_arm(log, arm, input, given, error)) &&
             (!asked->has_created || !asked->wanted[arm] || !log->arms[arm].retired ||
              DIFFERS(error, "'%s' is retired", id.data));
    }
    return ok;
}

bool terms_accept(Terms *terms, ClientConnection *connection, State *state,
                  const ScheduleCopy *schedule, Error *error) {
    *terms = (Terms){connection, state, .copy = {.log = log_start(&schedule->log.settings)},
                     .checked = schedule->log.revision};
    memcpy(terms->copy.id, schedule->id, sizeof schedule->id);
    bool ok = true;
    for (uint64_t revision = 1; ok && revision <= schedule->log.revision; revision++) {
        const Entry entry = log_entry(&schedule->log, revision);
        ok = log_append(&terms->copy.log, &entry, error);
    }
    const json_t *const disputed = json_object_get(state->record, DISPUTED);
    if (!ok || strcmp(reply_string(disputed, "id"), schedule->id) != 0) {
        return ok;
    }
    if (!ARRAY_RESERVE(terms->told, terms->told_capacity, 1, error)) {
        return false;
    }
    terms->told[terms->told_count++] =
        (struct ToldRound){reply_count(disputed, "round"), reply_count(disputed, "pair"),
                           (Narrowing)reply_count(disputed, "narrowing")};
    return true;
}

static uint64_t hash_pair(Text arm, Text task) {
    return XXH64(task.data, task.size, XXH64(arm.data, arm.size, 0)) % LIMIT_SAFE_INTEGER;
}

/* A task that is topped up comes back with its old rounds, which another request asked for. */
bool terms_note_rounds(Terms *terms, const json_t *reply, Narrowing narrowing, Error *error) {
    const json_t *const rounds = json_object_get(reply, "rounds");
    if (!ARRAY_RESERVE(terms->told, terms->told_capacity,
                       terms->told_count + json_array_size(rounds), error)) {
        return false;
    }
    uint64_t last = terms->copy.log.round_count;
    last = terms->told_count > 0 ? terms->told[terms->told_count - 1].round : last;
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        const json_t *const round = json_array_get(rounds, i);
        if (reply_count(round, "round") > last) {
            last = reply_count(round, "round");
            terms->told[terms->told_count++] =
                (struct ToldRound){last,
                                   hash_pair(text_of(reply_string(round, "arm")),
                                             text_of(reply_string(round, "task"))),
                                   narrowing};
        }
    }
    return true;
}

static bool check_round(const ScheduleLog *log, const struct ToldRound *told, Error *error) {
    if (told->round == 0 || told->round > log->round_count) {
        return DIFFERS(error, "it lacks round %" PRIu64, told->round);
    }
    const uint32_t round = (uint32_t)told->round;
    const Text arm = ids_get(&log->arm_ids, log->rounds[round - 1].arm);
    if (hash_pair(arm, log_task_of(log, round)) != told->pair) {
        return DIFFERS(error, "round %" PRIu32 ", of '%s', went out as another arm or task", round,
                       arm.data);
    }
    uint32_t first_round = 0;
    const LoggedRequest request = requests_find(&log->requests, round, &first_round);
    const bool has_list = request.available.base != AVAILABLE_NOT_GIVEN;
    return (!request.is_offer && (!has_list || told->narrowing != NARROWED_NOT) &&
            request.is_shortlist == (told->narrowing == NARROWED_BY_SHORTLIST)) ||
           DIFFERS(error, "round %" PRIu32 " follows another list or offer than the run's", round);
}

static bool check_told(Terms *terms, Error *error) {
    State *const state = terms->state;
    for (size_t i = 0; i < terms->told_count; i++) {
        const struct ToldRound *const told = &terms->told[i];
        if (!check_round(&terms->copy.log, told, error)) {
            json_object_set_new(state->record, DISPUTED,
                                json_pack("{ss sI sI si}", "id", terms->copy.id, "round",
                                          (json_int_t)told->round, "pair", (json_int_t)told->pair,
                                          "narrowing", (int)told->narrowing));
            state_save(state, &(Error){0}); /* the difference is the greater news */
            return false;
        }
    }
    terms->told_count = 0;
    return true;
}

/* The run counts its money by the prices that it began with. Voids take no score from it, and the
 * arms of an experiment that it joined are the platform's to change. */
static bool check_change(const Terms *terms, uint64_t revision, Error *error) {
    const ScheduleLog *const log = &terms->copy.log;
    const EntryIndex entry = log->entries[revision - 1];
    const bool is_refused = entry.kind == ENTRY_PRICE ||
                            (terms->state->has_created && ENTRY_TYPES[entry.kind].changes_arms);
    return !is_refused ||
           DIFFERS(error, "it gained an entry of the type '%s' for '%s' while the run went on",
                   ENTRY_TYPES[entry.kind].name, arm_of(log, entry.subject));
}

/* The status is asked for last, so it is never behind an honest schedule. */
static bool fetch_and_compare(Terms *terms, Error *error) {
    Remote *const sampler = &terms->connection->sampler;
    ScheduleCopy *const copy = &terms->copy;
    bool ok = true;
    bool is_ahead = true;
    for (unsigned fetches = 0; ok && is_ahead && fetches < MOST_FETCHES; fetches++) {
        const uint64_t before = copy->log.revision;
        json_t *status = NULL;
        ok = log_fetch(sampler, terms->state->name, copy, error) &&
             remote_call_json(sampler, &(RemoteCall){.experiment = terms->state->name}, &status,
                              error);
        is_ahead = reply_count(status, "revision") > copy->log.revision &&
                   (fetches == 0 || copy->log.revision > before);
        ok = ok && check_status(&copy->log, copy->id, status, !is_ahead, error);
        json_decref(status);
    }
    return ok || (error->kind == ERROR_SCHEDULE_GAP &&
                  DIFFERS(error, "its entries up to revision %" PRIu64 " are no longer all there",
                          copy->log.revision));
}

bool terms_carry(Terms *terms, Error *error) {
    const ScheduleLog *const log = &terms->copy.log;
    CarriedSoFar had = {0};
    bool ok = (terms->delivered > 0 ||
               carry_position(terms->connection, terms->state->name, &had, error)) &&
              fetch_and_compare(terms, error);
    while (ok && terms->checked < log->revision) {
        ok = check_change(terms, terms->checked + 1, error);
        terms->checked += ok;
    }
    ok = ok && check_told(terms, error);
    if (ok && !carry_copy(&terms->connection->recommender, terms->state->name, &terms->copy,
                          &terms->delivered, error)) {
        ok = error->kind == ERROR_SCHEDULE_REWRITTEN &&
             FAIL_AT(error, "the sampler's schedule is not the one that the recommender was given");
    }
    return ok && (had.revision <= log->revision ||
                  DIFFERS(error, "it has lost its entries after revision %" PRIu64, log->revision));
}

void terms_free(Terms *terms) {
    log_free(&terms->copy.log);
    free(terms->told);
}
