/* The relay keeps nothing that it needs: the recommender says where each schedule resumes. What it
 * remembers only saves requests, and keeps one failure from being reported over and over. */
#include "client/http/carriers.h"
#include "client/http/reply.h"
#include "client/http/url.h"
#include "client/terminal/signals.h"
#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/ids.h"

#include <inttypes.h>
#include <math.h>

enum {
    PAGES_PER_TURN = 8,   /* then the other experiments go first */
    CHECKS_PER_PASS = 50, /* of experiments without news, in case the recommender lost them */
    PATIENCE_SECONDS = 60,
    LONGEST_PAUSE_SECONDS = 15
};

static const double QUICK_ERRAND_SECONDS = 0.25;
static const double GLANCE_SECONDS = 0.01; /* at each slow errand in turn */

/* A failure that lasts. */
typedef struct {
    ErrorKind kind;
    double pause;
    double retry_at;
} Backoff;

typedef struct {
    Carriage carriage;
    bool is_out; /* a carrier has it */
    Backoff backoff;
} Followed;

typedef struct {
    IdTable names;
    Followed *items;
    size_t capacity;
} Roster;

typedef struct {
    ClientConnection connection;
    Carriers carriers;
    bool once;
    double interval;
    IdTable wanted; /* empty for all */
    Roster roster;
    Roster previous; /* while `roster` is listed anew */
    size_t passes;
    size_t first;    /* of a pass; it moves on from an experiment whose requests get no reply */
    bool unfinished; /* a schedule has used up its turn */
    ExitCode first_failure;
} Relay;

static void roster_free(Roster *roster) {
    ids_free(&roster->names);
    free(roster->items);
    *roster = (Roster){0};
}

static bool enlist(void *context, json_t *item, Error *error) {
    Relay *const relay = context;
    const Text name = text_of(reply_string(item, "name"));
    if (relay->wanted.count > 0 && ids_find(&relay->wanted, name) == NO_INDEX) {
        return true;
    }
    Roster *const roster = &relay->roster;
    uint32_t index = 0;
    if (!ARRAY_RESERVE(roster->items, roster->capacity, roster->names.count + 1, error) ||
        !ids_intern(&roster->names, name, &index, error)) {
        return false;
    }
    Followed *const followed = &roster->items[index];
    const char *const id = reply_string(item, "id");
    const uint32_t before = ids_find(&relay->previous.names, name);
    const bool known =
        before != NO_INDEX && strcmp(relay->previous.items[before].carriage.id, id) == 0;
    *followed = known ? relay->previous.items[before] : (Followed){0};
    snprintf(followed->carriage.id, sizeof followed->carriage.id, "%s", id);
    followed->carriage.revision = reply_count(item, "revision");
    return true;
}

static bool list_schedules(Relay *relay, Error *error) {
    relay->previous = relay->roster;
    relay->roster = (Roster){0};
    const bool ok =
        remote_list(&relay->connection.sampler, "/v1/schedules", "schedules", enlist, relay, error);
    roster_free(ok ? &relay->previous : &relay->roster);
    if (!ok) {
        relay->roster = relay->previous;
    }
    return ok;
}

static void note_failure(Relay *relay, Backoff *backoff, const Error *error) {
    if (error->kind != backoff->kind && signals_stop_request() == STOP_NOT_ASKED) {
        const ExitCode code = exit_report(error);
        relay->first_failure = relay->first_failure == EXIT_OK ? code : relay->first_failure;
    }
    backoff->kind = error->kind;
    backoff->pause = fmax(relay->interval, fmin(2 * backoff->pause, LONGEST_PAUSE_SECONDS));
    backoff->retry_at = clock_seconds() + backoff->pause;
}

static bool print_position(const Relay *relay, const char *name, CarriedSoFar position,
                           Error *error) {
    if (relay->connection.json) {
        return reply_print_tree(json_pack("{ss sI sI}", "name", name, "revision",
                                          (json_int_t)position.revision, "rounds",
                                          (json_int_t)position.rounds),
                                error);
    }
    terminal_line("%s: the recommender has %" PRIu64 " round%s (revision %" PRIu64 ")", name,
                  position.rounds, plural(position.rounds), position.revision);
    fflush(stdout);
    return true;
}

