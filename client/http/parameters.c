#include "client/http/parameters.h"

#include "client/terminal/files.h"
#include "common/base/array.h"
#include "common/json/number.h"

/* A part lives in one block: its name, a NUL, then its value. */
static Buffer start_part(const char *prefix, const char *name) {
    Buffer block = {0};
    buffer_printf(&block, "%s%s", prefix == NULL ? "" : prefix, name);
    for (size_t i = 0; i < block.size; i++) {
        if (block.data[i] == '-') {
            block.data[i] = '_';
        }
    }
    buffer_add(&block, "", 1);
    return block;
}

static void keep_part(Parameters *parameters, Buffer *block) {
    Error unused;
    if (block->failed ||
        !ARRAY_RESERVE(parameters->parts, parameters->capacity, parameters->count + 1, &unused)) {
        parameters->failed = true;
        buffer_free(block);
        return;
    }
    const size_t start = strlen(block->data) + 1;
    parameters->parts[parameters->count++] =
        (FormPart){block->data, {block->data + start, block->size - start}};
}

void parameters_add(Parameters *parameters, const char *name, Text value) {
    Buffer block = start_part(NULL, name);
    buffer_add(&block, value.data, value.size);
    keep_part(parameters, &block);
}

void parameters_add_all(Parameters *to, const Parameters *from) {
    for (size_t i = 0; i < from->count; i++) {
        parameters_add(to, from->parts[i].name, from->parts[i].content);
    }
    to->failed |= from->failed;
}

void parameters_add_count(Parameters *parameters, const char *name, uint64_t count) {
    Buffer block = start_part(NULL, name);
    number_write_count(&block, count);
    keep_part(parameters, &block);
}

bool parameters_add_file(Parameters *parameters, const char *name, const char *path, Error *error) {
    if (path == NULL) {
        return true;
    }
    Buffer block = start_part(NULL, name);
    const bool ok = file_read(path, &block, error);
    keep_part(parameters, &block);
    return ok && parameters_ok(parameters, error);
}

static size_t times_given(const Option *option) {
    if (option->list != NULL) {
        return option->list->count;
    }
    if (option->given != NULL) {
        return *option->given;
    }
    return (option->flag != NULL && *option->flag) ||
           (option->string != NULL && *option->string != NULL) ||
           (option->count != NULL && *option->count > 0);
}

static void write_value(Buffer *out, const Option *option, size_t repeat) {
    if (option->list != NULL) {
        buffer_add_string(out, option->list->items[repeat]);
    } else if (option->string != NULL) {
        buffer_add_string(out, *option->string);
    } else if (option->count != NULL) {
        number_write_count(out, *option->count);
    } else if (option->number != NULL) {
        number_write_shortest(out, *option->number);
    } else {
        buffer_add_string(out, option->flag != NULL ? "true" : option->choices[*option->choice]);
    }
}

void parameters_add_options(Parameters *parameters, const OptionGroup *group) {
    for (const Option *option = group->options; option < group->options + group->count; option++) {
        for (size_t repeat = 0; repeat < times_given(option); repeat++) {
            Buffer block = start_part(group->prefix, option->name);
            write_value(&block, option, repeat);
            keep_part(parameters, &block);
        }
    }
}

bool parameters_have(const Parameters *parameters, const char *name) {
    bool found = false;
    for (size_t i = 0; i < parameters->count; i++) {
        found |= strcmp(parameters->parts[i].name, name) == 0;
    }
    return found;
}

void parameters_free(Parameters *parameters) {
    for (size_t i = 0; i < parameters->count; i++) {
        free((char *)parameters->parts[i].name);
    }
    free(parameters->parts);
    *parameters = (Parameters){0};
}
