#include "client/http/connection.h"
#include "client/http/json_ids.h"
#include "client/http/reply.h"
#include "client/replay/score_order.h"
#include "client/terminal/arm_files.h"
#include "client/terminal/method_options.h"
#include "common/json/json_write.h"

#include <inttypes.h>
#include <math.h>

/* The sampler takes one score a task, so several become their mean. */
static void write_history(JsonWriter *json, const IdTable *tasks, ScoreRun run) {
    json_begin_object(json, "history");
    for (size_t first = 0, end = 0; first < run.count; first = end) {
        double sum = 0;
        for (; end < run.count && run.scores[end].task == run.scores[first].task; end++) {
            sum += run.scores[end].score;
        }
        json_put_key(json, ids_get(tasks, run.scores[first].task));
        json_put_exact(json, NULL, sum / (double)(end - first));
    }
    json_end_object(json);
}

static void write_newcomers(JsonWriter *json, ExperimentInput *input) {
    const size_t width = input->settings.dimension;
    score_order_sort(&input->history);
    json_begin_array(json, "add");
    for (uint32_t arm = 0; arm < input->arms.count; arm++) {
        json_begin_object(json, NULL);
        json_put_text(json, "arm", ids_get(&input->arms, arm));
        if (input->kernel != NULL) {
            json_put_exact_row(json, "kernel", input->kernel + arm * width, width);
        }
        if (input->has_history) {
            write_history(json, &input->history_tasks, score_order_of_arm(&input->history, arm));
        }
        if (input->prior_mean != NULL) {
            json_put_exact(json, "prior_mean", input->prior_mean[arm]);
        }
        const Entry entry = experiment_input_arm(input, arm);
        if (input->settings.priced) {
            json_put_exact(json, "price", entry.price);
        }
        if (entry.max_pulls > 0) {
            json_put_count(json, "max_pulls", entry.max_pulls);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static bool write_prices(JsonWriter *json, const ExperimentInput *input, Error *error) {
    if (!input->settings.priced) {
        return FAIL(error, ERROR_INVALID, "give the new prices in --price");
    }
    json_begin_object(json, "price");
    for (uint32_t arm = 0; arm < input->arms.count; arm++) {
        json_put_key(json, ids_get(&input->arms, arm));
        json_put_exact(json, NULL, input->prices[arm]);
    }
    json_end_object(json);
    return true;
}

static bool write_change(Buffer *body, const ArmFiles *files, const char *max_pulls,
                         const Arguments *arguments, Error *error) {
    const char *const action = arguments->operands[0];
    Parameters form = {0};
    ExperimentInput input = {0};
    bool ok = arm_files_add(files, (const char *const *)arguments->operands + 2,
                            arguments->count - 2, &form, error) &&
              add_max_pulls(&form, max_pulls, error) && arm_files_parse(&form, &input, error) &&
              (input.groups.of_task == NULL ||
               FAIL(error, ERROR_INVALID, "--history-groups is given once, at creation"));
    if (ok) {
        JsonWriter json = json_writer(body);
        json_begin_object(&json, NULL);
        if (strcmp(action, "add") == 0) {
            write_newcomers(&json, &input);
        } else if (strcmp(action, "price") == 0) {
            ok = write_prices(&json, &input, error);
        } else {
            json_put_id_table(&json, action, &input.arms);
        }
        json_end_object(&json);
    }
    experiment_input_free(&input);
    parameters_free(&form);
    return ok && buffer_ok(body, error);
}

static bool print_counts(const RemoteCall *call, const json_t *reply, Error *error) {
    (void)error;
    const uint64_t active = reply_count(reply, "active_arms");
    terminal_line("%s has %" PRIu64 " active arm%s and %" PRIu64 " retired.",
                  call->pool == NULL ? call->experiment : call->pool, active, plural(active),
                  reply_count(reply, "arms") - active);
    return true;
}

static ExitCode arms(int argc, char **argv) {
    ArmFiles files;
    arm_files_declare(&files);
    const char *max_pulls = NULL;
    bool of_pool = false;
    const Option limits[] = {
        option_max_pulls(&max_pulls),
        {"of-pool", NULL, "NAME is a pool, and its live experiments follow", .flag = &of_pool}};
    const OptionGroup groups[] = {files.file_group, OPTION_GROUP("Arms", limits),
                                  ARM_TABLE_GROUPS(files)};
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_SAMPLER, &COMMAND_ARMS, argc, argv, groups,
                          COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    const char *const action = arguments.operands[0];
    if (strcmp(action, "add") != 0 && strcmp(action, "retire") != 0 &&
        strcmp(action, "restore") != 0 && strcmp(action, "price") != 0) {
        return options_misuse(&COMMAND_ARMS, "\"%s\" is not add, retire or restore, nor price",
                              action);
    }
    if (arguments.count == 2 && !arm_files_given(&files)) {
        return options_misuse(&COMMAND_ARMS, "name the arms, or give a file of them");
    }
    Buffer body = {0};
    Error error;
    bool ok = write_change(&body, &files, max_pulls, &arguments, &error);
    RemoteCall call = {"PATCH", .path = "/arms", .body = buffer_text(&body)};
    *(of_pool ? &call.pool : &call.experiment) = arguments.operands[1];
    ok = ok && connection_show(&connection, &connection.sampler, &call, print_counts, NULL, &error);
    buffer_free(&body);
    return connection_finish(&connection, ok, &error);
}

const Command COMMAND_ARMS = {
    .name = "arms",
    .operands = "add|retire|restore|price NAME [ARM]...",
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .summary = "add, retire or restore arms, or change their prices",
    .description =
        "Changes who takes part in the experiment. The arms are those that are named, or "
        "those in the files. A retired arm gets no more rounds.\n"
        "A newcomer needs a row in --kernel if the experiment has a kernel, with the "
        "columns in the same order. It may have a history, on the tasks of the first one or, in a "
        "pool, on any. It needs "
        "a --price if the others have one.\n"
        "A new price counts for the rounds to come. Earlier rounds keep theirs.",
    .examples = "blindpick arms add birds --history newcomers.csv\n"
                "blindpick arms retire birds ann bo\n"
                "blindpick arms retire --of-pool crowd cy\n"
                "blindpick arms price models --price new-prices.csv",
    .run = arms,
};
