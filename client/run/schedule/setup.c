#include "client/run/schedule/setup.h"

#include "client/http/log_fetch.h"
#include "client/http/reply.h"
#include "client/run/arm_choice.h"
#include "client/run/schedule/arm_changes.h"
#include "common/json/number.h"

#include <math.h>

/* An experiment as a daemon shows it. `*status` is NULL where it has none of that name. */
static bool look_up(Remote *remote, const char *name, json_t **status, Error *error) {
    return remote_call_json(remote, &(RemoteCall){.experiment = name}, status, error) ||
           error->kind == ERROR_NOT_FOUND;
}

/* The id is not on record in a folder of format 1, or after a crash just as it was created. */
static bool is_on_record(const State *state, const json_t *status) {
    return status != NULL &&
           (state->id[0] != '\0'
                ? strcmp(reply_string(status, "id"), state->id) == 0
                : state->has_created && reply_count(status, "seed") == state->seed);
}

static bool fail_elsewhere(const State *state, const Remote *remote, Error *error) {
    return FAIL(error, ERROR_EXPERIMENT_EXISTS,
                "the %s at %s does not have the experiment %s of the run in %s. --move sends its "
                "files and tasks to the sampler, and its scores to the recommender",
                remote->role, remote->url, state->name, state->folder);
}

static void say_what_is_sent(const RunRequest *request, const State *state, bool creates) {
    static const char *const PARTS[][2] = {
        {"history", "the history with its scores and task names"},
        {"kernel", "the kernel"},
        {"prior_mean", "the prior mean"},
        {"price", "the prices"},
        {"price_weight", "the price weight"},
    };
    Buffer sent = {0};
    buffer_add_string(&sent, "the arms' ids");
    for (size_t i = 0; creates && i < COUNT_OF(PARTS); i++) {
        for (const FormPart *part = request->form.parts;
             part < request->form.parts + request->form.count; part++) {
            if (strcmp(part->name, PARTS[i][0]) == 0 &&
                !text_equal(part->content, text_of("unknown"))) {
                buffer_printf(&sent, ", %s", PARTS[i][1]);
                break;
            }
        }
    }
    if (request->tasks_path != NULL) {
        buffer_add_string(&sent, state->hides_tasks ? "; and pseudonyms in place of the task lines"
                                                    : ", the task lines");
    }
    terminal_note("sending to the sampler at %s, as written: %s", request->connection.sampler.url,
                  buffer_text(&sent).data);
    buffer_free(&sent);
}

/* What is left of an earlier run in the folder would be in the way. */
static bool clear_own_daemons(ClientConnection *connection, const char *name, Error *error) {
    const RemoteCall call = {"DELETE", name, .path = "?forever=true"};
    return (remote_call(&connection->sampler, &call, error) || error->kind == ERROR_NOT_FOUND) &&
           (remote_call(&connection->recommender, &call, error) || error->kind == ERROR_NOT_FOUND);
}

/* This cap binds nothing, but tells the sampler that trials are scarce and money is not. */
static uint64_t max_rounds_for(const RunRequest *request) {
    return isnan(request->rules.max_spend) && parameters_have(&request->form, "price")
               ? LIMIT_ROUNDS
               : 0;
}

static bool create(RunRequest *request, State *state, Error *error) {
    ClientConnection *const connection = &request->connection;
    if (!request_has_arms(request)) {
        return FAIL(error, ERROR_NOT_FOUND,
                    "the sampler has no experiment %s to join; give the arms to create it",
                    state->name);
    }
    if (state->has_own_daemons && !clear_own_daemons(connection, state->name, error)) {
        return false;
    }
    const char *const weight = request_weight_for_sampler(request, state->has_own_daemons);
    if (weight != NULL) {
        parameters_add(&request->form, "price_weight", text_of(weight));
    }
    if (max_rounds_for(request) > 0) {
        parameters_add_count(&request->form, "max_rounds", max_rounds_for(request));
    }
    if (!state->has_own_daemons) {
        say_what_is_sent(request, state, true);
    }
    state->id[0] = '\0';
    state->has_created = true;
    parameters_add_count(&request->form, "seed", state->seed);
    const RemoteCall call = {"PUT", state->name, .form = &request->form};
    if (state_save(state, error) && remote_call(&connection->sampler, &call, error)) {
        return true;
    }
    if (error->kind == ERROR_EXPERIMENT_EXISTS) {
        error_append(error, ". It has scores already; to join it, leave out the arms");
    } else if (error->kind == ERROR_FORBIDDEN) {
        error_append(error, ". To join an experiment that the platform created, give its --name");
    }
    return false;
}

