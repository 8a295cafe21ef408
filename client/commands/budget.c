#include "client/http/connection.h"
#include "client/http/reply.h"
#include "common/json/json_write.h"

#include <inttypes.h>
#include <math.h>

static bool print_budget(const RemoteCall *call, const json_t *reply, Error *error) {
    (void)error;
    if (reply_count(reply, "max_rounds") > 0) {
        terminal_line("%s has had %" PRIu64 " of %" PRIu64 " rounds.", call->experiment,
                      reply_count(reply, "rounds") - reply_count(reply, "voided"),
                      reply_count(reply, "max_rounds"));
    }
    if (!isnan(reply_number(reply, "max_spend"))) {
        terminal_line("%s has spent %.9g of %.9g.", call->experiment, reply_number(reply, "spent"),
                      reply_number(reply, "max_spend"));
    }
    return true;
}

static ExitCode budget(int argc, char **argv) {
    uint64_t max_rounds = 0;
    double max_spend = NAN;
    const Option options[] = {
        {"max-rounds", "N", "the new total of rounds", .count = &max_rounds, .least = 1},
        {"max-spend", "X", "the new total of money", .number = &max_spend},
    };
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_SAMPLER, &COMMAND_BUDGET, argc, argv,
                          &OPTION_GROUP("Options", options), 1, &arguments)) {
        return arguments.exit_code;
    }
    if (max_rounds == 0 && isnan(max_spend)) {
        return options_misuse(&COMMAND_BUDGET, "give --max-rounds or --max-spend");
    }
    Buffer body = {0};
    JsonWriter json = json_writer(&body);
    json_begin_object(&json, NULL);
    json_put_exact(&json, "max_rounds", max_rounds == 0 ? NAN : (double)max_rounds);
    json_put_exact(&json, "max_spend", max_spend);
    json_end_object(&json);
    const RemoteCall call = {"PATCH", arguments.operands[0], .body = buffer_text(&body)};
    Error error;
    const bool ok = buffer_ok(&body, &error) && connection_show(&connection, &connection.sampler,
                                                                &call, print_budget, NULL, &error);
    buffer_free(&body);
    return connection_finish(&connection, ok, &error);
}

const Command COMMAND_BUDGET = {
    .name = "budget",
    .operands = "NAME",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "raise an experiment's budget",
    .description =
        "Raises a budget that the experiment was created with, so that it goes on where it "
        "is. The schedule records that. Repeating it changes nothing.",
    .examples = "blindpick budget birds --max-rounds 1000",
    .run = budget,
};
