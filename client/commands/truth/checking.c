#include "client/commands/truth/checking.h"

#include "client/commands/truth/keyboard.h"
#include "client/http/reply.h"
#include "client/terminal/question_flags.h"
#include "client/terminal/ranking.h"
#include "client/terminal/signals.h"
#include "common/base/limits.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    MOST_KEYS = 9
};

/* An answer that is one of these is its own key. The commands' letters are not among them. */
static const char OWN_KEYS[] = "0123456789abcdefghij";

typedef struct {
    Subject *subject;
    Keyboard keyboard;
    json_t *steps;   /* the checks that were answered or skipped in this sitting, in order */
    json_t *skipped; /* by task */
    json_t *shown;   /* the check that waits for a key, or NULL */
    bool is_over;
} CheckSitting;

typedef struct {
    size_t count;
    struct KeyedAnswer {
        json_t *said;
        Buffer text;
        int key;
    } items[MOST_KEYS];
} Menu;

static int compare_keyed(const void *left, const void *right) {
    return strverscmp(buffer_text(&((const struct KeyedAnswer *)left)->text).data,
                      buffer_text(&((const struct KeyedAnswer *)right)->text).data);
}

/* In the order of their text, so that keys stay put from task to task, and the first is not the
 * majority's. A digit is never the key of another number. */
static Menu menu_of(const json_t *check) {
    const json_t *const answers = json_object_get(check, "answers");
    Menu menu = {.count =
                     json_array_size(answers) < MOST_KEYS ? json_array_size(answers) : MOST_KEYS};
    bool are_keys = true;
    bool has_number = false;
    for (size_t index = 0; index < menu.count; index++) {
        struct KeyedAnswer *const item = &menu.items[index];
        item->said = json_array_get(answers, index);
        answer_write_text(&item->text, json_object_get(item->said, "answer"));
        item->key = tolower((unsigned char)buffer_text(&item->text).data[0]);
        are_keys = are_keys && item->text.size == 1 && strchr(OWN_KEYS, item->key) != NULL;
        has_number = has_number || isdigit(item->key);
    }
    qsort(menu.items, menu.count, sizeof *menu.items, compare_keyed);
    int next = has_number ? 'a' : '1';
    for (struct KeyedAnswer *item = menu.items; !are_keys && item < menu.items + menu.count;
         item++) {
        item->key = item->text.size == 1 && isdigit(item->key) ? item->key : next++;
    }
    return menu;
}

static void print_menu(const CheckSitting *sitting, const Menu *menu) {
    const size_t others = json_array_size(json_object_get(sitting->shown, "answers")) - menu->count;
    putchar('\n');
    if (sitting->shown == NULL) {
        terminal_line("No task is left to check%s.",
                      json_object_size(sitting->skipped) > 0 ? " but those that you skipped" : "");
        terminal_line("  u undo   q quit");
        return;
    }
    terminal_line("Task: %s",
                  subject_shown_task(sitting->subject, reply_string(sitting->shown, "task")));
    for (const struct KeyedAnswer *item = menu->items; item < menu->items + menu->count; item++) {
        terminal_line("  [%c] %s   (said by %" PRIu64 ")", item->key, buffer_text(&item->text).data,
                      reply_count(item->said, "count"));
    }
    if (others > 0) {
        terminal_line("  and %zu rarer answer%s", others, plural(others));
    }
    terminal_line("  t type another   s skip   u undo   q quit");
}

bool checking_recommend(Subject *subject, json_t **recommendation, Error *error) {
    const RemoteCall call = {"GET", subject->name, "/recommendation", .query = &subject->question};
    return remote_call_json(&subject->connection.recommender, &call, recommendation, error);
}

static bool print_standing(Subject *subject, Error *error) {
    json_t *recommendation = NULL;
    const bool ok = checking_recommend(subject, &recommendation, error) &&
                    ranking_print_decision(recommendation, error);
    json_decref(recommendation);
    return ok;
}

static bool find_next(CheckSitting *sitting, Error *error) {
    const size_t wanted = json_object_size(sitting->skipped) + 1;
    json_t *reply = NULL;
    const bool ok = subject_fetch_checks(
        sitting->subject, wanted < LIMIT_CHECKS_PER_REQUEST ? wanted : LIMIT_CHECKS_PER_REQUEST,
        &reply, error);
    const json_t *const checks = json_object_get(reply, "checks");
    for (size_t index = 0; sitting->shown == NULL && index < json_array_size(checks); index++) {
        json_t *const check = json_array_get(checks, index);
        if (json_object_get(sitting->skipped, reply_string(check, "task")) == NULL) {
            sitting->shown = json_incref(check);
        }
    }
    json_decref(reply);
    return ok;
}

static bool move_on(CheckSitting *sitting, Error *error) {
    const bool ok = json_array_append_new(sitting->steps, sitting->shown) == 0;
    sitting->shown = NULL;
    return (ok || FAIL(error, ERROR_NO_MEMORY, "out of memory")) && find_next(sitting, error);
}

