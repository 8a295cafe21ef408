#include "common/table/cells/npy.h"
#include "tests/fuzz/fuzz.h"

bool fuzz_one(Text input) {
    if (!npy_is(input)) {
        return false;
    }
    const TableOptions none = {0};
    const bool is_matrix = try_matrices(input, &none);
    return try_scores(input, &none) || is_matrix;
}
