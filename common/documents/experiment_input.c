#include "common/documents/experiment_input.h"

#include "common/base/arena.h"
#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/base/words.h"
#include "common/documents/arm_amounts.h"
#include "common/documents/arm_join.h"
#include "common/documents/settings_json.h"
#include "common/json/json_read.h"
#include "common/json/number.h"
#include "common/table/cells/encoding.h"
#include "common/table/scores/id_list.h"

#include <math.h>

/* The inputs that grow with the arms. */
typedef enum {
    INPUT_ARMS,
    INPUT_KERNEL,
    INPUT_HISTORY,
    INPUT_PRIOR_MEAN,
    INPUT_PRICE, /* from here on, read once the arms are known */
    INPUT_MAX_PULLS,
    INPUT_HISTORY_GROUPS,
    INPUT_COUNT
} InputKind;

static const char *const INPUT_NAMES[INPUT_COUNT] = {
    "arms", "kernel", "history", "prior_mean", "price", "max_pulls", "history_groups"};

/* A request sorted into its large inputs, still unread, and its small fields. */
typedef struct {
    bool is_form;
    Text inputs[INPUT_COUNT];
    Text histories[OPTION_MOST_REPEATS]; /* a form's; the first is also in `inputs` */
    size_t history_count;
    TableOptions options[INPUT_COUNT];
    json_t *fields;
    Arena strings;
} CreateRequest;

enum {
    LONGEST_PLAIN_FIELD = 65536
};

static bool is_given(const CreateRequest *request, const char *name) {
    const json_t *const value = json_object_get(request->fields, name);
    return value != NULL && !json_is_null(value);
}

static bool check_money(const Settings *settings, Error *error) {
    const bool has_budget = settings->max_spend > 0;
    return settings->priced ||
           !(has_budget || settings->price_weight > 0 || settings->price_weight_unknown) ||
           FAIL(error, ERROR_INVALID, "'%s' needs a 'price' for each arm",
                has_budget ? "max_spend" : "price_weight");
}

static bool take_pool(const CreateRequest *request, const char *pool, ExperimentInput *input,
                      Error *error) {
    if (!name_is_valid(text_of(pool))) {
        return FAIL(error, ERROR_INVALID, "'pool' must be the name of a pool");
    }
    memcpy(input->pool, pool, strlen(pool));
    const char *other = input->settings.dimension > 0 ? "dimension" : NULL;
    for (InputKind kind = 0; kind < INPUT_COUNT; kind++) {
        const bool is_there = (kind != INPUT_MAX_PULLS && request->inputs[kind].data != NULL) ||
                              table_options_given(&request->options[kind]);
        other = is_there ? INPUT_NAMES[kind] : other;
    }
    return other == NULL ||
           FAIL(error, ERROR_INVALID,
                "'pool' gives the arms and what is known of them, so leave out '%s'", other);
}

static bool read_settings(const CreateRequest *request, ExperimentInput *input, Error *error) {
    Settings *const settings = &input->settings;
    uint64_t dimension = 0;
    json_t *set_aside = NULL; /* never met: the inputs are here for the list of known names */
    const char *pool = NULL;
    Field others[INPUT_COUNT + 3] = {[INPUT_COUNT] = {"dimension", .count = &dimension, .least = 1},
                                     {"dry_run", .flag = &input->dry_run},
                                     {"pool", .string = &pool}};
    _Static_assert(COUNT_OF(others) <= MOST_OTHER_FIELDS, "the reader has room");
    for (size_t kind = 0; kind < INPUT_COUNT; kind++) {
        others[kind] = (Field){INPUT_NAMES[kind], .value = &set_aside};
    }
    if (!settings_read_requested(request->fields, request->is_form, others, COUNT_OF(others),
                                 settings, error)) {
        return false;
    }
    settings->dimension = dimension;
    settings->priced = request->inputs[INPUT_PRICE].data != NULL;
    settings->capped = request->inputs[INPUT_MAX_PULLS].data != NULL;
    input->has_seed = is_given(request, "seed");
    input->has_goal = is_given(request, "goal");
    if (is_given(request, "spanner_c") && settings->schedule != SCHEDULE_SPANNER) {
        return FAIL(error, ERROR_INVALID, "'spanner_c' goes only with the schedule spanner");
    }
    for (const SettingSpec *spec = SETTING_SPECS; spec->name != NULL; spec++) {
        if (input->first_setting == NULL && spec->offset != offsetof(Settings, goal) &&
            is_given(request, spec->name)) {
            input->first_setting = spec->name;
        }
    }
    if (is_given(request, "max_spend") && settings->max_spend <= 0) {
        return FAIL(error, ERROR_INVALID, "'max_spend' must be above 0");
    }
    if (!(pool == NULL ? check_money(settings, error) : take_pool(request, pool, input, error))) {
        return false;
    }
    if (settings->spanner_c < 1) {
        return FAIL(error, ERROR_INVALID, "'spanner_c' must be at least 1");
    }
    if (dimension > 0 && request->inputs[INPUT_KERNEL].data != NULL) {
        return FAIL(
            error, ERROR_INVALID,
            "give 'kernel' for a fixed kernel or 'dimension' for one every round, not both");
    }
    return dimension <= LIMIT_DIMENSION ||
           FAIL(error, ERROR_OVER_LIMIT, "'dimension' is at most %zu", LIMIT_DIMENSION);
}

