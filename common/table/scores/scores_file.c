#include "common/base/memory.h"
#include "common/table/cells/npy.h"
#include "common/table/scores/id_list.h"
#include "common/table/scores/score_checks.h"
#include "common/table/scores/scores_json.h"
#include "common/table/scores/scores_table.h"

#include <math.h>

static bool read_npy(Text file, const TableOptions *options, ScoreTable *table, Error *error) {
    NpyArray array;
    if (!npy_open(file, options, &array, error)) {
        return false;
    }
    /* Adding the last cell first checks the limits before anything is allocated. */
    const size_t last_arm = array.rows < NO_INDEX ? array.rows - 1 : NO_INDEX;
    const size_t last_task = array.columns < NO_INDEX ? array.columns - 1 : NO_INDEX;
    if (!scores_add(table, (uint32_t)last_arm, (uint32_t)last_task, NAN, error)) {
        return false;
    }
    table->by_position = true;
    table->reading.format = "npy";
    double *const row = memory_new(array.columns, sizeof *row, error);
    bool ok = row != NULL;
    for (uint32_t arm = 0; ok && arm < array.rows; arm++) {
        ok = npy_read_rows(&array, arm, 1, true, row, error);
        for (uint32_t task = 0; ok && task < array.columns; task++) {
            ok = scores_add(table, arm, task, row[task], error);
        }
    }
    free(row);
    return ok;
}

static bool read_one(Text file, const TableOptions *options, const char *arm, ScoreTable *table,
                     Error *error) {
    return (npy_is(file) ? read_npy(file, options, table, error)
            : !table_options_given(options) && scores_json_matches(file)
                ? scores_json_add(file, table, error)
                : scores_table_add(file, options, arm, table, error)) &&
           scores_finish(table, error);
}

/* The first file's columns stand for all. */
static bool merge(ScoreTable *table, const ScoreTable *part, size_t number, Error *error) {
    bool ok = !(table->by_position || part->by_position) ||
              FAIL(error, ERROR_INVALID, "only files with ids can be joined");
    for (uint32_t arm = 0; ok && arm < part->arms.count; arm++) {
        uint32_t index = 0;
        ok = ids_intern(&table->arms, ids_get(&part->arms, arm), &index, error) &&
             scores_add(table, index, 0, NAN, error);
    }
    for (size_t index = 0; ok && index < part->history.score_count; index++) {
        const Score score = part->history.scores[index];
        ok = scores_add_named(table, ids_get(&part->arms, score.arm),
                              ids_get(&part->tasks, score.task), score.score, error);
    }
    for (size_t index = 0; ok && index < part->reading.warning_count; index++) {
        Error warning = part->reading.warnings[index];
        error_locate(&warning, "file %zu", number);
        ok = reading_warn(&table->reading, &warning, error);
    }
    table->repeats_ids = table->repeats_ids || part->repeats_ids;
    table->reading.rows += part->reading.rows;
    table->reading.rows_left_out += part->reading.rows_left_out;
    return ok;
}

/* Reads the file again, with `narrower`, whose last columns to drop are sizes. */
static bool leave_out_sizes(Text file, const TableOptions *narrower, size_t first_size,
                            ScoreTable *table, Error *error) {
    IdSample sizes = {0};
    for (size_t index = first_size; index < narrower->drop.count; index++) {
        id_sample_add(&sizes, text_of(narrower->drop.items[index]));
    }
    Error warning;
    error_set(&warning, ERROR_INVALID,
              "left out column %s, since by its name and its scale it is a size or a cost; if it "
              "holds scores, rename it",
              id_sample_finish(&sizes));
    error_advise(&warning, ", and if not, the option {drop} leaves it out in silence");
    ScoreTable narrow = {0};
    const bool ok = read_one(file, narrower, NULL, &narrow, error) &&
                    reading_warn(&narrow.reading, &warning, error) &&
                    score_checks_run(&narrow, NULL, error);
    scores_free(table);
    *table = narrow;
    return ok;
}

bool scores_read_files(const Text *files, size_t count, const TableOptions *options,
                       ScoreTable *table, Error *error) {
    *table = (ScoreTable){0};
    const OptionList *const arms = &options->arm;
    if (arms->count > 0 && arms->count != count) {
        error_set(error, ERROR_INVALID, "there are %zu files and %zu arms for them", count,
                  arms->count);
        return FAIL_ADVISING(error, "; give the option {arm} once for each file");
    }
    bool ok = true;
    for (size_t index = 0; ok && index < count; index++) {
        ScoreTable part = {0};
        ok = (read_one(files[index], options, arms->count > 0 ? arms->items[index] : NULL,
                       index == 0 ? table : &part, error) &&
              (index == 0 || merge(table, &part, index + 1, error))) ||
             (count > 1 && FAIL_AT(error, "file %zu", index + 1));
        scores_free(&part);
    }
    TableOptions narrower = *options;
    return ok && score_checks_run(table, count == 1 ? &narrower.drop : NULL, error) &&
           (narrower.drop.count == options->drop.count ||
            leave_out_sizes(files[0], &narrower, options->drop.count, table, error));
}

bool scores_read(Text file, const TableOptions *options, ScoreTable *table, Error *error) {
    return scores_read_files(&file, 1, options, table, error);
}

bool scores_read_json(Text json, ScoreTable *table, Error *error) {
    *table = (ScoreTable){0};
    return scores_json_add(json, table, error) && scores_finish(table, error) &&
           score_checks_run(table, NULL, error);
}
