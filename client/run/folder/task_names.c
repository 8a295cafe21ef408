#include "client/run/folder/task_names.h"

#include "client/run/folder/record.h"
#include "common/base/arena.h"
#include "common/base/random.h"

#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

/* The schedules key their draws by round, so this keeps clear of them. */
static const uint64_t SHUFFLE_KEY = UINT64_MAX;

static const char PSEUDONYM_FILE[] = "pseudonyms.json";

static Text hash_of(Text line, char hash[static 24]) {
    snprintf(hash, 24, "%016" PRIx64, (uint64_t)XXH64(line.data, line.size, 0));
    return text_of(hash);
}

json_t *task_names_load(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, PSEUDONYM_FILE);
    return json_load_file(path, 0, NULL);
}

static bool add_hashes(TaskNames *names, Error *error) {
    bool ok = true;
    for (uint32_t task = 0; ok && task < names->lines->count; task++) {
        const Text line = ids_get(names->lines, task);
        char hash[24];
        uint32_t unused = 0;
        ok = ids_intern(&names->stand_ins, hash_of(line, hash), &unused, error);
    }
    return ok;
}

/* Numbered in the order in which they go out, which says nothing about the lines. Runs that share
 * an experiment must not use one name for two tasks, so each has its own mark, and passes over what
 * is taken. A task that the platform has under its line keeps that, or its scores would not be
 * found. */
static json_t *new_name(Text line, const IdTable *lines, const IdTable *published, uint32_t mark,
                        size_t *number) {
    if (ids_find(published, line) != NO_INDEX) {
        return json_stringn(line.data, line.size);
    }
    char name[48];
    do {
        snprintf(name, sizeof name, "hidden-%06" PRIx32 "-%zu", mark, ++*number);
    } while (ids_find(published, text_of(name)) != NO_INDEX ||
             ids_find(lines, text_of(name)) != NO_INDEX);
    return json_string(name);
}

/* The highest number that a name has. */
static size_t last_number(json_t *by_line) {
    size_t last = 0;
    const char *line = NULL;
    json_t *name = NULL;
    json_object_foreach(by_line, line, name) {
        const char *const text = json_is_string(name) ? json_string_value(name) : line;
        const char *const dash = strcmp(text, line) == 0 ? NULL : strrchr(text, '-');
        const size_t number = dash == NULL ? 0 : strtoull(dash + 1, NULL, 10);
        last = number > last ? number : last;
    }
    return last;
}

static bool add_pseudonyms(TaskNames *names, const IdTable *published, const State *state,
                           Error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", state->folder, PSEUDONYM_FILE);
    const bool is_new = access(path, F_OK) != 0 && (state->journal.count == 0 || state->is_moving);
    json_t *const by_line = is_new ? json_object() : json_load_file(path, 0, NULL);
    const size_t known = json_object_size(by_line);
    const uint32_t mark = (uint32_t)(XXH64(NULL, 0, state->order_seed) >> 40);
    size_t number = last_number(by_line);
    bool ok = json_is_object(by_line);
    for (size_t i = 0; ok && i < names->lines->count; i++) {
        const Text line = ids_get(names->lines, names->order[i]);
        ok = json_object_get(by_line, line.data) != NULL ||
             json_object_set_new(by_line, line.data,
                                 new_name(line, names->lines, published, mark, &number)) == 0;
    }
    for (uint32_t task = 0; ok && task < names->lines->count; task++) {
        const json_t *const name = json_object_get(by_line, ids_get(names->lines, task).data);
        uint32_t index = 0;
        ok = json_is_string(name) &&
             ids_intern(&names->stand_ins, text_of(json_string_value(name)), &index, error) &&
             index == task;
    }
    ok = (ok || FAIL(error, ERROR_UNREADABLE, "%s is missing or damaged", path)) &&
         (json_object_size(by_line) == known ||
          record_replace_file(state->folder, PSEUDONYM_FILE, by_line, error));
    json_decref(by_line);
    return ok;
}

/* Puts every group's first task before any second one, and so on. Tasks without a group count as
 * one more. The tasks of groups that are asked about come before all others. */
