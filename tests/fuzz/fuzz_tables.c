/* Every reader of tables, and the export's promise that any id or answer comes back exactly. */
#include "common/base/memory.h"
#include "common/estimate/summary/reward.h"
#include "common/json/number.h"
#include "common/table/answers/answer_file.h"
#include "common/table/answers/spelling.h"
#include "common/table/scores/groups.h"
#include "common/table/scores/id_list.h"
#include "server/recommender/feedback/feedback_csv.h"
#include "tests/fuzz/fuzz.h"

static const TableOptions OPTIONS[] = {
    {.arms_as_columns = true},
    {.id_column = {{"arm,x"}, 1}, .drop = {{"y"}, 1}},
    {.task_column = "x", .score_column = "y", .dialect = {.decimal = "point"}},
    {.dialect = {.separator = "semicolon", .decimal = "comma"}},
    {.task_column = "s.id", .score_column = "s.v.0", .score_map = "C=1,I=0", .where = {{"m=a"}, 1}},
    {.answer_column = "x", .gold_column = "y", .arm = {{"ann"}, 1}},
    {.task_column = "s.id", .score_column = "s.*.v", .where = {{"m!=a"}, 1}, .keep = {{"x,y"}, 1}},
    {.score_column = "y"},
    {.tool = "inspect"},
    {.tool = "label-studio"},
};

static bool try_groups(Text file) {
    Error error = {0};
    IdTable tasks = {0};
    TaskGroups groups;
    REQUIRE(id_list_count(&tasks, 2, &error));
    const bool ok = explained(groups_read(file, &tasks, &groups, &error), &error);
    for (size_t task = 0; ok && task < tasks.count; task++) {
        REQUIRE(groups.of_task[task] < groups.names.count || groups.of_task[task] == NO_INDEX);
    }
    groups_free(&groups);
    ids_free(&tasks);
    return ok;
}

static bool try_answers(Text content, const TableOptions *options) {
    Error error = {0};
    AnswerFile file = {0};
    const bool has_gold = explained(answer_file_add_gold(&file, content, options, &error), &error);
    const bool ok = explained(answer_file_add(&file, content, options, NULL, &error), &error);
    for (size_t index = 0; index < file.count; index++) {
        const GivenAnswer answer = file.answers[index];
        REQUIRE(answer.arm < file.arms.count && answer.task < file.tasks.count &&
                answer.label < file.labels.count);
    }
    answer_file_free(&file);
    return ok || has_gold;
}

static void check_export(Text id) {
    Error error = {0};
    if (!id_check(id, &error)) {
        return;
    }
    Buffer file = {0};
    AnswerSet answers = {0};
    uint32_t label = 0;
    const bool is_answer = spelling_read_text(id, &answers, &label, &error);
    const CsvStyle style = {",;\t|"[id.size % 4], ".,"[id.size / 4 % 2], id.size % 3 == 0,
                            .has_answers = is_answer};
    feedback_csv_header(&file, &style);
    feedback_csv_row(&file, &style, &(ExportedReward){0, id, id, 1.125, .status = "held"});
    if (is_answer) {
        feedback_csv_row(&file, &style,
                         &(ExportedReward){1, id, id, reward_of_answer(0),
                                           answer_set_get(&answers, 0), .status = "held"});
    }
    FeedbackRows rows;
    REQUIRE(feedback_rows_read(&(FeedbackSource){.body = buffer_text(&file), .is_csv = true}, &rows,
                               &error));
    REQUIRE(rows.count == 1 + answers.count && rows.rows[0].reward == 1.125);
    REQUIRE(!is_answer ||
            text_equal(answer_set_get(&rows.answers, 0).text, answer_set_get(&answers, 0).text));
    answer_set_free(&answers);
    REQUIRE(text_equal(rows.rows[0].task, id) && text_equal(rows.rows[0].arm, id));
    feedback_rows_free(&rows);
    buffer_free(&file);
}

static void check_number(Text text) {
    double number = 0;
    if (number_parse(text, &number)) {
        char *const terminated = strndup(text.data, text.size);
        char *end = NULL;
        REQUIRE(terminated != NULL && strtod(terminated, &end) == number && *end == '\0');
        free(terminated);
    }
}

bool fuzz_one(Text input) {
    check_export(input);
    check_number(input);
    const TableOptions none = {0};
    const TableOptions *const some = &OPTIONS[input.size % COUNT_OF(OPTIONS)];
    const FeedbackLayout layout = {.arm_column = some->id_column.items[0],
                                   .task_column = some->task_column,
                                   .reward_column = some->score_column,
                                   .reward_map = some->score_map,
                                   .gold_column = some->gold_column,
                                   .dialect = some->dialect};
    const bool taken[] = {
        try_matrices(input, &none),
        try_matrices(input, some),
        try_scores(input, &none),
        try_scores(input, some),
        try_groups(input),
        try_answers(input, &none),
        try_answers(input, some),
        try_feedback((FeedbackSource){.body = input, .is_csv = true}),
        try_feedback((FeedbackSource){.body = input, .is_csv = true, .layout = layout}),
        try_feedback((FeedbackSource){.body = input, .layout = layout}),
    };
    return memchr(taken, true, sizeof taken) != NULL;
}
