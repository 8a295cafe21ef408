/* The store, under a model that keeps a list of numbers. An argument names an empty database to use
 * in place of a SQLite file. */
#include "common/base/memory.h"
#include "server/store/store.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

typedef struct {
    uint64_t count;
    uint64_t sum;
    uint64_t note; /* the attachment */
} Tally;

static void *tally_create(Error *error) {
    return memory_new(1, sizeof(Tally), error);
}

static bool tally_apply(void *state, Decoder *in, Error *error) {
    Tally *const tally = state;
    tally->count++;
    tally->sum += take_u64(in);
    return decoder_ok(in, error);
}

static bool tally_apply_attachment(void *state, Decoder *in, Error *error) {
    ((Tally *)state)->note = take_u64(in);
    return decoder_ok(in, error);
}

static void tally_summarize(const void *state, Summary *summary) {
    summary->revision = ((const Tally *)state)->count;
}

enum {
    TALLY_BYTES = 100000,
    CACHE_BYTES = 350000,
    SIZE_NOTES = 10000 /* from here on, a note is the tally's size */
};

static size_t tally_memory(const void *state) {
    const uint64_t note = ((const Tally *)state)->note;
    return note >= SIZE_NOTES ? note : TALLY_BYTES;
}

static const Model MODEL = {.role = "tally",
                            .create = tally_create,
                            .destroy = free,
                            .apply = tally_apply,
                            .apply_attachment = tally_apply_attachment,
                            .summarize = tally_summarize,
                            .memory = tally_memory};

typedef struct {
    uint64_t value;
    size_t times;
    uint64_t note;
    bool fails; /* after changing the state */
    Tally seen;
} Addition;

static bool add(void *context, Change *change, Error *error) {
    Addition *const addition = context;
    Tally *const tally = change->state;
    addition->seen = *tally;
    for (size_t i = 0; i < addition->times; i++) {
        tally->count++;
        tally->sum += addition->value;
        put_u64(change->records, addition->value);
        change_checkpoint(change);
    }
    if (addition->note != 0) {
        tally->note = addition->note;
        put_u64(change->attachment, addition->note);
    }
    return !addition->fails || FAIL(error, ERROR_INVALID, "as asked");
}

typedef struct {
    const char *location;
    Store *store;
} Fixture;

static int open_store(void **state) {
    Fixture *const fixture = *state;
    Error error;
    fixture->store = store_open(fixture->location, &MODEL, CACHE_BYTES, &error);
    if (fixture->store == NULL) {
        fail_msg("%s", error.detail);
    }
    return 0;
}

static int close_store(void **state) {
    store_close(((Fixture *)*state)->store);
    return 0;
}

static Store *store_of(void **state) {
    return ((Fixture *)*state)->store;
}

static Store *reopen(void **state) {
    close_store(state);
    open_store(state);
    return store_of(state);
}

static bool write_to(Store *store, const char *name, Addition addition) {
    Error error;
    return store_write(store, name, MAY_CREATE, add, &addition, &error);
}

static bool copy_tally(void *context, void *state, Error *error) {
    (void)error;
    *(Tally *)context = *(Tally *)state;
    return true;
}

static void assert_tally(Store *store, const char *name, Tally expected) {
    Tally tally = {0};
    Error error;
    assert_true(store_read(store, name, copy_tally, &tally, &error));
    assert_int_equal(tally.count, expected.count);
    assert_int_equal(tally.sum, expected.sum);
    assert_int_equal(tally.note, expected.note);
}

static void assert_absent(Store *store, const char *name) {
    Error errors[3] = {0};
    assert_false(store_read(store, name, copy_tally, &(Tally){0}, &errors[0]));
    assert_false(store_write(store, name, MUST_EXIST, add, &(Addition){.times = 1}, &errors[1]));
    assert_false(store_delete(store, name, &errors[2]));
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        assert_int_equal(errors[i].kind, ERROR_NOT_FOUND);
    }
}

static void records_and_the_last_attachment_survive_reopening(void **state) {
    assert_true(write_to(store_of(state), "kept", (Addition){.value = 5, .times = 1, .note = 1}));
    assert_true(write_to(store_of(state), "kept", (Addition){.value = 2, .times = 1, .note = 9}));
    assert_true(write_to(store_of(state), "kept", (Addition){.value = 1, .times = 400000}));
    assert_tally(reopen(state), "kept", (Tally){400002, 400007, 9});
}