static bool spread_over_groups(const TaskNames *names, const OptionList *asked, Error *error) {
    const size_t count = names->lines->count;
    const size_t group_count = names->groups->names.count;
    Arena arena = {0};
    uint32_t *const next_laps = ARENA_NEW(&arena, uint32_t, group_count + 1);
    uint32_t *const laps = ARENA_NEW(&arena, uint32_t, count);
    uint32_t *const starts = ARENA_NEW(&arena, uint32_t, 2 * count + 1); /* of each lap */
    uint32_t *const shuffled = ARENA_NEW(&arena, uint32_t, count);
    const bool ok = arena_ok(&arena, error);
    for (size_t group = 0; ok && group <= group_count; group++) {
        next_laps[group] = (uint32_t)count;
    }
    for (size_t index = 0; ok && index < asked->count; index++) {
        next_laps[ids_find(&names->groups->names, text_of(asked->items[index]))] = 0;
    }
    for (size_t place = 0; ok && place < count; place++) {
        shuffled[place] = names->order[place];
        const uint32_t group = names->groups->of_task[shuffled[place]];
        laps[place] = next_laps[group == NO_INDEX ? group_count : group]++;
        starts[laps[place] + 1]++;
    }
    for (size_t lap = 1; ok && lap < 2 * count; lap++) {
        starts[lap] += starts[lap - 1];
    }
    for (size_t place = 0; ok && place < count; place++) {
        names->order[starts[laps[place]]++] = shuffled[place];
    }
    arena_free(&arena);
    return ok;
}

const char *task_names_group(const TaskNames *names, uint32_t task) {
    const TaskGroups *const groups = names->groups;
    return groups->names.count == 0 || groups->of_task[task] == NO_INDEX
               ? NULL
               : ids_get(&groups->names, groups->of_task[task]).data;
}

bool task_names_open(TaskNames *names, const IdTable *lines, const TaskGroups *groups,
                     const OptionList *asked, const IdTable *published, const State *state,
                     Error *error) {
    *names = (TaskNames){lines, groups, memory_new(lines->count, sizeof *names->order, error),
                         .are_hidden = state->hides_tasks};
    if (names->order == NULL) {
        return false;
    }
    Random random = random_keyed(state->order_seed, SHUFFLE_KEY);
    random_permutation(&random, names->order, lines->count);
    /* A platform that sees the lines could read the groups off their order. */
    if (groups->names.count > 0 && (names->are_hidden || state->has_own_daemons) &&
        !spread_over_groups(names, asked, error)) {
        return false;
    }
    return names->are_hidden ? add_pseudonyms(names, published, state, error)
                             : add_hashes(names, error);
}

static void write_copy(const IdTable *stems, uint32_t task, uint64_t copy, Buffer *name) {
    buffer_add_string(name, ids_get(stems, task).data);
    if (copy > 1) {
        buffer_printf(name, "#%" PRIu64, copy);
    }
}

void task_names_write(const TaskNames *names, uint32_t task, uint64_t copy, Buffer *name) {
    const size_t start = name->size;
    if (!names->are_hidden) {
        write_copy(names->lines, task, copy, name);
        const Text written = {buffer_text(name).data + start, name->size - start};
        if (copy == 1 || name->failed ||
            (written.size <= LIMIT_ID_BYTES && ids_find(names->lines, written) == NO_INDEX)) {
            return;
        }
        buffer_truncate(name, start);
    }
    write_copy(&names->stand_ins, task, copy, name);
}

static uint32_t find_stem(const TaskNames *names, Text stem) {
    const uint32_t task = ids_find(&names->stand_ins, stem);
    return task != NO_INDEX ? task : ids_find(names->lines, stem);
}

uint32_t task_names_find(const TaskNames *names, Text name, uint64_t *copy) {
    *copy = 1;
    const uint32_t task = find_stem(names, name);
    const char *const mark = task == NO_INDEX ? memrchr(name.data, '#', name.size) : NULL;
    if (mark == NULL) {
        return task;
    }
    char digits[24];
    snprintf(digits, sizeof digits, "%.*s", (int)(name.data + name.size - mark - 1), mark + 1);
    return options_read_count(digits, 2, LIMIT_ROUNDS, copy, &(Error){0})
               ? find_stem(names, (Text){name.data, (size_t)(mark - name.data)})
               : NO_INDEX;
}

static bool is_copy_of(Text name, Text stem) {
    return stem.size > 0 && name.size >= stem.size &&
           memcmp(name.data, stem.data, stem.size) == 0 &&
           (name.size == stem.size || name.data[stem.size] == '#');
}

bool task_name_is_of(Text name, Text line, const json_t *pseudonyms) {
    char hash[24];
    return is_copy_of(name, line) || is_copy_of(name, hash_of(line, hash)) ||
           is_copy_of(name, text_of(json_string_value(json_object_get(pseudonyms, line.data))));
}

void task_names_free(TaskNames *names) {
    free(names->order);
    ids_free(&names->stand_ins);
}
