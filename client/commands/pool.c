/* All that is done to a pool, but for changes of its arms, which are `arms --of-pool`. */
#include "client/http/connection.h"
#include "client/http/reply.h"
#include "client/terminal/arm_files.h"
#include "client/terminal/method_options.h"
#include "client/terminal/reading_print.h"
#include "common/base/memory.h"

#include <inttypes.h>

static bool print_pool(const RemoteCall *call, const json_t *reply, Error *error) {
    (void)error;
    reading_print_reply(reply, READING_AS_OUTPUT);
    if (json_is_true(json_object_get(reply, "dry_run"))) {
        terminal_line("Nothing was stored.");
        return true;
    }
    const uint64_t arms = reply_count(reply, "arms");
    const uint64_t scores = reply_count(reply, "scores");
    const uint64_t tasks = reply_count(reply, "tasks");
    terminal_line("%s has %" PRIu64 " arm%s, %" PRIu64 " active, and %" PRIu64
                  " score%s on %" PRIu64 " task%s.",
                  call->pool, arms, plural(arms), reply_count(reply, "active_arms"), scores,
                  plural(scores), tasks, plural(tasks));
    return true;
}

static bool print_takers(const RemoteCall *call, const json_t *reply, Error *error) {
    static const char *const MEMBERS[] = {"name", "due_in", NULL};
    const json_t *const takers = json_object_get(reply, "experiments");
    if (json_array_size(takers) == 0) {
        terminal_line("No experiment wants %s now.", call->arm);
        return true;
    }
    return reply_print_rows(takers, MEMBERS, "lr", error);
}

