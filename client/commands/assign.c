#include "client/http/connection.h"
#include "client/http/json_ids.h"
#include "client/http/reply.h"
#include "client/terminal/files.h"
#include "client/terminal/table_flags.h"
#include "common/base/limits.h"
#include "common/json/json_read.h"
#include "common/json/json_write.h"
#include "common/table/scores/id_list.h"
#include "common/table/scores/matrix.h"

typedef struct {
    uint64_t count;
    const char *tasks_path;
    uint64_t arms_per_task;
    const char *available_path;
    bool is_shortlist;
    bool tops_up;
    const char *offer;
    const char *kernel_path;
    TableFlags kernel_table;
    const char *idempotency_key;
} Order;

static bool add_id_file(JsonWriter *json, const char *member, const char *path, Error *error) {
    if (path == NULL) {
        return true;
    }
    IdTable ids = {0};
    const bool ok = file_read_ids(path, &ids, error);
    json_put_id_table(json, member, &ids);
    ids_free(&ids);
    return ok;
}

/* A file of ids, or a JSON object of counts by id, which the sampler checks. */
static bool add_available(JsonWriter *json, const char *path, Error *error) {
    if (path == NULL) {
        return true;
    }
    Buffer file = {0};
    IdTable ids = {0};
    json_t *counts = NULL;
    bool ok = file_read(path, &file, error);
    const Text text = buffer_text(&file);
    if (ok && json_text_is_object(text) && json_read(text, &counts, &(Error){0})) {
        json_put_tree(json, "available", counts);
    } else if (ok) {
        ok = (id_list_read(text, LIMIT_ARMS, &ids, error) ||
              FAIL_AT(error, "%s", file_label(path))) &&
             (ids.count > 0 || FAIL(error, ERROR_INVALID, "%s is empty", file_label(path)));
        json_put_id_table(json, "available", &ids);
    }
    ids_free(&ids);
    buffer_free(&file);
    return ok;
}

/* Rows without ids are for the active arms in order. */
static void write_kernel(JsonWriter *json, const LabelledMatrix *kernel) {
    const bool has_ids = kernel->arms.count > 0;
    (has_ids ? json_begin_object : json_begin_array)(json, "kernel");
    for (uint32_t arm = 0; arm < kernel->arm_count; arm++) {
        if (has_ids) {
            json_put_key(json, ids_get(&kernel->arms, arm));
        }
        json_put_exact_row(json, NULL, kernel->values + arm * kernel->width, kernel->width);
    }
    (has_ids ? json_end_object : json_end_array)(json);
}

static bool add_kernel(JsonWriter *json, const Order *order, Error *error) {
    if (order->kernel_path == NULL) {
        return true;
    }
    Buffer file = {0};
    LabelledMatrix kernel = {0};
    const bool ok = file_read(order->kernel_path, &file, error) &&
                    (matrix_read(buffer_text(&file), &order->kernel_table.values, &kernel, error) ||
                     FAIL_AT(error, "'kernel'"));
    if (!ok) {
        error_qualify_options(error, "kernel");
    } else {
        write_kernel(json, &kernel);
    }
    matrix_free(&kernel);
    buffer_free(&file);
    return ok;
}

static bool write_order(Buffer *body, const Order *order, const Arguments *arguments,
                        Error *error) {
    JsonWriter json = json_writer(body);
    json_begin_object(&json, NULL);
    if (order->count > 0) {
        json_put_count(&json, "count", order->count);
    }
    if (order->arms_per_task > 0) {
        json_put_count(&json, "arms_per_task", order->arms_per_task);
    }
    if (order->tops_up) {
        json_put_flag(&json, "top_up", true);
    }
    if (order->is_shortlist) {
        json_put_flag(&json, "shortlist", true);
    }
    const char *const *const tasks = (const char *const *)arguments->operands + 1;
    const bool ok = (arguments->count == 1 ||
                     json_put_given_ids(&json, "tasks", tasks, arguments->count - 1, error)) &&
                    add_id_file(&json, "tasks", order->tasks_path, error) &&
                    add_available(&json, order->available_path, error) &&
                    json_put_given_id(&json, "offer", order->offer, error) &&
                    add_kernel(&json, order, error);
    json_end_object(&json);
    return ok && buffer_ok(body, error);
}

