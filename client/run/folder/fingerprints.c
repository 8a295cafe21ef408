#include "client/run/folder/fingerprints.h"

#include "client/http/reply.h"
#include "common/base/limits.h"

#include <inttypes.h>
#include <xxhash.h>

static uint64_t print_of(const json_t *prints, const char *name) {
    return strtoull(reply_string(prints, name), NULL, 16);
}

/* A name that has several values gets one hash over them all, in order. */
static bool add(json_t *prints, const char *name, Text value) {
    const uint64_t hash = XXH64(value.data, value.size, print_of(prints, name));
    return json_object_set_new(prints, name, json_sprintf("%016" PRIx64, hash)) == 0;
}

static Text digits_of(uint64_t count, char digits[static 24]) {
    return (Text){digits, (size_t)snprintf(digits, 24, "%" PRIu64, count)};
}

json_t *fingerprints_take(const RunRequest *request, const IdTable *tasks, Error *error) {
    json_t *const prints = json_object();
    bool ok = prints != NULL && !request->form.failed;
    for (size_t i = 0; ok && i < request->form.count; i++) {
        ok = add(prints, request->form.parts[i].name, request->form.parts[i].content);
    }
    for (uint32_t task = 0; ok && task < tasks->count; task++) {
        ok = add(prints, "tasks", ids_get(tasks, task));
    }
    for (char *const *word = request->command.words; ok && *word != NULL; word++) {
        ok = add(prints, "command", text_of(*word));
    }
    ok = ok && (!request->command.prints_answer || add(prints, "command", text_of("--answers")));
    char digits[24];
    if (ok && (!request->has_seed || add(prints, "seed", digits_of(request->seed, digits)))) {
        return prints;
    }
    json_decref(prints);
    error_set(error, ERROR_NO_MEMORY, "out of memory");
    return NULL;
}

static bool has_other_print(json_t *these, const json_t *those, const char *name) {
    const char *key = NULL;
    json_t *print = NULL;
    bool found = false;
    json_object_foreach(these, key, print) {
        found |= strncmp(key, name, strlen(name)) == 0 &&
                 !json_equal(print, json_object_get(those, key));
    }
    return found;
}

void fingerprints_compare(json_t *these, json_t *those, const char *const *names, Buffer *changed) {
    for (; *names != NULL; names++) {
        if (has_other_print(these, those, *names) || has_other_print(those, these, *names)) {
            buffer_printf(changed, "%s%s", changed->size == 0 ? "" : ", ", *names);
        }
    }
}

static uint64_t hash_list(const OptionList *list, uint64_t hash) {
    for (size_t i = 0; i < list->count; i++) {
        hash = XXH64(list->items[i], strlen(list->items[i]), hash);
    }
    return XXH64(&list->count, sizeof list->count, hash);
}

uint64_t fingerprints_of_draw(const json_t *prints, const RunRequest *request) {
    static const char *const INPUTS[] = {"arms",  "history",   "kernel", "prior_mean",
                                         "price", "max_pulls", "tasks"};
    const double numbers[] = {(double)request->rules.budget,
                              request->rules.max_spend,
                              request->max_price,
                              request->repeat,
                              request->steer,
                              request->reveal_observed};
    uint64_t hash = XXH64(numbers, sizeof numbers, 0);
    for (size_t i = 0; i < COUNT_OF(INPUTS); i++) {
        const uint64_t print = print_of(prints, INPUTS[i]);
        hash = XXH64(&print, sizeof print, hash);
    }
    return 1 +
           hash_list(&request->only, hash_list(&request->exclude, hash)) % (LIMIT_SAFE_INTEGER - 1);
}

uint64_t fingerprints_find_arms_per_task(const json_t *prints) {
    for (uint64_t count = 1; count <= LIMIT_ARMS_PER_TASK; count++) {
        char digits[24];
        const Text text = digits_of(count, digits);
        if (XXH64(text.data, text.size, 0) == print_of(prints, "arms_per_task")) {
            return count;
        }
    }
    return 0;
}
