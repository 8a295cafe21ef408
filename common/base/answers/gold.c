#include "common/base/answers/gold.h"

#include "common/base/array.h"

#include <stdlib.h>

const GoldItem *gold_find(const Gold *gold, Text task) {
    const uint32_t index = ids_find(&gold->tasks, task);
    return index == NO_INDEX ? NULL : &gold->items[index];
}

uint32_t gold_label(const Gold *gold, Text task) {
    const GoldItem *const item = gold_find(gold, task);
    return item == NULL || item->retracted ? NO_INDEX : item->label;
}

bool gold_set(Gold *gold, Text task, uint32_t label, Error *error) {
    const size_t known = gold->tasks.count;
    uint32_t index = 0;
    if (!ARRAY_RESERVE(gold->items, gold->capacity, known + 1, error) ||
        !ids_intern(&gold->tasks, task, &index, error)) {
        return false;
    }
    gold->standing += index == known || gold->items[index].retracted;
    gold->items[index] = (GoldItem){.label = label};
    return true;
}

void gold_retract(Gold *gold, uint32_t index) {
    gold->standing -= !gold->items[index].retracted;
    gold->items[index].retracted = true;
}

size_t gold_memory(const Gold *gold) {
    return ids_memory(&gold->tasks) + gold->capacity * sizeof *gold->items;
}

void gold_free(Gold *gold) {
    ids_free(&gold->tasks);
    free(gold->items);
    *gold = (Gold){0};
}
