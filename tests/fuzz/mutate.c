/* Drives a target without libFuzzer: `PROGRAM ROUNDS FILE...` runs each file, and ROUNDS seeded
 * mutations of it. For each it prints whether the file was taken, and how many mutations were. */
#include "common/base/memory.h"
#include "common/base/random.h"
#include "tests/fuzz/fuzz.h"

enum {
    LONGEST_INPUT = 8192,
    LONGEST_PIECE = 24,
    MOST_EDITS = 3
};

static const char *const PIECES[] = {
    ",", ";", "\t", "\n", "\r", "\"", "'", "[", "]", "{",    "}",     ":",    "-",
    ".", "0", "9",  " ",  "\\", "NA", "%", "=", "é", "\xFF", "1e999", "null", "4294967296"};

/* Replaces up to two bytes by nothing, a piece of syntax, or a stretch of the input. */
static size_t edit(Random *random, char *bytes, size_t size) {
    const size_t at = random_below(random, size + 1);
    const size_t wanted = random_below(random, 3);
    const size_t removed = wanted < size - at ? wanted : size - at;
    Text piece = text_of(PIECES[random_below(random, COUNT_OF(PIECES))]);
    if (random_below(random, 2) == 0) {
        const size_t from = random_below(random, size + 1);
        const size_t length = random_below(random, LONGEST_PIECE);
        piece = (Text){bytes + from, length < size - from ? length : size - from};
    }
    char inserted[LONGEST_PIECE];
    memcpy(inserted, piece.data, piece.size);
    memmove(bytes + at + piece.size, bytes + at + removed, size - at - removed);
    memcpy(bytes + at, inserted, piece.size);
    return size - removed + piece.size;
}

/* From a block of the exact size, so that a sanitizer sees any read past the end. */
static bool run(const char *bytes, size_t size) {
    Error error;
    char *const exact = memory_new(size, 1, &error);
    REQUIRE(exact != NULL);
    const bool taken = fuzz_one((Text){memcpy(exact, bytes, size), size});
    free(exact);
    return taken;
}

int main(int argc, char **argv) {
    REQUIRE(argc > 2);
    const uint64_t rounds = strtoull(argv[1], NULL, 10);
    for (int index = 2; index < argc; index++) {
        FILE *const file = fopen(argv[index], "rb");
        REQUIRE(file != NULL);
        char seed[LONGEST_INPUT];
        const size_t seed_size = fread(seed, 1, sizeof seed, file);
        fclose(file);
        size_t taken = 0;
        for (uint64_t round = 0; round < rounds; round++) {
            Random random = random_keyed(seed_size, round);
            char bytes[LONGEST_INPUT + MOST_EDITS * LONGEST_PIECE];
            memcpy(bytes, seed, seed_size);
            size_t size = seed_size;
            for (uint64_t edits = 0; edits <= round % MOST_EDITS; edits++) {
                size = edit(&random, bytes, size);
            }
            taken += run(bytes, size);
        }
        printf("%s %zu %s\n", run(seed, seed_size) ? "taken" : "refused", taken, argv[index]);
    }
    return 0;
}