static bool is_due(const Relay *relay, uint32_t index) {
    const Followed *const followed = &relay->roster.items[index];
    const Carriage *const carriage = &followed->carriage;
    const bool is_current =
        carriage->delivered && carriage->position.revision == carriage->revision;
    const size_t stride = 1 + relay->roster.names.count / CHECKS_PER_PASS;
    return !followed->is_out && clock_seconds() >= followed->backoff.retry_at &&
           (!is_current || (relay->passes + index) % stride == 0);
}

/* Fails where every other experiment would fail in the same way. */
static bool take_back(Relay *relay, Errand *errand, Error *error) {
    const Text name = {errand->name, strlen(errand->name)};
    const uint32_t index = ids_find(&relay->roster.names, name);
    if (index == NO_INDEX ||
        strcmp(relay->roster.items[index].carriage.id, errand->carriage.id) != 0) {
        return true; /* it has left the sampler meanwhile */
    }
    Followed *const followed = &relay->roster.items[index];
    errand->carriage.revision = followed->carriage.revision;
    followed->carriage = errand->carriage;
    followed->is_out = false;
    if (errand->ok) {
        followed->backoff = (Backoff){0};
        relay->unfinished |= errand->carriage.position.revision < errand->carriage.revision;
        return !errand->has_news ||
               print_position(relay, errand->name, errand->carriage.position, error);
    }
    if (errand->is_cut_off) {
        relay->first = index + 1;
        *error = errand->error;
        return false;
    }
    error_locate(&errand->error, "%s", errand->name);
    note_failure(relay, &followed->backoff, &errand->error);
    if (errand->error.kind == ERROR_DELETED) {
        followed->backoff.retry_at = INFINITY;
    }
    return true;
}

static bool await(Relay *relay, Carrier *carrier, double seconds, Error *error) {
    return !carriers_await(&relay->carriers, carrier, seconds) ||
           take_back(relay, &carrier->errand, error);
}

static bool await_each(Relay *relay, double seconds, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < MOST_CARRIERS; i++) {
        ok = await(relay, &relay->carriers.all[i], seconds, error);
    }
    return ok;
}

/* Errands go one after another while they are quick. A slow one is left to come back later. */
static bool follow(Relay *relay, uint32_t index, Error *error) {
    while (relay->carriers.out_count == MOST_CARRIERS) {
        if (!await_each(relay, GLANCE_SECONDS, error)) {
            return false;
        }
    }
    Followed *const followed = &relay->roster.items[index];
    Errand errand = {.most_pages = relay->once ? SIZE_MAX : PAGES_PER_TURN,
                     .carriage = followed->carriage};
    snprintf(errand.name, sizeof errand.name, "%s", ids_get(&relay->roster.names, index).data);
    Carrier *carrier = NULL;
    followed->is_out = carriers_send(&relay->carriers, &errand, &carrier, error);
    return followed->is_out && await(relay, carrier, QUICK_ERRAND_SECONDS, error);
}

static bool carry_due(Relay *relay, Error *error) {
    const size_t count = relay->roster.names.count;
    bool ok = await_each(relay, 0, error);
    for (size_t turn = 0; ok && turn < count; turn++) {
        const uint32_t index = (uint32_t)((relay->first + turn) % count);
        ok = !is_due(relay, index) || follow(relay, index, error);
    }
    return ok && await_each(relay, relay->once ? INFINITY : 0, error);
}

/* A relay that keeps running waits for them. */
static void report_absent(Relay *relay) {
    for (uint32_t i = 0; i < relay->wanted.count; i++) {
        const Text name = ids_get(&relay->wanted, i);
        if (ids_find(&relay->roster.names, name) == NO_INDEX) {
            Error error;
            error_set(&error, ERROR_NOT_FOUND, "%s: the sampler lists no such experiment",
                      name.data);
            note_failure(relay, &(Backoff){0}, &error);
        }
    }
}

