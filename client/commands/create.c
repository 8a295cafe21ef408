#include "client/http/connection.h"
#include "client/http/reply.h"
#include "client/terminal/arm_files.h"
#include "client/terminal/files.h"
#include "client/terminal/method_options.h"
#include "client/terminal/reading_print.h"

#include <inttypes.h>

static bool print_experiment(const RemoteCall *call, const json_t *reply, Error *error) {
    (void)error;
    const uint64_t arms = reply_count(reply, "arms");
    reading_print_reply(reply, READING_AS_OUTPUT);
    if (json_is_true(json_object_get(reply, "dry_run"))) {
        terminal_line("%s %s %" PRIu64 " arm%s. Nothing was stored.", call->experiment,
                      json_is_true(json_object_get(reply, "exists")) ? "already has these"
                                                                     : "would have",
                      arms, plural(arms));
        return true;
    }
    const uint64_t rounds = reply_count(reply, "rounds");
    terminal_line("%s has %" PRIu64 " arm%s and %" PRIu64
                  " round%s, with the schedule %s and the seed %" PRIu64 ".",
                  call->experiment, arms, plural(arms), rounds, plural(rounds),
                  reply_string(reply, "schedule"), reply_count(reply, "seed"));
    return true;
}

static ExitCode create(int argc, char **argv) {
    struct {
        const char *pool, *schedule, *goal, *reward_range, *spanner_c, *max_spend, *price_weight,
            *max_pulls;
        uint64_t select, max_rounds, dimension, seed;
        bool has_seed;
    } chosen = {0};
    const Option settings[] = {
        {"pool", "POOL", "take the arms, and what is known of them, from this pool",
         .string = &chosen.pool},
        option_goal(&chosen.goal),
        {"max-rounds", "N", "the budget", .count = &chosen.max_rounds, .least = 1},
        option_max_spend(&chosen.max_spend),
        option_price_weight(&chosen.price_weight),
        {"select", "K", "how many arms the requester wants (default: 1)", .count = &chosen.select,
         .least = 1},
        {"reward-range", "LOW,HIGH", "refuse rewards outside it", .string = &chosen.reward_range},
        option_schedule(&chosen.schedule),
        {"spanner-c", "C", "of the C-approximate spanner (default: 1)",
         .string = &chosen.spanner_c},
        {"dimension", "D", "in place of --kernel, where every round brings its own",
         .count = &chosen.dimension, .least = 1},
        {"seed", "N", "for a repeatable schedule (default: random)", .count = &chosen.seed,
         .given = &chosen.has_seed},
    };
    const char *json_path = NULL;
    bool dry_run = false;
    const Option others[] = {
        option_max_pulls(&chosen.max_pulls),
        {"dry-run", NULL, "show how the files are read, and create nothing", .flag = &dry_run},
        {"from-json", "FILE", "the whole request as JSON, in place of all other settings and files",
         .string = &json_path},
    };
    ArmFiles files;
    arm_files_declare(&files);
    const OptionGroup groups[] = {files.file_group, OPTION_GROUP("Settings", settings),
                                  OPTION_GROUP("Settings", others), ARM_TABLE_GROUPS(files)};
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_SAMPLER, &COMMAND_CREATE, argc, argv, groups,
                          COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    if (json_path == NULL && chosen.pool == NULL && arguments.count == 1 &&
        !arm_files_given(&files)) {
        return options_misuse(
            &COMMAND_CREATE,
            "name the arms, or give --history, --kernel, --prior-mean or --arms, or a --pool");
    }
    Parameters form = {0};
    Buffer body = {0};
    Error error;
    parameters_add_options(&form, &groups[1]);
    bool ok = arm_files_add(&files, (const char *const *)arguments.operands + 1,
                            arguments.count - 1, &form, &error) &&
              add_max_pulls(&form, chosen.max_pulls, &error);
    if (json_path != NULL && form.count > 0) {
        parameters_free(&form);
        return options_misuse(&COMMAND_CREATE,
                              "--from-json takes no other settings, arms or files");
    }
    RemoteCall call = {"PUT", arguments.operands[0], dry_run ? "?dry_run=true" : NULL,
                       .form = &form};
    if (json_path != NULL) {
        ok = ok && file_read(json_path, &body, &error);
        call.form = NULL;
        call.body = buffer_text(&body);
    }
    ok = ok &&
         connection_show(&connection, &connection.sampler, &call, print_experiment, NULL, &error);
    parameters_free(&form);
    buffer_free(&body);
    return connection_finish(&connection, ok, &error);
}

const Command COMMAND_CREATE = {
    .name = "create",
    .operands = "NAME [ARM]...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "create an experiment on the sampler",
    .description = "Creates the experiment from what the platform knows about the arms: a history, "
                   "a kernel, a prior mean, any of them together, or only their ids. The files are "
                   "sent as they are, and joined by arm id. The FILE - is standard input.\n"
                   "Repeating it with the same input changes nothing.",
    .examples = "blindpick create birds --history past.csv --max-rounds 500\n"
                "blindpick create fish --pool crowd\n"
                "blindpick create vendors ann bo cy --goal minimize",
    .run = create,
};