/* A request with arms may be a new run that reuses a name by mistake, and must not mix its scores
 * with another's. */
static bool may_join(RunRequest *request, const State *state, bool *joins, Error *error) {
    json_t *copy = NULL;
    const bool ok = look_up(&request->connection.recommender, state->name, &copy, error);
    *joins = !request_has_arms(request) || reply_count(copy, "feedback") == 0;
    json_decref(copy);
    return ok;
}

static bool find_or_create(Setup *setup, RunRequest *request, State *state, Error *error) {
    Remote *const sampler = &request->connection.sampler;
    json_t *status = NULL;
    const bool answered = look_up(sampler, state->name, &status, error);
    const bool exists = status != NULL;
    setup->is_new_to_state = !is_on_record(state, status);
    json_decref(status);
    if (!answered) {
        return false;
    }
    bool joins = false;
    if (setup->is_new_to_state && !state->has_own_daemons) {
        if (state->journal.score_count > 0 && !request->move) {
            return fail_elsewhere(state, sampler, error);
        }
        state->hides_tasks = !request->reveal_tasks;
        if (exists && !may_join(request, state, &joins, error)) {
            return false;
        }
    }
    if (setup->is_new_to_state && !joins) {
        state->has_changed_files = false;
        const bool ok = create(request, state, error);
        if (ok && exists && !state->has_own_daemons && state->journal.score_count == 0) {
            terminal_note(
                "warning: the same arms and --seed made the experiment %s before, and its scores "
                "count; if they came from another command, give another --name",
                state->name);
        }
        return ok;
    }
    state->has_created &= !joins;
    if (request->reveal_tasks && state->hides_tasks) {
        terminal_note("the run began with pseudonyms, and keeps them in spite of --reveal-tasks");
    }
    if (!state->has_own_daemons) {
        say_what_is_sent(request, state, false);
    }
    return true;
}

static bool check_recommender(RunRequest *request, const State *state, Error *error) {
    if (!state->has_new_recommender || state->journal.score_count == 0 || request->move) {
        return true;
    }
    Remote *const recommender = &request->connection.recommender;
    json_t *status = NULL;
    const bool ok = look_up(recommender, state->name, &status, error) &&
                    (is_on_record(state, status) || fail_elsewhere(state, recommender, error));
    json_decref(status);
    return ok;
}

static bool fetch(Setup *setup, Remote *remote, State *state, Error *error) {
    const bool ok = log_fetch(remote, state->name, &setup->schedule, error);
    memcpy(state->id, setup->schedule.id, sizeof state->id);
    return ok;
}

/* That a run resumes says that it stopped, perhaps for its failures, so the sampler is not told. */
static bool resume_from_copy(Setup *setup, RunRequest *request, const State *state, Error *error) {
    if (state->has_own_daemons || state->drawn_for != state->draw_inputs || request->move) {
        return true;
    }
    ScheduleCopy *const copy = &setup->schedule;
    const bool has_copy = log_fetch(&request->connection.recommender, state->name, copy, error);
    setup->is_drawn_ahead = has_copy && strcmp(copy->id, state->id) == 0 &&
                            copy->log.round_count >= state->drawn_rounds;
    if (!setup->is_drawn_ahead) {
        log_free(&copy->log);
        *copy = (ScheduleCopy){0};
    }
    return has_copy || error->kind == ERROR_NOT_FOUND;
}