static bool check_no_options(const TableOptions *options, Error *error) {
    return !table_options_given(options) ||
           FAIL(error, ERROR_INVALID, "it has options, but the file is missing");
}

static bool read_input(const CreateRequest *request, InputKind kind, Goal goal, ArmSources *sources,
                       Error *error) {
    const Text text = request->inputs[kind];
    TableOptions given = request->options[kind];
    given.minimizes = goal == GOAL_MINIMIZE;
    const TableOptions *const options = &given;
    if (text.data == NULL) {
        return check_no_options(options, error);
    }
    const bool json = !request->is_form;
    switch (kind) {
    case INPUT_KERNEL:
        return json ? matrix_read_json(text, &sources->kernel, error)
                    : matrix_read(text, options, &sources->kernel, error);
    case INPUT_HISTORY:
        return json ? scores_read_json(text, given.minimizes, &sources->history, error)
                    : scores_read_files(request->histories, request->history_count, options,
                                        &sources->history, error);
    case INPUT_PRIOR_MEAN:
        return json ? matrix_read_json_column(text, &sources->prior_mean, error)
                    : matrix_read_column(text, options, &sources->prior_mean, error);
    default:
        return (json ? id_list_read_json : id_list_read_field)(text, LIMIT_ARMS, &sources->listed,
                                                               error) &&
               (sources->listed.count > 0 || FAIL(error, ERROR_INVALID, "it is empty"));
    }
}

static bool locate_input(InputKind kind, Error *error) {
    error_qualify_options(error, INPUT_NAMES[kind]);
    return FAIL_AT(error, "'%s'", INPUT_NAMES[kind]);
}

static bool read_amounts(const CreateRequest *request, InputKind kind, ExperimentInput *input,
                         double **amounts, Error *error) {
    if (request->inputs[kind].data == NULL) {
        return check_no_options(&request->options[kind], error) || locate_input(kind, error);
    }
    const AmountSource source = {kind == INPUT_PRICE ? AMOUNT_PRICE : AMOUNT_MAX_PULLS,
                                 INPUT_NAMES[kind], request->inputs[kind], !request->is_form,
                                 &request->options[kind]};
    *amounts = amounts_read(&source, &input->arms, &input->report, error);
    return *amounts != NULL || locate_input(kind, error);
}

static bool read_max_pulls(const CreateRequest *request, ExperimentInput *input, Error *error) {
    const Text text = request->inputs[INPUT_MAX_PULLS];
    const bool is_one = text.data != NULL && !json_text_is_array(text) &&
                        !json_text_is_object(text) &&
                        (!request->is_form ||
                         memchr(encoding_trim(text).data, '\n', encoding_trim(text).size) == NULL);
    if (!is_one && text.data != NULL && input->pool[0] != '\0') {
        return FAIL(error, ERROR_INVALID, "with 'pool', 'max_pulls' is one number for all arms");
    }
    if (!is_one) {
        return read_amounts(request, INPUT_MAX_PULLS, input, &input->max_pulls, error);
    }
    double most = 0;
    if (!number_parse(encoding_trim(text), &most) || most < 1 || most > (double)LIMIT_ROUNDS ||
        most != floor(most)) {
        return FAIL(error, ERROR_INVALID,
                    "'max_pulls': expected a whole number from 1 to %zu, or such numbers by arm id",
                    LIMIT_ROUNDS);
    }
    input->settings.max_pulls = (uint64_t)most;
    return true;
}

static bool read_groups(const CreateRequest *request, ExperimentInput *input, Error *error) {
    const Text text = request->inputs[INPUT_HISTORY_GROUPS];
    if (text.data == NULL) {
        return true;
    }
    if (!input->has_history) {
        return FAIL(error, ERROR_INVALID, "'history_groups' needs a 'history'");
    }
    const bool is_json = !request->is_form || matrix_is_json_value(text, &(TableOptions){0});
    if (!(is_json ? groups_read_json : groups_read)(text, &input->history_tasks, &input->groups,
                                                    error)) {
        return FAIL_AT(error, "'history_groups'");
    }
    input->history.group_count = input->groups.names.count;
    input->history.task_groups = input->groups.of_task;
    if (input->history.group_count < 2) {
        read_report_warn(&input->report,
                         "'history_groups': with fewer than two groups it changes nothing");
    }
    return true;
}

