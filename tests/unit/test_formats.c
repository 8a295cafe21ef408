/* What the system tests cannot see of the readers: rounding, groups, and running out of memory. */
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/documents/experiment_input.h"
#include "common/json/number.h"
#include "common/table/scores/groups.h"
#include "common/table/scores/id_list.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

/* Allocations left before the one that fails; negative for none. The linker's --wrap fixes the
 * names below. */
static long countdown = -1;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): named by the linker
void *__real_memory_new(size_t count, size_t size, Error *error);
void *__wrap_memory_new(size_t count, size_t size, Error *error);
void *__real_memory_resize(void *items, size_t count, size_t size, Error *error);
void *__wrap_memory_resize(void *items, size_t count, size_t size, Error *error);

static bool may_allocate(Error *error) {
    return countdown-- != 0 || FAIL(error, ERROR_NO_MEMORY, "out of memory");
}

void *__wrap_memory_new(size_t count, size_t size, Error *error) {
    return may_allocate(error) ? __real_memory_new(count, size, error) : NULL;
}

void *__wrap_memory_resize(void *items, size_t count, size_t size, Error *error) {
    return may_allocate(error) ? __real_memory_resize(items, count, size, error) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void numbers_round_as_strtod_does(void **state) {
    (void)state;
    Random random = random_keyed(1, 0);
    for (int trial = 0; trial < 200000; trial++) {
        char text[64];
        snprintf(text, sizeof text, "%.*f", (int)random_below(&random, 18),
                 random_normal(&random) * (double)random_below(&random, 1000));
        double number = 0;
        assert_true(number_parse(text_of(text), &number));
        const double expected = strtod(text, NULL);
        assert_memory_equal(&number, &expected, sizeof number);
    }
}

static bool read_groups(const char *file, TaskGroups *groups, Error *error) {
    IdTable tasks = {0};
    assert_true(id_list_read(text_of("\xEF\xBB\xBFt1\r\n\r\n t2 \rt3"), 3, &tasks, error));
    const bool ok = groups_read(text_of(file), &tasks, groups, error);
    ids_free(&tasks);
    return ok;
}

static void tasks_get_their_groups(void **state) {
    (void)state;
    Error error;
    TaskGroups groups;
    assert_true(read_groups("Group;Photo\nowls;t3\ngulls;t9\n;t2\nducks;t1\n", &groups, &error));
    const uint32_t expected[] = {1, NO_INDEX, 0};
    assert_memory_equal(groups.of_task, expected, sizeof expected);
    assert_int_equal(groups.names.count, 2);
    groups_free(&groups);

    assert_false(read_groups("task,group\nt2,owls\n", &groups, &error));
    assert_string_equal(error.detail, "there is no row for task 't1', 't3'");
    groups_free(&groups);

    assert_false(read_groups("task,group\nt2,owls\nt2,ducks\n", &groups, &error));
    assert_non_null(strstr(error.detail, "line 3"));
    groups_free(&groups);
}

/* Each failed allocation must be reported as such, and never change how a file is read. */
static void fail_each_allocation(const char *history) {
    const FormPart parts[] = {
        {"arms", text_of("b/1,a/1")},
        {"kernel", text_of("Title\nf;a/1;b/1\nx;1,5;2\ny;3;4\n")},
        {"kernel_arms_as_columns", text_of("true")},
        {"history", text_of(history)},
        {"prior_mean", text_of("m,v,elo\na,1,7\n")},
        {"prior_mean_id_column", text_of("m,v")},
    };
    for (long failing = 0;; failing++) {
        Error error = {0};
        ExperimentInput input;
        countdown = failing;
        const bool ok = experiment_input_read(&(Form){parts, COUNT_OF(parts)}, text_of(NULL),
                                              GOAL_MAXIMIZE, &input, &error) &&
                        buffer_ok(&input.report.inputs, &error) &&
                        buffer_ok(&input.report.warnings, &error);
        const bool none_failed = countdown >= 0;
        countdown = -1;
        assert_int_equal(error.kind, none_failed ? ERROR_NONE : ERROR_NO_MEMORY);
        assert_int_equal(ok, none_failed);
        if (ok) {
            const double kernel[] = {2, 4, 1.5, 3};
            assert_memory_equal(input.kernel, kernel, sizeof kernel);
            assert_true(input.prior_mean[1] == 7 && failing > 20);
            experiment_input_free(&input);
            return;
        }
        experiment_input_free(&input);
    }
}

static void running_out_of_memory_is_an_error(void **state) {
    (void)state;
    fail_each_allocation("arm,t1,t2\na/1,1,0\n");
    fail_each_allocation("arm\ttask\tscore\na/1\tt1\t1\n");
    fail_each_allocation("[[1, null], [0, 1]]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_round_as_strtod_does),
        cmocka_unit_test(tasks_get_their_groups),
        cmocka_unit_test(running_out_of_memory_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
