/* Walks the tables of entry kinds and settings, so that a new row is tested without a new test. */
#include "common/base/memory.h"
#include "common/documents/schedule_document.h"
#include "server/store/log_records.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

/* Between them these give every row of every kind a width. */
static const Settings SHAPES[] = {
    {.spanner_c = 1, .select = 1},
    {.schedule = SCHEDULE_JOHN,
     .spanner_c = 1,
     .select = 1,
     .kernel = KERNEL_FIXED,
     .dimension = 3,
     .prior = {.from_history = true, .rank = 2, .parameters = {0.1, 0.3}}},
    {.schedule = SCHEDULE_RANDOM,
     .spanner_c = 1,
     .select = 1,
     .kernel = KERNEL_PER_ROUND,
     .dimension = 2},
    {.spanner_c = 1,
     .select = 1,
     .max_rounds = 7,
     .priced = true,
     .max_spend = 0.1,
     .capped = true,
     .pooled = true},
};

static void *create(Error *error) {
    return memory_new(1, sizeof(StoredSchedule), error);
}

static void destroy(void *state) {
    log_free(&((StoredSchedule *)state)->log);
    free(state);
}

static bool apply(void *state, Decoder *in, Error *error) {
    return stored_schedule_apply(state, take_u8(in), in, error);
}

static void summarize(const void *state, Summary *summary) {
    stored_schedule_summarize(state, summary);
}

static size_t memory(const void *state) {
    return log_memory(&((const StoredSchedule *)state)->log);
}

static const Model MODEL = {.role = "sampler",
                            .create = create,
                            .destroy = destroy,
                            .apply = apply,
                            .summarize = summarize,
                            .memory = memory};

/* Made from the kind's description alone. It tries each arm and round until the log takes one. */
static bool append_sample(ScheduleLog *log, EntryKind kind) {
    const EntryType *const type = &ENTRY_TYPES[kind];
    double values[ENTRY_MOST_VALUES];
    for (size_t index = 0; index < entry_value_count(&log->settings, kind); index++) {
        values[index] = (double)log->revision + 1 / (3 + (double)index);
    }
    char id[32];
    snprintf(id, sizeof id, "\"id\" %u", (unsigned)log->revision);
    bool taken = false;
    for (uint32_t place = (uint32_t)log->revision + 1; !taken && place-- > 0;) {
        Entry entry = {.kind = kind,
                       .arm = type->arm == MENTION_KNOWN ? place : 0,
                       .round = type->round == MENTION_KNOWN ? place + 1 : 0,
                       .id = text_of(type->arm == MENTION_NEW || type->has_task ? id : NULL)};
        entry_point_rows(&log->settings, &entry, values);
        entry.price = entry_has_price(&log->settings, kind) ? 1 / (double)(3 + log->revision) : 0;
        entry.max_pulls = entry_has_max_pulls(&log->settings, kind) ? (uint32_t)log->revision : 0;
        if (type->has_budget) {
            entry.budget = (ExperimentBudget){log->budget.max_rounds, 1.5 * log->budget.max_spend};
        }
        taken = log_append(log, &entry, &(Error){0});
        for (EntryRow row = 0; taken && row < ENTRY_ROW_COUNT; row++) {
            const Entry kept = log_entry(log, log->revision);
            assert_true(text_equal(kept.id, entry.id));
            assert_true(kept.price == entry.price && kept.max_pulls == entry.max_pulls);
            assert_memory_equal(entry_row(&kept, row), entry_row(&entry, row),
                                entry_row_width(&log->settings, kind, row) * sizeof *values);
        }
    }
    return taken;
}

static ScheduleLog log_of_every_kind(const Settings *settings) {
    ScheduleLog log = log_start(settings);
    for (int copy = 0; copy < 2; copy++) {
        for (EntryKind kind = 0; kind < ENTRY_KIND_COUNT; kind++) {
            assert_true(kind == ENTRY_STOP ||
                        append_sample(&log, kind) == (kind != ENTRY_PRICE || settings->priced));
        }
    }
    assert_true(append_sample(&log, ENTRY_STOP));
    return log;
}

static bool write_log(void *context, Change *change, Error *error) {
    const ScheduleLog *const log = context;
    stored_schedule_start(change->state, "id", &log->settings, change);
    for (uint64_t revision = 1; revision <= log->revision; revision++) {
        const Entry entry = log_entry(log, revision);
        assert_true(stored_schedule_append(change->state, &entry, change, error));
    }
    return true;
}

static bool compare_log(void *context, void *state, Error *error) {
    (void)error;
    const ScheduleLog *const expected = context;
    const ScheduleLog *const loaded = &((const StoredSchedule *)state)->log;
    assert_true(settings_equal(&loaded->settings, &expected->settings));
    assert_int_equal(loaded->revision, expected->revision);
    for (uint64_t revision = 1; revision <= loaded->revision; revision++) {
        const Entry entry = log_entry(loaded, revision);
        assert_true(log_entry_equals(expected, revision, &entry));
    }
    return true;
}