static bool give_truth(CheckSitting *sitting, json_t *answer, Text text, Error *error) {
    Subject *const subject = sitting->subject;
    json_t *const row =
        json_pack("{sssO}", "task", reply_string(sitting->shown, "task"), "answer", answer);
    char *const body = json_dumps(row, JSON_COMPACT);
    const RemoteCall call = {"PUT", subject->name, "/gold", .body = text_of(body)};
    const bool ok = (body != NULL || FAIL(error, ERROR_INVALID, "that is no text in UTF-8")) &&
                    remote_call(&subject->connection.recommender, &call, error);
    free(body);
    json_decref(row);
    if (!ok && (error->kind == ERROR_INVALID || error->kind == ERROR_OVER_LIMIT)) {
        terminal_note("%s", error->detail);
        return true;
    }
    if (ok) {
        terminal_line("Right answer: %.*s", (int)text.size, text.data);
    }
    return ok && print_standing(subject, error) && move_on(sitting, error);
}

static bool type_truth(CheckSitting *sitting, Error *error) {
    Buffer line = {0};
    sitting->is_over = !keyboard_line(&sitting->keyboard, "The right answer is: ", &line);
    json_t *const answer = json_stringn(buffer_text(&line).data, line.size);
    const bool ok =
        buffer_ok(&line, error) && (sitting->is_over || line.size == 0 ||
                                    give_truth(sitting, answer, buffer_text(&line), error));
    json_decref(answer);
    buffer_free(&line);
    return ok;
}

static bool undo(CheckSitting *sitting, Error *error) {
    const size_t count = json_array_size(sitting->steps);
    if (count == 0) {
        terminal_line("Nothing to undo. 'blindpick gold --retract' takes back an earlier check.");
        return true;
    }
    json_decref(sitting->shown);
    sitting->shown = json_incref(json_array_get(sitting->steps, count - 1));
    json_array_remove(sitting->steps, count - 1);
    const char *const task = reply_string(sitting->shown, "task");
    if (json_object_del(sitting->skipped, task) == 0) {
        return true;
    }
    Parameters query = {0};
    parameters_add(&query, "task", text_of(task));
    const RemoteCall call = {"DELETE", sitting->subject->name, "/gold", .query = &query};
    const bool ok = remote_call(&sitting->subject->connection.recommender, &call, error);
    parameters_free(&query);
    if (ok) {
        terminal_line("Taken back.");
    }
    return ok && print_standing(sitting->subject, error);
}

static bool obey_next_key(CheckSitting *sitting, const Menu *menu, Error *error) {
    for (;;) {
        const int key = tolower(keyboard_key(&sitting->keyboard));
        for (const struct KeyedAnswer *item = menu->items; item < menu->items + menu->count;
             item++) {
            if (item->key == key) {
                return give_truth(sitting, json_object_get(item->said, "answer"),
                                  buffer_text(&item->text), error);
            }
        }
        if (key == KEY_END || key == 'q') {
            sitting->is_over = true;
            return true;
        }
        if (key == 'u') {
            return undo(sitting, error);
        }
        if (key == 't' && sitting->shown != NULL) {
            return type_truth(sitting, error);
        }
        if (key == 's' && sitting->shown != NULL) {
            json_object_set_new(sitting->skipped, reply_string(sitting->shown, "task"),
                                json_true());
            return move_on(sitting, error);
        }
    }
}

bool checking_run(Subject *subject, Error *error) {
    CheckSitting sitting = {subject, .steps = json_array(), .skipped = json_object()};
    keyboard_open(&sitting.keyboard);
    bool ok = print_standing(subject, error) && find_next(&sitting, error);
    if (ok && sitting.shown == NULL) {
        terminal_line("No task with an answer is left to check.");
        sitting.is_over = true;
    }
    while (ok && !sitting.is_over) {
        Menu menu = menu_of(sitting.shown);
        keyboard_discard(&sitting.keyboard);
        print_menu(&sitting, &menu);
        ok = obey_next_key(&sitting, &menu, error);
        for (size_t index = 0; index < menu.count; index++) {
            buffer_free(&menu.items[index].text);
        }
    }
    keyboard_close(&sitting.keyboard);
    json_decref(sitting.steps);
    json_decref(sitting.skipped);
    json_decref(sitting.shown);
    return ok;
}

static ExitCode check(int argc, char **argv) {
    QuestionFlags question;
    const OptionGroup groups[] = {question_flags_group(&question, "The question")};
    Subject subject = {0};
    Arguments arguments;
    if (!subject_parse(&subject, &COMMAND_CHECK, argc, argv, groups, COUNT_OF(groups),
                       &arguments)) {
        return arguments.exit_code;
    }
    if (subject.connection.json) {
        return options_misuse(&COMMAND_CHECK, "check is for people; a program has checks and gold");
    }
    question_flags_add(&question, &subject.question);
    parameters_add(&subject.question, "display", text_of("true"));
    signals_catch(STOP_NOW);
    Error error;
    const bool ok = subject_open(&subject, &error) && checking_run(&subject, &error);
    return subject_finish(&subject, ok, &error);
}

const Command COMMAND_CHECK = {
    .name = "check",
    .operands = "[NAME]",
    .least_operands = 0,
    .most_operands = 1,
    .summary = "check answers yourself, with one key a task",
    .description =
        "Shows the task whose right answer is most worth finding out, with what the arms "
        "said. Press the key of the right one, t to type another, s to skip, u to undo "
        "or q to quit. Each check is stored at once, so you can come back later. The "
        "platform never learns which tasks you check.",
    .examples = "blindpick check birds --tolerance 0.05",
    .run = check,
};
