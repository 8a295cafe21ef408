#include "client/terminal/arm_files.h"

#include "client/http/json_ids.h"
#include "client/terminal/answer_files.h"
#include "client/terminal/reading_print.h"
#include "client/terminal/score_files.h"
#include "common/base/memory.h"

#include <math.h>

static const struct {
    const char *name;
    const char *help;
    const char *prefix;
    OptionGroup (*table_group)(TableFlags *flags, const char *prefix);
} FILES[ARM_FILE_COUNT] = {
    {"history", "the arms' scores on past tasks: a table, JSON Lines, .npy or a tool's folder",
     "history-", table_flags_group},
    {"kernel", "a row of features for each arm: a table or .npy", "kernel-",
     table_flags_kernel_group},
    {"prior-mean", "one score for each arm, such as a leaderboard", "prior-mean-",
     table_flags_prior_mean_group},
    {"price", "what one trial of each arm costs: a table, .npy or JSON", "price-",
     table_flags_amount_group},
    {"history-groups", "the group of each past task, to judge how far the history carries over",
     NULL, NULL},
    {"arms", "the arms' ids, one a line", NULL, NULL},
};

void arm_files_declare(ArmFiles *files) {
    *files = (ArmFiles){.file_group = OPTION_GROUP("Arms", files->options)};
    for (size_t i = 0; i < ARM_FILE_COUNT; i++) {
        files->options[i] =
            (Option){FILES[i].name, "FILE", FILES[i].help, .string = &files->paths[i]};
    }
    files->options[ARM_FILE_COUNT] =
        (Option){"history-gold", "FILE", "the right answers, where the history holds answers",
                 .string = &files->history_gold};
    files->options[ARM_FILE_HISTORY].string = NULL;
    files->options[ARM_FILE_HISTORY].list = &files->histories;
    for (size_t i = 0; i < ARM_TABLE_COUNT; i++) {
        files->table_groups[i] = FILES[i].table_group(&files->tables[i], FILES[i].prefix);
    }
}

bool arm_files_given(const ArmFiles *files) {
    bool given = files->histories.count > 0 || files->history_gold != NULL;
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

static void write_score(JsonWriter *json, const ScoreTable *table, Score score) {
    json_begin_array(json, NULL);
    json_put_text(json, NULL, ids_get(&table->arms, score.arm));
    json_put_text(json, NULL, ids_get(&table->tasks, score.task));
    json_put_exact(json, NULL, score.score);
    json_end_array(json);
}

/* An arm without a score, such as a worker who met no task with gold, is named by a missing one. */
static bool write_scores(const ScoreTable *table, Buffer *out, Error *error) {
    bool *const has_score = memory_new(table->arms.count, sizeof *has_score, error);
    if (has_score == NULL) {
        return false;
    }
    JsonWriter json = json_writer(out);
    json_begin_array(&json, NULL);
    for (size_t index = 0; index < table->history.score_count; index++) {
        write_score(&json, table, table->history.scores[index]);
        has_score[table->history.scores[index].arm] = true;
    }
    for (uint32_t arm = 0; arm < table->arms.count; arm++) {
        if (!has_score[arm]) {
            write_score(&json, table, (Score){arm, 0, NAN});
        }
    }
    json_end_array(&json);
    free(has_score);
    return buffer_ok(out, error);
}

/* A tool's logs are many and large, and hold the prompts, so only their scores are sent.
 * So are those of answers: the sampler has no code for gold. */
static bool add_scores(const ArmFiles *files, ScorePaths *found, Parameters *form, Error *error) {
    ScoreTable table;
    Buffer scores = {0};
    const TableOptions *const options = &files->tables[ARM_FILE_HISTORY].values;
    bool ok = files->history_gold == NULL
                  ? score_paths_read(found, options, &table, error)
                  : answer_files_grade(files->histories.items, files->histories.count, options,
                                       files->history_gold, &table, error);
    reading_name_file(&table.reading, FILES[ARM_FILE_HISTORY].name);
    reading_print_warnings(&table.reading);
    ok = ok && write_scores(&table, &scores, error);
    parameters_add(form, FILES[ARM_FILE_HISTORY].name, buffer_text(&scores));
    buffer_free(&scores);
    scores_free(&table);
    return ok;
}

static bool add_history(const ArmFiles *files, Parameters *form, Error *error) {
    const char *const tool = files->tables[ARM_FILE_HISTORY].values.tool;
    const bool is_read_here =
        (tool != NULL || files->history_gold != NULL) && files->histories.count > 0;
    ScorePaths found = {0};
    bool ok = files->history_gold == NULL || is_read_here ||
              FAIL(error, ERROR_INVALID, "--history-gold needs --history");
    for (size_t i = 0; ok && i < files->histories.count; i++) {
        ok = score_paths_add(&found, files->histories.items[i], tool, error) &&
             (is_read_here || parameters_add_file(form, FILES[ARM_FILE_HISTORY].name,
                                                  files->histories.items[i], error));
    }
    if (is_read_here) {
        ok = ok && add_scores(files, &found, form, error);
    } else {
        parameters_add_options(form, &files->table_groups[ARM_FILE_HISTORY]);
    }
    if (!ok) {
        error_qualify_options(error, FILES[ARM_FILE_HISTORY].name);
    }
    score_paths_free(&found);
    return ok;
}

bool arm_files_add(const ArmFiles *files, const char *const *arms, size_t arm_count,
                   Parameters *form, Error *error) {
    if (arm_count > 0 && files->paths[ARM_FILE_ARMS] != NULL) {
        return FAIL(error, ERROR_INVALID, "name the arms or give --arms, not both");
    }
    if (!add_history(files, form, error)) {
        return false;
    }
    for (size_t i = 0; i < ARM_FILE_COUNT; i++) {
        if (!parameters_add_file(form, FILES[i].name, files->paths[i], error)) {
            return false;
        }
    }
    for (size_t i = ARM_FILE_HISTORY + 1; i < ARM_TABLE_COUNT; i++) {
        parameters_add_options(form, &files->table_groups[i]);
    }
    return (arm_count == 0 || add_named_arms(arms, arm_count, form, error)) &&
           parameters_ok(form, error);
}

bool arm_files_parse(const Parameters *form, ExperimentInput *input, Error *error) {
    return parameters_ok(form, error) &&
           experiment_input_read(&(Form){form->parts, form->count}, text_of(NULL), GOAL_MAXIMIZE,
                                 input, error);
}