/* A price list names the arms where nothing else does. */
static bool has_only_prices(const CreateRequest *request) {
    bool only = request->inputs[INPUT_PRICE].data != NULL;
    for (InputKind kind = 0; kind < INPUT_PRICE; kind++) {
        only = only && request->inputs[kind].data == NULL;
    }
    return only;
}

static bool check_against_arms(const Settings *settings, size_t arm_count, Error *error) {
    if (settings->select > arm_count) {
        return FAIL(error, ERROR_INVALID, "'select' cannot be more than the %zu arms", arm_count);
    }
    return settings->kernel != KERNEL_PER_ROUND ||
           arm_count * settings->dimension <= LIMIT_ROUND_KERNEL_CELLS ||
           FAIL(error, ERROR_OVER_LIMIT, "arms x 'dimension' is at most %zu",
                LIMIT_ROUND_KERNEL_CELLS);
}

static bool take_arms(ArmSources *sources, ExperimentInput *input, Error *error) {
    if (!arm_sources_join(sources, &input->report, error)) {
        return false;
    }
    input->arms = sources->listed;
    input->kernel = sources->kernel.values;
    input->prior_mean = sources->prior_mean.values;
    input->has_history = sources->history.history.score_count > 0;
    input->is_history_by_position = sources->history.by_position;
    input->history = sources->history.history;
    input->history_tasks = sources->history.tasks;
    sources->listed = sources->history.tasks = (IdTable){0};
    sources->kernel.values = sources->prior_mean.values = NULL;
    sources->history.history = (History){0};
    return true;
}

static bool read_request(const CreateRequest *request, ExperimentInput *input, Error *error) {
    ArmSources sources = {0};
    bool ok = read_settings(request, input, error);
    if (input->pool[0] != '\0') {
        return ok && read_max_pulls(request, input, error);
    }
    for (InputKind kind = 0; ok && kind < INPUT_PRICE; kind++) {
        ok = read_input(request, kind, input->settings.goal, &sources, error) ||
             locate_input(kind, error);
    }
    if (ok) {
        read_report_add_matrix(&input->report, INPUT_NAMES[INPUT_KERNEL], &sources.kernel);
        read_report_add_scores(&input->report, INPUT_NAMES[INPUT_HISTORY], &sources.history);
        read_report_add_matrix(&input->report, INPUT_NAMES[INPUT_PRIOR_MEAN], &sources.prior_mean);
    }
    Settings *const settings = &input->settings;
    settings->kernel = settings->dimension > 0    ? KERNEL_PER_ROUND
                       : sources.kernel.width > 0 ? KERNEL_FIXED
                                                  : KERNEL_NONE;
    settings->dimension += sources.kernel.width;
    ok = ok && (has_only_prices(request) || take_arms(&sources, input, error)) &&
         read_amounts(request, INPUT_PRICE, input, &input->prices, error) &&
         read_max_pulls(request, input, error) && read_groups(request, input, error) &&
         check_against_arms(settings, input->arms.count, error);
    arm_sources_free(&sources);
    return ok;
}

static bool read_json(Text body, ExperimentInput *input, Error *error) {
    CreateRequest request = {0};
    LargeMember large[INPUT_COUNT];
    for (size_t kind = 0; kind < INPUT_COUNT; kind++) {
        large[kind].name = INPUT_NAMES[kind];
    }
    if (!json_read_object(body, large, INPUT_COUNT, &request.fields, error)) {
        return false;
    }
    for (size_t kind = 0; kind < INPUT_COUNT; kind++) {
        request.inputs[kind] = large[kind].text;
    }
    const bool ok = read_request(&request, input, error);
    json_decref(request.fields);
    return ok;
}

/* A copy that ends in NUL. */
static char *copy_plain(CreateRequest *request, Text text, Error *error) {
    if (text.size > LONGEST_PLAIN_FIELD) {
        error_set(error, ERROR_INVALID, "files go in kernel, history, prior_mean, price or arms");
        return NULL;
    }
    char *const copy = ARENA_NEW(&request->strings, char, text.size + 1);
    if (!arena_ok(&request->strings, error) || !encoding_check(text, error)) {
        return NULL;
    }
    return memcpy(copy, text.data, text.size);
}

static bool add_history(CreateRequest *request, Text content, Error *error) {
    if (request->history_count == COUNT_OF(request->histories)) {
        return FAIL(error, ERROR_OVER_LIMIT, "it may be given %zu times", request->history_count);
    }
    request->histories[request->history_count++] = content;
    request->inputs[INPUT_HISTORY] = request->histories[0];
    return true;
}