static void a_failed_writer_changes_nothing(void **state) {
    Store *const store = store_of(state);
    const Addition failing = {.value = 7, .times = 200000, .note = 3, .fails = true};
    assert_true(write_to(store, "failed", (Addition){.value = 5, .times = 1}));
    assert_false(write_to(store, "failed", failing));
    assert_false(write_to(store, "failed", (Addition){.note = 3}));
    assert_tally(store, "failed", (Tally){1, 5, 0});
    assert_false(write_to(store, "never", failing));
    assert_absent(store, "never");
}

static void unknown_names_leave_nothing_behind(void **state) {
    Store *const store = store_of(state);
    assert_true(write_to(store, "blank", (Addition){0}));
    assert_absent(store, "blank");
    const StoreStatistics statistics = store_statistics(store);
    assert_int_equal(statistics.cached_experiments + statistics.cached_bytes, 0);
    assert_int_equal(statistics.commits + statistics.loads, 0);
}

static void a_deleted_name_starts_afresh(void **state) {
    Store *const store = store_of(state);
    Error error;
    assert_true(write_to(store, "again", (Addition){.value = 5, .times = 2, .note = 4}));
    assert_true(store_delete(store, "again", &error));
    assert_absent(store, "again");
    assert_true(write_to(store, "again", (Addition){.value = 1, .times = 1}));
    assert_tally(reopen(state), "again", (Tally){1, 1, 0});
}

static void the_least_recently_used_go_first(void **state) {
    Store *const store = store_of(state);
    const char *const uses[] = {"lru-a", "lru-b", "lru-c", "lru-a", "lru-d"};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        assert_true(write_to(store, uses[i], (Addition){.value = 1, .times = 1}));
    }
    assert_int_equal(store_statistics(store).cached_experiments, 3);
    assert_in_range(store_statistics(store).cached_bytes, 3 * TALLY_BYTES, CACHE_BYTES);
    assert_tally(store, "lru-a", (Tally){2, 2, 0});
    assert_int_equal(store_statistics(store).loads, 0);
    assert_tally(store, "lru-b", (Tally){1, 1, 0});
    assert_int_equal(store_statistics(store).loads, 1);
}

static void small_experiments_do_not_push_out_one_that_fills_the_cache(void **state) {
    Store *const store = store_of(state);
    const Addition sizes[] = {{.times = 1, .note = CACHE_BYTES - 1000},
                              {.times = 1, .note = 100 * (uint64_t)CACHE_BYTES}};
    for (size_t use = 0; use < 10 * COUNT_OF(sizes); use++) {
        assert_true(write_to(store, "giant", sizes[use / 10]));
        assert_true(write_to(store, use % 2 == 0 ? "even" : "odd", (Addition){.times = 1}));
    }
    assert_int_equal(store_statistics(store).loads, 0);
    assert_true(write_to(store, "rival", sizes[1]));
    assert_int_equal(store_statistics(store).cached_experiments, 3);
    assert_in_range(store_statistics(store).cached_bytes, sizes[1].note,
                    sizes[1].note + CACHE_BYTES);
}

static void what_is_cheap_to_reload_goes_before_what_is_dear(void **state) {
    Fixture *const fixture = *state;
    const uint64_t unit = 1000000000;
    Error error;
    store_close(fixture->store);
    Store *const store = fixture->store = store_open(fixture->location, &MODEL, 100 * unit, &error);
    assert_true(write_to(store, "dear", (Addition){.times = 1, .note = 90 * unit}));
    for (char name[] = "cheap-a"; name[6] <= 'z'; name[6]++) {
        assert_true(write_to(store, name, (Addition){.times = 1, .note = unit}));
    }
    assert_int_equal(store_statistics(store).cached_experiments, 10);
    assert_tally(store, "dear", (Tally){1, 0, 90 * unit});
    assert_int_equal(store_statistics(store).loads, 0);
}

static void note_listed(void *context, const char *name, const Summary *summary) {
    buffer_printf(context, "%s=%d ", name, (int)summary->revision);
}

static void assert_listed(Store *store, const char *prefix, const char *after, size_t limit,
                          const char *expected) {
    Buffer listed = {0};
    Error error;
    assert_true(
        store_list(store, LIST_EXPERIMENTS, prefix, after, limit, note_listed, &listed, &error));
    assert_string_equal(buffer_text(&listed).data, expected);
    buffer_free(&listed);
}