static bool survives_a_reload(ScheduleLog *log, Error *error) {
    static const char PATH[] = "schedule-tables.db";
    Store *store = store_open(PATH, &MODEL, MEBIBYTE, error);
    assert_non_null(store);
    assert_true(store_write(store, "e", MAY_CREATE, write_log, log, error));
    store_close(store);
    store = store_open(PATH, &MODEL, MEBIBYTE, error);
    assert_non_null(store);
    const bool ok = store_read(store, "e", compare_log, log, error);
    store_close(store);
    assert_int_equal(unlink(PATH), 0);
    return ok;
}

static void check_document(const ScheduleLog *log) {
    Error error = {0};
    Buffer text = {0};
    SchedulePage page;
    schedule_write_page(&text, "id", log,
                        (PageBounds){.max_entries = UINT32_MAX, .max_bytes = UINT32_MAX});
    assert_true(schedule_read_page(buffer_text(&text), &page, &error));
    assert_true(settings_equal(&page.settings, &log->settings));
    assert_int_equal(page.entry_count, log->revision);
    for (size_t index = 0; index < page.entry_count; index++) {
        const Entry entry = schedule_page_entry(&page, index, log);
        assert_true(log_entry_equals(log, index + 1, &entry));
    }
    schedule_page_free(&page);
    buffer_free(&text);
}

static void check_round_trips(const Settings *settings) {
    ScheduleLog log = log_of_every_kind(settings);
    assert_true(survives_a_reload(&log, &(Error){0}));
    check_document(&log);
    log_free(&log);
}

static void every_kind_survives_storage_and_the_document(void **state) {
    (void)state;
    for (size_t shape = 0; shape < COUNT_OF(SHAPES); shape++) {
        check_round_trips(&SHAPES[shape]);
    }
}

static void every_row_is_sampled_and_fits_its_bound(void **state) {
    (void)state;
    for (EntryKind kind = 0; kind < ENTRY_KIND_COUNT; kind++) {
        for (EntryRow row = 0; row < ENTRY_ROW_COUNT; row++) {
            bool sampled = false;
            for (size_t shape = 0; shape < COUNT_OF(SHAPES); shape++) {
                ScheduleLog log = log_start(&SHAPES[shape]);
                sampled = sampled || entry_row_width(&log.settings, kind, row) > 0;
                log.settings.dimension = LIMIT_DIMENSION;
                log.settings.prior.rank = PRIOR_MAX_RANK;
                assert_true(entry_value_count(&log.settings, kind) <= ENTRY_MOST_VALUES);
            }
            assert_int_equal(sampled, ENTRY_TYPES[kind].row_widths[row] != NULL);
        }
    }
}

static unsigned choice_count(const SettingSpec *spec) {
    unsigned count = 0;
    while (spec->choices[count] != NULL) {
        count++;
    }
    return count;
}

static void alter(Settings *settings, const SettingSpec *spec) {
    void *const value = setting_at(settings, spec->offset);
    switch (spec->type) {
    case SETTING_CHOICE:
        *(unsigned *)value = choice_count(spec) - 1;
        break;
    case SETTING_FLAG:
        *(bool *)value = true;
        break;
    case SETTING_WEIGHT:
    case SETTING_NUMBER:
        *(double *)value += 1 / 3.0;
        break;
    case SETTING_COUNT:
        *(uint64_t *)value = spec->most == 0 ? LIMIT_SAFE_INTEGER - 1 : spec->most;
        break;
    case SETTING_SIZE:
        ++*(size_t *)value;
        break;
    case SETTING_RANGE:
        *(bool *)setting_at(settings, spec->flag_offset) = true;
        ((double *)value)[1] = 0.1;
        break;
    case SETTING_PRIOR:
        ((PriorSummary *)value)->from_prior_mean = true;
        break;
    }
}

static void every_setting_is_compared_stored_and_published(void **state) {
    (void)state;
    for (const SettingSpec *spec = SETTING_SPECS; spec->name != NULL; spec++) {
        Settings settings = SHAPES[1];
        alter(&settings, spec);
        assert_false(settings_equal(&settings, &SHAPES[1]));
        check_round_trips(&settings);
    }
}

static void a_stored_choice_without_a_name_is_damage(void **state) {
    (void)state;
    for (const SettingSpec *spec = SETTING_SPECS; spec->name != NULL; spec++) {
        if (spec->type == SETTING_CHOICE) {
            ScheduleLog log = log_start(&SHAPES[0]);
            *(unsigned *)setting_at(&log.settings, spec->offset) = choice_count(spec);
            Error error = {0};
            assert_false(survives_a_reload(&log, &error));
            assert_non_null(strstr(error.detail, "damaged"));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_survives_storage_and_the_document),
        cmocka_unit_test(every_row_is_sampled_and_fits_its_bound),
        cmocka_unit_test(every_setting_is_compared_stored_and_published),
        cmocka_unit_test(a_stored_choice_without_a_name_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
