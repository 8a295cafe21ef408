#include "client/terminal/arm_files.h"

#include "client/http/json_ids.h"

static const struct {
    const char *name;
    const char *help;
    const char *prefix;
    const char *title;
    OptionGroup (*table_group)(TableFlags *flags, const char *title, const char *prefix);
} FILES[ARM_FILE_COUNT] = {
    {"history", "the arms' scores on past tasks: a table, dense or long, JSON Lines or .npy",
     "history-", "Reading the history", table_flags_group},
    {"kernel", "a row of features for each arm: a table or .npy", "kernel-", "Reading the kernel",
     table_flags_kernel_group},
    {"prior-mean", "one score for each arm, such as a leaderboard", "prior-mean-",
     "Reading the prior mean", table_flags_prior_mean_group},
    {"price", "what one trial of each arm costs: a table, .npy or JSON", "price-",
     "Reading the prices", table_flags_amount_group},
    {"history-groups", "the group of each past task, to judge how far the history carries over",
     NULL, NULL, NULL},
    {"arms", "the arms' ids, one a line", NULL, NULL, NULL},
};

void arm_files_declare(ArmFiles *files) {
    *files = (ArmFiles){.file_group = OPTION_GROUP("Arms", files->options)};
    for (size_t i = 0; i < ARM_FILE_COUNT; i++) {
        files->options[i] =
            (Option){FILES[i].name, "FILE", FILES[i].help, .string = &files->paths[i]};
    }
    files->options[0].string = NULL;
    files->options[0].list = &files->histories;
    for (size_t i = 0; i < ARM_TABLE_COUNT; i++) {
        files->table_groups[i] =
            FILES[i].table_group(&files->tables[i], FILES[i].title, FILES[i].prefix);
    }
}

bool arm_files_given(const ArmFiles *files) {
    bool given = files->histories.count > 0;
    for (size_t i = 0; i < ARM_FILE_COUNT; i++) {
        given |= files->paths[i] != NULL;
    }
    return given;
}

static bool add_named_arms(const char *const *arms, size_t count, Parameters *form, Error *error) {
    Buffer list = {0};
    JsonWriter json = json_writer(&list);
    const bool ok = json_put_given_ids(&json, NULL, arms, count, error) && buffer_ok(&list, error);
    parameters_add(form, "arms", buffer_text(&list));
    buffer_free(&list);
    return ok;
}

bool arm_files_add(const ArmFiles *files, const char *const *arms, size_t arm_count,
                   Parameters *form, Error *error) {
    if (arm_count > 0 && files->paths[ARM_FILE_COUNT - 1] != NULL) {
        return FAIL(error, ERROR_INVALID, "name the arms or give --arms, not both");
    }
    for (size_t i = 0; i < files->histories.count; i++) {
        if (!parameters_add_file(form, FILES[0].name, files->histories.items[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < ARM_FILE_COUNT; i++) {
        if (!parameters_add_file(form, FILES[i].name, files->paths[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < ARM_TABLE_COUNT; i++) {
        parameters_add_options(form, &files->table_groups[i]);
    }
    return (arm_count == 0 || add_named_arms(arms, arm_count, form, error)) &&
           parameters_ok(form, error);
}

bool arm_files_parse(const Parameters *form, ExperimentInput *input, Error *error) {
    return parameters_ok(form, error) &&
           experiment_input_from_form(&(Form){form->parts, form->count}, input, error);
}