static void lists_go_by_bytes_within_a_prefix(void **state) {
    Store *const store = store_of(state);
    const char *const names[] = {"t_b", "t_B", "tx", "t_a-1", "t_a", "T_a", "t_", "t_z"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_true(write_to(store, names[i], (Addition){.times = i + 1}));
    }
    assert_listed(store, "t_", "", 100, "t_=7 t_B=2 t_a=5 t_a-1=4 t_b=1 t_z=8 ");
    assert_listed(store, "t_", "t_", 1, "t_B=2 ");
    assert_listed(store, "t_", "t_a", 2, "t_a-1=4 t_b=1 ");
    assert_listed(store, "t_", "a", 1, "t_=7 ");
    assert_listed(store, "t_", "u", 1, "");
    assert_listed(store, "", "t_z", 1, "tx=3 ");
}

enum {
    THREADS = 8,
    WRITES = 60
};

typedef struct {
    Store *store;
    size_t faults;
} Worker;

/* Every third write spoils the state that it shares with the rest of its batch. A good one sets the
 * note to 1 and adds 1, so any trace of a bad one shows. */
static void *write_among_others(void *context) {
    Worker *const worker = context;
    for (size_t i = 0; i < WRITES; i++) {
        const bool fails = i % 3 == 0;
        const uint64_t value = fails ? 1000 : 1;
        Addition addition = {.value = value, .times = 1, .note = value, .fails = fails};
        Error error;
        const bool ok = store_write(worker->store, "crowd", MAY_CREATE, add, &addition, &error);
        const Tally seen = addition.seen;
        worker->faults += ok == fails || seen.sum != seen.count || seen.note != (seen.count > 0);
    }
    return NULL;
}

static void a_failed_writer_spares_the_rest_of_its_batch(void **state) {
    pthread_t threads[THREADS];
    Worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (Worker){.store = store_of(state)};
        assert_int_equal(pthread_create(&threads[i], NULL, write_among_others, &workers[i]), 0);
    }
    size_t faults = 0;
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        faults += workers[i].faults;
    }
    assert_int_equal(faults, 0);
    const Tally expected = {THREADS * WRITES * 2 / 3, THREADS * WRITES * 2 / 3, 1};
    assert_tally(store_of(state), "crowd", expected);
    assert_listed(store_of(state), "crowd", "", 1, "crowd=320 ");
    assert_tally(reopen(state), "crowd", expected);
}

static void replicas_catch_up_and_a_file_has_one_owner(void **state) {
    const char *const location = ((Fixture *)*state)->location;
    Store *const first = store_of(state);
    Error error;
    Store *const second = store_open(location, &MODEL, CACHE_BYTES, &error);
    if (strstr(location, "://") == NULL) {
        assert_null(second);
        assert_non_null(strstr(error.detail, "in use by another daemon"));
        return;
    }
    assert_true(write_to(first, "shared", (Addition){.value = 1, .times = 1}));
    assert_true(write_to(second, "shared", (Addition){.value = 2, .times = 1, .note = 6}));
    assert_tally(first, "shared", (Tally){2, 3, 6});
    assert_int_equal(store_statistics(first).loads, 0);
    assert_true(store_delete(second, "shared", &error));
    assert_true(write_to(second, "shared", (Addition){.value = 4, .times = 1}));
    assert_true(write_to(second, "shared", (Addition){.value = 4, .times = 1}));
    assert_tally(first, "shared", (Tally){2, 8, 0});
    assert_true(store_delete(second, "shared", &error));
    assert_absent(first, "shared");
    assert_int_equal(store_statistics(first).cached_experiments, 0);
    store_close(second);
}

#define STORE_TEST(test)                                                                           \
    cmocka_unit_test_prestate_setup_teardown(test, open_store, close_store, &fixture)

int main(int argc, char **argv) {
    Fixture fixture = {.location = argc > 1 ? argv[1] : "store.db"};
    const struct CMUnitTest tests[] = {
        STORE_TEST(records_and_the_last_attachment_survive_reopening),
        STORE_TEST(a_failed_writer_changes_nothing),
        STORE_TEST(unknown_names_leave_nothing_behind),
        STORE_TEST(a_deleted_name_starts_afresh),
        STORE_TEST(the_least_recently_used_go_first),
        STORE_TEST(small_experiments_do_not_push_out_one_that_fills_the_cache),
        STORE_TEST(what_is_cheap_to_reload_goes_before_what_is_dear),
        STORE_TEST(lists_go_by_bytes_within_a_prefix),
        STORE_TEST(a_failed_writer_spares_the_rest_of_its_batch),
        STORE_TEST(replicas_catch_up_and_a_file_has_one_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
