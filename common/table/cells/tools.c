#include "common/table/cells/tools.h"

#include "common/json/json_scan.h"
#include "common/table/cells/encoding.h"

enum {
    MOST_SPELLINGS = 4
};

/* Of several paths, the first that the file has is taken. An empty one is found by its role. */
typedef const char *Paths[MOST_SPELLINGS];

/* The first row of a tool whose `marker` the file has is taken, or else its last. */
typedef struct {
    const char *name;
    const char *marker;
    const char *files; /* in its last row */
    Paths arm;
    const char *label;
    const char *task;
    const char *scope[2]; /* what tells a task from its like in other files, and the task with it */
    Paths score;
    const char *metric; /* a field that names the score's, where none of those is there */
    const char *map;
    Paths answer;
    Paths gold;
    const char *where[3];
    const char *repeat; /* what only counts the tries at one task */
    const char *failure;
    bool is_event;
} Tool;

#define INSPECT(scores)                                                                            \
    .arm = {"eval.model"}, .task = "samples.id", .scope = {"eval.task", "eval.task,samples.id"},   \
    .score = {scores}, .map = "C=1,P=0.5,I=0,N=0", .repeat = "samples.epoch",                      \
    .failure = "samples.error.message!="
#define PROMPTFOO(in)                                                                              \
    .arm = {in "provider.id," in "prompt.label"}, .label = in "provider.label",                    \
    .task = in "testIdx", .score = {in "score"}, .failure = in "failureReason=2"
#define LABEL_STUDIO(in, data)                                                                     \
    .arm = {in "completed_by", in "completed_by.id"},                                              \
    .answer = {in "result.0.value.choices", in "result.0.value.text", in "result.0.value.rating",  \
               in "result.0.value.number"},                                                        \
    .gold = {data "gold", data "truth", data "ground_truth"}

static const Tool TOOLS[] = {
    {"lm-eval", NULL, "samples_*.jsonl", .task = "doc_id", .scope = {"doc_hash", "doc_id,doc_hash"},
     .score = {"acc", "exact_match"}, .metric = "metrics"},
    {"inspect", "samples.score.value", INSPECT("samples.score.value")},
    {"inspect", NULL, "!(logs|listing|eval-set).@(json|eval)", INSPECT("samples.scores.*.value")},
    {"promptfoo", "testIdx", PROMPTFOO("")},
    {"promptfoo", "results.testIdx", PROMPTFOO("results.")},
    {"promptfoo", NULL, "*.@(json|jsonl)", PROMPTFOO("results.results.")},
    {"label-studio", "action", LABEL_STUDIO("annotation.", "task.data."), .task = "annotation.task",
     .where = {"action=ANNOTATION_CREATED", "action=ANNOTATION_UPDATED",
               "annotation.was_cancelled!=true"},
     .is_event = true},
    {"label-studio", NULL, "*.json", LABEL_STUDIO("annotations.", "data."), .task = "id",
     .where = {"annotations.was_cancelled!=true", "annotations.completed_by!="}},
    {"mturk", NULL, "*.csv", .arm = {"WorkerId"}, .task = "HITId", .gold = {""}},
};

/* The first value at a path that is neither an object nor an array; absent where there is none. */
static Text find_field(JsonCursor cursor, const char *path) {
    const char opening = json_scan_peek(&cursor);
    const size_t size = strcspn(path, ".");
    if (strncmp(path, "0.", 2) == 0 && opening == '[') {
        return find_field(cursor, path + 2);
    }
    if (opening != '[' && opening != '{') {
        return *path == '\0' ? (Text){cursor.at, (size_t)(cursor.end - cursor.at)} : text_of(NULL);
    }
    Text found = text_of(NULL);
    Text key = {0};
    Text value;
    while (found.data == NULL && json_scan_next(&cursor, opening == '{' ? &key : NULL, &value)) {
        if (opening == '[') {
            found = find_field(json_cursor(value), path);
        } else if (key.size == size + 2 && memcmp(key.data + 1, path, size) == 0) {
            found = find_field(json_cursor(value), path + size + (path[size] == '.'));
        }
    }
    return found;
}

static const char *find_path(JsonCursor file, const Paths paths, const char *otherwise) {
    for (size_t index = 0; index < MOST_SPELLINGS && paths[1] != NULL; index++) {
        if (paths[index] != NULL && find_field(file, paths[index]).data != NULL) {
            return paths[index];
        }
    }
    return otherwise;
}

static void add_item(OptionList *list, const char *item) {
    if (item != NULL && list->count < OPTION_MOST_REPEATS) {
        list->items[list->count++] = item;
    }
}

static void fill(const char **option, const char *value) {
    *option = *option != NULL ? *option : value;
}

static void choose_scores(const Tool *row, JsonCursor file, ToolOptions *tool) {
    TableOptions *const options = &tool->options;
    if (options->score_column == NULL && row->gold[0] != NULL) {
        fill(&options->gold_column, find_path(file, row->gold, row->gold[0]));
        fill(&options->answer_column, find_path(file, row->answer, row->answer[0]));
    } else if (options->gold_column == NULL) {
        const Text metric = row->metric == NULL ? text_of(NULL) : find_field(file, row->metric);
        const bool is_named = metric.size > 2 && metric.size < sizeof tool->metric;
        if (is_named) {
            memcpy(tool->metric, metric.data + 1, metric.size - 2);
        }
        fill(&options->score_column,
             find_path(file, row->score, is_named ? tool->metric : row->score[0]));
        fill(&options->score_map, row->map);
    }
}

static const Tool *find_tool(const char *name, JsonCursor file, Error *error) {
    for (const Tool *row = TOOLS; row < TOOLS + COUNT_OF(TOOLS); row++) {
        if (strcmp(row->name, name) == 0 &&
            (row->marker == NULL || find_field(file, row->marker).data != NULL)) {
            return row;
        }
    }
    table_options_refuse(
        "the option {tool} must be lm-eval, inspect, promptfoo, label-studio or mturk", error);
    return NULL;
}

const char *tool_file_pattern(const char *name, Error *error) {
    const Tool *const row = find_tool(name, json_cursor(text_of("")), error);
    return row == NULL ? NULL : row->files;
}

bool tool_options(const TableOptions *given, Text file, bool scheduled, ToolOptions *tool,
                  Error *error) {
    *tool = (ToolOptions){.options = *given};
    const JsonCursor json = json_cursor(file.size == 0 ? text_of("") : encoding_skip_mark(file));
    const Tool *const row = given->tool == NULL ? NULL : find_tool(given->tool, json, error);
    if (row == NULL) {
        return given->tool == NULL;
    }
    TableOptions *const options = &tool->options;
    if (options->id_column.count == 0 && options->arm.count == 0) {
        add_item(&options->id_column, find_path(json, row->arm, row->arm[0]));
        options->label = row->label;
    }
    const bool is_scoped =
        !scheduled && row->scope[0] != NULL && find_field(json, row->scope[0]).data != NULL;
    fill(&options->task_column, is_scoped ? row->scope[1] : row->task);
    choose_scores(row, json, tool);
    for (size_t index = 0; index < COUNT_OF(row->where); index++) {
        add_item(&options->where, row->where[index]);
    }
    add_item(&options->drop, row->repeat);
    options->failure = row->failure;
    options->is_event = row->is_event;
    return true;
}