static bool add_pool(void *pools, json_t *item, Error *error) {
    return json_array_append(pools, item) == 0 || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

static bool print_pools(const ClientConnection *connection, json_t *pools, Error *error) {
    static const char *const MEMBERS[] = {"name", "arms", "active_arms", NULL};
    if (connection->json) {
        return reply_print_tree(json_pack("{sO}", "pools", pools), error);
    }
    if (json_array_size(pools) == 0) {
        terminal_line("No pools.");
        return true;
    }
    return reply_print_rows(pools, MEMBERS, "lrr", error);
}

static bool list_pools(ClientConnection *connection, Error *error) {
    json_t *const pools = json_array();
    const bool ok =
        remote_list(&connection->sampler, "/v1/pools", "pools", add_pool, pools, error) &&
        print_pools(connection, pools, error);
    json_decref(pools);
    return ok;
}

static bool remove_one(ClientConnection *connection, const RemoteCall *call, Error *error) {
    const char *const gone = call->arm == NULL ? call->pool : call->arm;
    if (!remote_call(&connection->sampler, call, error)) {
        return false;
    }
    if (connection->json) {
        return reply_print_tree(json_pack("{s[s]}", "deleted", gone), error);
    }
    terminal_line(call->arm == NULL ? "Deleted the pool %s." : "Erased %s from the pool.", gone);
    return true;
}

typedef struct {
    const char *name;
    const char *operands;
    size_t operand_count; /* with the action; one that takes files may name arms after those */
    bool takes_files;
    const char *method;
    const char *path;
    ReplyPrinter print; /* NULL where there is no reply */
} PoolAction;

static const PoolAction ACTIONS[] = {
    {"create", "a POOL, and its arms or files", 2, true, "PUT", NULL, print_pool},
    {"scores", "a POOL and a --history", 2, true, "POST", "/scores", print_pool},
    {"show", "a POOL", 2, false, NULL, NULL, print_pool},
    {"wanted", "a POOL and an ARM", 3, false, NULL, "/wanted", print_takers},
    {"erase", "a POOL and an ARM", 3, false, "DELETE", NULL, NULL},
    {"delete", "a POOL", 2, false, "DELETE", NULL, NULL},
    {"list", "nothing more", 1, false, NULL, NULL, NULL},
};

static ExitCode act(ClientConnection *connection, const PoolAction *action,
                    const Arguments *arguments, const Parameters *form) {
    const RemoteCall call = {action->method, .path = action->path,
                             .pool = action->operand_count > 1 ? arguments->operands[1] : NULL,
                             .arm = action->operand_count > 2 ? arguments->operands[2] : NULL,
                             .form = action->takes_files ? form : NULL};
    json_t *reply = NULL;
    Error error;
    const bool ok = call.pool == NULL       ? list_pools(connection, &error)
                    : action->print == NULL ? remove_one(connection, &call, &error)
                                            : connection_show(connection, &connection->sampler,
                                                              &call, action->print, &reply, &error);
    const json_t *const takers = json_object_get(reply, "experiments");
    const bool is_unwanted = takers != NULL && json_array_size(takers) == 0;
    json_decref(reply);
    const ExitCode code = connection_finish(connection, ok, &error);
    return ok && is_unwanted ? EXIT_NO_ANSWER : code;
}

static ExitCode pool(int argc, char **argv) {
    ArmFiles files;
    arm_files_declare(&files);
    const char *max_pulls = NULL;
    const char *goal = NULL;
    bool dry_run = false;
    const Option others[] = {
        option_goal(&goal),
        option_max_pulls(&max_pulls),
        {"dry-run", NULL, "show how the files are read, and store nothing", .flag = &dry_run},
    };
    const OptionGroup groups[] = {files.file_group, OPTION_GROUP("Arms", others),
                                  ARM_TABLE_GROUPS(files)};
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_SAMPLER, &COMMAND_POOL, argc, argv, groups,
                          COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    const PoolAction *action = ACTIONS;
    while (strcmp(action->name, arguments.operands[0]) != 0) {
        if (++action == ACTIONS + COUNT_OF(ACTIONS)) {
            return options_misuse(
                &COMMAND_POOL, "\"%s\" is not create, scores, show, wanted, erase, delete or list",
                arguments.operands[0]);
        }
    }
    const bool has_files = arm_files_given(&files) || arguments.count > action->operand_count;
    if (arguments.count < action->operand_count || has_files != action->takes_files ||
        (!has_files && (dry_run || goal != NULL || max_pulls != NULL))) {
        return options_misuse(&COMMAND_POOL, "pool %s takes %s", action->name, action->operands);
    }
    Parameters form = {0};
    if (dry_run) {
        parameters_add(&form, "dry_run", text_of("true"));
    }
    if (goal != NULL) {
        parameters_add(&form, "goal", text_of(goal));
    }
    Error error;
    const bool ok =
        arm_files_add(&files, (const char *const *)arguments.operands + action->operand_count,
                      arguments.count - action->operand_count, &form, &error) &&
        add_max_pulls(&form, max_pulls, &error);
    const ExitCode code = ok ? act(&connection, action, &arguments, &form)
                             : connection_finish(&connection, false, &error);
    parameters_free(&form);
    return code;
}

const Command COMMAND_POOL = {
    .name = "pool",
    .operands = "ACTION [POOL] [ARM]...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "keep one crowd for many experiments",
    .description =
        "A pool holds arms and what the platform knows of them. The ACTION is create, scores, "
        "show, wanted, erase, delete or list.\n"
        "'create' takes the files that an experiment does, and 'scores' more of its history, with "
        "new tasks and arms. 'blindpick create --pool' starts an experiment on it, and "
        "'blindpick arms --of-pool' changes its arms.\n"
        "'wanted' lists the experiments that would take an arm's offer now, the keenest first, and "
        "exits with 8 if there is none. 'erase' removes an arm with its history, for good. After "
        "'delete', the pool's experiments go on with the arms that they have.",
    .examples = "blindpick pool create crowd --history past.csv\n"
                "blindpick pool scores crowd --history today.csv\n"
                "blindpick pool wanted crowd ann",
    .run = pool,
};