static bool print_rounds(const RemoteCall *call, const json_t *reply, Error *error) {
    static const char *const MEMBERS[] = {"round", "arm", "task", NULL};
    (void)call;
    const json_t *const rounds = json_object_get(reply, "rounds");
    const json_t *const unknown = json_object_get(reply, "unknown_arms");
    if (json_is_string(json_array_get(unknown, 0))) {
        terminal_note("warning: passed over %zu id%s in --available that no arm has, such as '%s'",
                      json_array_size(unknown), plural(json_array_size(unknown)),
                      json_string_value(json_array_get(unknown, 0)));
    }
    if (json_array_size(rounds) == 0) {
        terminal_line("Declined: the design does not want this arm now.");
        return true;
    }
    return reply_print_rows(rounds, MEMBERS, "rll", error);
}

static ExitCode send_order(ClientConnection *connection, const Order *order,
                           const Arguments *arguments) {
    Buffer body = {0};
    Error error;
    bool ok = write_order(&body, order, arguments, &error);
    const RemoteCall call = {"POST", arguments->operands[0], "/rounds", .body = buffer_text(&body),
                             .idempotency_key = order->idempotency_key};
    json_t *reply = NULL;
    ok = ok &&
         connection_show(connection, &connection->sampler, &call, print_rounds, &reply, &error);
    const bool declined = json_array_size(json_object_get(reply, "rounds")) == 0;
    json_decref(reply);
    buffer_free(&body);
    const ExitCode code = connection_finish(connection, ok, &error);
    return ok && declined ? EXIT_NO_ANSWER : code;
}

static ExitCode assign(int argc, char **argv) {
    Order order = {0};
    const Option options[] = {
        {"count", "N", "this many rounds, for tasks without names", .count = &order.count,
         .least = 1},
        {"tasks", "FILE", "the tasks, one a line", .string = &order.tasks_path},
        {"arms-per-task", "K", "give each task to K different arms", .count = &order.arms_per_task,
         .least = 1},
        {"top-up", NULL, "give known tasks more arms, up to --arms-per-task",
         .flag = &order.tops_up},
        {"available", "FILE",
         "pick only among these arms: one a line, or JSON with the most rounds for each, {\"ann\": "
         "5}",
         .string = &order.available_path},
        {"shortlist", NULL, "say in the log that --available was worked out from scores",
         .flag = &order.is_shortlist},
        {"offer", "ARM", "one round for this arm, if the design wants it now",
         .string = &order.offer},
        {"kernel", "FILE", "this round's kernel, where the experiment has a --dimension",
         .string = &order.kernel_path},
        {"idempotency-key", "KEY", "a request that is repeated with its key gets the same rounds",
         .string = &order.idempotency_key},
    };
    const OptionGroup groups[] = {OPTION_GROUP("Options", options),
                                  table_flags_kernel_group(&order.kernel_table, "kernel-")};
    ClientConnection connection;
    Arguments arguments;
    if (!connection_parse(&connection, SIDE_SAMPLER, &COMMAND_ASSIGN, argc, argv, groups,
                          COUNT_OF(groups), &arguments)) {
        return arguments.exit_code;
    }
    const int ways = (arguments.count > 1) + (order.tasks_path != NULL) + (order.count > 0);
    if (ways > 1 || (ways == 0 && order.offer == NULL && order.kernel_path == NULL)) {
        return options_misuse(&COMMAND_ASSIGN, "give one of TASK..., --tasks and --count");
    }
    return send_order(&connection, &order, &arguments);
}

const Command COMMAND_ASSIGN = {
    .name = "assign",
    .operands = "NAME [TASK]...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "ask the sampler who gets the next tasks",
    .description =
        "Publishes rounds, and shows the arm for each. A task that is already known gets "
        "its old rounds back. The FILE - is standard input. The exit status is 8 when an "
        "offer is declined.",
    .examples = "blindpick assign birds --tasks photos.txt\n"
                "blindpick assign birds photo-17 --offer ann",
    .run = assign,
};
