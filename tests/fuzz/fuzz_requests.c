/* Request bodies: creating an experiment from JSON or a form, asking for rounds, and feedback. */
#include "common/json/json_read.h"
#include "server/sampler/experiments/round_order.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_PARTS = 12,
    LONGEST_NAME = 31
};

static bool collect_item(void *array, size_t index, json_t *item, Error *error) {
    (void)error;
    return index == json_array_size(array) && json_array_append(array, item) == 0;
}

/* Reading an array or an object piecemeal must agree with reading it whole. */
static void check_piecemeal(Text input) {
    Error error = {0};
    json_t *whole = NULL;
    explained(json_read(input, &whole, &error), &error);
    json_t *const items = json_array();
    const bool has_items = explained(json_read_items(input, collect_item, items, &error), &error);
    REQUIRE(whole == NULL || has_items == json_is_array(whole));
    REQUIRE(whole == NULL || !has_items || json_equal(items, whole));
    json_decref(items);

    LargeMember large = {.name = "kernel"};
    json_t *rest = NULL;
    const bool has_rest = explained(json_read_object(input, &large, 1, &rest, &error), &error);
    REQUIRE(whole == NULL || has_rest == json_is_object(whole));
    if (whole != NULL && has_rest) {
        json_t *member = json_null();
        REQUIRE(large.text.data == NULL || json_read(large.text, &member, &error));
        json_object_set_new(rest, large.name, member);
        if (json_object_get(whole, large.name) == NULL) {
            json_object_set(whole, large.name, json_null());
        }
        REQUIRE(json_equal(rest, whole));
    }
    json_decref(rest);
    json_decref(whole);
}

/* The input stands for a form as name=content&name=content. */
static bool try_form(Text input) {
    char names[MOST_PARTS][LONGEST_NAME + 1] = {""};
    FormPart parts[MOST_PARTS];
    Form form = {parts, 0};
    Error error = {0};
    while (input.size > 0 && form.count < MOST_PARTS) {
        const char *const end = memchr(input.data, '&', input.size);
        const size_t size = end == NULL ? input.size : (size_t)(end - input.data);
        const char *const equals = memchr(input.data, '=', size);
        const Text name = {input.data, equals == NULL ? 0 : (size_t)(equals - input.data)};
        if (equals == NULL || name.size > LONGEST_NAME || !id_check(name, &error)) {
            return false;
        }
        parts[form.count] = (FormPart){memcpy(names[form.count], name.data, name.size),
                                       {equals + 1, size - name.size - 1}};
        form.count++;
        input = end == NULL ? text_of("") : (Text){end + 1, input.size - size - 1};
    }
    ExperimentInput created;
    return check_experiment(
        experiment_input_read(&form, text_of(NULL), GOAL_MAXIMIZE, &created, &error), &created,
        &error);
}

static bool try_rounds(Text input) {
    Error error = {0};
    Settings settings = settings_default();
    settings.kernel = KERNEL_PER_ROUND;
    settings.dimension = 2;
    SamplerState experiment = {.schedule = {.log = log_start(&settings)}};
    RoundOrder order;
    bool taken = explained(round_order_read(input, &order, &error), &error);
    if (taken) {
        ScheduleLog *const log = &experiment.schedule.log;
        REQUIRE(log_append(log, &(Entry){.kind = ENTRY_ARM, .id = text_of("ann")}, &error));
        REQUIRE(log_append(log, &(Entry){.kind = ENTRY_ARM, .id = text_of("7")}, &error));
        RoundRequest request = {0};
        taken = explained(round_order_resolve(&order, &experiment, &request, &error), &error);
        request_cursor_free(&experiment.cursor);
        log_free(log);
    }
    round_order_free(&order);
    return taken;
}

bool fuzz_one(Text input) {
    check_piecemeal(input);
    Error error = {0};
    ExperimentInput created;
    const bool taken[] = {
        check_experiment(experiment_input_read(NULL, input, GOAL_MAXIMIZE, &created, &error),
                         &created, &error),
        try_form(input),
        try_rounds(input),
        try_feedback((FeedbackSource){.body = input}),
        try_feedback((FeedbackSource){.body = input, .observed = true}),
    };
    return memchr(taken, true, sizeof taken) != NULL;
}