static bool choose_arms(Setup *setup, const RunRequest *request, const ExperimentInput *input,
                        Error *error) {
    const ScheduleLog *const log = &setup->schedule.log;
    free(setup->wanted);
    setup->wanted = arm_choice_make(request, &log->arm_ids, log->prices, &input->arms, error);
    return setup->wanted != NULL;
}

static bool update_arms(Setup *setup, RunRequest *request, const ExperimentInput *input,
                        State *state, Error *error) {
    Remote *const sampler = &request->connection.sampler;
    const size_t known = setup->schedule.log.arm_count;
    bool changed = false;
    if (!arm_changes_add(sampler, state->name, &setup->schedule.log, input, &changed, error) ||
        (changed && !fetch(setup, sampler, state, error))) {
        return false;
    }
    const size_t added = setup->schedule.log.arm_count - known;
    if (added > 0) {
        terminal_note("added %zu arm%s, which will catch up with the others", added, plural(added));
    }
    if (state->has_changed_files) {
        terminal_note(
            "the arms that the run had keep the prior and features that they started with");
    }
    return choose_arms(setup, request, input, error) &&
           arm_changes_retire(sampler, state->name, &setup->schedule.log, setup->wanted, &changed,
                              error) &&
           (!changed || fetch(setup, sampler, state, error));
}

static bool check_creation(const Setup *setup, const RunRequest *request,
                           const ExperimentInput *input, const State *state, Error *error) {
    const char *const weight = request_weight_for_sampler(request, state->has_own_daemons);
    Settings settings = input->settings;
    settings.seed = state->seed;
    settings.max_rounds = max_rounds_for(request);
    settings.price_weight_unknown =
        weight != NULL && !number_parse(text_of(weight), &settings.price_weight);
    return terms_check_creation(&setup->schedule.log, input, &settings, !state->has_own_daemons,
                                error);
}

static bool reach_sampler(Setup *setup, RunRequest *request, const ExperimentInput *input,
                          State *state, Error *error) {
    state->drawn_for = 0;
    if (!find_or_create(setup, request, state, error)) {
        return false;
    }
    /* The id goes on record only once the schedule has passed. */
    const bool is_unchecked =
        state->has_created && request_has_arms(request) &&
        (setup->is_new_to_state || (state->id[0] == '\0' && state->journal.count == 0));
    if (!fetch(setup, &request->connection.sampler, state, error)) {
        return false;
    }
    if (setup->is_new_to_state && !state->has_created) {
        terminal_note(
            "joining the experiment %s, with the prior and settings that it has; its goal is to %s",
            state->name, GOAL_NAMES[setup->schedule.log.settings.goal]);
    }
    return !is_unchecked || check_creation(setup, request, input, state, error);
}

bool setup_experiment(Setup *setup, RunRequest *request, const ExperimentInput *input, State *state,
                      Error *error) {
    if (!check_recommender(request, state, error) ||
        !resume_from_copy(setup, request, state, error) ||
        (!setup->is_drawn_ahead && !reach_sampler(setup, request, input, state, error))) {
        return false;
    }
    const ScheduleLog *const log = &setup->schedule.log;
    const size_t known_arms = log->arm_count;
    const bool may_change_arms =
        !setup->is_drawn_ahead && state->has_created && request_has_arms(request);
    if (!(may_change_arms ? update_arms(setup, request, input, state, error)
                          : choose_arms(setup, request, input, error))) {
        return false;
    }
    const char *const usual_goal = state->has_created ? GOAL_NAMES[settings_default().goal] : NULL;
    const Asked asked = {input, request->goal != NULL ? request->goal : usual_goal,
                         state->has_created, setup->wanted, known_arms};
    return terms_check_request(log, &asked, error) &&
           terms_accept(&setup->terms, &request->connection, state, &setup->schedule, error) &&
           (setup->is_drawn_ahead || terms_carry(&setup->terms, error)) && state_save(state, error);
}

void setup_free(Setup *setup) {
    log_free(&setup->schedule.log);
    terms_free(&setup->terms);
    free(setup->wanted);
}