static bool sort_part(CreateRequest *request, const char *name, Text content, Error *error) {
    if (strcmp(name, INPUT_NAMES[INPUT_HISTORY]) == 0) {
        return add_history(request, content, error);
    }
    for (size_t kind = 0; kind < INPUT_COUNT; kind++) {
        if (strcmp(name, INPUT_NAMES[kind]) == 0) {
            const bool is_first = request->inputs[kind].data == NULL;
            request->inputs[kind] = content;
            return is_first || FAIL(error, ERROR_INVALID, "it was given more than once");
        }
    }
    for (size_t kind = INPUT_KERNEL; kind <= INPUT_MAX_PULLS; kind++) {
        const size_t length = strlen(INPUT_NAMES[kind]);
        if (strncmp(name, INPUT_NAMES[kind], length) == 0 && name[length] == '_' &&
            strcmp(name, "price_weight") != 0) {
            const bool is_column = kind >= INPUT_PRICE && strcmp(name + length, "_column") == 0;
            const char *const value = copy_plain(request, content, error);
            return value != NULL &&
                   table_options_set(&request->options[kind],
                                     is_column ? "score_column" : name + length + 1, value, error);
        }
    }
    if (json_object_get(request->fields, name) != NULL) {
        return FAIL(error, ERROR_INVALID, "it was given more than once");
    }
    /* A file under a misspelt name is to be refused for its name, not for its content. */
    const bool is_plain =
        content.size <= LONGEST_PLAIN_FIELD && encoding_check(content, &(Error){0});
    const Text value = is_plain ? encoding_trim(content) : text_of("(a file)");
    return json_object_set_new(request->fields, name, json_stringn(value.data, value.size)) == 0 ||
           FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

static bool read_form(const Form *form, ExperimentInput *input, Error *error) {
    CreateRequest request = {.is_form = true, .fields = json_object()};
    bool ok = request.fields != NULL || FAIL(error, ERROR_NO_MEMORY, "out of memory");
    for (size_t index = 0; ok && index < form->count; index++) {
        const FormPart *const part = &form->parts[index];
        const Text content = part->content.data == NULL ? text_of("") : part->content;
        ok = sort_part(&request, part->name, content, error) ||
             FAIL_AT(error, "'%.100s'", part->name);
    }
    ok = ok && read_request(&request, input, error);
    json_decref(request.fields);
    arena_free(&request.strings);
    return ok;
}

bool experiment_input_read(const Form *form, Text body, Goal goal, ExperimentInput *input,
                           Error *error) {
    *input = (ExperimentInput){.settings = settings_default()};
    input->settings.goal = goal;
    return form == NULL ? read_json(body, input, error) : read_form(form, input, error);
}

bool experiment_input_check_goal(const ExperimentInput *input, Goal of_pool, Error *error) {
    return !input->has_goal || input->settings.goal == of_pool ||
           FAIL(error, ERROR_INVALID, "the pool's 'goal' is %s", GOAL_NAMES[of_pool]);
}

bool experiment_input_take_shape(ExperimentInput *input, const Settings *of_pool, size_t arm_count,
                                 Error *error) {
    Settings *const settings = &input->settings;
    if (!experiment_input_check_goal(input, of_pool->goal, error)) {
        return false;
    }
    settings->goal = of_pool->goal;
    settings->pooled = true;
    settings->prior = of_pool->prior;
    settings->kernel = of_pool->kernel;
    settings->dimension = of_pool->dimension;
    settings->priced = of_pool->priced;
    settings->capped = settings->capped || of_pool->capped;
    return check_money(settings, error) && check_against_arms(settings, arm_count, error);
}

Entry experiment_input_arm(const ExperimentInput *input, uint32_t arm) {
    const Settings *const settings = &input->settings;
    return (Entry){
        .kind = ENTRY_ARM,
        .id = ids_get(&input->arms, arm),
        .kernel = input->kernel == NULL ? NULL : input->kernel + arm * settings->dimension,
        .price = input->prices == NULL ? 0 : input->prices[arm],
        .max_pulls = input->max_pulls == NULL ? (uint32_t)settings->max_pulls
                                              : (uint32_t)input->max_pulls[arm],
    };
}

void experiment_input_free(ExperimentInput *input) {
    ids_free(&input->arms);
    free(input->kernel);
    free(input->prior_mean);
    free(input->prices);
    free(input->max_pulls);
    free(input->history.scores);
    ids_free(&input->history_tasks);
    groups_free(&input->groups);
    read_report_free(&input->report);
    *input = (ExperimentInput){0};
}
