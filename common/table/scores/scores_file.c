#include "common/base/memory.h"
#include "common/table/cells/npy.h"
#include "common/table/scores/odd_scores.h"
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

bool scores_read_each(size_t count, ScoreFileOpener open, void *context,
                      const TableOptions *options, ScoreTable *table, Error *error) {
    *table = (ScoreTable){0};
    RowWatch watch = {0};
    bool ok = true;
    ScoreFile file = {0};
    for (size_t index = 0; ok && index < count; index++) {
        if (!open(context, index, &file, error)) {
            row_watch_free(&watch);
            return false;
        }
        ok = (npy_is(file.content) ? read_npy(file.content, options, table, error)
              : !table_options_given(options) && scores_json_matches(file.content)
                  ? scores_json_add(file.content, table, error)
                  : scores_table_add(file.content, options, file.arm, table, &watch, error)) &&
             (!table->by_position || count == 1 ||
              FAIL(error, ERROR_INVALID, "only files with ids can be joined"));
        if (!ok && count > 1) {
            error_locate(error, file.name == NULL ? "%sfile %zu" : "%s, file %zu",
                         file.name == NULL ? "" : file.name, index + 1);
        }
    }
    ok = ok && scores_finish(table, error) &&
         row_watch_check(&watch, table, options, REPEATS_AVERAGE, error) &&
         ((table->is_ours && count == 1) || odd_scores_check(table, options, error));
    if (!ok && count == 1 && file.name != NULL) {
        error_locate(error, "%s", file.name);
    }
    row_watch_free(&watch);
    return ok;
}

typedef struct {
    const Text *files;
    const OptionList *arms;
} FilesInMemory;

static bool open_text(void *context, size_t index, ScoreFile *file, Error *error) {
    (void)error;
    const FilesInMemory *const given = context;
    *file = (ScoreFile){given->files[index],
                        given->arms->count > 0 ? given->arms->items[index] : NULL, NULL};
    return true;
}

bool scores_read_files(const Text *files, size_t count, const TableOptions *options,
                       ScoreTable *table, Error *error) {
    *table = (ScoreTable){0};
    FilesInMemory given = {files, &options->arm};
    if (options->arm.count > 0 && options->arm.count != count) {
        error_set(error, ERROR_INVALID, "there are %zu files and %zu arms for them", count,
                  options->arm.count);
        return FAIL_ADVISING(error, "; give the option {arm} once for each file");
    }
    return scores_read_each(count, open_text, &given, options, table, error);
}

bool scores_read_json(Text json, bool minimizes, ScoreTable *table, Error *error) {
    *table = (ScoreTable){0};
    return scores_json_add(json, table, error) && scores_finish(table, error) &&
           odd_scores_check(table, &(TableOptions){.minimizes = minimizes}, error);
}