static bool pass(Relay *relay, Error *error) {
    relay->unfinished = false;
    if (!list_schedules(relay, error)) {
        return false;
    }
    if (relay->passes++ == 0) {
        report_absent(relay);
    }
    return carry_due(relay, error);
}

static void sleep_until(double moment) {
    while (clock_seconds() < moment && signals_stop_request() == STOP_NOT_ASKED) {
        signals_wait(moment - clock_seconds());
    }
}

/* Ends early once none is out, or a schedule wants another turn. */
static bool await_until(Relay *relay, double moment, Error *error) {
    bool ok = true;
    while (ok && relay->carriers.out_count > 0 && !relay->unfinished && clock_seconds() < moment) {
        ok = await_each(relay, GLANCE_SECONDS, error);
    }
    return ok;
}

static void keep_relaying(Relay *relay) {
    terminal_note("relaying every %g s until stopped", relay->interval);
    Backoff outage = {0};
    while (signals_stop_request() == STOP_NOT_ASKED) {
        const double started = clock_seconds();
        Error error;
        if (!pass(relay, &error) || !await_until(relay, started + relay->interval, &error)) {
            note_failure(relay, &outage, &error);
            sleep_until(outage.retry_at);
            continue;
        }
        if (outage.kind != ERROR_NONE && relay->carriers.out_count == 0) {
            terminal_note("relaying again");
            outage = (Backoff){0};
        }
        sleep_until(relay->unfinished ? started : started + relay->interval);
    }
}

static ExitCode relay_named(Relay *relay, const Arguments *names) {
    Error error;
    for (size_t i = 0; i < names->count; i++) {
        uint32_t index = 0;
        if (!ids_intern(&relay->wanted, text_of(names->operands[i]), &index, &error)) {
            return exit_report(&error);
        }
    }
    bool unused = false;
    if (!url_check(&relay->connection.sampler, &unused, &error) ||
        !url_check(&relay->connection.recommender, &unused, &error)) {
        return exit_report(&error);
    }
    if (!relay->once) {
        signals_catch(STOP_NOW);
        keep_relaying(relay);
        return EXIT_OK;
    }
    if (!pass(relay, &error)) {
        return exit_report(&error);
    }
    if (relay->roster.names.count == 0 && names->count == 0) {
        terminal_note("the sampler lists no experiments");
    }
    return relay->first_failure;
}

static ExitCode relay_command(int argc, char **argv) {
    Relay relay = {.interval = 1};
    const Option options[] = {
        {"once", NULL, "carry what there is now, and exit", .flag = &relay.once},
        {"interval", "SECONDS", "time between passes (default: 1)", .number = &relay.interval},
    };
    Arguments arguments;
    if (!connection_parse(&relay.connection, SIDE_BOTH, &COMMAND_RELAY, argc, argv,
                          &OPTION_GROUP("Options", options), 1, &arguments)) {
        return arguments.exit_code;
    }
    if (relay.interval <= 0) {
        return options_misuse(&COMMAND_RELAY, "--interval must be above 0");
    }
    relay.connection.sampler.patience_seconds = PATIENCE_SECONDS;
    relay.connection.recommender.patience_seconds = PATIENCE_SECONDS;
    relay.carriers.model = &relay.connection;
    const ExitCode code = relay_named(&relay, &arguments);
    carriers_close(&relay.carriers);
    connection_close(&relay.connection);
    roster_free(&relay.roster);
    ids_free(&relay.wanted);
    return code;
}

const Command COMMAND_RELAY = {
    .name = "relay",
    .operands = "[NAME]...",
    .most_operands = ANY_NUMBER,
    .summary = "carry schedules from the sampler to the recommender",
    .description =
        "Carries the schedules of the named experiments, or of all that its token sees, from the "
        "sampler to the recommender. It uses only the schedule routes, so the role schedule is "
        "enough on both sides, and it learns nothing about feedback.\n"
        "It keeps no files, and runs until Ctrl-C or SIGTERM. While a daemon is away it tries "
        "again, ever less often. An experiment that fails is reported, and the others go on; "
        "so they do beside one that is slow.",
    .examples = "blindpick relay --once\n"
                "blindpick relay --sampler https://platform.example --sampler-token-file token",
    .run = relay_command,
};
